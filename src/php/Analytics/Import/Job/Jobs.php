<?php

declare(strict_types=1);

namespace Memcounter\Analytics\Import\Job;

use Memcounter\Analytics\Layout;
use Memcounter\Analytics\Replies;
use Memcounter\Analytics\Store;
use Memcounter\Command;
use Memcounter\Status;
use Memcounter\Wire\Syntax;

/**
 * Reads and changes what is stored about jobs. Every daemon gets the same, so that resharding can copy it.
 *
 * @internal
 */
final class Jobs
{
    /** So many of these commands always fit a request. */
    private const COMMANDS_MAX = 400;

    private readonly int $root;

    public function __construct(private readonly Store $store)
    {
        $this->root = $store->root;
    }

    /** @param string $name a spelled level */
    public function open(int $date, string $name): Job
    {
        return $this->find($date, $name)[$name] ?? $this->create($date, $name);
    }

    /** One that is not stored yet. */
    public function create(int $date, string $name): Job
    {
        return new Job($this->root, $date, $name);
    }

    /**
     * @param string $names a level of a pattern
     * @return array<int|string, Job> those that are stored, by name
     */
    public function find(int $date, string $names): array
    {
        $jobs = [];
        foreach ($this->store->deployment->daemons as $position => $daemon) {
            foreach ([Layout::PROGRESS, Layout::JOBS] as $section) {
                foreach ($daemon->iterate("$this->root-$section-$date-$names") as $key => $value) {
                    [$name, $kind, $first, $second] = array_slice(Syntax::split($key), 4) + [1 => 0, 0, 0];
                    $job = $jobs[$name] ??= new Job($this->root, $date, "$name");
                    if ((int) $kind === Job::FORGOTTEN) {
                        $job = $job->forgotten[(int) $first] ??= new Job($this->root, $date, "$name", (int) $first);
                    }
                    match ((int) $kind) {
                        Job::CHECKPOINTS => $job->checkpoints[(int) $first] = (int) $second,
                        Job::UNDONE => $job->isHalfUndone = true,
                        Job::CSV => $job->isCsv = true,
                        default => $job->progress[$position] = (int) $value,
                    };
                }
            }
        }
        return $jobs;
    }

    /**
     * Stores what a log's lines are, before any of them is imported.
     *
     * @param array<int, int> $checkpoints hashes by the number of lines
     * @return bool false if another import has added to the job since it was read
     */
    public function claim(Job $job, array $checkpoints): bool
    {
        $branch = "$job->branch-" . Job::CHECKPOINTS;
        $new = [];
        foreach (array_diff_key($checkpoints, $job->checkpoints) as $lines => $hash) {
            $new[] = Command::set("$branch-$lines-$hash", 1);
        }
        $guard = Command::below("$branch-*", count($job->checkpoints) + 1);
        if ($new !== [] && $this->store->deployment->daemons[0]->batch([$guard, ...$new])[0] === Status::Failed) {
            return false;
        }
        $this->send($new);
        return true;
    }

    /** @param string $metric a spelled level */
    public function markAsCsv(Job $job, string $metric): void
    {
        $this->send([Command::set("$job->branch-" . Job::CSV . "-$metric", 1)]);
    }

    /** @return list<Job> those of CSV files that have the metric on that day */
    public function ofCsv(int $date, string $metric): array
    {
        $marks = "$this->root-" . Layout::JOBS . "-$date-*-" . Job::CSV . "-$metric";
        $names = array_keys($this->store->deployment->daemons[0]->group($marks, 5));
        return array_map(fn (int|string $name): Job => new Job($this->root, $date, "$name"), $names);
    }

    /**
     * The progress ends at the last view, so a run that skipped every line by mistake does not stand in
     * the way of the next.
     */
    public function finish(Job $job): void
    {
        $advance = static fn (Job $part): Command => Command::max($part->key, $job->lastView);
        $this->send($job->lastView === 0 ? [] : array_map($advance, [$job, ...$job->forgotten]));
    }

    /** After that, the job's file is as new. */
    public function remove(Job $job): void
    {
        $repeats = substr($job->repeats, 0, -strlen('-0'));
        $this->send(array_map(Command::del(...), [$job->key, $job->branch, $repeats]));
    }

    /**
     * Sets some subjects back in all the jobs of a day, so that their lines count if they come again.
     *
     * @param list<int> $subjects by Job::subject()
     */
    public function reopen(int $date, array $subjects): void
    {
        $names = [];
        foreach ($this->store->deployment->daemons as $daemon) {
            $names += $daemon->group("$this->root-" . Layout::PROGRESS . "-$date-0.." . PHP_INT_MAX, 5);
        }
        foreach (array_keys($names) as $name) {
            $commands = [];
            foreach ($subjects as $subject) {
                $part = new Job($this->root, $date, "$name", $subject);
                array_push($commands, Command::set($part->key), Command::del($part->repeats));
            }
            $this->send($commands);
        }
    }

    /** @return array<int, int> the words of bits that tell which lines were repeats. Each is on some daemon. */
    public function repeats(Job $job): array
    {
        $words = [];
        foreach ($this->store->deployment->daemons as $daemon) {
            foreach ($daemon->iterate($job->repeats) as $key => $bits) {
                $word = (int) substr($key, strlen("$job->repeats-"));
                $words[$word] = ($words[$word] ?? 0) | (int) $bits;
            }
        }
        return $words;
    }

    /** @param list<Command> $commands */
    private function send(array $commands): void
    {
        foreach ($this->store->deployment->daemons as $daemon) {
            foreach (array_chunk($commands, self::COMMANDS_MAX) as $request) {
                Replies::numbers($daemon->batch($request));
            }
        }
    }
}
