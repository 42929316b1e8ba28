<?php

declare(strict_types=1);

namespace Memcounter;

use DateTimeInterface;
use InvalidArgumentException;
use Memcounter\Analytics\Calendar;
use Memcounter\Analytics\Hasher;
use Memcounter\Analytics\Http\Request;
use Memcounter\Analytics\Http\Visits;
use Memcounter\Analytics\Import\AccessLog;
use Memcounter\Analytics\Import\CsvFile;
use Memcounter\Analytics\Import\JobWriter;
use Memcounter\Analytics\Import\LoggedViews;
use Memcounter\Analytics\Layout;
use Memcounter\Analytics\Period;
use Memcounter\Analytics\Quotas;
use Memcounter\Analytics\Report\Reader;
use Memcounter\Analytics\Report\Reports;
use Memcounter\Analytics\Report\Visitors;
use Memcounter\Analytics\Settings;
use Memcounter\Analytics\Store;
use Memcounter\Analytics\Upkeep\Eraser;
use Memcounter\Analytics\Upkeep\Migration;
use Memcounter\Analytics\Views;
use Memcounter\Analytics\Write\Recorder;
use Memcounter\Dimension\Dimensions;
use Memcounter\Sharding\Deployment;

/**
 * Daily counts of views and visitors, by subject and dimensions.
 *
 * Reports take dates such as 2026-10-24, or instants that stand for their day, and both ends count.
 * Their filters are the arguments of record(), and one that is left out matches everything.
 *
 * A bad argument throws \InvalidArgumentException before anything is sent, and a failure RequestException.
 *
 * @phpstan-type Figures array{views: int, deduplicated: int}
 * @phpstan-type Values array<string, int|string|null>
 * @phpstan-type Filters array<string, int|string|Exactly|null>
 */
final class Analytics
{
    /** As the $id of a report or a request: none. */
    public const NO_ID = '';

    private const VALUES_PER_DAY_MAX = 1000;

    private readonly Calendar $calendar;
    private readonly Dimensions $dimensions;
    private readonly Store $store;
    private readonly Views $views;
    private readonly Recorder $recorder;
    private ?Visits $visits = null;

    /**
     * @param string $timezone a name such as Europe/Kyiv, which decides the day for good
     * @param string $secret the key of the hashes of visitors and events, the same in every process
     * @param list<CustomDimension> $dimensions beside the built-in ones
     * @param int $root the first level of every key
     * @param int $sliceSize has no effect, since a long report no longer holds other clients up
     * @param int $valuesPerDay how many referrers a day keeps, and how many campaigns; the rest are "other"
     * @param int $pathsPerDay the same for subjects that are named by their path
     * @param float $reportTimeout seconds to wait for a report, once the daemon has shown that it is alive
     */
    public function __construct(
        Client|Shards $client,
        private readonly string $timezone,
        #[\SensitiveParameter] string $secret,
        array $dimensions = [],
        int $root = 9000,
        int $sliceSize = 1,
        private readonly Site $site = new Site(),
        int $valuesPerDay = 500,
        int $pathsPerDay = 50_000,
        float $reportTimeout = 60.0,
    ) {
        $fault = match (true) {
            $secret === '' => 'the secret is empty: make one with bin2hex(random_bytes(32))',
            $root < 0 => "the root must be an unsigned integer, not $root",
            $sliceSize < 1 => "the slice size must be positive, not $sliceSize",
            $valuesPerDay < 0 || $valuesPerDay > self::VALUES_PER_DAY_MAX
                => 'valuesPerDay must be from 0 to ' . self::VALUES_PER_DAY_MAX . ", not $valuesPerDay",
            $pathsPerDay < 0 => "pathsPerDay cannot be $pathsPerDay",
            !($reportTimeout > 0 && $reportTimeout <= 86400)
                => "reportTimeout must be above 0 and at most 86400 seconds, not $reportTimeout",
            default => null,
        };
        if ($fault !== null) {
            throw new InvalidArgumentException($fault);
        }
        $this->calendar = new Calendar($timezone);
        $this->dimensions = new Dimensions($dimensions);
        $this->store = new Store(
            Deployment::of($client),
            $root,
            new Settings($root, $timezone, $dimensions),
            new Quotas($root, $valuesPerDay, $pathsPerDay),
            new Hasher($secret),
            $reportTimeout,
        );
        $this->views = new Views($this->calendar, $this->dimensions, $this->store->hasher);
        $this->recorder = new Recorder($this->store);
    }

