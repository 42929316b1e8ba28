<?php

declare(strict_types=1);

namespace Memcounter\Analytics\Import\Job;

use Memcounter\Analytics\Layout;
use Memcounter\Analytics\Replies;
use Memcounter\Analytics\Store;
use Memcounter\Analytics\View;
use Memcounter\Analytics\Write\Channel;

/**
 * Some views less, as one atomic request. It works on a copy of the counters, and its guards check the copy.
 *
 * @internal
 */
final class Subtraction
{
    /** @var array<string, int> by key: as it was read, and as it is to be */
    private array $before = [];

    /** @var array<string, int> */
    private array $after = [];

    /** @var array<string, int> by the levels DATE-METRIC-TYPE-ID: how many of the subject's views go */
    private array $subjects = [];

    /** @var array<string, int> by key: what a summary loses. It is not read, since it means nothing on one shard. */
    private array $summaries = [];
    private string $deletions = '';

    public function __construct(private readonly Store $store, private readonly Channel $channel)
    {
    }

    /**
     * Reads in one request what would else be read one by one.
     *
     * @param list<View> $views
     */
    public function read(array $views): void
    {
        $keys = [];
        foreach ($views as $view) {
            array_push($keys, ...$this->keys($view, Layout::AGGREGATES), ...$this->keys($view, Layout::SUBJECTS));
            array_push($keys, ...$view->isFromCsv ? $this->keys($view, Layout::FROM_CSV) : []);
        }
        $this->before = $this->after = $this->channel->values(array_values(array_unique($keys)));
    }

    /** Moves a progress on. False if it is there already. */
    public function advance(string $key, int $ordinal): bool
    {
        $isDue = $this->value($key) < $ordinal;
        $this->after[$key] = max($this->after[$key], $ordinal);
        return $isDue;
    }

    public function has(View $view): bool
    {
        return $this->available($view) > 0;
    }

    public function delete(string $key): void
    {
        $this->deletions .= ";del $key";
    }

    /**
     * @param int $repeats how many of the view's count were not deduplicated
     * @return int how many views go
     */
    public function subtract(View $view, int $repeats): int
    {
        if ($view->isFromCsv) {
            $share = $this->keys($view, Layout::FROM_CSV);
            $this->take($share, min($view->count, $this->value($share[0])), $repeats);
        }
        $count = min($view->count, $this->available($view));
        if ($count === 0) {
            return 0;
        }
        $repeats = $this->take($this->keys($view, Layout::AGGREGATES), $count, min($count, $repeats));
        $owed = $repeats - $this->take($this->keys($view, Layout::SUBJECTS), $count, $repeats);
        // The hours must lose as many repeats as the aggregates, even if this one has too few or too many.
        for ($other = clone $view, $other->hour = 0; $owed !== 0 && $other->hour <= Layout::NO_HOUR; $other->hour++) {
            $owed -= $this->take($this->keys($other, Layout::SUBJECTS), 0, $owed);
        }
        foreach (array_keys(Layout::SUMMARIES) as $section) {
            foreach (array_combine($this->keys($view, $section), [$count, $repeats]) as $key => $amount) {
                $this->summaries[$key] = ($this->summaries[$key] ?? 0) + $amount;
            }
        }
        $this->subjects["$view->day-$view->id"] = ($this->subjects["$view->day-$view->id"] ?? 0) + $count;
        return $count;
    }

    /** @return bool false if a counter has changed meanwhile, and nothing was done */
    public function apply(): bool
    {
        [$guards, $writes] = $this->sketches();
        foreach (array_diff_assoc($this->after, $this->before) as $key => $value) {
            $was = $this->before[$key];
            // A counter that only falls may have grown meanwhile.
            $guards .= ";atleast $key $was" . ($value > 0 && $value < $was ? '' : ";below $key " . ($was + 1));
            $writes .= $value === 0 ? ";del $key" : ";inc $key " . ($value - $was);
        }
        foreach (array_filter($this->summaries) as $key => $amount) {
            $writes .= ";dec $key $amount";
        }
        $stop = $this->channel->write($guards . $writes . $this->deletions);
        return $stop === null || ($stop[1] === 'F' ? false : throw Replies::notStored($this->store->root, $stop[1]));
    }

    /** @return array{string, string} guards and writes: a subject that has no views left loses its visitors too */
    private function sketches(): array
    {
        $totals = "{$this->store->root}-" . Layout::SUBJECTS;
        $sums = array_map(static fn (string $subject): string => ";sum $totals-$subject", array_keys($this->subjects));
        $stored = array_combine(array_keys($this->subjects), $this->channel->read(implode($sums)));
        $guards = $writes = '';
        foreach (array_intersect_assoc($this->subjects, $stored) as $subject => $count) {
            $guards .= ";below $totals-$subject-* " . ($count + 1);
            $writes .= ";del {$this->store->root}-" . Layout::SUBJECT_SKETCHES . "-$subject";
        }
        return [$guards, $writes];
    }

    /**
     * Lowers a counter by so many views, and its twin by as near to so many repeats as the rest allows.
     *
     * @param array{string, string} $keys
     * @return int the repeats
     */
    private function take(array $keys, int $count, int $repeats): int
    {
        $views = $this->after[$keys[0]] = $this->value($keys[0]) - $count;
        $had = $this->value($keys[1]);
        return $had - $this->after[$keys[1]] = max(0, min($views, $had - $repeats));
    }

    private function available(View $view): int
    {
        $aggregate = $this->value($this->keys($view, Layout::AGGREGATES)[0]);
        return $aggregate === 0 ? 0 : min($aggregate, $this->value($this->keys($view, Layout::SUBJECTS)[0]));
    }

    private function value(string $key): int
    {
        return $this->after[$key] ??= $this->before[$key] = $this->channel->values([$key])[$key];
    }

    /** @return array{string, string} the view's counter in a section, and its twin */
    private function keys(View $view, int $section): array
    {
        $levels = Layout::counters($view)[$section === Layout::FROM_CSV ? Layout::AGGREGATES : $section];
        $root = $this->store->root;
        return ["$root-$section-$levels", "$root-" . ($section + Layout::REPEATS) . "-$levels"];
    }
}
