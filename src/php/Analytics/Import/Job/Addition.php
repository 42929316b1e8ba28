<?php

declare(strict_types=1);

namespace Memcounter\Analytics\Import\Job;

use Memcounter\Analytics\Import\Tally;
use Memcounter\Analytics\Layout;
use Memcounter\Analytics\Replies;
use Memcounter\Analytics\Store;
use Memcounter\Analytics\View;
use Memcounter\Analytics\Write\Admissions;
use Memcounter\Analytics\Write\Amounts;
use Memcounter\Analytics\Write\Channel;
use Memcounter\Analytics\Write\Spelling;
use Memcounter\RequestException;

/**
 * Writes the views of jobs to one daemon, exactly once. Each request holds some views and their job's progress.
 *
 * Mostly the day is new, and has no markers but those that this run has set. So a request assumes that,
 * and only if a guard finds otherwise are the next ones planned from what the daemon has.
 *
 * @internal
 */
final class Addition
{
    /** What a request aims at. The rest is for views that are longer than the last ones were. */
    private const BATCH_BYTES = 54_000;
    private const VIEWS_MAX = 500;
    private const ATTEMPTS = 100;

    /** After a guard has failed, so many calls of write() read first. */
    private const CAREFUL_WRITES = 10;
    private const MEMORY_MAX = 130_000;

    private readonly Channel $channel;
    private readonly Admissions $admissions;
    private readonly Spelling $spelling;
    private int $size = 100;
    private int $careful = 0;

    /** @var array<int, true> the visitors' hashes in markers that are known to exist */
    private array $markers = [];

    /** @var array<int, string> by member: the levels with which it has last been put into sketches of a type */
    private array $sighted = [];

    public function __construct(private readonly Store $store, int $position, private readonly Tally $tally)
    {
        $this->channel = new Channel($store->deployment, $store->deployment->daemons[$position]->connection, '0');
        $this->channel->register($store->settings);
        $this->admissions = new Admissions($store, $this->channel);
        $this->spelling = new Spelling($store->root);
    }

    /** @param list<View> $views */
    public function write(array $views): void
    {
        if (count($this->markers) > self::MEMORY_MAX) {
            $this->markers = [];
            $this->sighted = [];
        }
        $this->admissions->apply($views);
        for ($requests = $this->sightings($views); $requests->valid();) {
            $this->send($requests->current(), 0, $requests->next(...));
        }
        for ($failures = 0; $views !== []; $failures = count($views) < $before ? 0 : $failures + 1) {
            if ($failures === self::ATTEMPTS) {
                throw new RequestException('other writers keep taking the markers of these views: try again', false);
            }
            $before = count($views);
            $views = $this->writeBatches($this->careful-- > 0 ? $this->dropKnown($views) : $views);
        }
    }

    /**
     * A sketch may see a visitor twice, so these requests need not be atomic with the rest.
     *
     * @param list<View> $views
     * @return \Generator<string>
     */
    private function sightings(array $views): \Generator
    {
        $commands = [];
        $bytes = 0;
        foreach ($views as $view) {
            if ($view->visitor === '') {
                continue;
            }
            $levels = "$view->day{$view->dimensions[1]}{$view->dimensions[2]}";
            if (($this->sighted[$view->member] ?? '') !== $levels) {
                $this->sighted[$view->member] = $levels;
                $bytes += \strlen($commands[] = $this->spelling->sightingsOfVisitor($view));
            }
            $bytes += \strlen($commands[] = $this->spelling->sightingsOfView($view));
            if ($bytes > self::BATCH_BYTES) {
                yield implode($commands);
                [$commands, $bytes] = [[], 0];
            }
        }
        yield from $commands === [] ? [] : [implode($commands)];
    }

    /**
     * @param list<View> $views
     * @return list<View> those that are left, because a guard failed
     */
    private function writeBatches(array $views): array
    {
        $days = &$this->tally->days;
        for ($done = 0, $batches = $this->batches($views); $batches->valid(); $done += count($batch)) {
            [$batch, $guards, $writes] = $batches->current();
            if (!$this->send($guards . $writes, substr_count($guards, ';'), $batches->next(...))) {
                // Some of the markers were only planned.
                $this->markers = [];
                $this->careful = self::CAREFUL_WRITES;
                return array_slice($views, $done);
            }
            foreach ($batch as $view) {
                $days[$view->date] = ($days[$view->date] ?? 0) + $view->count;
            }
        }
        return [];
    }

