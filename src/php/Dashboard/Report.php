<?php

declare(strict_types=1);

namespace Memcounter\Dashboard;

use Memcounter\Analytics;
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

    /** @var array{from: string, to: string, type: ?string, id: ?string, metric: string} what visitors are known by */
    private readonly array $subject;

    /** @var array{from: string, to: string, type: ?string, id: ?string, metric: string, dimensions: array<string, Exactly>} */
    private readonly array $selection;

    /** @var array{from: string, to: string, views: int, deduplicated: int} */
    public readonly array $previous;

    public function __construct(
        private readonly Analytics $analytics,
        public readonly Query $query,
        private readonly Labels $labels,
    ) {
        $this->subject = [
            'from' => $query->dates->from,
            'to' => $query->dates->to,
            'type' => $query->type,
            'id' => $query->id,
            'metric' => $query->metric,
        ];
        $exactly = static fn (string $value): Exactly => new Exactly($value);
        $this->selection = $this->subject + ['dimensions' => array_map($exactly, $query->where)];
        ['current' => $this->total, 'previous' => $this->previous] = $analytics->compare(...$this->selection);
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

    /** The first day with visitors, if the period begins before it. Migrated and imported totals have none. */
    private function visitorsBegin(): ?string
    {
        $first = $this->analytics->visitorsKnownFrom();
        return $first > $this->query->dates->from ? $first : null;
    }

    public function liveVisitors(): int
    {
        return $this->analytics->liveVisitors($this->query->type, $this->query->id, $this->query->metric);
    }

    /** @return list<string> */
    public function metrics(): array
    {
        $recorded = $this->analytics->metrics($this->query->dates->from, $this->query->dates->to);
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
        $before = $previous !== [] && $this->analytics->visitorsKnownFrom() <= $previous['from']
            ? $this->analytics->visitors(...['from' => $previous['from'], 'to' => $previous['to']] + $this->subject)
            : null;
        $begins = $this->visitorsBegin();
        $visitors = $begins > $this->query->dates->to ? null : $this->analytics->visitors(...$this->subject);
        return ['visitors' => new Total('Visitors', $visitors, $before, $begins)] + $totals;
    }

    /** @return array<array{views: int, deduplicated: int, visitors?: int}> by date */
    public function days(): array
    {
        $days = $this->analytics->daily(...$this->selection);
        if ($this->hasVisitorsAndHours()) {
            $first = $this->visitorsBegin();
            foreach ($this->analytics->dailyVisitors(...$this->subject) as $date => $visitors) {
                $days[$date] += $date >= $first ? ['visitors' => $visitors] : [];
            }
        }
        return $days;
    }

    /** @return ?array<array{views: int, deduplicated: int}> by hour; null unless it is one day whose views all have an hour */
    public function hours(): ?array
    {
        $query = $this->query;
        if ($query->dates->days() > 1 || !$this->hasVisitorsAndHours()) {
            return null;
        }
        $hours = $this->analytics->hourly($query->dates->from, $query->type, $query->id, $query->metric);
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
        $dimensions = array_unique([...array_keys(Labels::DIMENSIONS), ...$this->analytics->dimensions()]);
        $names = [
            ...$this->query->id === null ? [Table::SUBJECTS] : [],
            ...array_map(static fn (string $dimension): string => Table::BY . $dimension, $dimensions),
            ...$this->query->type === null && count($this->types()) > 1 ? [Table::TYPES] : [],
        ];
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
        $subjects = $this->analytics->top(...$this->selection, limit: $limit, offset: $offset);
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
        $values = $this->analytics->breakdown($dimension, ...$this->selection, limit: $limit, offset: $offset);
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
        foreach ($this->query->type === null ? $this->types() : [$this->query->type] as $type) {
            $figures = $this->analytics->total(...['type' => $type] + $this->selection);
            if ($figures['views'] > 0) {
                $rows[] = new Row(new Label(Labels::type($type)), $type, ...$figures);
            }
        }
        usort($rows, static fn (Row $a, Row $b): int => $b->views <=> $a->views);
        return $rows;
    }

    /** @return list<string> */
    private function types(): array
    {
        return $this->analytics->types($this->query->dates->from, $this->query->dates->to, $this->query->metric);
    }
}
