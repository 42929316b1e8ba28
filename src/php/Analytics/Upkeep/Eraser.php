<?php

declare(strict_types=1);

namespace Memcounter\Analytics\Upkeep;

use Memcounter\Analytics\Campaigns;
use Memcounter\Analytics\Import\Job\Job;
use Memcounter\Analytics\Import\Job\Jobs;
use Memcounter\Analytics\Layout;
use Memcounter\Analytics\Quotas;
use Memcounter\Analytics\Replies;
use Memcounter\Analytics\Report\Reader;
use Memcounter\Analytics\Store;
use Memcounter\Client;
use Memcounter\Command;
use Memcounter\RequestException;
use Memcounter\Status;
use Memcounter\Wire\Syntax;

/**
 * Removes old days, or subjects. Each can be run again after a failure.
 *
 * @internal
 */
final class Eraser
{
    /** An aggregate's commands, two guards, a del and three decs, take less than so many times its key. */
    private const COMMANDS_A_KEY = 7;
    private const PAGE = 100;

    private readonly int $root;
    private readonly Reader $reader;

    public function __construct(private readonly Store $store)
    {
        $this->root = $store->root;
        $this->reader = new Reader($store);
        $this->reader->check();
    }

    /**
     * Markers and the progress of imports go too, so that the same views count if they come again.
     *
     * @return int how many aggregates went
     */
    public function prune(int $before): int
    {
        $dates = '0..' . ($before - 1);
        $events = Command::del("$this->root-" . Layout::EVENTS . "-0-*-*-*-*-$dates");
        $removed = 0;
        foreach ($this->reader->daemons as $daemon) {
            $removed += $this->run($daemon, $this->deletions($dates))[0];
            $this->run($daemon, [$events]);
        }
        return $removed;
    }

    /**
     * Takes spelled levels. The subjects' totals go last, since a second run finds their days by them.
     *
     * @param string $id may be a pattern
     * @return int how many views went, of all metrics
     */
    public function forget(string $type, string $id): int
    {
        $subject = "$type-$id";
        $totals = "$this->root-" . Layout::SUBJECTS;
        $removed = 0;
        $days = $this->reader->merged(Command::group("$totals-*-*-$subject", Layout::DATE_DEPTH));
        foreach (array_keys($days) as $date) {
            $this->reopenImports((int) $date, "$totals-$date-*-$subject");
            $metrics = $this->reader->merged(Command::group("$totals-$date-*-$subject", Layout::METRIC_DEPTH));
            foreach (array_keys($metrics) as $metric) {
                $removed += $this->forgetDay("$date-" . Syntax::level($metric) . "-$type", $id);
            }
        }
        foreach ($this->reader->daemons as $daemon) {
            $this->run($daemon, [
                Command::del("$this->root-" . Layout::EVENTS . "-*-*-$subject"),
                Command::del("$this->root-" . Layout::LIVE . "-*-*-$subject"),
                Command::del($this->store->quotas->key('*', Quotas::PATHS, $id)),
            ]);
        }
        return $removed;
    }

    /** Removes what views that were taken out of a day have left behind: all of the day, if they were its last. */
    public function tidy(int $date): void
    {
        $totals = "$this->root-" . Layout::SUBJECTS . "-$date";
        $isEmpty = $this->reader->merged(Command::group($totals, Layout::DATE_DEPTH)) === [];
        $hasUnknownHours = $this->reader->merged(Command::group("$totals-*-*-*-" . Layout::NO_HOUR, 1)) !== [];
        foreach ($this->reader->daemons as $daemon) {
            if ($isEmpty) {
                $this->run($daemon, [Command::below("$totals-*", 1), ...$this->deletions("$date")]);
            } elseif (!$hasUnknownHours) {
                $this->run($daemon, [Command::del("$this->root-" . Layout::DAYS_WITHOUT_VISITORS . "-$date")]);
            }
        }
        $summary = "$this->root-" . Layout::BY_SOFTWARE . "-$date";
        foreach (array_keys($this->reader->merged(Command::group($summary, Layout::METRIC_DEPTH))) as $name) {
            $metric = Syntax::level($name);
            $types = $this->reader->merged(Command::group("$summary-$metric", Layout::TYPE_DEPTH));
            foreach (array_keys($types) as $type) {
                (new SketchEraser($this->reader))->trim("$date-$metric-" . Syntax::level($type));
            }
        }
    }

