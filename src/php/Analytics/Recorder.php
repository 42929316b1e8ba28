<?php

declare(strict_types=1);

namespace Memcounter\Analytics;

use Memcounter\ConfigurationException;
use Memcounter\Recorded;
use Memcounter\RequestException;
use Memcounter\Sharding\Deployment;
use Memcounter\Status;

/**
 * Writes one view as one request: the guards, the settings, the event's marker, three counters
 * of views, the visitor's marker and three counters of deduplicated views.
 *
 * @internal
 */
final class Recorder
{
    private const EVENT_SECONDS = 24 * 3600;
    private const VISITOR_SECONDS = 48 * 3600;

    private readonly string $head;
    private readonly int $guardCount;
    private readonly int $headCount;

    /** Keyed once and then copied, which saves a round of the hash on each use. */
    private readonly \HashContext $mac;

    public function __construct(
        private readonly Deployment $deployment,
        private readonly Settings $settings,
        private readonly string $root,
        #[\SensitiveParameter] string $secret,
    ) {
        [$guards, $writes] = $settings->commands();
        $guards = [...$deployment->guards(), ...$guards];
        $this->head = implode(';', [...$guards, ...$writes]);
        $this->guardCount = count($guards);
        $this->headCount = count($guards) + count($writes);
        $this->mac = hash_init('sha256', HASH_HMAC, $secret);
    }

    /** Takes levels, but for $visitor and $event, which are the caller's text or ''. */
    public function record(
        string $date,
        int $metric,
        int $type,
        string $subject,
        string $dimensions,
        #[\SensitiveParameter] string $visitor,
        string $event,
    ): Recorded {
        $route = "$type-" . \strstr($subject, '-', true);
        $ofSlot = "$date-$metric-$route";
        $ofSubject = "$date-$metric-$type-$subject";

        $request = $this->head;
        if ($event !== '') {
            $request .= $this->once(Layout::EVENTS . "-0-$metric-$type-$subject", $event, self::EVENT_SECONDS);
        }
        $request .= $this->increments(0, $ofSlot, $ofSubject, $dimensions);
        if ($visitor !== '') {
            $request .= $this->once(Layout::VISITORS . "-$ofSubject", $visitor, self::VISITOR_SECONDS)
                . $this->increments(Layout::DEDUPLICATED, $ofSlot, $ofSubject, $dimensions);
        }

        $reply = $this->deployment->writer->request($request, $route);
        if (\preg_match('/[^0-9;-]/', $reply, $letter, PREG_OFFSET_CAPTURE) === 0) {
            return $visitor === '' ? Recorded::View : Recorded::FirstView;
        }
        return $this->explain($letter[0][0], \substr_count($reply, ';', 0, $letter[0][1]), $event !== '', $route);
    }

    /** The hash covers the whole key, so that nothing links a visitor's days or subjects. */
    private function once(string $branch, #[\SensitiveParameter] string $text, int $seconds): string
    {
        $mac = \hash_copy($this->mac);
        \hash_update($mac, "$branch:$text");
        $hash = \unpack('J', \hash_final($mac, true))[1] & PHP_INT_MAX;
        return ";once $this->root-$branch-$hash $seconds";
    }

    private function increments(int $twin, string $ofSlot, string $ofSubject, string $dimensions): string
    {
        $aggregates = Layout::AGGREGATES + $twin;
        $subjects = Layout::SUBJECT_TOTALS + $twin;
        $slots = Layout::SLOT_TOTALS + $twin;
        $root = $this->root;
        return ";inc $root-$aggregates-$ofSubject-$dimensions;inc $root-$subjects-$ofSubject;inc $root-$slots-$ofSlot";
    }

    /** Takes the answer and the position of the first command that did nothing. */
    private function explain(string $answer, int $first, bool $hasEvent, string $route): Recorded
    {
        if ($first < $this->guardCount) {
            $this->deployment->checkWriter($route);
            $this->settings->check($this->deployment->writer->batch($this->settings->reads(), $route));
            throw new ConfigurationException("other counters use the root $this->root: give Analytics another");
        }
        $status = Status::tryFrom($answer);
        if ($status !== Status::Failed) {
            $cause = $status?->reason() ?? 'the reply is unreadable';
            throw new RequestException("a part of the view was not stored under the root $this->root: $cause", true);
        }
        return $hasEvent && $first === $this->headCount ? Recorded::Retry : Recorded::View;
    }
}
