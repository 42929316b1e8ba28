<?php

declare(strict_types=1);

namespace Memcounter\Analytics;

use Memcounter\Client;
use Memcounter\Command;
use Memcounter\RequestException;
use Memcounter\Status;

/**
 * Has one daemon add up a selection, in slices so small that other clients hardly wait.
 * Both figures of a slice come from one request, so they agree with each other.
 *
 * @internal
 */
final class Scanner
{
    public const NOTHING = ['views' => 0, 'deduplicated' => 0];

    /** Totals add up however they are cut, and days lie together. */
    private const FOR_TOTALS = ['date', 'slot', 'type', 'id'];

    /** A ranking holds only if a subject is in one slice, or alone in each of its slices. */
    private const FOR_RANKING = ['slot', 'id', 'date'];

    /** Counting this many slices takes less time than scanning one. */
    private const COUNTABLE_SLICES = 8;

    /** @param int $sliceSize the most counters of views that a request may pass, but for one subject's day */
    public function __construct(private readonly Client $client, private readonly int $sliceSize)
    {
    }

    /**
     * @param array{views: int, deduplicated: int} $a
     * @param array{views: int, deduplicated: int} $b
     * @return array{views: int, deduplicated: int}
     */
    public static function add(array $a, array $b): array
    {
        return ['views' => $a['views'] + $b['views'], 'deduplicated' => $a['deduplicated'] + $b['deduplicated']];
    }

    /** @return array{views: int, deduplicated: int} */
    public function total(Selection $selection): array
    {
        $total = self::NOTHING;
        foreach ($this->slices($selection, self::FOR_TOTALS) as $slice) {
            $total = self::add($total, $this->both($slice, Command::sum(...)));
        }
        return $total;
    }

    /** @return \Generator<int, array{views: int, deduplicated: int}> parts of totals by level; a level may recur */
    public function groups(Selection $selection, int $depth): \Generator
    {
        foreach ($this->slices($selection, self::FOR_TOTALS) as $slice) {
            $groups = $this->both($slice, static fn (string $pattern): Command => Command::group($pattern, $depth));
            foreach ($groups['views'] as $level => $views) {
                yield $level => ['views' => $views, 'deduplicated' => $groups['deduplicated'][$level] ?? 0];
            }
        }
    }

    /**
     * @param Selection $selection subjects of one type
     * @return array<int|string, int> exact totals by id, among which are the $limit largest
     */
    public function leaders(Selection $selection, int $twin, int $limit): array
    {
        $totals = [];
        $size = $this->client->count($selection->extent());
        foreach ($this->slices($selection->identified(), self::FOR_RANKING, $size) as $slice) {
            foreach ($this->ask([Command::top($slice->pattern($twin), Layout::ID_DEPTH, $limit)])[0] as $id => $part) {
                $totals[$id] = ($totals[$id] ?? 0) + $part;
            }
        }
        return $totals;
    }

    /**
     * Halves a selection until its parts are small. Counting is instant only for whole branches, so
     * a part that is likely to be huge is halved again without being counted.
     *
     * @param list<string> $order
     * @return \Generator<Selection>
     */
    private function slices(Selection $selection, array $order, int $likelySize = 0): \Generator
    {
        $size = $likelySize > self::COUNTABLE_SLICES * $this->sliceSize
            ? $likelySize
            : $this->client->count($selection->extent());
        $halves = $size > $this->sliceSize ? $selection->halves($order) : null;
        if ($halves !== null) {
            yield from $this->slices($halves[0], $order, $size >> 1);
            yield from $this->slices($halves[1], $order, $size >> 1);
        } elseif ($size > 0) {
            yield $selection;
        }
    }

    /**
     * @param \Closure(string): Command $query
     * @return array{views: mixed, deduplicated: mixed}
     */
    private function both(Selection $slice, \Closure $query): array
    {
        return $this->ask([
            'views' => $query($slice->pattern(0)),
            'deduplicated' => $query($slice->pattern(Layout::DEDUPLICATED)),
        ]);
    }

    /**
     * @param array<Command> $queries
     * @return array<int|array<int|string, int>>
     */
    private function ask(array $queries): array
    {
        $results = $this->client->batch($queries);
        foreach ($results as $result) {
            if ($result instanceof Status) {
                throw new RequestException('the report failed: ' . $result->reason(), false);
            }
        }
        return $results;
    }
}
