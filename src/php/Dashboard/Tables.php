<?php

declare(strict_types=1);

namespace Memcounter\Dashboard;

use Memcounter\Analytics\Report\Reports;

/**
 * Reads the tables of a report, and gives their rows names and visitors.
 *
 * @internal
 */
final class Tables
{
    /** The most rows of a table that can be searched, paged through or exported. Analytics::top() ranks one more. */
    public const ROWS_MAX = 99_999;

    private const ROWS_AT_A_TIME = 500;

    private readonly Query $query;

    public function __construct(private readonly Report $report, private readonly Labels $labels)
    {
        $this->query = $report->query;
    }

    /** @return list<Table> the first rows of each table that has something to add */
    public function overview(int $limit): array
    {
        $names = $this->query->id === null ? [Table::SUBJECTS] : [];
        $dimensions = [...array_keys(Labels::DIMENSIONS), ...$this->report->analytics->dimensions()];
        foreach (array_unique($dimensions) as $dimension) {
            $names[] = Table::BY . $dimension;
        }
        if ($this->query->type === null && count($this->report->select()->types()) > 1) {
            $names[] = Table::TYPES;
        }
        $this->report->select()->prepareBreakdowns($dimensions);
        $tables = [];
        foreach ($names as $name) {
            $tables[] = new Table($name, $this->read($name, $limit + 1), null, 0, $limit, $this->report->total);
        }
        $this->complete(...$tables);
        return $tables;
    }

    /** One page of the rows that the query's search finds, or of all rows. A page past the end is the last. */
    public function whole(string $name, int $page, int $size): Table
    {
        $all = $this->read($name, self::ROWS_MAX + 1);
        $search = $this->query->search;
        $matches = $search === null ? null : $this->search($name, array_slice($all, 0, self::ROWS_MAX), $search);
        $last = max(1, (int) ceil(min(count($matches ?? $all), self::ROWS_MAX) / $size));
        $offset = (min($page, $last) - 1) * $size;
        $table = new Table($name, $all, $matches, $offset, min($size, self::ROWS_MAX - $offset), $this->report->total);
        $this->complete($table);
        return $table;
    }

    /** @return list<Row> */
    private function read(string $name, int $limit): array
    {
        $reports = $this->report->select();
        $rows = [];
        if ($name === Table::SUBJECTS) {
            foreach ($reports->top('views', $limit, 0) as $index => $one) {
                $rows[] = new Row($index + 1, "$one[id]", $one['views'], $one['deduplicated'], $one['type']);
            }
            return $rows;
        }
        $dimension = Table::dimensionOf($name);
        $values = match (true) {
            $name === Table::TYPES => $reports->byType(),
            $name === Table::BY . $dimension && in_array($dimension, $this->report->analytics->dimensions(), true)
                => $reports->breakdown($dimension, $limit, 0),
            default => throw new QueryException("There is no table called “{$name}”."),
        };
        foreach ($values as $value => $figures) {
            $rows[] = new Row(count($rows) + 1, "$value", ...$figures);
        }
        return $rows;
    }

    /**
     * @param list<Row> $rows
     * @return list<Row> those whose name or value has every word, in any case
     */
    private function search(string $name, array $rows, string $words): array
    {
        $this->label($name, $rows);
        foreach (array_filter(explode(' ', $words), static fn (string $word): bool => $word !== '') as $word) {
            // Only valid UTF-8 can be matched by letters.
            $isText = preg_match('//u', $word) === 1;
            $pattern = '/' . preg_quote($word, '/') . '/iu';
            $hasWord = static fn (string $text): bool
                => stripos($text, $word) !== false || ($isText && preg_match($pattern, $text) === 1);
            $rows = array_filter($rows, static fn (Row $row): bool => $hasWord("$row->label $row->value"));
        }
        return array_values($rows);
    }

    /** Several tables share a request for their visitors, since each long one costs the daemon a child process. */
    private function complete(Table ...$tables): void
    {
        $waiting = [];
        foreach ($tables as $table) {
            $this->label($table->name, array_filter($table->rows, static fn (Row $row): bool => $row->label === ''));
            $dates = $this->daysWithVisitors($table);
            foreach ($dates === null ? [] : $table->rows as $row) {
                $waiting[] = [$row, $this->query->select($this->report->analytics, $table->filter($row), $dates)];
                if (count($waiting) === self::ROWS_AT_A_TIME) {
                    $this->addVisitors(array_splice($waiting, 0));
                }
            }
        }
        $this->addVisitors($waiting);
    }

    /** Notes in the table whether it has visitors, and since when. */
    private function daysWithVisitors(Table $table): ?Dates
    {
        $filter = $table->rows === [] ? null : $table->filter($table->rows[0]);
        if ($filter === null || !$this->query->select($this->report->analytics, $filter)->keepsVisitors()) {
            return null;
        }
        $begins = $this->report->visitorsKnownFrom(byDimension: isset($filter['where']));
        $dates = $this->query->dates->since($begins);
        $table->visitorsBegin = $begins > $this->query->dates->from ? $begins : null;
        $table->hasVisitors = $dates !== null;
        return $dates;
    }

    /** @param list<array{Row, Reports}> $rows each with the reports on it alone */
    private function addVisitors(array $rows): void
    {
        foreach ($this->report->select()->visitorsOf(array_column($rows, 1)) as $index => $estimate) {
            [$row] = $rows[$index];
            $row->visitors = Report::atMost($estimate, $row->views);
        }
    }

    /** @param array<Row> $rows */
    private function label(string $name, array $rows): void
    {
        if ($name !== Table::SUBJECTS) {
            foreach ($rows as $row) {
                $row->label = $name === Table::TYPES
                    ? Labels::type($row->value)
                    : Labels::value(Table::dimensionOf($name), $row->value);
            }
            return;
        }
        $byType = [];
        foreach ($rows as $row) {
            $byType[(string) $row->type][$row->value] = $row;
        }
        foreach ($byType as $type => $byId) {
            $titles = $this->labels->subjects("$type", array_keys($byId));
            foreach ($byId as $id => $row) {
                $row->label = $titles[$id];
            }
        }
    }
}