    /**
     * Each is planned as if those before it had been written.
     *
     * @param list<View> $views
     * @return \Generator<array{list<View>, string, string}> views that fit a request, its guards and its writes
     */
    private function batches(array $views): \Generator
    {
        for ($done = 0; $done < count($views);) {
            $batch = array_slice($views, $done, $this->size);
            [$guards, $writes, $markers] = $this->plan($batch);
            $bytes = strlen($guards) + strlen($writes);
            $this->size = max(1, min(self::VIEWS_MAX, intdiv(count($batch) * self::BATCH_BYTES, $bytes)));
            if ($bytes <= Replies::REQUEST_BYTES || count($batch) === 1) {
                foreach ($markers as $hash => $_) {
                    $this->markers[$hash] = true;
                }
                $done += count($batch);
                yield [$batch, $guards, $writes];
            }
        }
    }

    /**
     * Reads the progress and the markers.
     *
     * @param list<View> $views
     * @return list<View> those that the daemon lacks
     */
    private function dropKnown(array $views): array
    {
        $markers = array_map($this->spelling->visitor(...), $views);
        $jobs = array_column(array_column($views, 'job'), 'key');
        $stored = $this->channel->values(array_values(array_unique([...$jobs, ...$markers])));
        $lacking = [];
        foreach ($views as $position => $view) {
            if ($stored[$markers[$position]] !== 0) {
                $this->markers[$view->visitorHash] = true;
            }
            if ($view->ordinal > $stored[$jobs[$position]]) {
                $lacking[] = $view;
            }
        }
        $this->tally->known += count($views) - count($lacking);
        return $lacking;
    }

    /**
     * @param list<View> $views
     * @return array{string, string, array<int, true>} the guards, the writes, and the markers that those set
     */
    private function plan(array $views): array
    {
        $root = $this->store->root;
        $amounts = new Amounts();
        $guards = $writes = '';
        $markers = $progress = $bits = $perDay = [];
        foreach ($views as $view) {
            $job = $view->job ?? throw new \LogicException('an imported view has a job');
            if (!isset($progress[$job->key])) {
                $guards .= ";below $job->key $view->ordinal";
            }
            $progress[$job->key] = $view->ordinal;
            $repeats = $view->count - $view->deduplicated;
            if ($view->isFromCsv) {
                $writes .= $this->share($view);
            } elseif ($view->visitor === '') {
                $perDay[$view->date] ??= $view->hour === Layout::NO_HOUR ? $this->withoutVisitors($view) : null;
            } elseif (isset($this->markers[$view->visitorHash]) || isset($markers[$view->visitorHash])) {
                $word = "$job->repeats-" . \intdiv($view->ordinal, Job::BITS_A_WORD);
                $bits[$word] = ($bits[$word] ?? 0) | 1 << $view->ordinal % Job::BITS_A_WORD;
            } else {
                $markers[$view->visitorHash] = true;
                $marker = $this->spelling->visitor($view);
                $guards .= ";below $marker 1";
                $writes .= ";inc $marker";
                $perDay[$view->date] ??= $this->expiry($view);
                $repeats = 0;
            }
            $amounts->add($view, $repeats);
        }
        foreach ($progress as $key => $ordinal) {
            $writes .= ";set $key $ordinal";
        }
        foreach ($bits as $word => $value) {
            $writes .= ";inc $word $value";
        }
        return [$guards, $writes . implode($perDay) . $amounts->commands($root), $markers];
    }

    /** One deadline for all the markers of a day is much cheaper than one for each. */
    private function expiry(View $view): string
    {
        $day = "{$this->store->root}-" . Layout::VISITORS . "-$view->date";
        return ";expire $day 1;keep $day;expire $day " . Layout::VISITOR_SECONDS;
    }

    private function withoutVisitors(View $view): string
    {
        return ";set {$this->store->root}-" . Layout::DAYS_WITHOUT_VISITORS . "-$view->date 1";
    }

    /** The commands that note how much of an aggregate came from CSV. */
    private function share(View $view): string
    {
        $levels = Layout::counters($view)[Layout::AGGREGATES];
        $repeats = $view->count - $view->deduplicated;
        $increment = ";inc {$this->store->root}-";
        return $increment . Layout::FROM_CSV . "-$levels $view->count"
            . ($repeats === 0 ? '' : $increment . (Layout::FROM_CSV + Layout::REPEATS) . "-$levels $repeats");
    }

    /**
     * @param \Closure(): mixed $planNext runs while the daemon works
     * @return bool false if one of the first so many commands, which are guards, failed
     */
    private function send(string $commands, int $guardCount, \Closure $planNext): bool
    {
        $stop = $this->channel->write($commands, $planNext);
        if ($stop !== null && ($stop[0] >= $guardCount || $stop[1] !== 'F')) {
            throw Replies::notStored($this->store->root, $stop[1]);
        }
        return $stop === null;
    }
}
