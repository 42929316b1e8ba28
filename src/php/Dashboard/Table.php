<?php

declare(strict_types=1);

namespace Memcounter\Dashboard;

/**
 * A run of one table's rows, most views first. Unless they were searched for, they add up to the
 * period's total with the rows before them and the rest.
 *
 * @internal
 */
final class Table
{
    /** These two tables' names. A dimension's table is called BY and the dimension. */
    public const SUBJECTS = 'subjects';
    public const TYPES = 'types';
    public const BY = 'by-';

    /** @var list<Row> */
    public readonly array $rows;
    public readonly bool $hasMore;
    public readonly ?Row $earlier;
    public readonly ?Row $rest;

    /** How many rows were read, and how many of those the search has left. */
    public readonly int $count;
    public readonly int $matchCount;

    /** Whether its rows have visitors, and the first day of those if the period begins before it. */
    public bool $hasVisitors = false;
    public ?string $visitorsBegin = null;

    /**
     * @param list<Row> $all from the first place on
     * @param ?list<Row> $matches those that a search has found
     * @param array{views: int, deduplicated: int} $total
     */
    public function __construct(
        public readonly string $name,
        array $all,
        ?array $matches,
        public readonly int $offset,
        int $limit,
        array $total,
    ) {
        $this->count = count($all);
        $this->matchCount = count($matches ?? $all);
        $this->rows = array_slice($matches ?? $all, $offset, $limit);
        $this->hasMore = $this->matchCount > $offset + $limit;

        $earlier = self::sum(array_slice($all, 0, $offset));
        $shown = self::sum($this->rows);
        // The total was read first, so views that came since can only make the rest smaller.
        $left = static fn (string $figure): int => max(0, $total[$figure] - $earlier[$figure] - $shown[$figure]);
        $rest = ['views' => $left('views'), 'deduplicated' => $left('deduplicated')];
        $this->earlier = $matches === null ? self::summary('Earlier rows', $earlier) : null;
        $this->rest = $matches === null
            ? self::summary($this->hasMore ? 'All the rest' : 'Of no single page', $rest)
            : null;
    }

    public static function dimensionOf(string $name): string
    {
        return substr($name, strlen(self::BY));
    }

    public static function heading(string $name): string
    {
        return match ($name) {
            self::SUBJECTS => 'Page',
            self::TYPES => 'Kind of page',
            default => Labels::dimension(self::dimensionOf($name)),
        };
    }

    /** @return array<string, mixed> the parameters that narrow the page to this row */
    public function filter(Row $row): array
    {
        return match ($this->name) {
            self::SUBJECTS => ['type' => $row->type, 'id' => $row->value],
            self::TYPES => ['type' => $row->value],
            default => ['where' => [self::dimensionOf($this->name) => $row->value]],
        };
    }

    /**
     * @param list<Row> $rows
     * @return array{views: int, deduplicated: int}
     */
    private static function sum(array $rows): array
    {
        return [
            'views' => array_sum(array_column($rows, 'views')),
            'deduplicated' => array_sum(array_column($rows, 'deduplicated')),
        ];
    }

    /** @param array{views: int, deduplicated: int} $figures */
    private static function summary(string $label, array $figures): ?Row
    {
        $row = new Row(null, '', ...$figures);
        $row->label = $label;
        return $row->views > 0 ? $row : null;
    }
}