    /**
     * Counts the view that an HTTP request is, unless it is a bot's, a prefetch or no GET.
     * A failure of the daemon does not throw: it goes to the site's onFailure.
     *
     * @param ?object $request Symfony's, Laravel's or PSR-7's; by default PHP's globals
     * @param int|string|\Stringable|null $id by default the path
     * @param Values $dimensions these win over what the request says
     * @param int|string|false|null $visitor by default the address and the user agent; '' and false are none
     */
    public function recordRequest(
        ?object $request = null,
        string $type = 'page',
        mixed $id = null,
        array $dimensions = [],
        #[\SensitiveParameter] int|string|false|null $visitor = null,
        int|string|false|null $eventId = null,
        string $metric = 'views',
    ): Recorded {
        $request = Request::of($request);
        $onFailure = $this->site->onFailure
            ?? static fn (\Throwable $failure): bool => error_log("memcounter: {$failure->getMessage()}");
        try {
            $visit = $this->visits()->ofRequest($request, $onFailure);
            if ($visit === null) {
                return Recorded::Skipped;
            }
            $subject = $id === self::NO_ID ? null : $id ?? Visits::path($request->target);
            $dimensions += $visit[0];
            $view = $this->views->make($type, $subject, $dimensions, $visitor ?? $visit[1], $eventId, null, $metric);
            $view->hasOpenId = $id === null;
            return $this->recorder->record($view);
        } catch (RequestException $failure) {
            $onFailure($failure);
            return Recorded::Failed;
        }
    }

    /**
     * Counts one view, or several alike, in one atomic request.
     *
     * The declared types are wide so that PHP never turns false into 0, or an id of 1.0 into 1.
     *
     * @param int|string|\Stringable|null $id
     * @param Values $dimensions
     * @param int|string|false|null $visitor whatever tells visitors apart; '' and false are none
     * @param int|string|false|null $eventId the same on each retry of this view; '' and false are none
     * @param DateTimeInterface|int|false|null $at when it happened, by default now
     */
    public function record(
        string $type,
        mixed $id = null,
        array $dimensions = [],
        #[\SensitiveParameter] int|string|false|null $visitor = null,
        int|string|false|null $eventId = null,
        DateTimeInterface|int|false|null $at = null,
        string $metric = 'views',
        int $count = 1,
    ): Recorded {
        return $this->recorder->record(
            $this->views->make($type, $id, $dimensions, $visitor, $eventId, $at, $metric, $count),
        );
    }

    /**
     * As many calls of record(), in far fewer requests. All are checked before any is sent.
     *
     * @param iterable<array<mixed>> $views the arguments of each call, by name or in order
     * @return list<Recorded>
     */
    public function recordMany(#[\SensitiveParameter] iterable $views): array
    {
        $checked = [];
        foreach ($views as $arguments) {
            $checked[] = $this->views->make(...$arguments);
        }
        return $this->recorder->recordMany($checked);
    }

    public function timezone(): string
    {
        return $this->timezone;
    }

    /** The date in the reporting zone, now or so many calendar days earlier. */
    public function today(int $daysAgo = 0): string
    {
        return Period::dayAfter($this->calendar->day(time()), -$daysAgo);
    }

    /** @return list<string> the names of the dimensions, the custom ones last */
    public function dimensions(): array
    {
        return $this->dimensions->names();
    }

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
        return $this->reports($this->calendar->period($from, $to), $metric, $type, $id, $dimensions)->total();
    }

    /**
     * All that is stored of each of these subjects, in one request.
     *
     * @param array<int|string|\Stringable> $ids
     * @return array<int|string, Figures> by id
     */
    public function totals(string $type, array $ids, string $metric = 'views'): array
    {
        return $this->reports(Period::always(), $metric, $type)->totals($ids);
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
        return $this->reports($this->calendar->period($from, $to), $metric, $type, $id, $dimensions)->compare();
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
        return $this->reports($this->calendar->period($from, $to), $metric, $type, $id, $dimensions)->daily();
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
        return $this->reports($this->calendar->period($day, $day), $metric, $type, $id)->hourly();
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
        return $this->reports($this->calendar->period($from, $to), $metric, $type, $id, $dimensions)
            ->breakdown($dimension, $limit, $offset);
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
        return $this->reports($this->calendar->period($from, $to), $metric, $type, $id, $dimensions)
            ->top($by, $limit, $offset);
    }

    /** An estimate of how many different visitors the whole period had. */
    public function visitors(
        string|DateTimeInterface $from,
        string|DateTimeInterface $to,
        ?string $type = null,
        mixed $id = null,
        string $metric = 'views',
    ): int {
        return $this->reports($this->calendar->period($from, $to), $metric, $type, $id)->visitors();
    }

    /** @return array<string, int> every day in order, empty ones too */
    public function dailyVisitors(
        string|DateTimeInterface $from,
        string|DateTimeInterface $to,
        ?string $type = null,
        mixed $id = null,
        string $metric = 'views',
    ): array {
        return $this->reports($this->calendar->period($from, $to), $metric, $type, $id)->dailyVisitors();
    }

