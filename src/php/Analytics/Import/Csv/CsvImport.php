<?php

declare(strict_types=1);

namespace Memcounter\Analytics\Import\Csv;

use Memcounter\Analytics\Import\Hosts;
use Memcounter\Analytics\Import\Job\Job;
use Memcounter\Analytics\Import\Job\Jobs;
use Memcounter\Analytics\Import\Job\JobWriter;
use Memcounter\Analytics\Import\Job\Removal;
use Memcounter\Analytics\Import\Overlaps;
use Memcounter\Analytics\Import\Tally;
use Memcounter\Analytics\Layout;
use Memcounter\Analytics\Replies;
use Memcounter\Analytics\Store;
use Memcounter\Analytics\Upkeep\Eraser;
use Memcounter\Analytics\View;
use Memcounter\Dimension\Dimensions;
use Memcounter\ImportException;
use Memcounter\ImportOptions;
use Memcounter\Overlap;
use Memcounter\Wire\Syntax;

/**
 * Imports daily aggregates. It reads the file twice, so that a fault anywhere in it changes nothing.
 *
 * The rows of one day and metric are a job that is named after what they mean, in whatever order and spelling.
 * So they are still known in a file that has been saved again, sorted, or extended by more days.
 *
 * @internal
 */
final class CsvImport
{
    private const PAGE = 50;
    private const DIGESTS = 1 << 60;
    private const REPLACE = '--replace to put it in the place of what earlier CSV files brought to these days, ';

    private readonly Jobs $jobs;

    /** @var array<int, array<int|string, Job>> by date and the level of a metric: the jobs that are not left out */
    private array $planned = [];

    public function __construct(
        private readonly Store $store,
        private readonly CsvFile $file,
        private readonly Tally $tally,
        private readonly ImportOptions $options,
    ) {
        $this->jobs = new Jobs($store);
    }

    public function import(Hosts $hosts): void
    {
        $path = $this->file->rows->path;
        $surveyed = $this->planned = $this->survey();
        $hosts->check($path, $this->tally);
        if (!$this->options->undo && $this->options->overlap !== Overlap::Add) {
            $this->makeRoom();
        }

        $writer = new JobWriter($this->store, $this->tally, $this->options);
        foreach ($this->planned as $jobs) {
            foreach ($jobs as $metric => $job) {
                $writer->begin($job);
                if (!$this->options->dryRun && !$this->options->undo && !$job->isStored()) {
                    $this->jobs->markAsCsv($job, "$metric");
                }
            }
        }
        foreach ($this->file->read('read', $this->tally) as $view) {
            if (($job = $this->planned[$view->date][$view->metric] ?? null) !== null) {
                $job->lines++;
                $writer->add($view, $job);
            } elseif (isset($surveyed[$view->date][$view->metric])) {
                $this->tally->skip(Overlaps::SKIPPED);
            } else {
                throw new ImportException("$path changed while it was imported");
            }
        }
        $writer->finish();
    }

    /** @return array<int, array<int|string, Job>> by date and the level of a metric */
    private function survey(): array
    {
        $digests = [];
        foreach ($this->file->read('checked') as $view) {
            $meaning = Layout::counters($view)[Layout::AGGREGATES] . " $view->count $view->deduplicated";
            $digest = (int) hexdec(substr(hash('xxh3', $meaning), 1));
            $digests[$view->date][$view->metric] = self::add($digests[$view->date][$view->metric] ?? 0, $digest);
        }
        ksort($digests);

        $jobs = [];
        foreach ($digests as $date => $byMetric) {
            // Release 2.0.0 made one job of all the metrics of a day.
            $whole = $this->jobs->open($date, (string) array_reduce($byMetric, self::add(...), 0));
            $open = fn (int $digest): Job => $whole->isStored() ? $whole : $this->jobs->open($date, "$digest");
            $jobs[$date] = array_map($open, $byMetric);
        }
        return $jobs;
    }

    private static function add(int $digest, int $other): int
    {
        return ($digest + $other) % self::DIGESTS;
    }

    /** Deals with the days that have other views of a metric than these rows. */
    private function makeRoom(): void
    {
        $overlap = $this->options->overlap;
        $overlaps = new Overlaps($this->store, $this->tally, $this->options->dryRun);
        $taken = [];
        $replaced = null;
        foreach ($this->planned as $date => $jobs) {
            foreach ($jobs as $metric => $job) {
                $earlier = $overlap === Overlap::Replace ? $this->jobs->ofCsv($date, "$metric") : [];
                if (array_diff(array_column($earlier, 'key'), [$job->key]) !== []) {
                    $replaced += $this->replace($date, "$metric", $earlier);
                    $this->planned[$date][$metric] = $job->isCsv ? $this->jobs->create($date, $job->name) : $job;
                } elseif (!$job->isStored() && ($views = $overlaps->views($date, "$metric")) > 0) {
                    $taken[$date] = ($taken[$date] ?? 0) + $views;
                    if ($overlap !== Overlap::Refuse) {
                        unset($this->planned[$date][$metric]);
                    }
                }
            }
        }
        if ($replaced !== null) {
            $this->tally->note("This takes the place of $replaced views from earlier CSV files.");
        }
        $overlap === Overlap::Refuse
            ? $overlaps->refuse($this->file->rows->path, $taken, self::REPLACE)
            : $overlaps->noteSkipped($taken);
    }

    /**
     * @param list<Job> $earlier
     * @return int how many views go
     */
    private function replace(int $date, string $metric, array $earlier): int
    {
        $removed = 0;
        foreach ($this->store->deployment->daemons as $position => $daemon) {
            $removed += (int) $daemon->sum("{$this->store->root}-" . Layout::FROM_CSV . "-$date-$metric");
            if (!$this->options->dryRun) {
                $this->removeShares($position, $date, $metric);
            }
        }
        if (!$this->options->dryRun) {
            array_map($this->jobs->remove(...), $earlier);
            (new Eraser($this->store))->tidy($date);
        }
        return $removed;
    }

    /** Takes all that came from CSV out of one daemon's day. */
    private function removeShares(int $position, int $date, string $metric): void
    {
        $daemon = $this->store->deployment->daemons[$position];
        $removal = new Removal($this->store, $position, new Tally($this->store->quotas, new Dimensions([])));
        $shares = "{$this->store->root}-" . Layout::FROM_CSV . "-$date-$metric";
        $twins = "{$this->store->root}-" . (Layout::FROM_CSV + Layout::REPEATS) . "-$date-$metric";
        while (($page = Replies::pairs($daemon->list($shares, self::PAGE))) !== []) {
            $views = [];
            foreach ($page as $key => $count) {
                $levels = array_slice(Syntax::split("$key"), Layout::METRIC_DEPTH);
                [$type, $id] = $levels;
                $view = new View($date, Layout::NO_HOUR, $metric, $type, $id, array_slice($levels, 2), $count);
                $view->isFromCsv = true;
                $view->deduplicated = $count - (int) $daemon->get("$twins-" . implode('-', $levels));
                $views[] = $view;
            }
            $removal->write($views);
        }
    }
}
