<?php

declare(strict_types=1);

namespace Memcounter\Analytics\Report;

use Memcounter\Analytics\Layout;
use Memcounter\Analytics\Period;
use Memcounter\Analytics\Replies;
use Memcounter\Command;
use Memcounter\Sharding\Uniques;
use Memcounter\Wire\Syntax;

/**
 * Estimates how many different visitors there were, from the union of their sketches.
 *
 * @internal
 */
final class Visitors
{
    private const LAST_DATE = 99991231;

    public function __construct(private readonly Reader $reader)
    {
    }

    /**
     * @template K of array-key
     * @param array<K, string> $patterns
     * @return array<K, int> an estimate for each
     */
    public function of(array $patterns): array
    {
        if (count($this->reader->daemons) === 1) {
            $queries = array_map(static fn (string $pattern): array => [Command::uniques($pattern)], $patterns);
            $results = $this->reader->askInGroups($this->reader->daemons[0], $queries);
            return array_map(static fn (array $result): int => Replies::number($result[0]), $results);
        }
        $estimates = array_map((new Uniques($this->reader->daemons))->total(...), $patterns);
        $this->reader->check();
        return $estimates;
    }

    /** @return array<int|string, int> by date as YYYYMMDD, without the empty days */
    public function byDay(string $pattern): array
    {
        if (count($this->reader->daemons) === 1) {
            return $this->reader->merged(Command::uniques($pattern, Layout::DATE_DEPTH));
        }
        $days = (new Uniques($this->reader->daemons))->byLevel($pattern, Layout::DATE_DEPTH);
        $this->reader->check();
        return $days;
    }

    /** @param string $subjects the levels METRIC-TYPE-ID */
    public function live(string $subjects, int $now): int
    {
        $last = intdiv($now, Layout::TICK_SECONDS);
        $first = $last - intdiv(Layout::LIVE_SECONDS, Layout::TICK_SECONDS);
        return $this->of(["{$this->reader->root}-" . Layout::LIVE . "-$first..$last-$subjects"])[0];
    }

    /**
     * The day after the last one that has views whose visitors were not kept in this way; null if there is none.
     *
     * @param string $kinds the levels METRIC-TYPE
     */
    public function knownFrom(string $kinds, bool $byDimension): ?string
    {
        $days = "{$this->reader->root}-" . Layout::DAYS_WITHOUT_VISITORS;
        $last = (int) max([0, ...array_keys($this->reader->merged(Command::group($days, Layout::DATE_DEPTH + 1)))]);
        $last = $this->lastDate(Layout::FROM_CSV, $kinds, $last);
        if ($byDimension) {
            // Such a day has a number where its sketches now have the device.
            $last = $this->lastDate(Layout::TYPE_SKETCHES, "$kinds-0..1", $last);
        }
        return $last === 0 ? null : Period::dayAfter(Period::format($last));
    }

    /**
     * Grouping by date would read all the keys that match, while a binary search reads one at each step.
     *
     * @param string $levels those after the date
     * @return int the last date that has such a key, if it is above $low; else $low
     */
    private function lastDate(int $section, string $levels, int $low): int
    {
        $high = self::LAST_DATE;
        for ($from = $low + 1; $low < $high; $from = intdiv($low + $high + 1, 2)) {
            $first = Command::list("{$this->reader->root}-$section-$from..$high-$levels", 1);
            $key = array_key_first($this->reader->merged($first));
            [$low, $high] = $key === null
                ? [$low, $from - 1]
                : [(int) Syntax::split("$key")[Layout::DATE_DEPTH - 1], $high];
        }
        return $low;
    }
}
