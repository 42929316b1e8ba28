<?php

declare(strict_types=1);

namespace Memcounter\Analytics\Report;

use Memcounter\Analytics\Layout;
use Memcounter\Analytics\Replies;
use Memcounter\Client;
use Memcounter\Command;
use Memcounter\ConfigurationException;
use Memcounter\Dimension\Dimensions;
use Memcounter\Dimension\Vocabulary;
use Memcounter\RequestException;
use Memcounter\Wire\Syntax;

/**
 * Finds the leading subjects. Each shard ranks its own, since a subject is never spread. The one
 * exception is the id "other", which takes the paths that any shard had no room for.
 *
 * @internal
 * @phpstan-import-type Figures from Sums
 * @phpstan-type Leader array{type: string, id: int|string, views: int, deduplicated: int}
 */
final class Ranking
{
    public const PLACES_MAX = Syntax::LIMIT_MAX;

    /** Up to so many subjects, asking for each is quicker than a scan for all. */
    private const FEW = 500;

    private readonly Sums $sums;

    /** @param 'views'|'deduplicated' $by */
    public function __construct(private readonly Reader $reader, private readonly string $by)
    {
        $this->sums = new Sums($reader);
    }

    /**
     * @param list<string> $types
     * @return list<Leader> at most $places
     */
    public function top(Selection $selection, array $types, int $places): array
    {
        $rows = [];
        foreach ($types as $type) {
            $ofType = $selection->of(Syntax::level($type), $selection->id)->by(Selection::SUBJECT);
            foreach ($this->sorted($this->ofType($ofType, $places), $places) as $id => $figures) {
                $rows[] = ['type' => $type, 'id' => is_int($id) && $id < 0 ? "$id" : $id, ...$figures];
            }
        }
        usort($rows, fn (array $a, array $b): int => $b[$this->by] <=> $a[$this->by] ?: strcmp($a['type'], $b['type']));
        return array_slice($rows, 0, $places);
    }

    /** @return array<int|string, Figures> by id, with the leaders among them */
    private function ofType(Selection $selection, int $places): array
    {
        if ($selection->id !== Selection::ANY) {
            return $this->sums->totals([Syntax::readLevel($selection->id) => $selection]);
        }
        $leaders = [];
        foreach ($this->reader->daemons as $daemon) {
            $own = $this->ofDaemon($daemon, $selection, $places);
            unset($own[Vocabulary::OTHER]);
            $this->checkWhole($daemon, $selection, array_keys(array_slice($own, 0, self::FEW, true)));
            $leaders += $own;
        }
        $other = $selection->of($selection->type, Dimensions::OTHER_LEVEL);
        return $leaders + $this->sums->totals([Vocabulary::OTHER => $other]);
    }

    /**
     * A daemon can rank only by views. But no subject has more deduplicated views than views, so it is
     * enough to go down that list until none of the rest could take a place.
     *
     * @return array<int|string, Figures>
     */
    private function ofDaemon(Client $daemon, Selection $selection, int $places): array
    {
        $total = null;
        // One more than the places, since the views without an id are in the list too.
        $limit = min($places + 1, self::PLACES_MAX);
        while (true) {
            $views = $this->byViews($daemon, $selection, 0, $limit);
            $rows = $this->withDeduplicated($daemon, $selection, $views);
            $leaders = $this->sorted($rows, $places);
            if (count($views) < $limit || $this->by === 'views') {
                return $leaders;
            }
            $total ??= $this->sums->totals([$selection], [$daemon])[0]['deduplicated'];
            $unseen = $total - array_sum(array_column($rows, 'deduplicated'));
            if (!self::mayBeOvertaken($leaders, $places, $views, $unseen)) {
                return $leaders;
            }
            if ($limit === self::PLACES_MAX) {
                throw self::tooMany();
            }
            $limit = min($limit * 4, self::PLACES_MAX);
        }
    }

    /**
     * Whether a subject further down the list of views could still take a place.
     *
     * @param array<int|string, Figures> $leaders by deduplicated views
     * @param array<int|string, int> $views the list so far
     * @param int $unseen the deduplicated views of all the subjects further down
     */
    private static function mayBeOvertaken(array $leaders, int $places, array $views, int $unseen): bool
    {
        $lastSeen = (string) array_key_last($views);
        $most = min($unseen, $views[$lastSeen]);
        if (count($leaders) < $places) {
            return $most >= 1;
        }
        $lastLeader = (string) array_key_last($leaders);
        $needed = $leaders[$lastLeader]['deduplicated'];
        // A subject further down with as many views has a later id, and so would lose the tie.
        $winsTie = $views[$lastSeen] === $needed && Syntax::sortKey($lastLeader) <= Syntax::sortKey($lastSeen);
        return $most >= $needed && !$winsTie;
    }

