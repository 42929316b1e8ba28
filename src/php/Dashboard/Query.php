<?php

declare(strict_types=1);

namespace Memcounter\Dashboard;

use Memcounter\Analytics;

/**
 * What an address asks to see. All of the page's state is in its address, so Back and bookmarks work.
 *
 * @internal
 */
final class Query
{
    public const DEFAULT_METRIC = 'views';
    private const DEFAULT_PERIOD = 'month';

    /**
     * @param array<string, string> $where values by dimension
     * @param ?string $table the one table to show in full, a page at a time
     * @param ?string $export the table to download, or "chart"
     */
    private function __construct(
        public readonly Dates $dates,
        public readonly string $metric,
        public readonly ?string $type,
        public readonly ?string $id,
        public readonly array $where,
        public readonly ?string $table,
        public readonly int $page,
        public readonly ?string $export,
    ) {
    }

    /** @param array<mixed> $parameters as in $_GET; those that it does not know are the site's own */
    public static function parse(array $parameters, Analytics $analytics): self
    {
        $given = self::texts($parameters);
        $where = self::texts((array) ($parameters['where'] ?? []));
        foreach (array_diff(array_keys($where), $analytics->dimensions()) as $unknown) {
            throw new QueryException("The statistics cannot be filtered by “{$unknown}”.");
        }
        $metric = $given['metric'] ?? self::DEFAULT_METRIC;
        $dates = isset($given['from']) || isset($given['to'])
            ? Dates::chosen($given['from'] ?? $given['to'], $given['to'] ?? $analytics->today())
            : Dates::named($given['period'] ?? self::DEFAULT_PERIOD, $analytics, $metric);

        return new self(
            dates: $dates,
            metric: $metric,
            type: $given['type'] ?? null,
            id: isset($given['type']) ? $given['id'] ?? null : null,
            where: $where,
            table: $given['table'] ?? null,
            page: max(1, (int) ($given['page'] ?? 1)),
            export: $given['export'] ?? null,
        );
    }

    /**
     * A link to the overview with the same dates and filters, but for these changes. Null removes a parameter.
     *
     * @param array<string, mixed> $changes
     */
    public function url(array $changes = []): string
    {
        $dates = isset($changes['period']) || isset($changes['from']) ? [] : $this->dates->parameters();
        return '?' . http_build_query(array_replace_recursive($dates + $this->filters(), $changes), '', '&');
    }

    /** @return array<string, string> the fields with which the form of dates keeps everything else */
    public function hiddenFields(): array
    {
        $fields = self::texts($this->filters() + ['table' => $this->table]);
        foreach ($this->where as $dimension => $value) {
            $fields["where[$dimension]"] = $value;
        }
        return $fields;
    }

    /** @return array<string, mixed> */
    private function filters(): array
    {
        $metric = $this->metric === self::DEFAULT_METRIC ? null : $this->metric;
        return ['metric' => $metric, 'type' => $this->type, 'id' => $this->id, 'where' => $this->where];
    }

    /**
     * @param array<mixed> $values
     * @return array<string, string>
     */
    private static function texts(array $values): array
    {
        return array_filter($values, static fn (mixed $value): bool => is_string($value) && $value !== '');
    }
}
