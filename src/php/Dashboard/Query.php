<?php

declare(strict_types=1);

namespace Memcounter\Dashboard;

use Memcounter\Analytics;
use Memcounter\Analytics\Report\Reports;
use Memcounter\Exactly;

/**
 * What an address asks to see. All of the page's state is in its address, so Back and bookmarks work.
 *
 * @internal
 */
final class Query
{
    public const DEFAULT_METRIC = 'views';
    private const DEFAULT_PERIOD = 'month';
    private const SEARCH_BYTES_MAX = 1024;

    public readonly Dates $dates;
    public readonly string $metric;
    public readonly ?string $type;
    public readonly ?string $id;

    /** @var array<string, string> values by dimension */
    public readonly array $where;

    /** The one table to show in full, a page at a time, and the words that its rows must have. */
    public readonly ?string $table;
    public readonly int $page;
    public readonly ?string $search;

    /** The table or the series to download. */
    public readonly ?string $export;

    /** Whether it asks only for the live count. */
    public readonly bool $isLive;

    /** @var array{from: string, to: string} for the form, as they were typed if they could not be read */
    public readonly array $typedDates;

    /** @var list<string> what had to be left out. The page then shows these in place of any figure. */
    public array $mistakes = [];

    /** @param array<mixed> $parameters as in $_GET; those that it does not know are the site's own */
    public function __construct(array $parameters, Analytics $analytics)
    {
        $given = self::texts($parameters);
        $this->metric = $given['metric'] ?? self::DEFAULT_METRIC;
        $this->type = $given['type'] ?? null;
        $this->id = isset($given['type']) ? $given['id'] ?? null : null;
        $this->table = $given['table'] ?? null;
        $this->page = max(1, (int) ($given['page'] ?? 1));
        $search = trim(substr($given['search'] ?? '', 0, self::SEARCH_BYTES_MAX));
        $this->search = $search === '' ? null : $search;
        $this->export = $given['export'] ?? null;
        $this->isLive = isset($given['live']);

        $this->dates = $this->readDates($given, $analytics);
        $this->typedDates = ($this->mistakes === [] ? [] : array_intersect_key($given, ['from' => 1, 'to' => 1]))
            + ['from' => $this->dates->from, 'to' => $this->dates->to];
        $this->where = $this->readFilters(self::texts((array) ($parameters['where'] ?? [])), $analytics);
    }

    /** @param array<string, mixed> $narrower further filters, as for url() */
    public function select(Analytics $analytics, array $narrower = [], ?Dates $dates = null): Reports
    {
        ['type' => $type, 'id' => $id, 'where' => $where] = array_replace_recursive($this->filters(), $narrower);
        $exactly = array_map(static fn (string $value): Exactly => new Exactly($value), $where);
        $dates ??= $this->dates;
        return $analytics->select($dates->from, $dates->to, $type, $id, $exactly, $this->metric);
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

    /**
     * As url(), but it stays with the table and the search that are shown.
     *
     * @param array<string, mixed> $changes
     */
    public function urlHere(array $changes): string
    {
        return $this->url($changes + ['table' => $this->table, 'search' => $this->search]);
    }

    /** @return array<string, string> the fields with which a form keeps everything but its own parameters */
    public function hiddenFields(string ...$own): array
    {
        $fields = $this->dates->parameters() + $this->filters() + ['table' => $this->table, 'search' => $this->search];
        foreach ($this->where as $dimension => $value) {
            $fields["where[$dimension]"] = $value;
        }
        return array_diff_key(self::texts($fields), array_flip($own));
    }

    /** @return array<string, mixed> */
    private function filters(): array
    {
        $metric = $this->metric === self::DEFAULT_METRIC ? null : $this->metric;
        return ['metric' => $metric, 'type' => $this->type, 'id' => $this->id, 'where' => $this->where];
    }

    /** @param array<string, string> $given */
    private function readDates(array $given, Analytics $analytics): Dates
    {
        try {
            return isset($given['from']) || isset($given['to'])
                ? Dates::chosen($given['from'] ?? $given['to'], $given['to'] ?? $analytics->today())
                : Dates::named($given['period'] ?? self::DEFAULT_PERIOD, $analytics, $this->metric);
        } catch (QueryException $mistake) {
            $this->mistakes[] = $mistake->getMessage();
            return Dates::named(self::DEFAULT_PERIOD, $analytics, $this->metric);
        }
    }

    /**
     * Each value gets the spelling of its row, so that the page names what it shows.
     *
     * @param array<string, string> $typed
     * @return array<string, string>
     */
    private function readFilters(array $typed, Analytics $analytics): array
    {
        $where = [];
        foreach ($typed as $dimension => $value) {
            if (!in_array("$dimension", $analytics->dimensions(), true)) {
                $this->mistakes[] = "The statistics cannot be filtered by “{$dimension}”.";
            } elseif (($row = $analytics->rowOf("$dimension", $value)) === null) {
                $this->mistakes[] = Labels::dimension("$dimension") . " has no value “{$value}”.";
            } else {
                $where[$dimension] = $row;
            }
        }
        return $where;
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