    /** @return array<int|string, int> the largest totals by id, in the daemon's order */
    private function byViews(Client $daemon, Selection $selection, int $twin, int $limit): array
    {
        $patterns = $selection->patterns($twin);
        $top = fn (string $pattern, int $limit): array
            => Replies::pairs($this->reader->askAlone($daemon, Command::top($pattern, Layout::ID_DEPTH, $limit)));
        if (count($patterns) === 1) {
            return $top($patterns[0], $limit);
        }
        // A subject's views may lie in several patterns, so each of those is needed whole.
        $totals = [];
        foreach ($patterns as $pattern) {
            $part = $top($pattern, self::PLACES_MAX);
            if (count($part) === self::PLACES_MAX) {
                throw self::tooMany();
            }
            foreach ($part as $id => $views) {
                $totals[$id] = ($totals[$id] ?? 0) + $views;
            }
        }
        return array_slice(self::inOrder($totals), 0, $limit, true);
    }

    /**
     * @param array<int|string, int> $views by id
     * @return array<int|string, Figures>
     */
    private function withDeduplicated(Client $daemon, Selection $selection, array $views): array
    {
        $rows = [];
        if (count($views) > self::FEW) {
            $repeats = $this->byViews($daemon, $selection, Layout::REPEATS, self::PLACES_MAX);
            // If that list was cut short, a subject that is not in it may have repeats all the same.
            $known = count($repeats) < self::PLACES_MAX ? $views : array_intersect_key($views, $repeats);
            foreach ($known as $id => $count) {
                $rows[$id] = ['views' => $count, 'deduplicated' => max(0, $count - ($repeats[$id] ?? 0))];
            }
        }
        $missing = self::subjects($selection, array_keys(array_diff_key($views, $rows)));
        return $rows + $this->sums->totals($missing, [$daemon]);
    }

    /**
     * Throws if another shard has a part of one of these subjects.
     *
     * @param list<int|string> $ids
     */
    private function checkWhole(Client $home, Selection $selection, array $ids): void
    {
        $others = array_values(array_filter($this->reader->daemons, static fn (Client $one): bool => $one !== $home));
        if ($others === []) {
            return;
        }
        foreach ($this->sums->totals(self::subjects($selection, $ids), $others) as $id => $part) {
            if ($part['views'] !== 0) {
                throw new ConfigurationException(
                    "$selection->type-" . Syntax::quote("$id")
                    . ' is on two shards, so the routing has changed: reshard to join its parts'
                );
            }
        }
    }

    /**
     * @param array<int|string, Figures> $rows by id
     * @return array<int|string, Figures> the first $places of those that have an id, and any of the figure
     */
    private function sorted(array $rows, int $places): array
    {
        unset($rows['']);
        $order = self::inOrder(array_filter(array_map(fn (array $figures): int => $figures[$this->by], $rows)));
        $ids = array_slice(array_keys($order), 0, $places);
        return array_combine($ids, array_map(static fn (int|string $id): array => $rows[$id], $ids));
    }

    /**
     * @param list<int|string> $ids
     * @return array<int|string, Selection>
     */
    private static function subjects(Selection $selection, array $ids): array
    {
        $one = static fn (int|string $id): Selection => $selection->of($selection->type, Syntax::level($id));
        return array_combine($ids, array_map($one, $ids));
    }

    /**
     * @param array<int|string, int> $totals by id
     * @return array<int|string, int> as the daemon orders them: the largest first, and ties by id
     */
    private static function inOrder(array $totals): array
    {
        $ids = array_keys($totals);
        $values = array_values($totals);
        $order = array_map(Syntax::sortKey(...), $ids);
        array_multisort($values, SORT_DESC, SORT_NUMERIC, $order, SORT_ASC, SORT_STRING, $ids);
        return array_combine($ids, $values);
    }

    private static function tooMany(): RequestException
    {
        return new RequestException(
            'this ranking depends on more than ' . self::PLACES_MAX . ' subjects: ask for a shorter period',
            false,
        );
    }
}
