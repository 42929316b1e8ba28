<?php

declare(strict_types=1);

namespace Memcounter\Analytics\Api;

use DateTimeInterface;
use Memcounter\Analytics\Period;
use Memcounter\Analytics\Report\Reader;
use Memcounter\Analytics\Report\Reports;
use Memcounter\Analytics\Report\Selection;
use Memcounter\Analytics\Report\Visitors;
use Memcounter\Dimension\Dimensions;
use Memcounter\Dimension\Vocabulary;
use Memcounter\Exactly;
use Memcounter\Wire\Syntax;

/**
 * The methods of Analytics that read.
 *
 * They take dates such as 2026-10-24, or instants that stand for their day, and both ends count.
 * Their filters are the arguments of record(), and one that is left out matches everything. Each
 * method spells the filters out, so that editors and type checkers know the named arguments.
 *
 * @phpstan-type Figures array{views: int, deduplicated: int}
 * @phpstan-type Filters array<string, int|string|Exactly|null>
 */
trait Reporting
{
    /**
     * @param Filters $dimensions
     * @return Figures
     */
    public function total(
        string|DateTimeInterface $from,
        string|DateTimeInterface $to,
        ?string $type = null,
        mixed $id = null,
        array $dimensions = [],
        string $metric = 'views',
    ): array {
        return $this->select($from, $to, $type, $id, $dimensions, $metric)->total();
    }

    /**
     * All that is stored of each of these subjects, in one request.
     *
     * @param array<int|string|\Stringable> $ids
     * @return array<int|string, Figures> by id
     */
    public function totals(string $type, array $ids, string $metric = 'views'): array
    {
        return $this->select(Period::FIRST, Period::LAST, $type, metric: $metric)->totals($ids);
    }

    /**
     * A period beside as many days just before it.
     *
     * @param Filters $dimensions
     * @return array<'current'|'previous', array{from: string, to: string, views: int, deduplicated: int}>
     */
    public function compare(
        string|DateTimeInterface $from,
        string|DateTimeInterface $to,
        ?string $type = null,
        mixed $id = null,
        array $dimensions = [],
        string $metric = 'views',
    ): array {
        return $this->select($from, $to, $type, $id, $dimensions, $metric)->compare();
    }

    /**
     * @param Filters $dimensions
     * @return array<int|string, Figures> every day in order, empty ones too
     */
    public function daily(
        string|DateTimeInterface $from,
        string|DateTimeInterface $to,
        ?string $type = null,
        mixed $id = null,
        array $dimensions = [],
        string $metric = 'views',
    ): array {
        return $this->select($from, $to, $type, $id, $dimensions, $metric)->daily();
    }

    /**
     * @param string|DateTimeInterface|null $day by default today
     * @return array<int|string, Figures> the hours 0 to 23, and "unknown" if the day has views without one
     */
    public function hourly(
        string|DateTimeInterface|null $day = null,
        ?string $type = null,
        mixed $id = null,
        string $metric = 'views',
    ): array {
        $day ??= $this->today();
        return $this->select($day, $day, $type, $id, metric: $metric)->hourly();
    }

    /**
     * @param Filters $dimensions
     * @return array<int|string, Figures> by value: most views first, ties by name
     */
    public function breakdown(
        string $dimension,
        string|DateTimeInterface $from,
        string|DateTimeInterface $to,
        ?string $type = null,
        mixed $id = null,
        array $dimensions = [],
        string $metric = 'views',
        ?int $limit = null,
        int $offset = 0,
    ): array {
        return $this->select($from, $to, $type, $id, $dimensions, $metric)->breakdown($dimension, $limit, $offset);
    }

    /**
     * The subjects with the most of one figure; ties by type, then id. Views without an id are no subject's.
     *
     * @param Filters $dimensions
     * @param string $by views or deduplicated
     * @return list<array{type: string, id: int|string, views: int, deduplicated: int}>
     */
    public function top(
        string|DateTimeInterface $from,
        string|DateTimeInterface $to,
        ?string $type = null,
        mixed $id = null,
        array $dimensions = [],
        string $metric = 'views',
        int $limit = 10,
        string $by = 'views',
        int $offset = 0,
    ): array {
        return $this->select($from, $to, $type, $id, $dimensions, $metric)->top($by, $limit, $offset);
    }

