<?php

declare(strict_types=1);

namespace Memcounter\Analytics\Write;

use Memcounter\Analytics\Layout;
use Memcounter\Analytics\LayoutOne;
use Memcounter\Analytics\Replies;
use Memcounter\Analytics\Store;
use Memcounter\Analytics\View;
use Memcounter\Command;
use Memcounter\Dimension\Dimensions;
use Memcounter\Recorded;
use Memcounter\RequestException;
use Memcounter\Wire\Connection;
use Memcounter\Wire\Syntax;

/**
 * Recording during an upgrade from layout 1.
 *
 * Until the migration closes that layout, a view that fits it is written there. So the processes of
 * release 1.0.0 still report every view, and know its markers.
 *
 * A visitor's marker is a hash of the old levels, so it cannot be converted. The markers stay where
 * they are instead, and are consulted until the last has expired.
 *
 * A Subject is the levels METRIC, TYPE, SLOT and ID.
 *
 * @internal
 * @phpstan-type Subject array{int, int, int, string}
 */
final class OldLayout
{
    private function __construct(private readonly Store $store, private readonly bool $isOpen)
    {
    }

    /** Null once no daemon has old markers, or can get any. The one behind the connection is asked first. */
    public static function ifAny(Store $store, Connection $connection, string $route): ?self
    {
        $signs = [
            Command::get(LayoutOne::zoneKey($store->root)),
            Command::list("$store->root-" . LayoutOne::EVENTS . '..' . LayoutOne::VISITORS, 1),
        ];
        $shows = static fn (array $results): bool => ($results[0] ?? LayoutOne::CLOSED) !== LayoutOne::CLOSED
            || $results[1] !== [];
        $own = $connection->batch($signs, $route);
        $isOpen = $own[0] !== LayoutOne::CLOSED;
        if ($shows($own)) {
            return new self($store, $isOpen);
        }
        if (count($store->deployment->daemons) === 1) {
            return null;
        }
        foreach ($store->deployment->daemons as $daemon) {
            try {
                if ($shows($daemon->batch($signs))) {
                    return new self($store, $isOpen);
                }
            } catch (RequestException) {
                // A shard that is down must not stop the views of the others.
            }
        }
        return null;
    }

    /** Null if nothing was written, because the view does not fit or the layout is closed. */
    public function record(View $view): ?Recorded
    {
        if (!$this->isOpen) {
            return null;
        }
        $subject = self::subject($view);
        $dimensions = $subject === null ? null : self::dimensions($view);
        if ($subject === null || $dimensions === null) {
            return null;
        }
        $root = $this->store->root;
        [$metric, $type, $slot, $id] = $subject;
        [$event, $visitor] = $this->markers($view, $subject);
        $ofSlot = "$view->date-$metric-$type-$slot";
        $increments = static fn (int $twin, int $by): array => [
            "inc $root-" . (LayoutOne::VIEWS + $twin) . "-$ofSlot-$id-$dimensions $by",
            "inc $root-" . (LayoutOne::SUBJECTS + $twin) . "-$ofSlot-$id $by",
            "inc $root-" . (LayoutOne::SLOT_TOTALS + $twin) . "-$ofSlot $by",
        ];
        $guards = $this->store->deployment->guards();
        $guards[] = 'below ' . LayoutOne::zoneKey($root) . ' ' . LayoutOne::CLOSED;
        $commands = [
            ...$guards,
            ...($view->event === '' ? [] : ["once $event " . Layout::EVENT_SECONDS]),
            ...$increments(0, $view->count),
            ...($view->visitor === '' ? [] : ["once $visitor " . Layout::VISITOR_SECONDS, ...$increments(1, 1)]),
        ];
        $reply = $this->store->deployment->writer->request(implode(';', $commands), "$type-$slot");
        $stop = Replies::firstLetter($reply);
        return match (true) {
            $stop === null => $view->visitor === '' ? Recorded::View : Recorded::FirstView,
            $stop[0] < count($guards) => null,
            $stop[1] !== 'F' => throw Replies::notStored($root, $stop[1]),
            default => $stop[0] === count($guards) ? Recorded::Retry : Recorded::View,
        };
    }

    /**
     * @param list<View> $views
     * @return array<int, Recorded> by position: Retry for a known event, and View for a known visitor
     */
    public function limits(array $views): array
    {
        return array_filter(array_map($this->limit(...), $views));
    }

    private function limit(View $view): ?Recorded
    {
        $subject = self::subject($view);
        if ($subject === null || ($view->visitor === '' && $view->event === '')) {
            return null;
        }
        $reads = array_map(Command::get(...), $this->markers($view, $subject));
        [$event, $visit] = $this->store->deployment->writer->batch($reads, "$subject[1]-$subject[2]");
        return match (true) {
            $view->event !== '' && $event !== null => Recorded::Retry,
            $view->visitor !== '' && $visit !== null => Recorded::View,
            default => null,
        };
    }

    /**
     * @param Subject $subject
     * @return array{string, string} the keys of the event's marker and of the visitor's
     */
    private function markers(View $view, array $subject): array
    {
        [$metric, $type, $slot, $id] = $subject;
        $root = $this->store->root;
        $visitor = $this->store->hasher->keyed("$view->date-$type-$slot-$id:$view->visitor");
        return [
            "$root-" . LayoutOne::EVENTS . "-0-$metric-$type-$slot-$id-$view->eventHash",
            "$root-" . LayoutOne::VISITORS . "-$view->date-$metric-$type-$slot-$id-$visitor",
        ];
    }

    /** @return ?Subject null for an import, and for a subject that layout 1 cannot name */
    private static function subject(View $view): ?array
    {
        $metric = LayoutOne::pack((string) Syntax::readLevel($view->metric));
        $type = LayoutOne::pack((string) Syntax::readLevel($view->type));
        $id = $view->id;
        if ($view->job !== '' || !isset($metric, $type)) {
            return null;
        }
        if (!Syntax::isLevel($id)) {
            return $id === Layout::NO_ID ? [$metric, $type, LayoutOne::SLOTS, '0'] : null;
        }
        // The last digit goes apart, since the whole may not fit an int.
        $slot = ((int) substr($id, 0, -1) % LayoutOne::SLOTS * 10 + (int) $id[-1]) % LayoutOne::SLOTS;
        return [$metric, $type, $slot, $id];
    }

    /** @return ?string the nine levels; null if layout 1 cannot hold a value */
    private static function dimensions(View $view): ?string
    {
        $values = array_map(static fn (string $level): string => (string) Syntax::readLevel($level), $view->dimensions);
        if (array_splice($values, Dimensions::CAMPAIGN, 1) !== ['']) {
            return null;
        }
        $levels = array_map(LayoutOne::level(...), array_keys($values), $values);
        return in_array(null, $levels, true) ? null : implode('-', $levels);
    }
}
