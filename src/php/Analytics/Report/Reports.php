<?php

declare(strict_types=1);

namespace Memcounter\Analytics\Report;

use InvalidArgumentException;
use Memcounter\Analytics\Layout;
use Memcounter\Analytics\Period;
use Memcounter\Analytics\Store;
use Memcounter\Analytics\Views;
use Memcounter\Dimension\Dimensions;
use Memcounter\Dimension\Origin;
use Memcounter\Dimension\Text;
use Memcounter\Wire\Syntax;

/**
 * The reports on one set of filters. The constructor checks those, and sends nothing.
 *
 * @internal
 * @phpstan-import-type Figures from Sums
 * @phpstan-import-type Leader from Ranking
 */
final class Reports
{
    /** Reading past so many subjects costs about as much as seeking one. */
    private const GAP_MAX = 8;

    /** With the subjects in their gaps, and both figures, they fit the pairs of one reply. */
    private const IDS_A_REQUEST = 5000;

    private readonly string $metric;
    private readonly string $type;
    private readonly string $id;

    /** @var array<int, string> */
    private readonly array $levels;
    private readonly ?string $domain;
    private ?Reader $reader = null;

    /**
     * @param mixed $id '' for the views without one
     * @param array<mixed> $values of dimensions, by name
     */
    public function __construct(
        private readonly Store $store,
        private readonly Dimensions $dimensions,
        private readonly Period $period,
        ?string $type,
        mixed $id,
        array $values,
        ?string $metric,
    ) {
        if ($id !== null && $type === null) {
            throw new InvalidArgumentException('a filter by id needs the subject type too');
        }
        $this->metric = $metric === null ? Selection::ANY : Syntax::level(Text::check($metric, 'metric'));
        $this->type = $type === null ? Selection::ANY : Syntax::level(Text::check($type, 'subject type'));
        $this->id = $id === null ? Selection::ANY : Views::id($id === '' ? null : $id);
        [$this->levels, $this->domain] = $dimensions->filter($values);
    }

    /** @return Figures */
    public function total(): array
    {
        return $this->sums()->totals([$this->selection($this->period)])[0];
    }

    /** @return array<'current'|'previous', array{from: string, to: string, views: int, deduplicated: int}> */
    public function compare(): array
    {
        $periods = ['current' => $this->period, 'previous' => $this->period->previous()];
        $totals = $this->sums()->totals(array_map($this->selection(...), $periods));
        return [
            'current' => $periods['current']->ends() + $totals['current'],
            'previous' => $periods['previous']->ends() + $totals['previous'],
        ];
    }

    /**
     * @param array<mixed> $ids
     * @return array<int|string, Figures>
     */
    public function totals(array $ids): array
    {
        $all = $this->selection($this->period);
        $totals = array_fill_keys(array_map(Syntax::readLevel(...), array_map(Views::id(...), $ids)), Sums::NOTHING);
        $sums = new Sums(new Reader($this->store, isLong: false));
        foreach (array_chunk(array_keys($totals), self::IDS_A_REQUEST) as $part) {
            $found = $sums->bySubject(array_map(fn (string $span) => $all->of($this->type, $span), self::spans($part)));
            $totals = array_replace($totals, array_intersect_key($found, array_flip($part)));
        }
        return $totals;
    }

    /** @return array<int|string, Figures> */
    public function daily(): array
    {
        $empty = array_fill_keys(array_map(Period::format(...), $this->period->dates()), Sums::NOTHING);
        $selection = $this->selection($this->period);
        $days = $this->sums()->groups($selection, Layout::DATE_DEPTH, Period::format(...));
        return array_replace($empty, $days);
    }

    /** @return array<int|string, Figures> */
    public function hourly(): array
    {
        $label = static fn (string $hour): string => (int) $hour === Layout::NO_HOUR ? 'unknown' : $hour;
        $selection = $this->selection($this->period)->by(Selection::SUBJECT);
        $hours = $this->sums()->groups($selection, Layout::HOUR_DEPTH, $label);
        return array_replace(array_fill(0, Layout::NO_HOUR, Sums::NOTHING), $hours);
    }

