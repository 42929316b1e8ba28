<?php

declare(strict_types=1);

namespace Memcounter\Analytics\Import\Job;

use Memcounter\Analytics\Import\Tally;
use Memcounter\Analytics\Layout;
use Memcounter\Analytics\Replies;
use Memcounter\Analytics\Store;
use Memcounter\Analytics\View;
use Memcounter\Analytics\Write\Channel;
use Memcounter\Analytics\Write\Spelling;
use Memcounter\RequestException;

/**
 * Takes imported views out of one daemon again, exactly once. It never takes more than a counter has,
 * so all sections still agree if a view was stored otherwise than it reads now.
 *
 * @internal
 */
final class Removal
{
    /** A view's commands take less than so many times its aggregate's key. */
    private const COMMANDS_A_VIEW = 24;
    private const KEY_BYTES = 50;
    private const ATTEMPTS = 100;

    private const NOT_FOUND = 'Some views were not found, and may have stayed. Were the settings others at the import?';

    private readonly Channel $channel;
    private readonly Spelling $spelling;
    private readonly Jobs $jobs;

    /** @var array<string, array<int, int>> by the key of a job */
    private array $repeats = [];

    public function __construct(
        private readonly Store $store,
        private readonly int $position,
        private readonly Tally $tally,
    ) {
        $this->channel = new Channel($store->deployment, $store->deployment->daemons[$position]->connection, '0');
        $this->spelling = new Spelling($store->root);
        $this->jobs = new Jobs($store);
    }

    /** @param list<View> $views */
    public function write(array $views): void
    {
        $batch = [];
        $bytes = 0;
        foreach ($views as $view) {
            $length = self::COMMANDS_A_VIEW * (strlen(Layout::counters($view)[Layout::AGGREGATES]) + self::KEY_BYTES);
            if ($batch !== [] && $bytes + $length > Replies::REQUEST_BYTES) {
                $this->writeBatch($batch);
                [$batch, $bytes] = [[], 0];
            }
            $batch[] = $view;
            $bytes += $length;
        }
        $this->writeBatch($batch);
    }

    /** @param list<View> $views */
    private function writeBatch(array $views): void
    {
        for ($attempt = 0; $attempt < self::ATTEMPTS; $attempt++) {
            $change = new Subtraction($this->store, $this->channel);
            $change->read($views);
            $removed = array_map(fn (View $view): ?int => $this->remove($change, $view), $views);
            if (!$change->apply()) {
                continue;
            }
            foreach ($views as $position => $view) {
                if ($removed[$position] === null) {
                    $this->tally->known++;
                    continue;
                }
                $this->tally->days[$view->date] = ($this->tally->days[$view->date] ?? 0) + $removed[$position];
                if ($removed[$position] < $view->count) {
                    $this->tally->note(self::NOT_FOUND);
                }
            }
            return;
        }
        throw new RequestException('other writers keep changing the counters of these views: try again', false);
    }

    /** @return ?int how many views go; null if the daemon does not have this line */
    private function remove(Subtraction $change, View $view): ?int
    {
        $job = $view->job;
        if ($job !== null) {
            $isImported = $view->ordinal <= ($job->progress[$this->position] ?? 0);
            if (!$isImported || !$change->advance($job->undoneKey(), $view->ordinal)) {
                return null;
            }
        }
        $isFirst = $job !== null && $view->visitor !== '' && !$this->wasRepeat($job, $view->ordinal);
        $stored = $this->asStored($change, $view);
        if ($isFirst) {
            $change->delete($this->spelling->visitor($stored));
        }
        return $change->subtract($stored, $isFirst ? 0 : $view->count - $view->deduplicated);
    }

    private function wasRepeat(Job $job, int $ordinal): bool
    {
        if (!isset($this->repeats[$job->key]) && count($this->repeats) > 1000) {
            $this->repeats = [];
        }
        $words = $this->repeats[$job->key] ??= $this->jobs->repeats($job);
        return (($words[intdiv($ordinal, Job::BITS_A_WORD)] ?? 0) >> $ordinal % Job::BITS_A_WORD & 1) === 1;
    }

    /** The day may have had no room for some of the view's values, which are then stored as "other". */
    private function asStored(Subtraction $change, View $view): View
    {
        if ($change->has($view)) {
            return $view;
        }
        $candidates = [$view];
        foreach (array_keys($this->store->quotas->openValues($view)) as $kind) {
            foreach ($candidates as $candidate) {
                $candidates[] = $refused = clone $candidate;
                $this->store->quotas->refuse($refused, $kind);
                if ($change->has($refused)) {
                    return $refused;
                }
            }
        }
        return $view;
    }
}