    /**
     * An estimate of how many different visitors the whole period had.
     *
     * @param Filters $dimensions in place of an id: country, or device, or any of source, referrer and campaign
     */
    public function visitors(
        string|DateTimeInterface $from,
        string|DateTimeInterface $to,
        ?string $type = null,
        mixed $id = null,
        string $metric = 'views',
        array $dimensions = [],
    ): int {
        return $this->select($from, $to, $type, $id, $dimensions, $metric)->visitors();
    }

    /**
     * @param Filters $dimensions as for visitors()
     * @return array<string, int> every day in order, empty ones too
     */
    public function dailyVisitors(
        string|DateTimeInterface $from,
        string|DateTimeInterface $to,
        ?string $type = null,
        mixed $id = null,
        string $metric = 'views',
        array $dimensions = [],
    ): array {
        return $this->select($from, $to, $type, $id, $dimensions, $metric)->dailyVisitors();
    }

    /** An estimate of the different visitors of the last five minutes. */
    public function liveVisitors(?string $type = null, mixed $id = null, string $metric = 'views'): int
    {
        return $this->select(Period::FIRST, Period::LAST, $type, $id, metric: $metric)->liveVisitors();
    }

    /**
     * The first day from which visitors are complete; null if always. Migrated and CSV views have none,
     * and views that release 2.0.0 recorded have none by dimension.
     *
     * @param ?string $metric null for all
     */
    public function visitorsKnownFrom(bool $byDimension = false, ?string $type = null, ?string $metric = null): ?string
    {
        $kinds = ($metric === null ? Selection::ANY : $this->views->name($metric, 'metric'))
            . '-' . ($type === null ? Selection::ANY : $this->views->name($type, 'subject type'));
        return (new Visitors(new Reader($this->store)))->knownFrom($kinds, $byDimension);
    }

    /** @return list<string> those that were recorded in the period */
    public function metrics(string|DateTimeInterface $from, string|DateTimeInterface $to): array
    {
        return $this->select($from, $to)->metrics();
    }

    /** @return list<string> those that were recorded in the period */
    public function types(string|DateTimeInterface $from, string|DateTimeInterface $to, string $metric = 'views'): array
    {
        return $this->select($from, $to, metric: $metric)->types();
    }

    /** Null if nothing is stored. */
    public function firstDay(string $metric = 'views'): ?string
    {
        return $this->select(Period::FIRST, Period::LAST, metric: $metric)->firstDay();
    }

    /**
     * What a breakdown calls the row that a filter finds; null for a value that the dimension cannot have.
     *
     * @internal
     */
    public function rowOf(string $dimension, string $value): ?string
    {
        $position = $this->dimensions->position($dimension);
        // A filter finds a custom value that is no longer listed.
        if ($this->dimensions->isCustom($dimension)) {
            return $value;
        }
        $level = $this->dimensions->levels([$dimension => $value])[
            $position === Dimensions::REFERRER ? Dimensions::ORIGIN : $position
        ];
        $row = $this->dimensions->label($position, (string) Syntax::readLevel($level));
        return match (true) {
            $row === Vocabulary::OTHER => strcasecmp(trim($value), $row) === 0 ? $row : null,
            // A campaign keeps its case, and an address as the source stands for its own domain.
            $position === Dimensions::CAMPAIGN, $position === Dimensions::ORIGIN && $row === 'referral' => $value,
            default => $row,
        };
    }

    /**
     * All the reports on one set of filters, which then share their scans.
     *
     * @internal
     * @param Filters $dimensions
     */
    public function select(
        string|DateTimeInterface $from,
        string|DateTimeInterface $to,
        ?string $type = null,
        mixed $id = null,
        array $dimensions = [],
        string $metric = 'views',
    ): Reports {
        $period = $this->calendar->period($from, $to);
        return new Reports($this->store, $this->dimensions, $period, $type, $id, $dimensions, $metric);
    }
}
