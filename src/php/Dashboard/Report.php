<?php

declare(strict_types=1);

namespace Memcounter\Dashboard;

use Memcounter\Analytics;
use Memcounter\Analytics\Period;
use Memcounter\Analytics\Report\Reports;

/**
 * Reads the figures that a query asks for.
 *
 * @internal
 * @phpstan-type Figures array{views: int, deduplicated: int}
 */
final class Report
{
    /** @var Figures */
    public readonly array $total;

    /** @var array<string, Figures> by date */
    public readonly array $days;

    private readonly Reports $reports;

    /** @var array<int, ?string> */
    private array $visitorsKnownFrom = [];

    public function __construct(public readonly Analytics $analytics, public readonly Query $query)
    {
        $this->reports = $query->select($analytics);
        $this->days = $this->reports->daily();
        $this->total = $this->sum($query->dates);
    }

    /** The reports under the query's filters, by default on its own days. */
    public function select(?Dates $dates = null): Reports
    {
        return $dates === null ? $this->reports : $this->reports->during(Period::between($dates->from, $dates->to));
    }

    /**
     * @param Dates $dates within those of the query
     * @return Figures
     */
    public function sum(Dates $dates): array
    {
        $earlier = (new Dates($this->query->dates->from, $dates->from))->days() - 1;
        $days = array_slice($this->days, $earlier, $dates->days());
        return [
            'views' => array_sum(array_column($days, 'views')),
            'deduplicated' => array_sum(array_column($days, 'deduplicated')),
        ];
    }

    /** @param bool $byDimension whether a dimension is involved that the query does not filter by */
    public function visitorsKnownFrom(bool $byDimension = false): ?string
    {
        $byDimension = $byDimension || $this->query->where !== [];
        if (!array_key_exists((int) $byDimension, $this->visitorsKnownFrom)) {
            $this->visitorsKnownFrom[(int) $byDimension]
                = $this->analytics->visitorsKnownFrom($byDimension, $this->query->type, $this->query->metric);
        }
        return $this->visitorsKnownFrom[(int) $byDimension];
    }

    /**
     * @param list<Dates> $parts of the query's days
     * @return list<?int> the visitors of those days of each that have them; null if none has
     */
    public function visitorsDuring(array $parts): array
    {
        $known = array_filter(array_map(fn (Dates $part): ?Dates => $part->since($this->visitorsKnownFrom()), $parts));
        $visitors = array_fill(0, count($parts), null);
        foreach ($this->reports->visitorsOf(array_map($this->select(...), $known)) as $index => $estimate) {
            $visitors[$index] = self::atMost($estimate, $this->sum($known[$index])['views']);
        }
        return array_values($visitors);
    }

    /** @return array<string, int> by date, for the days that have them */
    public function dailyVisitors(): array
    {
        $known = $this->reports->keepsVisitors() ? $this->query->dates->since($this->visitorsKnownFrom()) : null;
        $visitors = [];
        foreach ($known === null ? [] : $this->select($known)->dailyVisitors() as $date => $estimate) {
            $visitors[$date] = self::atMost($estimate, $this->days[$date]['views']);
        }
        return $visitors;
    }

    /** @return ?array<Figures> by hour; null unless it is one day whose views all have an hour */
    public function hours(): ?array
    {
        if (count($this->days) > 1 || $this->query->where !== []) {
            return null;
        }
        $hours = $this->reports->hourly();
        return isset($hours['unknown']) ? null : $hours;
    }

    /** An estimate can be a little high, but there are never more visitors than views. */
    public static function atMost(int $estimate, int $views): int
    {
        return min($estimate, $views);
    }
}
