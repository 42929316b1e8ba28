<?php

declare(strict_types=1);

namespace Memcounter\Analytics\Import\Csv;

use Memcounter\Analytics\Import\Hosts;
use Memcounter\Analytics\Import\Job\Job;
use Memcounter\Analytics\Import\Job\Jobs;
use Memcounter\Analytics\Import\Job\JobWriter;
use Memcounter\Analytics\Import\Job\Removal;
use Memcounter\Analytics\Import\Tally;
use Memcounter\Analytics\Layout;
use Memcounter\Analytics\Period;
use Memcounter\Analytics\Replies;
use Memcounter\Analytics\Report\Reader;
use Memcounter\Analytics\Store;
use Memcounter\Analytics\Upkeep\Eraser;
use Memcounter\Analytics\View;
use Memcounter\Command;
use Memcounter\Dimension\Dimensions;
use Memcounter\ImportException;
use Memcounter\ImportOptions;
use Memcounter\Overlap;
use Memcounter\Wire\Syntax;

/**
 * Imports daily aggregates. It reads the file twice, so that a fault anywhere in it changes nothing.
 *
 * Each day's rows are a job that is named after what they mean, in whatever order and spelling.
 * So a day is still known in a file that has been saved again, sorted, or extended by more days.
 *
 * @internal
 */
final class CsvImport
{
    private const PAGE = 50;

    private readonly Jobs $jobs;

    /** @var array<int, array<int|string, true>> by date: the levels of the file's metrics */
    private array $metrics = [];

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
        $jobs = $this->survey();
        $hosts->check($path);
        $skipped = $this->options->undo ? [] : $this->makeRoom($jobs);

        $writer = new JobWriter($this->store, $this->tally, $this->options);
        foreach (array_diff_key($jobs, $skipped) as $date => $job) {
            $writer->begin($job);
            if (!$this->options->dryRun && !$this->options->undo && !$job->isStored()) {
                $this->jobs->markAsCsv($job, array_map(strval(...), array_keys($this->metrics[$date])));
            }
        }
        foreach ($this->file->read('read', $this->tally) as $view) {
            $job = $jobs[$view->date] ?? throw new ImportException("$path changed while it was imported");
            $job->lines++;
            isset($skipped[$view->date]) ? $this->tally->skip('days that have views') : $writer->add($view, $job);
        }
        $writer->finish();
    }

    /** @return array<int, Job> by date */
    private function survey(): array
    {
        $digests = [];
        foreach ($this->file->read('checked') as $view) {
            $meaning = Layout::counters($view)[Layout::AGGREGATES] . " $view->count $view->deduplicated";
            $digest = (int) hexdec(substr(hash('xxh3', $meaning), 1));
            $digests[$view->date] = (($digests[$view->date] ?? 0) + $digest) % (1 << 60);
            $this->metrics[$view->date][$view->metric] = true;
        }
        ksort($digests);
        $open = fn (int $date, int $digest): Job => $this->jobs->open($date, "$digest");
        return array_combine(array_keys($digests), array_map($open, array_keys($digests), $digests));
    }

    /**
     * Deals with the days that are new in this form, but have views already.
     *
     * @param array<int, Job> $jobs
     * @return array<int, true> the dates to leave out
     */
    private function makeRoom(array $jobs): array
    {
        $overlap = $this->options->overlap;
        $reader = new Reader($this->store);
        $taken = [];
        $earlier = [];
        foreach ($overlap === Overlap::Add ? [] : $jobs as $date => $job) {
            foreach ($job->isStored() ? [] : array_keys($this->metrics[$date]) as $metric) {
                $pattern = "{$this->store->root}-" . Layout::BY_SOFTWARE . "-$date-$metric";
                $taken[$date] = ($taken[$date] ?? 0) + array_sum($reader->merged(Command::group($pattern, 1)));
                $earlier[$date][$metric] = $overlap === Overlap::Replace ? $this->jobs->ofCsv($date, "$metric") : [];
            }
        }
        $taken = array_filter($taken);
        if ($overlap === Overlap::Refuse && $taken !== []) {
            $this->refuse($taken);
            return [];
        }
        $earlier = array_filter(array_map(array_filter(...), $earlier));
        $replaced = array_sum(array_map($this->replace(...), array_keys($earlier), $earlier));
        if ($earlier !== []) {
            $this->tally->note("This takes the place of $replaced views from earlier CSV files.");
        }
        $skipped = array_diff_key($taken, $earlier);
        if ($skipped !== []) {
            $this->tally->note('Left as they are: ' . self::describe($skipped) . '. Give --add to add to them.');
        }
        return array_fill_keys(array_keys($skipped), true);
    }

    /** @param non-empty-array<int, int> $taken views by date */
    private function refuse(array $taken): void
    {
        $complaint = 'The history already has ' . self::describe($taken) . ', which this file could double.'
            . ' Give --replace to put it in the place of what earlier CSV files brought to these days,'
            . ' --add to add to them, or --skip to leave them out';
        if (!$this->options->dryRun) {
            throw new ImportException("{$this->file->rows->path}: $complaint. Nothing was imported");
        }
        $this->tally->note("As it is, this import would be refused. $complaint.");
    }

    /**
     * @param array<int|string, list<Job>> $earlier by the level of a metric
     * @return int how many views go
     */
    private function replace(int $date, array $earlier): int
    {
        $removed = 0;
        foreach (array_keys($earlier) as $metric) {
            foreach ($this->store->deployment->daemons as $position => $daemon) {
                $removed += (int) $daemon->sum("{$this->store->root}-" . Layout::FROM_CSV . "-$date-$metric");
                if (!$this->options->dryRun) {
                    $this->removeShares($position, $date, "$metric");
                }
            }
        }
        if (!$this->options->dryRun) {
            array_map($this->jobs->remove(...), array_merge(...array_values($earlier)));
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

    /** @param non-empty-array<int, int> $days views by date */
    private static function describe(array $days): string
    {
        [$first, $last] = [Period::format(min(array_keys($days))), Period::format(max(array_keys($days)))];
        $when = count($days) === 1 ? $first : count($days) . " days from $first to $last";
        return array_sum($days) . " views on $when";
    }
}
