<?php

declare(strict_types=1);

namespace Memcounter;

use DateTimeInterface;
use InvalidArgumentException;
use Memcounter\Analytics\Api\Reporting;
use Memcounter\Analytics\Api\Upkeep;
use Memcounter\Analytics\Calendar;
use Memcounter\Analytics\Hasher;
use Memcounter\Analytics\Http\Paths;
use Memcounter\Analytics\Http\Request;
use Memcounter\Analytics\Http\Visits;
use Memcounter\Analytics\Period;
use Memcounter\Analytics\Quotas;
use Memcounter\Analytics\Settings;
use Memcounter\Analytics\Store;
use Memcounter\Analytics\Views;
use Memcounter\Analytics\Write\Recorder;
use Memcounter\Dimension\Dimensions;
use Memcounter\Sharding\Deployment;

/**
 * Daily counts of views and visitors, by subject and dimensions.
 *
 * This file has the settings and the recording. The reports are in Reporting, and imports and removals in Upkeep.
 *
 * A bad argument throws \InvalidArgumentException before anything is sent, and a failure RequestException.
 *
 * @phpstan-type Values array<string, int|string|null>
 */
final class Analytics
{
    use Reporting;
    use Upkeep;

    /** As the $id of a report or a request: none. */
    public const NO_ID = '';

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
     * @param int $valuesPerDay how many referrers, named sources and campaigns a day keeps at first sight, of each
     * @param int $pathsPerDay the same for subjects that are named by their path
     * @param float $reportTimeout seconds to wait for a report, once the daemon has shown that it is alive
     */
    public function __construct(
        Client|Shards $client,
        private readonly string $timezone,
        #[\SensitiveParameter] string $secret,
        array $dimensions = [],
        int $root = 9000,
        private readonly Site $site = new Site(),
        int $valuesPerDay = 500,
        int $pathsPerDay = 50_000,
        float $reportTimeout = 60.0,
    ) {
        if ($secret === '') {
            throw new InvalidArgumentException('the secret is empty: make one with bin2hex(random_bytes(32))');
        }
        $this->calendar = new Calendar($timezone);
        $this->dimensions = new Dimensions($dimensions);
        $hasher = new Hasher($secret);
        $this->store = new Store(
            Deployment::of($client),
            $root,
            new Settings($root, $timezone, $dimensions, $hasher->keyed('application:') >> 31, $site),
            new Quotas($root, $valuesPerDay, $pathsPerDay),
            $hasher,
            $reportTimeout,
        );
        $this->views = new Views($this->calendar, $this->dimensions, $hasher);
        $this->recorder = new Recorder($this->store);
    }

    /**
     * Counts the view that an HTTP request is, unless it is a bot's, a prefetch, a fragment or no GET.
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
        $paths = new Paths($this->site->except, $this->site->pageParameters);
        // A fragment may well be what another metric counts, such as a like.
        $isView = $request->isForShowing() && ($metric !== 'views' || !$request->isForFragment());
        try {
            $isWanted = $isView && !$paths->isExcepted(Paths::path($request->target));
            $visit = $isWanted ? $this->visits()->ofRequest($request) : null;
            if ($visit === null) {
                return Recorded::Skipped;
            }
            [$ownDimensions, $ownVisitor, $network] = $visit;
            $view = $this->views->make(
                $type,
                $id === self::NO_ID ? null : ($id ?? $paths->id($request->target)),
                $dimensions + $ownDimensions,
                $visitor ?? $ownVisitor,
                $eventId,
                metric: $metric,
            );
            $view->hasOpenId = $id === null;
            $view->host = $request->host;
            $view->network = $visitor === null ? $network : null;
            return $this->recorder->record($view);
        } catch (RequestException $failure) {
            $this->site->report($failure);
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

    /** @internal */
    public function site(): Site
    {
        return $this->site;
    }

    private function visits(): Visits
    {
        return $this->visits ??= new Visits($this->store, $this->dimensions, $this->site);
    }
}
