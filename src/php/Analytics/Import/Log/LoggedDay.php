<?php

declare(strict_types=1);

namespace Memcounter\Analytics\Import\Log;

use Memcounter\Analytics\Import\Job\Job;
use Memcounter\Analytics\Import\Job\Jobs;

/**
 * Finds out which job a log's lines of one day are, whatever the file is called by now.
 *
 * A job is named after its first line, and stores hashes of its first so many lines: at its end, and
 * wherever it has grown by a sixteenth. A log that has grown, and an older copy, agree with all of those
 * that they reach. Another server's log may begin alike, but then differs, and takes the next free name.
 *
 * @internal
 */
final class LoggedDay
{
    /** So many logs can begin a day with the same line. */
    private const NAMES = 1000;
    private const NAME_BITS = 24;
    private const HASH_MASK = (1 << 47) - 1;

    public int $lines = 0;
    private int $hash = 0;

    /** @var array<int, int> hashes by the number of lines */
    private array $checkpoints = [];
    private int $next = 1;

    private readonly int $name;

    /** @var array<int|string, Job> by name */
    private readonly array $candidates;

    /** @var array<int, int> by the number of lines: where those have checkpoints */
    private array $stored = [];

    /** @param int $time that of the minute of the first line */
    public function __construct(
        private readonly Jobs $jobs,
        private readonly int $date,
        int $time,
        #[\SensitiveParameter] string $firstLine,
    ) {
        // The name depends on no secret, so it outlives a change of that. It is too short to give an address away.
        $this->name = ($time << self::NAME_BITS) | (crc32(ltrim($firstLine)) >> 32 - self::NAME_BITS);
        $this->candidates = $jobs->find($date, "$this->name.." . ($this->name + self::NAMES));
        foreach ($this->candidates as $job) {
            $this->stored += $job->checkpoints;
        }
    }

    public function add(#[\SensitiveParameter] string $line): void
    {
        $this->hash = ($this->hash * 31 + \crc32(\ltrim($line))) & self::HASH_MASK;
        if (++$this->lines === $this->next) {
            $this->next += 1 + ($this->next >> 4);
            $this->checkpoints[$this->lines] = $this->hash;
        } elseif (isset($this->stored[$this->lines])) {
            $this->checkpoints[$this->lines] = $this->hash;
        }
    }

    /** Of the stored jobs that agree with the lines, the one that is nearest in length; or else a new one. */
    public function job(): Job
    {
        $best = null;
        foreach ($this->candidates as $name => $job) {
            $reached = array_intersect_key($job->checkpoints, $this->checkpoints);
            // Release 2.0.0 knew a log by its first line alone.
            $agrees = $reached === [] ? $name === $this->name : array_diff_assoc($reached, $this->checkpoints) === [];
            $distance = abs(self::length($job) - $this->lines);
            $best = $agrees && $distance < ($best[0] ?? PHP_INT_MAX) ? [$distance, $job] : $best;
        }
        for ($name = $this->name; isset($this->candidates[$name]);) {
            $name++;
        }
        return $best[1] ?? $this->jobs->create($this->date, "$name");
    }

    /** Whether any log has brought views to this day. Unlike other jobs, those of logs have its times as names. */
    public function hasLoggedViews(): bool
    {
        $twoDays = 2 * 86400 << self::NAME_BITS;
        $logs = $this->jobs->find($this->date, max(0, $this->name - $twoDays) . '..' . ($this->name + $twoDays));
        return array_filter(array_column($logs, 'progress')) !== [];
    }

    /** Whether it has lines that no import has seen. Release 2.0.0 stored only how far it had got. */
    public function hasNewLines(): bool
    {
        $job = $this->job();
        return $this->lines > max([self::length($job), ...$job->progress]);
    }

    /** Whether a longer version of the log has been imported. */
    public function isShorterThan(Job $job): bool
    {
        return $this->lines < max([0, ...$job->progress]);
    }

    /** @return bool false if another import has come in between */
    public function claim(Job $job): bool
    {
        $isBeyond = static fn (int $lines): bool => $lines > self::length($job);
        $checkpoints = $this->checkpoints + [$this->lines => $this->hash];
        return $this->jobs->claim($job, array_filter($checkpoints, $isBeyond, ARRAY_FILTER_USE_KEY));
    }

    private static function length(Job $job): int
    {
        return max([0, ...array_keys($job->checkpoints)]);
    }
}
