<?php

declare(strict_types=1);

namespace Memcounter\Dashboard;

use Memcounter\Analytics;
use Memcounter\Analytics\Report\Reports;
use Memcounter\Exactly;

/**
 * Reads the figures that a query asks for.
 *
 * @internal
 */
final class Report
{
    /** The most rows of a table that can be paged through or exported. Analytics::top() ranks one more. */
    public const ROWS_MAX = 99_999;

    /** @var array{views: int, deduplicated: int} */
    private readonly array $total;

    /** @var array{from: string, to: string, views: int, deduplicated: int} */
    public readonly array $previous;

    private readonly Reports $reports;
    private readonly ?string $visitorsKnownFrom;

    public function __construct(
        private readonly Analytics $analytics,
        public readonly Query $query,
        private readonly Labels $labels,
    ) {
        $this->reports = $analytics->select(
            $query->dates->from,
            $query->dates->to,
            $query->type,
            $query->id,
            array_map(static fn (string $value): Exactly => new Exactly($value), $query->where),
            $query->metric,
        );
        ['current' => $this->total, 'previous' => $this->previous] = $this->reports->compare();
        $this->visitorsKnownFrom = $this->hasVisitorsAndHours() ? $analytics->visitorsKnownFrom() : null;
    }

    public function timezone(): string
    {
        return $this->analytics->timezone();
    }

    public function isEmpty(): bool
    {
        return $this->total['views'] === 0;
    }

    /** Visitors and hours are kept for the site and its subjects, but not by dimension. */
    public function hasVisitorsAndHours(): bool
    {
        return $this->query->where === [];
    }

    /** Migrated and imported totals have no visitors. */
    private function knowsVisitorsOf(string $date): bool
    {
        return $this->visitorsKnownFrom === null || $date >= $this->visitorsKnownFrom;
    }

    public function liveVisitors(): int
    {
        return $this->reports->liveVisitors();
    }

    /** @return list<string> */
    public function metrics(): array
    {
        $recorded = $this->reports->metrics();
        return array_values(array_unique([Query::DEFAULT_METRIC, ...$recorded, $this->query->metric]));
    }

    /** @return array<string, Total> */
    public function totals(): array
    {
        $metric = $this->query->metric;
        $previous = $this->query->dates->period === 'all' ? [] : $this->previous;
        $totals = [
            'views' => new Total(ucfirst($metric), $this->total['views'], $previous['views'] ?? null),
            'unique' => new Total("Unique $metric", $this->total['deduplicated'], $previous['deduplicated'] ?? null),
        ];
        if (!$this->hasVisitorsAndHours()) {
            return $totals;
        }
        $dates = $this->query->dates;
        $visitors = $this->knowsVisitorsOf($dates->to) ? $this->reports->visitors() : null;
        $isComparable = $previous !== [] && $this->knowsVisitorsOf($previous['from']);
        $before = $isComparable ? $this->reports->previous()->visitors() : null;
        $begins = $this->knowsVisitorsOf($dates->from) ? null : $this->visitorsKnownFrom;
        return ['visitors' => new Total('Visitors', $visitors, $before, $begins)] + $totals;
    }

    /** @return array<array{views: int, deduplicated: int, visitors?: int}> by date */
    public function days(): array
    {
        $days = $this->reports->daily();
        if ($this->hasVisitorsAndHours()) {
            foreach ($this->reports->dailyVisitors() as $date => $visitors) {
                if ($this->knowsVisitorsOf($date)) {
                    $days[$date] += ['visitors' => $visitors];
                }
            }
        }
        return $days;
    }

    /** @return ?array<array{views: int, deduplicated: int}> by hour; null unless it is one day whose views all have an hour */
    public function hours(): ?array
    {
        if ($this->query->dates->days() > 1 || !$this->hasVisitorsAndHours()) {
            return null;
        }
        $hours = $this->reports->hourly();
        return isset($hours['unknown']) ? null : $hours;
    }

    /** @return list<array{string, Label, string}> each filter's name, its value, and a link without it */
    public function filters(): array
    {
        $query = $this->query;
        $filters = [];
        if ($query->type !== null) {
            $filters[] = [
                $query->id === null ? 'Kind' : 'Page',
                new Label($query->id === null
                    ? Labels::type($query->type)
                    : $this->labels->subjects($query->type, [$query->id])[$query->id]),
                $query->url(['type' => null, 'id' => null]),
            ];
        }
        foreach ($query->where as $dimension => $value) {
            $without = $query->url(['where' => [$dimension => null]]);
            $filters[] = [Labels::dimension("$dimension"), Labels::value("$dimension", $value), $without];
        }
        return $filters;
    }

    /** @return list<Table> the first rows of each table that has something to add */
    public function tables(int $limit): array
    {
        $names = $this->query->id === null ? [Table::SUBJECTS] : [];
        foreach (array_unique([...array_keys(Labels::DIMENSIONS), ...$this->analytics->dimensions()]) as $dimension) {
            $names[] = Table::BY . $dimension;
        }
        if ($this->query->type === null && count($this->reports->types()) > 1) {
            $names[] = Table::TYPES;
        }
        return array_map(fn (string $name): Table => $this->table($name, 0, $limit), $names);
    }

    public function table(string $name, int $offset, int $limit): Table
    {
        $dimension = Table::dimensionOf($name);
        [$heading, $rows] = match (true) {
            $name === Table::SUBJECTS => ['Top pages', $this->subjectRows($offset, $limit + 1)],
            $name === Table::TYPES => ['Kind of page', array_slice($this->typeRows(), $offset, $limit + 1)],
            $name === Table::BY . $dimension && in_array($dimension, $this->analytics->dimensions(), true)
                => [Labels::dimension($dimension), $this->dimensionRows($dimension, $offset, $limit + 1)],
            default => throw new QueryException("There is no table called “{$name}”."),
        };
        return new Table($name, $heading, $rows, $offset, $limit, $this->total);
    }

    /** @return list<Row> */
    private function subjectRows(int $offset, int $limit): array
    {
        $subjects = $this->reports->top('views', $limit, $offset);
        $ids = [];
        foreach ($subjects as $subject) {
            $ids[$subject['type']][] = $subject['id'];
        }
        $titles = [];
        foreach ($ids as $type => $ofType) {
            $titles[$type] = $this->labels->subjects("$type", $ofType);
        }
        $rows = [];
        foreach ($subjects as ['type' => $type, 'id' => $id, 'views' => $views, 'deduplicated' => $deduplicated]) {
            $rows[] = new Row(new Label($titles[$type][$id]), "$id", $views, $deduplicated, $type);
        }
        return $rows;
    }

    /** @return list<Row> */
    private function dimensionRows(string $dimension, int $offset, int $limit): array
    {
        $values = $this->reports->breakdown($dimension, $limit, $offset);
        $rows = [];
        foreach ($values as $value => $figures) {
            $rows[] = new Row(Labels::value($dimension, "$value"), "$value", ...$figures);
        }
        return $rows;
    }

    /** @return list<Row> */
    private function typeRows(): array
    {
        $rows = [];
        foreach ($this->reports->byType() as $type => $figures) {
            $rows[] = new Row(new Label(Labels::type("$type")), "$type", ...$figures);
        }
        return $rows;
    }
}