    /** An estimate of the different visitors of the last five minutes. */
    public function liveVisitors(?string $type = null, mixed $id = null, string $metric = 'views'): int
    {
        return $this->reports(Period::always(), $metric, $type, $id)->liveVisitors();
    }

    /** The first day from which visitors are complete; null if always. Migrated and CSV views have none. */
    public function visitorsKnownFrom(): ?string
    {
        return (new Visitors(new Reader($this->store)))->knownFrom();
    }

    /** @return list<string> those that were recorded in the period */
    public function metrics(string|DateTimeInterface $from, string|DateTimeInterface $to): array
    {
        return $this->reports($this->calendar->period($from, $to), null)->names(Layout::METRIC_DEPTH);
    }

    /** @return list<string> those that were recorded in the period */
    public function types(string|DateTimeInterface $from, string|DateTimeInterface $to, string $metric = 'views'): array
    {
        return $this->reports($this->calendar->period($from, $to), $metric)->names(Layout::TYPE_DEPTH);
    }

    /** Null if nothing is stored. */
    public function firstDay(string $metric = 'views'): ?string
    {
        $dates = $this->reports(Period::always(), $metric)->names(Layout::DATE_DEPTH);
        return $dates === [] ? null : Period::format($dates[0]);
    }

    /**
     * Removes every day before the given one, of all metrics.
     *
     * @return int how many aggregates went
     */
    public function prune(string|DateTimeInterface $before): int
    {
        $date = $this->calendar->period($before, $before)->bounds()[0];
        $eraser = new Eraser($this->store);
        return self::inSteps(static fn (): int => $eraser->prune($date));
    }

    /**
     * Removes one subject from every report, as if it had never been viewed.
     *
     * @param int|string|\Stringable $id
     * @return int how many views went, of all metrics
     */
    public function forget(string $type, mixed $id): int
    {
        $levels = [$this->views->name($type, 'subject type'), Views::id($id === self::NO_ID ? null : $id)];
        $eraser = new Eraser($this->store);
        return self::inSteps(static fn (): int => $eraser->forget(...$levels));
    }

    /**
     * Imports an access log in the combined format, plain or gzipped. Lines that were imported before do not count.
     *
     * @param ?\Closure(string): (array<mixed>|bool|null) $subject gives a path's type and id; null if it is no
     *     page, or true to treat it as usual
     * @param ?\Closure(string): mixed $progress hears a line of text now and then
     * @throws ImportException
     */
    public function importLog(string $path, ?\Closure $subject = null, ?\Closure $progress = null): Imported
    {
        $subject ??= static fn (): bool => true;
        $views = new LoggedViews($this->store->hasher, $this->dimensions, $this->views, $this->visits(), $subject);
        $log = new AccessLog(new JobWriter($this->store), $this->calendar, $views);
        return self::inSteps(static fn (): Imported => $log->import($path, $progress ?? self::quiet(...)));
    }

    /**
     * Imports daily aggregates. Days that were imported before with the same rows do not count.
     *
     * @param ?\Closure(string): mixed $progress
     * @throws ImportException
     */
    public function importCsv(string $path, ?\Closure $progress = null): Imported
    {
        $file = new CsvFile($path, $this->views, $this->dimensions);
        $writer = new JobWriter($this->store);
        return self::inSteps(static fn (): Imported => $file->import($writer, $progress ?? self::quiet(...)));
    }

    /**
     * Moves a history that release 1.0.0 wrote into today's layout. After a failure, call it again.
     *
     * @param ?\Closure(string): mixed $progress
     * @return int how many aggregates it moved
     */
    public function migrate(?\Closure $progress = null): int
    {
        return self::inSteps((new Migration($this->store, $progress ?? self::quiet(...)))->run(...));
    }

    /** @param Filters $dimensions */
    private function reports(
        Period $period,
        ?string $metric,
        ?string $type = null,
        mixed $id = null,
        array $dimensions = [],
    ): Reports {
        return new Reports($this->store, $this->dimensions, $period, $type, $id, $dimensions, $metric);
    }

    private function visits(): Visits
    {
        return $this->visits ??= new Visits($this->store, $this->dimensions, $this->site);
    }

    /**
     * Runs work of many requests. When one fails, those before it stand.
     *
     * @template T
     * @param \Closure(): T $work
     * @return T
     */
    private static function inSteps(\Closure $work): mixed
    {
        try {
            return $work();
        } catch (RequestException $failure) {
            throw $failure instanceof ConfigurationException
                ? $failure
                : new RequestException("$failure->reason; run it again for the rest", true);
        }
    }

    private static function quiet(string $progress): void
    {
    }
}
