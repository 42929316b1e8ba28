<?php

declare(strict_types=1);

namespace Memcounter\Dashboard;

/**
 * The period as bars: one day by hour, up to a quarter by day, and anything longer by month.
 *
 * @internal
 */
final class Chart
{
    private const DAYS_MAX = 92;
    private const TICKS_MAX = 8;

    /** @var non-empty-list<int> the values of the grid's lines, from the top down to 0 */
    public readonly array $scale;

    /** @var 'visitors'|'deduplicated' the figure that is drawn within the views */
    public readonly string $inner;

    /**
     * @param 'hour'|'day'|'month' $unit what a bar stands for
     * @param list<Bar> $bars
     */
    private function __construct(public readonly string $unit, public readonly array $bars)
    {
        $this->inner = array_filter(array_column($bars, 'visitors'), is_int(...)) === [] ? 'deduplicated' : 'visitors';
        $highest = max(1, ...array_column($bars, 'views'));
        $step = self::roundUp($highest / 5);
        $this->scale = range((int) ceil($highest / $step) * $step, 0, $step);
    }

    public static function of(Report $report): self
    {
        return count($report->days) > self::DAYS_MAX ? self::byMonth($report) : self::inDetail($report);
    }

    /** By hour where it can be, and else by day, however long the period is. */
    public static function inDetail(Report $report): self
    {
        $bars = [];
        if (($hours = $report->hours()) !== null) {
            foreach ($hours as $hour => $figures) {
                $bars[] = new Bar($report->query->dates, (int) $hour, null, ...$figures);
            }
            return new self('hour', $bars);
        }
        $visitors = $report->dailyVisitors();
        foreach ($report->days as $date => $figures) {
            $bars[] = new Bar(new Dates($date, $date), null, $visitors[$date] ?? null, ...$figures);
        }
        return new self('day', $bars);
    }

    public static function byMonth(Report $report): self
    {
        $months = $report->query->dates->months();
        $visitors = $report->select()->keepsVisitors() ? $report->visitorsDuring($months) : [];
        $bars = [];
        foreach ($months as $index => $month) {
            // The visitors of a part of a month would look like a fall.
            $isWhole = $visitors !== [] && $report->visitorsKnownFrom() <= $month->from;
            $bars[] = new Bar($month, null, $isWhole ? $visitors[$index] : null, ...$report->sum($month));
        }
        return new self('month', $bars);
    }

    /** A value's share of the chart's height, in percent. */
    public function height(int $value): float
    {
        return $value / $this->scale[0] * 100;
    }

    /** What the axis calls a bar, if anything. The named ones are evenly spaced, and clear of the edges. */
    public function tick(int $index): ?string
    {
        $every = (int) ceil(count($this->bars) / self::TICKS_MAX);
        $bar = $this->bars[$index];
        return $index % $every !== intdiv($every, 2) ? null : match ($this->unit) {
            'hour' => sprintf('%02d:00', $bar->hour),
            'day' => Dates::format($bar->dates->from, 'j M'),
            'month' => Dates::format($bar->dates->from, 'M Y'),
        };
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
