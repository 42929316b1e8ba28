<?php

declare(strict_types=1);

namespace Memcounter\Analytics\Import;

use Memcounter\Analytics\Layout;
use Memcounter\Analytics\Replies;
use Memcounter\Analytics\Store;
use Memcounter\Analytics\View;
use Memcounter\Analytics\Write\BatchWriter;
use Memcounter\Command;
use Memcounter\ConfigurationException;
use Memcounter\Recorded;
use Memcounter\Sharding\Label;

/**
 * Writes the views of imports exactly once. A job is a numbered run of lines within one day. Each
 * daemon stores how far it has got in it, in the same request as the views, and passes over the
 * lines up to there ever after.
 *
 * That needs each daemon's views in order, so they go to it directly. The proxy only says which.
 *
 * @internal
 */
final class JobWriter
{
    private const BUFFER = 2000;
    private const ROUTES_MAX = 200_000;

    /** The views that were added, and the lines that had been before. */
    public int $views = 0;
    public int $known = 0;

    /** @var array<int, BatchWriter> by the index of the shard */
    private array $writers = [];
    private readonly ?int $onlyShard;

    /** @var array<int, list<View>> */
    private array $buffers = [];

    /** @var array<int|string, int> the index of each route's shard */
    private array $homes = [];

    /** @var array<string, int> by job: the last ordinal */
    private array $ordinals = [];

    /** @var array<string, int> by job: the ordinal of its last view */
    private array $progress = [];

    public function __construct(private readonly Store $store)
    {
        $store->deployment->check();
        foreach ($store->deployment->daemons as $daemon) {
            $this->writers[Label::of($daemon)->index] = new BatchWriter($store, $daemon->connection, '0');
        }
        $this->onlyShard = count($this->writers) === 1 ? array_key_first($this->writers) : null;
    }

    /**
     * @param string $name a spelled level, which tells the job from the others of its day
     * @return string the key of the job's progress, by which the other methods know it
     */
    public function job(int $date, string $name): string
    {
        return "{$this->store->root}-" . Layout::PROGRESS . "-$date-$name";
    }

    /** Gives the next line of a job its number. A line that is no view takes one too. */
    public function number(string $job): int
    {
        return $this->ordinals[$job] = ($this->ordinals[$job] ?? 0) + 1;
    }

    public function add(View $view, string $job): void
    {
        $view->job = $job;
        $view->ordinal = $this->progress[$job] = $this->number($job);
        $shard = $this->onlyShard ?? $this->home($view->route());
        $this->buffers[$shard][] = $view;
        if (\count($this->buffers[$shard]) === self::BUFFER) {
            $this->flush($shard);
        }
    }

    /**
     * Writes what is left. Every shard then gets the same progress, so that resharding can copy it. That
     * ends at the last view, so a run that skipped every line by mistake does not stand in the way of the next.
     */
    public function finish(): void
    {
        foreach (array_keys($this->buffers) as $shard) {
            $this->flush($shard);
        }
        $commands = [];
        foreach ($this->progress as $job => $last) {
            $commands[] = Command::max($job, $last);
        }
        foreach ($this->store->deployment->daemons as $daemon) {
            foreach (array_chunk($commands, 500) as $chunk) {
                Replies::numbers($daemon->batch($chunk));
            }
        }
        $this->ordinals = [];
        $this->progress = [];
    }

    private function flush(int $shard): void
    {
        $views = $this->buffers[$shard];
        unset($this->buffers[$shard]);
        foreach ($this->writers[$shard]->write($views) as $position => $result) {
            if ($result === Recorded::Retry) {
                $this->known++;
            } else {
                $this->views += $views[$position]->count;
            }
        }
    }

    private function home(string $route): int
    {
        if (!isset($this->homes[$route])) {
            if (count($this->homes) === self::ROUTES_MAX) {
                $this->homes = [];
            }
            $index = Label::from($this->store->deployment->writer->batch(Label::reads(), $route))->index;
            $this->homes[$route] = isset($this->writers[$index])
                ? $index
                : throw new ConfigurationException('the proxy leads to a daemon that is none of the shards');
        }
        return $this->homes[$route];
    }
}
