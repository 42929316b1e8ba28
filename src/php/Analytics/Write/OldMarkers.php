<?php

declare(strict_types=1);

namespace Memcounter\Analytics\Write;

use Memcounter\Analytics\Layout;
use Memcounter\Analytics\LayoutOne;
use Memcounter\Analytics\Store;
use Memcounter\Analytics\View;
use Memcounter\Command;
use Memcounter\Recorded;
use Memcounter\RequestException;
use Memcounter\Wire\Connection;
use Memcounter\Wire\Syntax;

/**
 * The markers of layout 1. A visitor's is a hash of the old levels, so it cannot be converted.
 * They stay where they are instead, and are consulted until the last has expired.
 *
 * @internal
 */
final class OldMarkers
{
    private function __construct(private readonly Store $store)
    {
    }

    /** Null once no daemon has any, or can get any. The one behind the connection is asked first. */
    public static function ifAny(Store $store, Connection $connection, string $route): ?self
    {
        $signs = [
            Command::get(LayoutOne::zoneKey($store->root)),
            Command::list("$store->root-" . LayoutOne::EVENTS . '..' . LayoutOne::VISITORS, 1),
        ];
        $shows = static fn (array $results): bool => ($results[0] ?? LayoutOne::CLOSED) !== LayoutOne::CLOSED
            || $results[1] !== [];
        if ($shows($connection->batch($signs, $route))) {
            return new self($store);
        }
        foreach (count($store->deployment->daemons) > 1 ? $store->deployment->daemons : [] as $daemon) {
            try {
                if ($shows($daemon->batch($signs))) {
                    return new self($store);
                }
            } catch (RequestException) {
                // A shard that is down must not stop the views of the others.
            }
        }
        return null;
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
        $metric = LayoutOne::pack((string) Syntax::readLevel($view->metric));
        $type = LayoutOne::pack((string) Syntax::readLevel($view->type));
        $subject = self::subject($view->id);
        if ($view->visitor . $view->event === '' || $view->job !== '' || !isset($metric, $type, $subject)) {
            return null;
        }
        $root = $this->store->root;
        $visitor = $this->store->hasher->keyed("$view->date-$type-$subject:$view->visitor");
        [$event, $visit] = $this->store->deployment->writer->batch([
            Command::get("$root-" . LayoutOne::EVENTS . "-0-$metric-$type-$subject-$view->eventHash"),
            Command::get("$root-" . LayoutOne::VISITORS . "-$view->date-$metric-$type-$subject-$visitor"),
        ], "$type-" . strstr($subject, '-', true));
        return match (true) {
            $view->event !== '' && $event !== null => Recorded::Retry,
            $view->visitor !== '' && $visit !== null => Recorded::View,
            default => null,
        };
    }

    /** @return ?string the levels SLOT-ID; null for an id that is text */
    private static function subject(string $id): ?string
    {
        if (!Syntax::isLevel($id)) {
            return $id === Layout::NO_ID ? LayoutOne::SLOTS . '-0' : null;
        }
        // The last digit goes apart, since the whole may not fit an int.
        return ((int) substr($id, 0, -1) % LayoutOne::SLOTS * 10 + (int) $id[-1]) % LayoutOne::SLOTS . "-$id";
    }
}
