<?php

declare(strict_types=1);

namespace Memcounter\Analytics\Import\Job;

use Memcounter\Analytics\Import\Tally;
use Memcounter\Analytics\Report\Reader;
use Memcounter\Analytics\Store;
use Memcounter\Analytics\Upkeep\Eraser;
use Memcounter\Analytics\View;
use Memcounter\ConfigurationException;
use Memcounter\ImportException;
use Memcounter\ImportOptions;
use Memcounter\Sharding\Label;

/**
 * Takes the views of jobs to where they go: into their daemons, out of them again, or only into the tally.
 *
 * A job's progress needs each daemon's views in order, so they go to it directly. The proxy only says which.
 *
 * @internal
 */
final class JobWriter
{
    private const BUFFER = 2000;
    private const ROUTES_MAX = 200_000;

    private readonly Jobs $jobs;

    /** @var array<int, Addition|Removal> by the position of the daemon */
    private array $writers = [];

    /** @var array<int, int> the positions of the daemons, by the index in their label */
    private array $positions = [];

    /** @var array<int, list<View>> */
    private array $buffers = [];

    /** @var array<int|string, int> the position of each route's daemon */
    private array $homes = [];

    /** @var list<Job> */
    private array $begun = [];

    /** @var array<string, int> by the key of a job: the lines up to there are on every daemon; for an undo, on some */
    private array $imported = [];

    public function __construct(
        private readonly Store $store,
        private readonly Tally $tally,
        private readonly ImportOptions $options = new ImportOptions(),
    ) {
        $this->jobs = new Jobs($store);
        $store->deployment->check();
        if ($options->dryRun || $options->undo) {
            (new Reader($store))->check();
        }
        foreach ($options->dryRun ? [] : $store->deployment->daemons as $position => $daemon) {
            $this->positions[Label::of($daemon)->index] = $position;
            $this->writers[$position] = $options->undo
                ? new Removal($store, $position, $tally)
                : new Addition($store, $position, $tally);
        }
    }

    /** Comes before a job's first line. */
    public function begin(Job $job): void
    {
        if ($job->isHalfUndone && !$this->options->undo) {
            throw new ImportException('the undoing of this file was interrupted: run it again with --undo first');
        }
        $none = array_fill(0, count($this->store->deployment->daemons), 0);
        foreach ([$job, ...$job->forgotten] as $part) {
            $progress = $part->progress + $none ?: [0];
            $this->imported[$part->key] = $this->options->undo ? max($progress) : min($progress);
        }
        $this->begun[] = $job;
    }

    /** The view is that of the job's last line. */
    public function add(View $view, Job $job): void
    {
        $view->job = $part = $job->forgotten === [] ? $job : $job->partOf($view);
        $view->ordinal = $job->lastView = $job->lines;
        if (($view->ordinal <= $this->imported[$part->key]) !== $this->options->undo) {
            $this->tally->known++;
        } elseif ($this->writers === []) {
            $this->tally->preview($view);
        } else {
            if ($view->isFromCsv) {
                $this->tally->findOthers($view);
            }
            $position = \count($this->writers) === 1 ? 0 : $this->home($view->route());
            $this->buffers[$position][] = $view;
            if (\count($this->buffers[$position]) === self::BUFFER) {
                $this->flush($position);
            }
        }
    }

    /** Writes what is left, and ends the jobs. */
    public function finish(): void
    {
        array_map($this->flush(...), array_keys($this->buffers));
        foreach ($this->options->dryRun ? [] : $this->begun as $job) {
            if (!$this->options->undo) {
                $this->jobs->finish($job);
            } elseif ($job->isStored()) {
                (new Eraser($this->store))->tidy($job->date);
                $this->jobs->remove($job);
            }
        }
        $this->begun = [];
        $this->imported = [];
    }

    private function flush(int $position): void
    {
        $views = $this->buffers[$position];
        unset($this->buffers[$position]);
        $this->writers[$position]->write($views);
    }

    private function home(string $route): int
    {
        if (!isset($this->homes[$route])) {
            if (count($this->homes) === self::ROUTES_MAX) {
                $this->homes = [];
            }
            $index = Label::from($this->store->deployment->writer->batch(Label::reads(), $route))->index;
            $this->homes[$route] = $this->positions[$index]
                ?? throw new ConfigurationException('the proxy leads to a daemon that is none of the shards');
        }
        return $this->homes[$route];
    }
}
