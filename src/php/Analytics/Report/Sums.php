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
    /** @var array<string, array<string, list<mixed>>> by address, and by the text of the commands */
    private array $prepared = [];

    /** @var array<string, array<string, list<mixed>>> the same, with one for each address */
    private array $lastScans = [];

    public function __construct(private readonly Reader $reader)
    {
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
        $groups = new Groups();
        foreach ($daemons ?? $this->reader->daemons as $daemon) {
            foreach ($this->reader->askInGroups($daemon, $queries) as $name => $results) {
                foreach (array_chunk(Replies::numbers($results), 2) as [$views, $repeats]) {
                    $groups->add([$name => $views], [$name => $repeats]);
                }
            }
        }
        $totals = [];
        foreach (array_keys($selections) as $name) {
            $totals[$name] = $groups->of($name);
        }
        return $totals;
    }

    /** @param list<Selection> $selections that share no subject */
    public function bySubject(array $selections): Groups
    {
        $query = static fn (string $pattern): Command => Command::group($pattern, Layout::ID_DEPTH);
        $queries = array_map(static fn (Selection $one): array => self::both($one, $query), $selections);
        $groups = new Groups();
        foreach ($this->reader->daemons as $daemon) {
            foreach ($this->reader->askInGroups($daemon, $queries) as $results) {
                self::addResults($groups, $results);
            }
        }
        return $groups;
    }

    /** @param ?\Closure(string): string $label names the text of a level */
    public function groups(Selection $selection, int $depth, ?\Closure $label = null): Groups
    {
        $groups = new Groups($label);
        foreach ($this->reader->daemons as $daemon) {
            $this->addGroupsOf($groups, $daemon, $selection, $depth);
        }
        return $groups;
    }

    /**
     * Makes the scans of later calls of groups() in one request, since each long request costs the
     * daemon a child process. A scan that the reply has no room for is left to its own call.
     *
     * @param list<Selection> $selections each by a dimension
     */
    public function prepare(array $selections): void
    {
        $scans = [];
        foreach ($selections as $selection) {
            $scans += self::scanOf($selection, $selection->depth());
        }
        $isWhole = static fn (array $results): bool
            => !in_array(Status::TooBig, $results, true) && !in_array(Status::Skipped, $results, true);
        foreach ($this->reader->daemons as $daemon) {
            $answers = $this->reader->askInGroups($daemon, $scans);
            $this->prepared[$daemon->connection->address] = array_filter($answers, $isWhole);
        }
    }

    private function addGroupsOf(Groups $groups, Client $daemon, Selection $selection, int $depth): void
    {
        $results = $this->scan($daemon, $selection, $depth);

        // Years of referrers can be more than one reply holds. A single day's never are.
        $halves = in_array(Status::TooBig, $results, true) ? $selection->period->halves() : null;
        if ($halves === null) {
            self::addResults($groups, $results);
            return;
        }
        unset($results);
        foreach ($halves as $half) {
            $this->addGroupsOf($groups, $daemon, $selection->during($half), $depth);
        }
    }

    /**
     * The breakdowns by source and by referrer need the same scan, so each daemon's last answer is kept.
     *
     * @return list<mixed> the results of the commands of both()
     */
    private function scan(Client $daemon, Selection $selection, int $depth): array
    {
        $address = $daemon->connection->address;
        $scan = self::scanOf($selection, $depth);
        $text = array_key_first($scan);
        return $this->prepared[$address][$text]
            ?? $this->lastScans[$address][$text]
            ?? ($this->lastScans[$address] = $this->reader->askInGroups($daemon, $scan))[$text];
    }

    /** @return non-empty-array<string, list<Command<array<int|string, int|string>>>> one list, under its text */
    private static function scanOf(Selection $selection, int $depth): array
    {
        $queries = self::both($selection, static fn (string $pattern): Command => Command::group($pattern, $depth));
        return [implode(';', array_column($queries, 'text')) => $queries];
    }

    /** @param list<mixed> $results those of the commands of both() */
    private static function addResults(Groups $groups, array $results): void
    {
        foreach (array_chunk($results, 2) as [$views, $repeats]) {
            $groups->add(Replies::pairs($views), Replies::pairs($repeats));
        }
    }

    /**
     * @template T of int|string|array<mixed>
     * @param \Closure(string): Command<T> $query
     * @return list<Command<T>> for each pattern, the query of views and then that of repeats
     */
    private static function both(Selection $selection, \Closure $query): array
    {
        $queries = [];
        $ofRepeats = $selection->patterns(Layout::REPEATS);
        foreach ($selection->patterns(0) as $position => $ofViews) {
            $queries[] = $query($ofViews);
            $queries[] = $query($ofRepeats[$position]);
        }
        return $queries;
    }
}
