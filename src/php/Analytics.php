<?php

declare(strict_types=1);

namespace Memcounter;

use DateTimeInterface;
use InvalidArgumentException;
use Memcounter\Analytics\Calendar;
use Memcounter\Analytics\Hasher;
use Memcounter\Analytics\Layout;
use Memcounter\Analytics\Name;
use Memcounter\Analytics\Period;
use Memcounter\Analytics\Range;
use Memcounter\Analytics\Recorder;
use Memcounter\Analytics\Reports;
use Memcounter\Analytics\Scanner;
use Memcounter\Analytics\Selection;
use Memcounter\Analytics\Settings;
use Memcounter\Dimension\Dimensions;
use Memcounter\Sharding\Deployment;
use Memcounter\Wire\Syntax;

/**
 * Daily counts of views by subject and dimensions.
 *
 * Reports take dates such as 2026-10-24, both ends included. Their filters are the arguments of
 * record(), and one that is left out matches everything.
 *
 * Every method throws \InvalidArgumentException before anything is sent, or RequestException.
 */
final class Analytics
{
    /** As a report's $id: only what was recorded without one. */
    public const NO_ID = 'none';

    private const TOP_MAX = 1000;

    private readonly Calendar $calendar;
    private readonly Dimensions $dimensions;
    private readonly Deployment $deployment;
    private readonly Settings $settings;
    private readonly Recorder $recorder;

    /** @var array<string, string> the levels of the types and metrics in use */
    private array $names = [];

    /**
     * @param string $timezone a name such as Europe/Kyiv, which decides the day for good
     * @param string $secret the key of the hashes of visitors and events, the same in every process
     * @param list<CustomDimension> $dimensions beside locale, country, device, browser, os and source
     * @param int $root the first level of every key
     * @param int $sliceSize about the most aggregates that one request of a report may scan
     */
    public function __construct(
        Client|Shards $client,
        string $timezone,
        #[\SensitiveParameter] string $secret,
        array $dimensions = [],
        private readonly int $root = 9000,
        private readonly int $sliceSize = 200_000,
    ) {
        if ($secret === '') {
            throw new InvalidArgumentException('the secret is empty: make one with bin2hex(random_bytes(32))');
        }
        if ($root < 0) {
            throw new InvalidArgumentException("the root must be an unsigned integer, not $root");
        }
        if ($sliceSize < 1) {
            throw new InvalidArgumentException("the slice size must be positive, not $sliceSize");
        }
        $this->calendar = new Calendar($timezone);
        $this->dimensions = new Dimensions($dimensions);
        $this->deployment = Deployment::of($client);
        $this->settings = new Settings($root, $timezone, $dimensions);
        $this->recorder = new Recorder($this->deployment, $this->settings, new Hasher($secret), $root);
    }

    /**
     * Counts one view, in one atomic request.
     *
     * The declared types are wide so that PHP never turns false into 0, or an id of 1.0 into 1.
     *
     * @param int|string|null $id unsigned
     * @param array<string, int|string|null> $dimensions
     * @param int|string|false|null $visitor whatever tells visitors apart; '' and false are none
     * @param int|string|false|null $eventId the same on each retry of this view; '' and false are none
     * @param DateTimeInterface|int|null $at when it happened, by default now
     */
    public function record(
        string $type,
        mixed $id = null,
        array $dimensions = [],
        #[\SensitiveParameter] int|string|false|null $visitor = null,
        int|string|false|null $eventId = null,
        DateTimeInterface|int|false|null $at = null,
        string $metric = 'views',
    ): Recorded {
        if ($at === false) {
            throw new InvalidArgumentException('the time is false: could it not be parsed?');
        }
        return $this->recorder->record(
            $this->calendar->date($at instanceof DateTimeInterface ? $at->getTimestamp() : $at ?? \time()),
            $this->names[$metric] ??= (string) Name::toLevel($metric, 'metric'),
            $this->names[$type] ??= (string) Name::toLevel($type, 'subject type'),
            Layout::subject($id),
            $this->dimensions->levels($dimensions),
            (string) $visitor,
            (string) $eventId,
        );
    }

    /** The date in the reporting zone, now or so many calendar days earlier. */
    public function today(int $daysAgo = 0): string
    {
        $today = new \DateTimeImmutable($this->calendar->date(time()), new \DateTimeZone('UTC'));
        return $today->modify(-$daysAgo . ' days')->format('Y-m-d');
    }

    /**
     * @param array<string, int|string|null> $dimensions
     * @return array{views: int, deduplicated: int}
     */
    public function total(
        string $from,
        string $to,
        ?string $type = null,
        mixed $id = null,
        array $dimensions = [],
        string $metric = 'views',
    ): array {
        return $this->reports()->total($this->select(Period::between($from, $to), $type, $id, $dimensions, $metric));
    }

