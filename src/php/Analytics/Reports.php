<?php

declare(strict_types=1);

namespace Memcounter\Analytics;

use Memcounter\Client;
use Memcounter\Command;
use Memcounter\RequestException;
use Memcounter\Sharding\Deployment;
use Memcounter\Status;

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
        foreach ($this->scanners() as $scanner) {
            $types = iterator_to_array($scanner->groups($selection->slotTotals(), Layout::TYPE_DEPTH));
            foreach (array_keys($types) as $type) {
                $name = Name::fromLevel($type);
                foreach ($scanner->leaders($selection->with(['type' => $type]), $twin, $limit) as $id => $total) {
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

    /**
     * Removes a day at a time, each from all its sections at once.
     *
     * @return int how many aggregates went
     */
    public function prune(int $before): int
    {
        $removed = 0;
        $old = "$this->root-" . Layout::AGGREGATES . '..' . (Layout::SLOT_TOTALS + Layout::DEDUPLICATED)
            . '-0..' . ($before - 1);
        foreach ($this->daemons() as $daemon) {
            while (($key = array_key_first($daemon->list($old, 1))) !== null) {
                $date = explode('-', $key)[Layout::DATE_DEPTH - 1];
                $deletions = [];
                foreach (Layout::SECTIONS as $section) {
                    $deletions[] = Command::del("$this->root-$section-$date");
                    $deletions[] = Command::del("$this->root-" . ($section + Layout::DEDUPLICATED) . "-$date");
                }
                $results = $daemon->batch($deletions);
                $removed += in_array(Status::TooBig, $results, true)
                    ? throw new RequestException("the day $date was removed only in part: prune again", true)
                    : $results[0];
            }
        }
        return $removed;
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
