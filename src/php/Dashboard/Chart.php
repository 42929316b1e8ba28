<?php

declare(strict_types=1);

namespace Memcounter\Dashboard;

/**
 * The period as bars: one day by hour, years by month, and anything between by day.
 *
 * @internal
 */
final class Chart
{
    private const DAYS_MAX = 400;
    private const TICKS_MAX = 8;

    /** @var non-empty-list<int> the values of the grid's lines, from the top down to 0 */
    public readonly array $scale;

    /**
     * @param string $unit what a bar stands for
     * @param list<Bar> $bars
     * @param string $outer the name of the bars' first figure, and $inner that of their second
     */
    private function __construct(
        public readonly string $unit,
        public readonly array $bars,
        public readonly string $outer,
        public readonly string $inner,
    ) {
        $highest = max(1, ...array_column($bars, 'views'), ...array_column($bars, 'inner'));
        $step = self::roundUp($highest / 5);
        $this->scale = range((int) ceil($highest / $step) * $step, 0, $step);
    }

    public static function of(Report $report): self
    {
        $query = $report->query;
        $unique = "unique $query->metric";
        if (($hours = $report->hours()) !== null) {
            return new self('hour', self::byHour($hours), $query->metric, $unique);
        }
        $days = $report->days();
        if (count($days) > self::DAYS_MAX) {
            return new self('month', self::byMonth($days, $query), $query->metric, $unique);
        }
        return count(array_column($days, 'visitors')) === count($days)
            ? new self('day', self::byDay($days, 'visitors', $query), $query->metric, 'visitors')
            : new self('day', self::byDay($days, 'deduplicated', $query), $query->metric, $unique);
    }

    /** A value's share of the chart's height, in percent. */
    public function height(int $value): float
    {
        return $value / $this->scale[0] * 100;
    }

    /** Whether the axis names this bar. The named ones are evenly spaced, and clear of the edges. */
    public function hasTick(int $index): bool
    {
        $every = (int) ceil(count($this->bars) / self::TICKS_MAX);
        return $index % $every === intdiv($every, 2);
    }

    public function reading(Bar $bar): string
    {
        [$views, $inner] = [number_format($bar->views), number_format($bar->inner)];
        return "$bar->name: $this->outer $views, $this->inner $inner";
    }

    /**
     * @param array<array{views: int, deduplicated: int}> $hours
     * @return list<Bar>
     */
    private static function byHour(array $hours): array
    {
        $bars = [];
        foreach ($hours as $hour => $figures) {
            [$start, $end] = [sprintf('%02d:00', $hour), sprintf('%02d:59', $hour)];
            $bars[] = new Bar("{$start}–{$end}", $start, $figures['views'], $figures['deduplicated']);
        }
        return $bars;
    }

    /**
     * @param array<array<string, int>> $days by date
     * @return list<Bar>
     */
    private static function byDay(array $days, string $inner, Query $query): array
    {
        $bars = [];
        foreach ($days as $date => $figures) {
            $url = count($days) > 1 ? $query->url(['from' => $date, 'to' => $date]) : null;
            [$name, $tick] = [Dates::format($date, 'D j M Y'), Dates::format($date, 'j M')];
            $bars[] = new Bar($name, $tick, $figures['views'], $figures[$inner], $url);
        }
        return $bars;
    }

    /**
     * @param array<array<string, int>> $days by date
     * @return list<Bar>
     */
    private static function byMonth(array $days, Query $query): array
    {
        $months = [];
        foreach ($days as $date => $figures) {
            $months[substr($date, 0, strlen('2026-10'))][$date] = $figures;
        }
        $bars = [];
        foreach ($months as $month) {
            [$first, $last] = [array_key_first($month), array_key_last($month)];
            $bars[] = new Bar(
                Dates::describe($first, $last),
                Dates::format($first, 'M Y'),
                array_sum(array_column($month, 'views')),
                array_sum(array_column($month, 'deduplicated')),
                $query->url(['from' => $first, 'to' => $last]),
            );
        }
        return $bars;
    }

    /** The first of 1, 2, 5, 10, 20, 50 and so on that is no less. */
    private static function roundUp(float $value): int
    {
        $power = 10 ** max(0, (int) floor(log10($value)));
        return (int) $power * match (true) {
            $value <= $power => 1,
            $value <= 2 * $power => 2,
            $value <= 5 * $power => 5,
            default => 10,
        };
    }
}