    /**
     * @param array<string, int|string|null> $dimensions
     * @return array<string, array{views: int, deduplicated: int}> every day in order, empty ones too
     */
    public function daily(
        string $from,
        string $to,
        ?string $type = null,
        mixed $id = null,
        array $dimensions = [],
        string $metric = 'views',
    ): array {
        $period = Period::between($from, $to);
        $empty = array_fill_keys(array_map(Period::format(...), $period->dates()), Scanner::NOTHING);
        $selection = $this->select($period, $type, $id, $dimensions, $metric);
        return array_replace($empty, $this->reports()->groups($selection, Layout::DATE_DEPTH, Period::format(...)));
    }

    /**
     * @param array<string, int|string|null> $dimensions
     * @return array<int|string, array{views: int, deduplicated: int}> by value: most views first, ties by name
     */
    public function breakdown(
        string $dimension,
        string $from,
        string $to,
        ?string $type = null,
        mixed $id = null,
        array $dimensions = [],
        string $metric = 'views',
    ): array {
        $position = $this->dimensions->position($dimension);
        $rows = $this->reports()->groups(
            $this->select(Period::between($from, $to), $type, $id, $dimensions, $metric, Layout::AGGREGATES),
            Layout::ID_DEPTH + 1 + $position,
            fn (int $level): string => $this->dimensions->label($position, $level),
        );
        ksort($rows, SORT_STRING);
        uasort($rows, static fn (array $a, array $b): int => $b['views'] <=> $a['views']);
        return $rows;
    }

    /**
     * The subjects with the most of one figure; ties by type, then id. Views without an id are no subject's.
     *
     * @param array<string, int|string|null> $dimensions
     * @param 'views'|'deduplicated' $by
     * @return list<array{type: string, id: int|string, views: int, deduplicated: int}>
     */
    public function top(
        string $from,
        string $to,
        ?string $type = null,
        mixed $id = null,
        array $dimensions = [],
        string $metric = 'views',
        int $limit = 10,
        string $by = 'views',
    ): array {
        if (!isset(Scanner::NOTHING[$by])) {
            throw new InvalidArgumentException('subjects rank by views or deduplicated, not ' . Syntax::quote($by));
        }
        if ($limit < 1 || $limit > self::TOP_MAX) {
            throw new InvalidArgumentException('the limit must be from 1 to ' . self::TOP_MAX . ", not $limit");
        }
        if ($id === self::NO_ID) {
            throw new InvalidArgumentException('views without an id have no subject to rank: ask for their total');
        }
        $period = Period::between($from, $to);
        $selection = $this->select($period, $type, $id, $dimensions, $metric, Layout::SUBJECT_TOTALS);
        return $this->reports()->top($selection, $by === 'views' ? 0 : Layout::DEDUPLICATED, $limit);
    }

    /**
     * A period beside as many days just before it.
     *
     * @param array<string, int|string|null> $dimensions
     * @return array<'current'|'previous', array{from: string, to: string, views: int, deduplicated: int}>
     */
    public function compare(
        string $from,
        string $to,
        ?string $type = null,
        mixed $id = null,
        array $dimensions = [],
        string $metric = 'views',
    ): array {
        $current = Period::between($from, $to);
        return array_map(
            fn (Period $period): array => $period->ends()
                + $this->reports()->total($this->select($period, $type, $id, $dimensions, $metric)),
            ['current' => $current, 'previous' => $current->previous()],
        );
    }

    /**
     * Removes every day before the given one, of all metrics.
     *
     * @return int how many aggregates went
     */
    public function prune(string $before): int
    {
        return $this->reports()->prune(Period::between($before, $before)->bounds()[0]);
    }

    private function reports(): Reports
    {
        return new Reports($this->deployment, $this->settings, $this->root, $this->sliceSize);
    }

    /**
     * Picks the smallest section that has the levels of the filters, and those of $atLeast.
     *
     * @param array<string, int|string|null> $dimensions
     */
    private function select(
        Period $period,
        ?string $type,
        mixed $id,
        array $dimensions,
        string $metric,
        int $atLeast = Layout::SLOT_TOTALS,
    ): Selection {
        $branches = [
            'date' => Range::between(...$period->bounds()),
            'metric' => Name::toLevel($metric, 'metric'),
            'type' => $type === null ? Range::any() : Name::toLevel($type, 'subject type'),
            'slot' => Range::any(),
            'id' => Range::any(),
        ];
        if ($id !== null) {
            if ($type === null) {
                throw new InvalidArgumentException('a filter by id needs the subject type too');
            }
            [$slot, $branches['id']] = explode('-', Layout::subject($id === self::NO_ID ? null : $id));
            $branches['slot'] = (int) $slot;
        }
        $section = match (true) {
            $atLeast === Layout::AGGREGATES || $dimensions !== [] => Layout::AGGREGATES,
            $id !== null => Layout::SUBJECT_TOTALS,
            default => $atLeast,
        };
        return new Selection($this->root, $section, $branches, $this->dimensions->filter($dimensions));
    }
}
