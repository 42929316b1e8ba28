<?php

declare(strict_types=1);

namespace Memcounter\Analytics;

use Memcounter\Client;
use Memcounter\Command;
use Memcounter\ConfigurationException;
use Memcounter\RequestException;
use Memcounter\Sharding\Deployment;

/**
 * Reads and prunes the history of every daemon, and merges their answers.
 *
 * @internal
 */
final class Reports
{
    public function __construct(
        private readonly Deployment $deployment,
        private readonly Settings $settings,
        private readonly int $root,
        private readonly int $sliceSize,
    ) {
    }

    /** @return array{views: int, deduplicated: int} */
    public function total(Selection $selection): array
    {
        $total = Scanner::NOTHING;
        foreach ($this->scanners() as $scanner) {
            $total = Scanner::add($total, $scanner->total($selection));
        }
        return $total;
    }

    /**
     * @param \Closure(int): string $label names a level
     * @return array<int|string, array{views: int, deduplicated: int}> by label
     */
    public function groups(Selection $selection, int $depth, \Closure $label): array
    {
        $labels = [];
        $totals = [];
        foreach ($this->scanners() as $scanner) {
            foreach ($scanner->groups($selection, $depth) as $level => $part) {
                $name = $labels[$level] ??= $label($level);
                $totals[$name] = Scanner::add($totals[$name] ?? Scanner::NOTHING, $part);
            }
        }
        return $totals;
    }

    /** @return list<array{type: string, id: int|string, views: int, deduplicated: int}> */
    public function top(Selection $selection, int $twin, int $limit): array
    {
        $leaders = [];
        $homes = [];
        foreach ($this->scanners() as $scanner) {
            $types = iterator_to_array($scanner->groups($selection->slotTotals(), Layout::TYPE_DEPTH));
            foreach (array_keys($types) as $type) {
                $name = Name::fromLevel($type);
                $ofType = $selection->with(['type' => $type]);
                if (count($this->deployment->daemons) > 1) {
                    self::claimSlots($scanner, $ofType, $name, $homes);
                }
                foreach ($scanner->leaders($ofType, $twin, $limit) as $id => $total) {
                    $leaders[] = ['total' => $total, 'type' => $name, 'id' => $id, 'scanner' => $scanner];
                }
                $leaders = self::best($leaders, $limit);
            }
        }

        $rows = [];
        foreach ($leaders as ['type' => $name, 'id' => $id, 'scanner' => $scanner]) {
            $slot = (int) Layout::subject($id);
            $subject = $selection->with(['type' => Name::toLevel($name), 'slot' => $slot, 'id' => "$id"]);
            $rows[] = ['type' => $name, 'id' => $id, ...$scanner->total($subject)];
        }
        $this->deployment->check();
        return $rows;
    }

    /** @return int how many aggregates went */
    public function prune(int $before): int
    {
        $removed = 0;
        $old = "$this->root-" . Layout::AGGREGATES . '-0..' . ($before - 1);
        try {
            foreach ($this->daemons() as $daemon) {
                while (($key = array_key_first($daemon->list($old, 1))) !== null) {
                    $removed += $this->removeDay($daemon, explode('-', $key)[Layout::DATE_DEPTH - 1]);
                }
            }
        } catch (RequestException $failure) {
            throw $removed === 0 ? $failure : new RequestException("$failure->reason; prune again for the rest", true);
        }
        return $removed;
    }

    /** One request. The views of aggregates go last, since prune() finds a day by them. */
    private function removeDay(Client $daemon, string $date): int
    {
        $deletions = [];
        foreach (array_reverse(Layout::SECTIONS) as $section) {
            $deletions[] = Command::del("$this->root-" . ($section + Layout::DEDUPLICATED) . "-$date");
            $deletions[] = Command::del("$this->root-$section-$date");
        }
        $results = $daemon->batch($deletions);
        return is_int(end($results))
            ? end($results)
            : throw new RequestException("the day $date was removed only in part: prune again", true);
    }

    /**
     * Each shard ranks its own subjects, which is right only if no other has a part of one.
     *
     * @param array<string, Scanner> $homes by type and slot
     */
    private static function claimSlots(Scanner $scanner, Selection $ofType, string $type, array &$homes): void
    {
        foreach ($scanner->groups($ofType->identified()->slotTotals(), Layout::SLOT_DEPTH) as $slot => $_) {
            if (($homes["$type-$slot"] ??= $scanner) !== $scanner) {
                throw new ConfigurationException(
                    "slot $slot of $type is on two shards, so the routing has changed: reshard to join its parts"
                );
            }
        }
    }

    /**
     * @param list<array{total: int, type: string, id: int|string, scanner: Scanner}> $leaders
     * @return list<array{total: int, type: string, id: int|string, scanner: Scanner}>
     */
    private static function best(array $leaders, int $limit): array
    {
        usort($leaders, static fn (array $a, array $b): int => $b['total'] <=> $a['total']
            ?: strcmp($a['type'], $b['type'])
            ?: strnatcmp("$a[id]", "$b[id]"));
        return array_slice($leaders, 0, $limit);
    }

    /** @return \Generator<Scanner> */
    private function scanners(): \Generator
    {
        foreach ($this->daemons() as $daemon) {
            yield new Scanner($daemon, $this->sliceSize);
        }
    }

    /**
     * The shards are checked afterwards too, since one may have come back empty in between.
     *
     * @return \Generator<Client>
     */
    private function daemons(): \Generator
    {
        $this->deployment->check();
        foreach ($this->deployment->daemons as $daemon) {
            $this->settings->check($daemon->batch($this->settings->reads()));
        }
        yield from $this->deployment->daemons;
        $this->deployment->check();
    }
}
