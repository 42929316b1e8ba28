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

    /** @var list<string> how the increment of each section starts */
    private readonly array $views;

    /** @var list<string> */
    private readonly array $deduplicated;

    public function __construct(
        private readonly Deployment $deployment,
        private readonly Settings $settings,
        private readonly Hasher $hasher,
        private readonly int $root,
    ) {
        [$guards, $writes] = $settings->commands();
        $guards = [...$deployment->guards(), ...$guards];
        $this->head = implode(';', [...$guards, ...$writes]);
        $this->guardCount = count($guards);
        $this->headCount = count($guards) + count($writes);
        [$this->views, $this->deduplicated] = array_map(
            static fn (int $twin): array => array_map(
                static fn (int $section): string => ";inc $root-" . ($section + $twin) . '-',
                Layout::SECTIONS,
            ),
            [0, Layout::DEDUPLICATED],
        );
    }

    /** Takes levels, but for $visitor and $event, which are the caller's text or ''. */
    public function record(
        string $date,
        string $metric,
        string $type,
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
            $hash = $this->hasher->event($event);
            $request .= ";once $this->root-" . Layout::EVENTS . "-0-$metric-$type-$subject-$hash "
                . self::EVENT_SECONDS;
        }
        $request .= self::increments($this->views, $ofSlot, $ofSubject, $dimensions);
        if ($visitor !== '') {
            $hash = $this->hasher->visitor("$date-$type-$subject", $visitor);
            $request .= ";once $this->root-" . Layout::VISITORS . "-$ofSubject-$hash " . self::VISITOR_SECONDS
                . self::increments($this->deduplicated, $ofSlot, $ofSubject, $dimensions);
        }

        $reply = $this->deployment->writer->request($request, $route);
        if (\preg_match('/[^0-9;-]/', $reply, $letter, PREG_OFFSET_CAPTURE) === 0) {
            return $visitor === '' ? Recorded::View : Recorded::FirstView;
        }
        return $this->explain($letter[0][0], \substr_count($reply, ';', 0, $letter[0][1]), $event !== '', $route);
    }

    /** @param list<string> $inc */
    private static function increments(array $inc, string $ofSlot, string $ofSubject, string $dimensions): string
    {
        return "$inc[0]$ofSubject-$dimensions$inc[1]$ofSubject$inc[2]$ofSlot";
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
