<?php

declare(strict_types=1);

namespace Memcounter\Dashboard;

/**
 * Works out the headline figures, and how they have changed.
 *
 * @internal
 */
final class Totals
{
    /** @var array<string, Total> */
    public readonly array $figures;

    /** Why nothing is compared, if an owner would expect it to be. */
    public readonly ?string $note;

    private readonly ?Comparison $comparison;
    private readonly ImportedDays $imported;

    public function __construct(private readonly Report $report)
    {
        $dates = $report->query->dates;
        $today = $report->analytics->today();
        $firstDay = $report->analytics->firstDay($report->query->metric);
        $this->imported = new ImportedDays($report);
        $comparison = Comparison::of($dates, $today, $firstDay);
        $isUnlike = $comparison !== null
            && ($this->imported->missFilters($comparison->previous) || $this->imported->missFilters($dates));
        $this->comparison = $isUnlike ? null : $comparison;
        $lacksHistory = $comparison === null && $dates->period !== 'all' && $dates->from < $today;
        $this->note = match (true) {
            $isUnlike => 'Nothing is compared, since this filter finds no views on the imported days.',
            $lacksHistory && $firstDay !== null => 'There is nothing to compare with, since counting began on '
                . Dates::format($firstDay, 'j M Y') . '.',
            default => null,
        };

        $visitors = $report->select()->keepsVisitors() ? ['visitors' => $this->visitors()] : [];
        $this->figures = $visitors + ($dates->from === $today && $dates->to === $today && $firstDay < $today
            ? $this->viewsOfToday()
            : $this->views());
    }

    private function visitors(): Total
    {
        $report = $this->report;
        $dates = $report->query->dates;
        $begins = $report->visitorsKnownFrom();
        [$value] = $report->visitorsDuring([$dates]);
        if ($begins > $dates->from) {
            return new Total('Visitors', $value, note: 'not counted before ' . Dates::format("$begins", 'j M Y'));
        }
        if ($this->comparison === null || $begins > $this->comparison->previous->from) {
            return new Total('Visitors', $value);
        }
        $now = $this->comparison->current->to === $dates->to
            ? $value
            : $report->visitorsDuring([$this->comparison->current])[0];
        $before = $report->select($this->comparison->previous)->visitors();
        return $this->compared($this->comparison, 'Visitors', (int) $value, (int) $now, $before);
    }

    /** @return array<string, Total> */
    private function views(): array
    {
        $comparison = $this->comparison;
        if ($comparison === null) {
            return $this->each();
        }
        $now = $this->report->sum($comparison->current);
        $before = $this->report->select($comparison->previous)->total();
        return $this->each($comparison->previous, fn (string $name, string $figure, int $value): Total
            => $this->compared($comparison, $name, $value, $now[$figure], $before[$figure]));
    }

    /**
     * A day that has only begun would always look like a fall, so it gets no percentage.
     *
     * @return array<string, Total>
     */
    private function viewsOfToday(): array
    {
        $yesterday = Dates::named('yesterday', $this->report->analytics, $this->report->query->metric);
        if ($this->imported->missFilters($yesterday)) {
            return $this->each();
        }
        $before = $this->report->select($yesterday)->total();
        return $this->each($yesterday, static fn (string $name, string $figure, int $value): Total
            => new Total($name, $value, note: number_format($before[$figure]) . " in all of {$yesterday->describe()}"));
    }

    /**
     * @param ?\Closure(string, string, int): Total $beside takes a figure's name, its key and its value, and sets
     *     it beside the earlier days
     * @return array<string, Total>
     */
    private function each(?Dates $earlier = null, ?\Closure $beside = null): array
    {
        $beside ??= static fn (string $name, string $figure, int $value): Total => new Total($name, $value);
        $names = Labels::figures($this->report->query->metric);
        $total = $this->report->total;
        [$name, $unique] = [$names['deduplicated'], $total['deduplicated']];
        $lacking = $this->imported->withoutUniqueViews($this->report->query->dates);
        return [
            'views' => $beside($names['views'], 'views', $total['views']),
            'unique' => match (true) {
                $lacking > 0 => new Total($name, $unique, note: "not counted on $lacking of these days"),
                $earlier !== null && $this->imported->withoutUniqueViews($earlier) > 0 => new Total($name, $unique),
                default => $beside($name, 'deduplicated', $unique),
            },
        ];
    }

    private function compared(Comparison $comparison, string $name, int $value, int $now, int $before): Total
    {
        $note = 'from ' . number_format($before) . " in {$comparison->previous->describe()}";
        if ($comparison->current->to !== $this->report->query->dates->to) {
            $note .= "\nto " . number_format($now) . " in {$comparison->current->describe()}";
        }
        return new Total($name, $value, $before === 0 ? null : round(($now - $before) / $before * 100, 1), $note);
    }
}
