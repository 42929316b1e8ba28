<?php

declare(strict_types=1);

namespace Memcounter\Analytics\Write;

use Memcounter\Analytics\Campaigns;
use Memcounter\Analytics\Quotas;
use Memcounter\Analytics\Replies;
use Memcounter\Analytics\Store;
use Memcounter\Analytics\View;
use Memcounter\Dimension\Dimensions;

/**
 * Asks one daemon to admit the open values of views, by the rules of Quotas, and remembers those that it has.
 *
 * @internal
 */
final class Admissions
{
    private const ADMITTED_MAX = 100_000;

    /** A value is in a request at most so often, each time with so many bytes around it. */
    private const MENTIONS = 4;
    private const COMMAND_BYTES = 70;

    private readonly Quotas $quotas;

    /** @var array<int, array<int, array<int|string, true>>> by date, kind and value */
    private array $admitted = [];
    private int $admittedCount = 0;

    /** @var array<int|string, string> by level: how the campaigns in question were typed */
    private array $typed = [];

    public function __construct(private readonly Store $store, private readonly Channel $channel)
    {
        $this->quotas = $store->quotas;
    }

    /**
     * Turns each value for which its day has no room into "other".
     *
     * @param array<View> $views
     */
    public function apply(array $views): void
    {
        if ($this->admittedCount > self::ADMITTED_MAX) {
            $this->admitted = [];
            $this->admittedCount = 0;
        }
        $this->typed = [];
        $doubtful = [];
        $counts = [];
        foreach ($views as $view) {
            foreach ($this->quotas->openValues($view) as $kind => $value) {
                if (!isset($this->admitted[$view->date][$kind][$value])) {
                    $doubtful[] = [$view, $kind, $value];
                    $counts[$view->date][$kind][$value] = ($counts[$view->date][$kind][$value] ?? 0) + $view->count;
                    $this->typed[$view->dimensions[Dimensions::CAMPAIGN]] ??= (string) ($view->given['campaign'] ?? '');
                }
            }
        }
        foreach ($counts as $date => $kinds) {
            foreach ($kinds as $kind => $ofKind) {
                $this->askInParts($date, $kind, $ofKind);
            }
        }
        foreach ($doubtful as [$view, $kind, $value]) {
            if (!isset($this->admitted[$view->date][$kind][$value])) {
                $this->quotas->refuse($view, $kind);
            }
        }
    }

    /** @param non-empty-array<int|string, int> $counts views by value */
    private function askInParts(int $date, int $kind, array $counts): void
    {
        arsort($counts);
        $longest = max(array_map(static fn (int|string $value): int => strlen("$value"), array_keys($counts)));
        $size = intdiv(Replies::REQUEST_BYTES, self::MENTIONS * ($longest + self::COMMAND_BYTES));
        foreach (array_chunk($counts, max(1, $size), preserve_keys: true) as $part) {
            $waiting = $this->admit($date, $kind, $part);
            if ($waiting !== [] && $this->quotas->limit($kind) > 0) {
                $this->admit($date, $kind, $this->countWaiting($date, $kind, $waiting));
            }
        }
    }

    /**
     * @param array<int|string, int> $counts views by value
     * @return array<int|string, int> those of them that have too few
     */
    private function admit(int $date, int $kind, array $counts): array
    {
        if ($counts === []) {
            return [];
        }
        do {
            [$commands, $waiting] = $this->plan($date, $kind, $counts);
            $stop = $this->channel->write($commands);
        } while ($stop !== null && $stop[1] === 'F');
        if ($stop !== null) {
            throw Replies::foreign($this->store->root);
        }
        foreach (array_keys(array_diff_key($counts, $waiting)) as $value) {
            $this->admitted[$date][$kind][$value] = true;
            $this->admittedCount++;
        }
        return $waiting;
    }

    /**
     * The commands do nothing if another writer has meanwhile admitted one of the values, or has taken the room.
     *
     * @param array<int|string, int> $counts views by value
     * @return array{string, array<int|string, int>} the commands, and the counts of the values that are left out
     */
    private function plan(int $date, int $kind, array $counts): array
    {
        $keys = [];
        $limits = [];
        foreach (array_keys($counts) as $value) {
            $keys[$value] = $this->quotas->key($date, $kind, "$value");
            $limits[$value] = $this->quotas->limits($date, $kind, "$value");
        }
        $counters = array_merge(...array_values($limits));
        $stored = $this->channel->values([...array_keys($counters), ...array_values($keys)]);
        $added = [];
        $guards = '';
        $writes = '';
        foreach ($counts as $value => $count) {
            $places = $this->quotas->places($kind, "$value");
            foreach ($stored[$keys[$value]] === 0 ? $limits[$value] : [] as $key => $limit) {
                if ($count < Quotas::price($stored[$key] + ($added[$key] ?? 0) + $places, $limit)) {
                    continue 2;
                }
            }
            unset($counts[$value]);
            if ($stored[$keys[$value]] === 0) {
                $guards .= ";below $keys[$value] 1";
                $writes .= ";set $keys[$value] 1" . $this->spelling($date, $kind, "$value");
                foreach (array_keys($limits[$value]) as $key) {
                    $added[$key] = ($added[$key] ?? 0) + $places;
                }
            }
        }
        foreach ($added as $key => $places) {
            $guards .= ";below $key " . (max($counters[$key] - $places, $stored[$key]) + 1);
            $writes .= ";inc $key $places";
        }
        return [$added === [] ? '' : $guards . $writes . $this->expiry($date), $counts];
    }

    /**
     * @param non-empty-array<int|string, int> $counts views by value
     * @return array<int|string, int> with the day's earlier views, for the values that had any
     */
    private function countWaiting(int $date, int $kind, array $counts): array
    {
        $commands = '';
        foreach ($counts as $value => $count) {
            foreach ($this->quotas->cells($date, $kind, $this->store->hasher->keyed("waiting:$value")) as $cell) {
                $commands .= ";inc $cell $count";
            }
        }
        $cells = $this->channel->read($commands . $this->expiry($date));
        $totals = [];
        foreach (array_keys($counts) as $position => $value) {
            $total = min((int) $cells[2 * $position], (int) $cells[2 * $position + 1]);
            if ($total > $counts[$value]) {
                $totals[$value] = $total;
            }
        }
        return $totals;
    }

    private function spelling(int $date, int $kind, string $value): string
    {
        return $kind === Quotas::CAMPAIGNS
            ? Campaigns::note($this->store->root, $date, $value, $this->typed[$value])
            : '';
    }

    private function expiry(int $date): string
    {
        return ";expire {$this->quotas->day($date)} " . Quotas::SECONDS;
    }
}
