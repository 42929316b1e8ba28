<?php

declare(strict_types=1);

namespace Memcounter\Analytics\Report;

use Memcounter\Analytics\Layout;
use Memcounter\Analytics\Period;
use Memcounter\Analytics\Replies;
use Memcounter\Command;
use Memcounter\Sharding\Uniques;

/**
 * Estimates how many different visitors there were, from the union of their sketches.
 *
 * @internal
 */
final class Visitors
{
    public function __construct(private readonly Reader $reader)
    {
    }

    public function total(Selection $selection): int
    {
        return $this->union($this->pattern($selection));
    }

    /** @return array<int|string, int> by date as YYYYMMDD, without the empty days */
    public function byDay(Selection $selection): array
    {
        $pattern = $this->pattern($selection);
        if (count($this->reader->daemons) === 1) {
            return $this->reader->merged(Command::uniques($pattern, Layout::DATE_DEPTH));
        }
        $days = (new Uniques($this->reader->daemons))->byLevel($pattern, Layout::DATE_DEPTH);
        $this->reader->check();
        return $days;
    }

    public function live(Selection $selection, int $now): int
    {
        $last = intdiv($now, Layout::TICK_SECONDS);
        $first = $last - intdiv(Layout::LIVE_SECONDS, Layout::TICK_SECONDS);
        $section = "{$this->reader->root}-" . Layout::LIVE;
        return $this->union("$section-$first..$last-$selection->metric-$selection->type-$selection->id");
    }

    /** The day after the last one that has views whose visitors were never seen; null if there is none. */
    public function knownFrom(): ?string
    {
        $days = "{$this->reader->root}-" . Layout::DAYS_WITHOUT_VISITORS;
        $dates = array_keys($this->reader->merged(Command::group($days, Layout::DATE_DEPTH + 1)));
        return $dates === [] ? null : Period::dayAfter(Period::format(max($dates)));
    }

    private function union(string $pattern): int
    {
        if (count($this->reader->daemons) === 1) {
            return Replies::number($this->reader->ask($this->reader->daemons[0], [Command::uniques($pattern)])[0]);
        }
        $estimate = (new Uniques($this->reader->daemons))->total($pattern);
        $this->reader->check();
        return $estimate;
    }

    private function pattern(Selection $selection): string
    {
        $section = $selection->id === Selection::ANY ? Layout::TYPE_SKETCHES : Layout::SUBJECT_SKETCHES;
        return "{$this->reader->root}-$section-{$selection->period->range()}-$selection->metric-$selection->type"
            . "-$selection->id";
    }
}
