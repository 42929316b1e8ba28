<?php

declare(strict_types=1);

namespace Memcounter\Analytics\Report;

use InvalidArgumentException;
use Memcounter\Analytics\Campaigns;
use Memcounter\Analytics\Layout;
use Memcounter\Analytics\Period;
use Memcounter\Analytics\Store;
use Memcounter\Analytics\Views;
use Memcounter\Dimension\Campaign;
use Memcounter\Dimension\Dimensions;
use Memcounter\Dimension\Origin;
use Memcounter\Dimension\Text;
use Memcounter\Wire\Syntax;

/**
 * The reports on one set of filters. The constructor checks those, and sends nothing.
 * It keeps what it has read for its further reports, so it must not outlive one call or page.
 *
 * @internal
 * @phpstan-import-type Figures from Sums
 * @phpstan-import-type Leader from Ranking
 */
final class Reports
{
    /** A level that is neither an origin nor a campaign. */
    private const NEVER_STORED = '"\x00"';

    private readonly string $metric;
    private readonly string $type;
    private readonly string $id;

    /** @var array<int, string> */
    private readonly array $levels;
    private readonly ?string $domain;
    private readonly ?string $campaign;
    private ?Reader $reader = null;
    private ?Sums $sums = null;
    private ?Selection $selection = null;

    /**
     * @param mixed $id '' for the views without one
     * @param array<mixed> $values of dimensions, by name
     */
    public function __construct(
        private readonly Store $store,
        private readonly Dimensions $dimensions,
        private Period $period,
        ?string $type,
        mixed $id,
        array $values,
        string $metric,
    ) {
        if ($id !== null && $type === null) {
            throw new InvalidArgumentException('a filter by id needs the subject type too');
        }
        $this->metric = Syntax::level(Text::check($metric, 'metric'));
        $this->type = $type === null ? Selection::ANY : Syntax::level(Text::check($type, 'subject type'));
        $this->id = $id === null ? Selection::ANY : Views::id($id === '' ? null : $id);
        [$this->levels, $this->domain, $this->campaign] = $dimensions->filter($values);
    }

    /** The same reports on other days. */
    public function during(Period $period): self
    {
        $copy = clone $this;
        $copy->period = $period;
        $copy->selection = null;
        return $copy;
    }

    /** @return Figures */
    public function total(): array
    {
        return $this->sums()->totals([$this->selection()])[0];
    }

    /** @return array<'current'|'previous', array{from: string, to: string, views: int, deduplicated: int}> */
    public function compare(): array
    {
        $current = $this->selection();
        $previous = $this->during($this->period->previous())->selection();
        $totals = $this->sums()->totals([$current, $previous]);
        return [
            'current' => $current->period->ends() + $totals[0],
            'previous' => $previous->period->ends() + $totals[1],
        ];
    }

    /**
     * @param array<mixed> $ids
     * @return array<int|string, Figures>
     */
    public function totals(array $ids): array
    {
        $checked = array_map(static fn (mixed $id): int|string => Syntax::readLevel(Views::id($id)), $ids);
        $sums = new Sums(new Reader($this->store, isLong: false));
        return (new SubjectTotals($sums))->of($this->selection(), $checked);
    }

    /** @return array<string, Figures> every day in order */
    public function daily(): array
    {
        $dates = $this->period->dates();
        return self::byDate($dates, $this->sums()->groups($this->selection(), Layout::DATE_DEPTH)->of(...));
    }

    /** @return array<int|string, Figures> */
    public function hourly(): array
    {
        $groups = $this->sums()->groups($this->selection()->by(Selection::SUBJECT), Layout::HOUR_DEPTH);
        $hours = array_map($groups->of(...), range(0, 23));
        $unknown = $groups->of(Layout::NO_HOUR);
        if ($unknown['views'] !== 0) {
            $hours['unknown'] = $unknown;
        }
        return $hours;
    }

    /** @return array<int|string, Figures> most views first, ties by name */
    public function breakdown(string $dimension, ?int $limit, int $offset): array
    {
        $position = $this->dimensions->position($dimension);
        self::checkPage($limit ?? 1, $offset);
        $selection = $this->selection()->by($position);
        if ($position === Dimensions::CAMPAIGN) {
            $campaigns = new Campaigns($this->reader());
            $groups = $this->sums()->groups($selection, $selection->depth(), $campaigns->label(...));
            return $campaigns->spell($groups->page($limit, $offset));
        }
        $label = fn (string $stored): string => $this->dimensions->label($position, $stored);
        return $this->sums()->groups($selection, $selection->depth(), $label)->page($limit, $offset);
    }

    /**
     * Reads these dimensions together, for the calls of breakdown() that follow.
     *
     * @param array<string> $dimensions
     */
    public function prepareBreakdowns(array $dimensions): void
    {
        $positions = array_map($this->dimensions->position(...), array_values($dimensions));
        $this->sums()->prepare(array_map($this->selection()->by(...), $positions));
    }

    /** @return array<int|string, Figures> most views first, ties by name */
    public function byType(): array
    {
        return $this->sums()->groups($this->selection(), Layout::TYPE_DEPTH)->page();
    }