    /** @return array<int|string, Figures> */
    public function breakdown(string $dimension, ?int $limit, int $offset): array
    {
        $position = $this->dimensions->position($dimension);
        self::checkPage($limit ?? 1, $offset);
        $selection = $this->selection($this->period)->by($position);
        $label = fn (string $stored): string => $this->dimensions->label($position, $stored);
        $rows = $this->sums()->groups($selection, $selection->depth(), $label);
        ksort($rows, SORT_STRING);
        uasort($rows, static fn (array $a, array $b): int => $b['views'] <=> $a['views']);
        return array_slice($rows, $offset, $limit, true);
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
        $types = $this->type === Selection::ANY
            ? $this->names(Layout::TYPE_DEPTH)
            : [(string) Syntax::readLevel($this->type)];
        $leaders = (new Ranking($this->reader(), $by))->top($this->selection($this->period), $types, $offset + $limit);
        return array_slice($leaders, $offset);
    }

    /** @return list<string> the dates, metrics or types that have views, whatever their dimensions; in order */
    public function names(int $depth): array
    {
        $selection = new Selection($this->store->root, $this->period, $this->metric, $this->type);
        $rows = $this->sums()->groups($selection, $depth, strval(...));
        $names = array_map(strval(...), array_keys($rows));
        sort($names, SORT_STRING);
        return $names;
    }

    public function visitors(): int
    {
        return (new Visitors($this->reader()))->total($this->selection($this->period));
    }

    /** @return array<string, int> */
    public function dailyVisitors(): array
    {
        $dates = $this->period->dates();
        $found = (new Visitors($this->reader()))->byDay($this->selection($this->period));
        $estimates = array_map(static fn (int $date): int => $found[$date] ?? 0, $dates);
        return array_combine(array_map(Period::format(...), $dates), $estimates);
    }

    public function liveVisitors(): int
    {
        return (new Visitors(new Reader($this->store, isLong: false)))->live($this->selection($this->period), time());
    }

    private function selection(Period $period): Selection
    {
        $origins = $this->domain === null ? null : $this->origins($period);
        $root = $this->store->root;
        return new Selection($root, $period, $this->metric, $this->type, $this->id, $this->levels, $origins);
    }

    /**
     * A pattern cannot ask for the end of a name, so a referrer is looked up among the origins of the period.
     *
     * @return list<string> never none, so that the report still checks every daemon
     */
    private function origins(Period $period): array
    {
        $source = array_intersect_key($this->levels, [Dimensions::ORIGIN => true]);
        $all = (new Selection($this->store->root, $period, $this->metric, $this->type, dimensions: $source))
            ->by(Dimensions::ORIGIN);
        $found = [];
        foreach (array_keys($this->sums()->groups($all, $all->depth(), strval(...))) as $origin) {
            if (Origin::read("$origin")->domain === $this->domain) {
                $found[] = Syntax::name("$origin");
            }
        }
        return $found ?: [Dimensions::UNKNOWN_LEVEL];
    }

    private function sums(): Sums
    {
        return new Sums($this->reader());
    }

    private function reader(): Reader
    {
        return $this->reader ??= new Reader($this->store);
    }

    /**
     * The daemon seeks each pattern once a day, so ids that lie close together share a range.
     *
     * @param list<int|string> $ids
     * @return list<string> levels of patterns, which match each id once
     */
    private static function spans(array $ids): array
    {
        $numbers = array_filter($ids, static fn (int|string $id): bool => is_int($id) && $id >= 0);
        $spans = array_map(Syntax::level(...), array_values(array_diff_key($ids, $numbers)));
        sort($numbers);
        $first = null;
        foreach ($numbers as $position => $number) {
            $first ??= $number;
            $gap = (int) ($numbers[$position + 1] ?? PHP_INT_MAX) - (int) $number;
            if ($gap > self::GAP_MAX || $position === count($numbers) - 1) {
                $spans[] = "$first..$number";
                $first = null;
            }
        }
        return $spans;
    }

    private static function checkPage(int $limit, int $offset): void
    {
        if ($limit < 1 || $offset < 0) {
            throw new InvalidArgumentException("a limit starts at 1 and an offset at 0, not $limit and $offset");
        }
    }
}