    /** @return list<Command<int>> what removes some days. The aggregates come first. */
    private function deletions(string $dates): array
    {
        $sections = [];
        foreach ([...Layout::COUNTERS, Layout::FROM_CSV] as $section) {
            array_push($sections, $section, $section + Layout::REPEATS);
        }
        $sections = [
            ...$sections, Layout::VISITORS, Layout::QUOTAS, Layout::SUBJECT_SKETCHES, ...array_keys(Layout::SKETCHES),
            Layout::PROGRESS, Layout::JOBS, Layout::REPEATED_LINES, Layout::DAYS_WITHOUT_VISITORS,
            Layout::RECORDED_DAYS,
        ];
        return [
            ...array_map(fn (int|string $section) => Command::del("$this->root-$section-$dates"), $sections),
            Command::del(Campaigns::branch($this->root, '*') . "-$dates"),
        ];
    }

    /** @param string $totals the pattern of the subjects' totals on that day */
    private function reopenImports(int $date, string $totals): void
    {
        $subjects = [];
        foreach ($this->reader->daemons as $daemon) {
            foreach ($daemon->iterate($totals) as $key => $_) {
                $subjects[Job::subject(...array_slice(Syntax::split($key), Layout::TYPE_DEPTH - 1, 2))] = true;
            }
        }
        (new Jobs($this->store))->reopen($date, array_keys($subjects));
    }

    /** @param string $day the levels DATE-METRIC-TYPE */
    private function forgetDay(string $day, string $id): int
    {
        $of = fn (int $section): string => "$this->root-$section-$day-$id";
        $removed = 0;
        foreach ($this->reader->daemons as $daemon) {
            $this->run($daemon, [Command::del($of(Layout::SUBJECT_SKETCHES))]);
        }
        (new SketchEraser($this->reader))->trim($day);
        foreach ($this->reader->daemons as $daemon) {
            do {
                // Repeats go first, so that no report meanwhile shows fewer than no deduplicated views.
                $this->subtract($daemon, $of(Layout::AGGREGATES + Layout::REPEATS), Layout::REPEATS);
                $removed += $this->subtract($daemon, $of(Layout::AGGREGATES), 0);
                $results = $this->run($daemon, [
                    Command::below($of(Layout::AGGREGATES) . '-*', 1),
                    Command::below($of(Layout::AGGREGATES + Layout::REPEATS) . '-*', 1),
                    Command::del($of(Layout::VISITORS)),
                    Command::del($of(Layout::FROM_CSV + Layout::REPEATS)),
                    Command::del($of(Layout::FROM_CSV)),
                    Command::del($of(Layout::SUBJECTS + Layout::REPEATS)),
                    Command::del($of(Layout::SUBJECTS)),
                ]);
            } while ($results === []);
        }
        return $removed;
    }

    /**
     * Deletes aggregates, and takes each out of the summaries in the same request.
     *
     * @return int their total
     */
    private function subtract(Client $daemon, string $aggregates, int $twin): int
    {
        $total = 0;
        while (($rows = Replies::pairs($daemon->list($aggregates, self::PAGE))) !== []) {
            $guards = [];
            $writes = [];
            $sum = 0;
            $bytes = 0;
            foreach ($rows as $key => $value) {
                if (($bytes += self::COMMANDS_A_KEY * strlen("$key")) > Replies::REQUEST_BYTES && $sum > 0) {
                    break;
                }
                array_push($guards, Command::atLeast($key, $value), Command::below($key, $value + 1));
                array_push($writes, Command::del($key), ...$this->decrements(Syntax::split("$key"), $twin, $value));
                $sum += $value;
            }
            $total += $this->run($daemon, [...$guards, ...$writes]) === [] ? 0 : $sum;
        }
        return $total;
    }

    /**
     * @param list<string> $levels of an aggregate
     * @return list<Command>
     */
    private function decrements(array $levels, int $twin, int $value): array
    {
        $day = implode('-', array_slice($levels, Layout::DATE_DEPTH - 1, 3));
        $commands = [];
        foreach (Layout::SUMMARIES as $section => $positions) {
            $dimensions = implode('-', array_slice($levels, Layout::ID_DEPTH + $positions[0], count($positions)));
            $commands[] = Command::dec("$this->root-" . ($section + $twin) . "-$day-$dimensions", $value);
        }
        return $commands;
    }

    /**
     * @param list<Command> $commands
     * @return list<int> none if a guard failed, because a view has come in between
     */
    private function run(Client $daemon, array $commands): array
    {
        $results = $daemon->connection->batch($commands, '0', $this->store->reportTimeout);
        foreach ($results as $result) {
            if ($result === Status::Failed) {
                return [];
            }
            if ($result instanceof Status) {
                throw new RequestException($result->reason(), true);
            }
        }
        return Replies::numbers($results);
    }
}
