<?php

declare(strict_types=1);

namespace Memcounter\Dashboard;

/**
 * A run of one table's rows, most views first. With its rest, it adds up to the period's total.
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
    public readonly ?Row $rest;

    /**
     * @param list<Row> $rows from $offset on; one more than $limit shows that the table goes on
     * @param array{views: int, deduplicated: int} $total
     */
    public function __construct(
        public readonly string $name,
        public readonly string $heading,
        array $rows,
        int $offset,
        int $limit,
        array $total,
    ) {
        $this->rows = array_slice($rows, 0, $limit);
        $this->hasMore = count($rows) > $limit;

        // The total was read first, so views that came since can only make the rest smaller.
        $left = fn (string $figure): int => max(0, $total[$figure] - array_sum(array_column($this->rows, $figure)));
        $label = new Label($this->hasMore || $offset > 0 ? 'All the rest' : 'Of no single page');
        $this->rest = $left('views') > 0 ? new Row($label, '', $left('views'), $left('deduplicated')) : null;
    }

    public static function dimensionOf(string $name): string
    {
        return substr($name, strlen(self::BY));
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
}
