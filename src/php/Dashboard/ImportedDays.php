<?php

declare(strict_types=1);

namespace Memcounter\Dashboard;

/**
 * Finds what a page's days lack because they came from a file without some column.
 * It looks no further than the last imported day, so on most pages it reads nothing.
 *
 * @internal
 */
final class ImportedDays
{
    /** The day after the last one. */
    private readonly ?string $end;

    public function __construct(private readonly Report $report)
    {
        $this->end = $report->analytics->visitorsKnownFrom(metric: $report->query->metric);
    }

    /** How many of these days have views and no unique one, whatever the filters by id and dimension. */
    public function withoutUniqueViews(Dates $dates): int
    {
        $query = $this->report->query;
        $dates = $dates->before($this->end);
        $days = $dates === null
            ? []
            : $this->report->analytics->daily($dates->from, $dates->to, $query->type, metric: $query->metric);
        return count(array_filter($days, static fn (array $day): bool => $day['views'] > 0 && !$day['deduplicated']));
    }

    /** Whether those among these days have views, but none that the page's filters find. */
    public function missFilters(Dates $dates): bool
    {
        $query = $this->report->query;
        $dates = $dates->before($this->end);
        return $dates !== null && ($query->type !== null || $query->where !== [])
            && $this->report->select($dates)->total()['views'] === 0
            && $this->report->analytics->total($dates->from, $dates->to, metric: $query->metric)['views'] > 0;
    }
}