    /** @return list<Leader> */
    public function top(string $by, int $limit, int $offset): array
    {
        if ($by !== 'views' && $by !== 'deduplicated') {
            throw new InvalidArgumentException('subjects rank by views or deduplicated, not ' . Syntax::quote($by));
        }
        self::checkPage($limit, $offset);
        if ($limit > Ranking::PLACES_MAX - $offset) {
            throw new InvalidArgumentException('a ranking has at most ' . Ranking::PLACES_MAX . ' places');
        }
        if ($this->id === Layout::NO_ID) {
            throw new InvalidArgumentException('views without an id have no subject to rank: ask for their total');
        }
        $types = $this->type === Selection::ANY ? $this->types() : [(string) Syntax::readLevel($this->type)];
        $leaders = (new Ranking($this->reader(), $by))->top($this->selection(), $types, $offset + $limit);
        return array_slice($leaders, $offset);
    }

    /** @return list<string> all that have views in the period, whatever the filters */
    public function metrics(): array
    {
        return $this->names(Selection::ANY, Layout::METRIC_DEPTH);
    }

    /** @return list<string> all that have views of the metric in the period, whatever the other filters */
    public function types(): array
    {
        return $this->names($this->metric, Layout::TYPE_DEPTH);
    }

    /** The first day of the period that has views of the metric, whatever the other filters. */
    public function firstDay(): ?string
    {
        $dates = $this->names($this->metric, Layout::DATE_DEPTH);
        return $dates === [] ? null : Period::format($dates[0]);
    }

    /** Visitors are kept by subject, and by some dimensions, but not for every combination. */
    public function keepsVisitors(): bool
    {
        return $this->sketches() !== null;
    }

    public function visitors(): int
    {
        return $this->visitorsOf([$this])[0];
    }

    /**
     * The visitors of several reports, in few requests.
     *
     * @template K of array-key
     * @param array<K, self> $reports
     * @return array<K, int>
     */
    public function visitorsOf(array $reports): array
    {
        $patterns = array_map(static fn (self $one): string => $one->patternOfVisitors(), $reports);
        return (new Visitors($this->reader()))->of($patterns);
    }

    /** @return array<string, int> every day in order */
    public function dailyVisitors(): array
    {
        $dates = $this->period->dates();
        $pattern = $this->patternOfVisitors();
        $found = (new Visitors($this->reader()))->byDay($pattern);
        return self::byDate($dates, static fn (int $date): int => $found[$date] ?? 0);
    }

    public function liveVisitors(): int
    {
        $visitors = new Visitors(new Reader($this->store, isLong: false));
        return $visitors->live("$this->metric-$this->type-$this->id", time());
    }

    private function sketches(): ?Sketches
    {
        $referrer = $this->domain === null ? [] : [Dimensions::REFERRER => Syntax::level($this->domain)];
        return Sketches::find($this->metric, $this->type, $this->id, $this->levels + $referrer);
    }

    private function patternOfVisitors(): string
    {
        return $this->sketches()?->pattern($this->store->root, $this->period) ?? throw new InvalidArgumentException(
            'visitors are kept by one of these at a time: a subject\'s id; country; device; or source, referrer'
            . ' and campaign'
        );
    }

    private function selection(): Selection
    {
        return $this->selection ??= new Selection(
            $this->store->root,
            $this->period,
            $this->metric,
            $this->type,
            $this->id,
            $this->levels,
            $this->choices(),
        );
    }

    /**
     * A pattern cannot ask for the end of a name, or for any case. So a referrer, and a campaign that
     * older days have in several cases, are looked up among the values of the period.
     *
     * @return array<int, list<string>>
     */
    private function choices(): array
    {
        $choices = [];
        if ($this->domain !== null) {
            $fits = fn (string $origin): bool => Origin::read($origin)->domain === $this->domain;
            $source = $this->levels[Dimensions::ORIGIN] ?? Selection::ANY;
            $choices[Dimensions::ORIGIN] = $this->lookUp(Dimensions::ORIGIN, $source, $fits);
        }
        if ($this->campaign !== null) {
            $fits = fn (string $campaign): bool => Campaign::fold($campaign) === $this->campaign;
            $choices[Dimensions::CAMPAIGN] = $this->lookUp(Dimensions::CAMPAIGN, Selection::ANY, $fits);
        }
        return $choices;
    }

    /**
     * @param \Closure(string): bool $fits
     * @return list<string> never none, so that the report still checks every daemon
     */
    private function lookUp(int $position, string $among, \Closure $fits): array
    {
        $all = (new Selection(
            $this->store->root,
            $this->period,
            $this->metric,
            $this->type,
            dimensions: [$position => $among],
        ))->by($position);
        $found = array_filter($this->sums()->groups($all, $all->depth())->values(), $fits);
        return array_map(Syntax::level(...), array_values($found)) ?: [self::NEVER_STORED];
    }

    /** @return list<string> the values at one depth that have views, in order */
    private function names(string $metric, int $depth): array
    {
        $all = new Selection($this->store->root, $this->period, $metric);
        $names = $this->sums()->groups($all, $depth)->values();
        sort($names, SORT_STRING);
        return $names;
    }

    private function sums(): Sums
    {
        return $this->sums ??= new Sums($this->reader());
    }

    private function reader(): Reader
    {
        return $this->reader ??= new Reader($this->store);
    }

    /**
     * @template T
     * @param list<int> $dates as YYYYMMDD
     * @param \Closure(int): T $valueOf
     * @return array<string, T>
     */
    private static function byDate(array $dates, \Closure $valueOf): array
    {
        $days = [];
        foreach ($dates as $date) {
            $days[Period::format($date)] = $valueOf($date);
        }
        return $days;
    }

    private static function checkPage(int $limit, int $offset): void
    {
        if ($limit < 1 || $offset < 0) {
            throw new InvalidArgumentException("a limit starts at 1 and an offset at 0, not $limit and $offset");
        }
    }
}
