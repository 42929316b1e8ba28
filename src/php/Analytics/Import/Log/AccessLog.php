<?php

declare(strict_types=1);

namespace Memcounter\Analytics\Import\Log;

use Memcounter\Analytics\Import\Hosts;
use Memcounter\Analytics\Import\Job\Job;
use Memcounter\Analytics\Import\Job\Jobs;
use Memcounter\Analytics\Import\Job\JobWriter;
use Memcounter\Analytics\Import\Overlaps;
use Memcounter\Analytics\Import\Tally;
use Memcounter\Analytics\Period;
use Memcounter\Analytics\Store;
use Memcounter\ImportException;
use Memcounter\ImportOptions;
use Memcounter\Overlap;

/**
 * Imports an access log. It reads the file twice: first to learn whose it is and what is known of it
 * already, and then for its views. Lines that the server adds in between wait for the next import.
 *
 * @internal
 */
final class AccessLog
{
    public function __construct(
        private readonly Store $store,
        private readonly Entries $entries,
        private readonly LoggedViews $views,
        private readonly Tally $tally,
        private readonly ImportOptions $options,
    ) {
    }

    /** @param list<string> $ownHosts */
    public function import(array $ownHosts): void
    {
        do {
            $days = $this->survey($hosts = new Hosts($ownHosts));
            $skipped = $this->daysToSkip($days);
            $days = array_diff_key($days, $skipped);
            $writer = new JobWriter($this->store, $this->tally, $this->options);
            $jobs = array_map(static fn (LoggedDay $day): Job => $day->job(), $days);
            array_map($writer->begin(...), $jobs);
        } while (!$this->claim($days, $jobs));

        $entries = $this->entries;
        foreach ($entries->read('read', $this->tally) as $entry) {
            $job = $jobs[$entries->date] ?? null;
            if ($job === null || $job->lines === $days[$entries->date]->lines) {
                if (isset($skipped[$entries->date])) {
                    $this->tally->skip(Overlaps::SKIPPED);
                }
                continue;
            }
            $job->lines++;
            $view = $entry[Format::HOST] === null || $hosts->accepts($entry[Format::HOST])
                ? $this->views->make($entries->date, $entries->hour, $entry)
                : 'other hosts';
            \is_string($view) ? $this->tally->skip($view) : $writer->add($view, $job);
        }
        $writer->finish();
    }

    /** @return array<int, LoggedDay> by date */
    private function survey(Hosts $hosts): array
    {
        $jobs = new Jobs($this->store);
        $entries = $this->entries;
        $days = [];
        foreach ($entries->read('checked') as $entry) {
            $text = $entry[Format::TEXT];
            ($days[$entries->date] ??= new LoggedDay($jobs, $entries->date, $entries->time, $text))->add($text);
            if ($entry[Format::STATUS] === '200') {
                $hosts->see($entry[Format::HOST] ?? '');
            }
        }
        $hosts->check($entries->path, $this->tally);
        return $days;
    }

    /**
     * A log adds to other logs. Views that came in another way, before or after those, are most likely its own.
     *
     * @param array<int, LoggedDay> $days
     * @return array<int, int> views by date
     */
    private function daysToSkip(array $days): array
    {
        $overlaps = new Overlaps($this->store, $this->tally, $this->options->dryRun);
        $taken = [];
        foreach ($this->options->undo || $this->options->overlap === Overlap::Add ? [] : $days as $date => $day) {
            // In this order, views that another import has just added are known to be a log's.
            $views = $overlaps->views($date, '"views"');
            $isMixed = $views > 0 && $day->hasNewLines() && $overlaps->hasUnloggedViews($date);
            if ($isMixed || ($views > 0 && !$day->hasLoggedViews())) {
                $taken[$date] = $views;
            }
        }
        if ($this->options->overlap === Overlap::Refuse) {
            $overlaps->refuse($this->entries->path, $taken);
            return [];
        }
        $overlaps->noteSkipped($taken);
        return $taken;
    }

    /**
     * @param array<int, LoggedDay> $days
     * @param array<int, Job> $jobs
     * @return bool false if another import has come in between
     */
    private function claim(array $days, array $jobs): bool
    {
        foreach ($days as $date => $day) {
            if ($this->options->undo && $day->isShorterThan($jobs[$date])) {
                throw new ImportException(
                    "{$this->entries->path} has fewer lines of " . Period::format($date) . ' than were imported:'
                    . ' undo the longer version of it. Nothing was removed'
                );
            }
            if (!$this->options->undo && !$this->options->dryRun && !$day->claim($jobs[$date])) {
                return false;
            }
        }
        return true;
    }
}
