<?php

declare(strict_types=1);

namespace Memcounter\Analytics\Report;

use Memcounter\Analytics\Layout;
use Memcounter\Analytics\Replies;
use Memcounter\Client;
use Memcounter\Command;
use Memcounter\Status;

/**
 * Adds up views and deduplicated views over all daemons. Both figures come from one request, so
 * they agree with each other.
 *
 * @internal
 * @phpstan-type Figures array{views: int, deduplicated: int}
 */
final class Sums
{
    public const NOTHING = ['views' => 0, 'deduplicated' => 0];

    public function __construct(private readonly Reader $reader)
    {
    }

    /**
     * @param Figures $a
     * @param Figures $b
     * @return Figures
     */
    public static function add(array $a, array $b): array
    {
        return ['views' => $a['views'] + $b['views'], 'deduplicated' => $a['deduplicated'] + $b['deduplicated']];
    }

    /**
     * @template K of array-key
     * @param array<K, Selection> $selections
     * @param ?list<Client> $daemons by default all
     * @return array<K, Figures>
     */
    public function totals(array $selections, ?array $daemons = null): array
    {
        $queries = array_map(static fn (Selection $one): array => self::both($one, Command::sum(...)), $selections);
        $totals = array_map(static fn (): array => self::NOTHING, $selections);
        foreach ($daemons ?? $this->reader->daemons as $daemon) {
            foreach ($this->reader->askInGroups($daemon, $queries) as $name => $results) {
                foreach (array_chunk(array_map(Replies::number(...), $results), 2) as [$views, $repeats]) {
                    $totals[$name] = self::add($totals[$name], self::figures($views, $repeats));
                }
            }
        }
        return $totals;
    }

    /**
     * @param list<Selection> $selections that share no subject
     * @return array<int|string, Figures> by id, without those that have no views
     */
    public function bySubject(array $selections): array
    {
        $query = static fn (string $pattern): Command => Command::group($pattern, Layout::ID_DEPTH);
        $queries = array_map(static fn (Selection $one): array => self::both($one, $query), $selections);
        $totals = [];
        foreach ($this->reader->daemons as $daemon) {
            foreach ($this->reader->askInGroups($daemon, $queries) as $results) {
                [$all, $repeats] = array_map(Replies::pairs(...), $results);
                foreach ($all as $id => $views) {
                    $totals[$id] = self::add($totals[$id] ?? self::NOTHING, self::figures($views, $repeats[$id] ?? 0));
                }
            }
        }
        return $totals;
    }

    /**
     * @param \Closure(string): (int|string) $label names the text of a level
     * @return array<int|string, Figures> by label, without those that have no views
     */
    public function groups(Selection $selection, int $depth, \Closure $label): array
    {
        $totals = [];
        foreach ($this->reader->daemons as $daemon) {
            foreach ($this->parts($daemon, $selection, $depth) as $level => $part) {
                $name = $label("$level");
                $totals[$name] = self::add($totals[$name] ?? self::NOTHING, $part);
            }
        }
        return array_filter($totals, static fn (array $figures): bool => $figures['views'] !== 0);
    }

    /**
     * Years of referrers can be more than one reply holds. A single day's never are.
     *
     * @return \Generator<int|string, Figures> a level may recur
     */
    private function parts(Client $daemon, Selection $selection, int $depth): \Generator
    {
        $queries = self::both($selection, static fn (string $pattern): Command => Command::group($pattern, $depth));
        $results = $this->reader->ask($daemon, $queries);
        $halves = in_array(Status::TooBig, $results, true) ? $selection->period->halves() : null;
        foreach ($halves ?? [] as $half) {
            yield from $this->parts($daemon, $selection->during($half), $depth);
        }
        foreach ($halves === null ? array_chunk(array_map(Replies::pairs(...), $results), 2) : [] as $pair) {
            foreach ($pair[0] as $level => $views) {
                yield $level => self::figures($views, $pair[1][$level] ?? 0);
            }
        }
    }

    /**
     * @template T of int|array<mixed>
     * @param \Closure(string): Command<T> $query
     * @return list<Command<T>> for each pattern, the query of views and then that of repeats
     */
    private static function both(Selection $selection, \Closure $query): array
    {
        $queries = [];
        foreach (array_map(null, $selection->patterns(0), $selection->patterns(Layout::REPEATS)) as $patterns) {
            array_push($queries, $query((string) $patterns[0]), $query((string) $patterns[1]));
        }
        return $queries;
    }

    /** @return Figures */
    private static function figures(int $views, int $repeats): array
    {
        return ['views' => $views, 'deduplicated' => $views - $repeats];
    }
}
