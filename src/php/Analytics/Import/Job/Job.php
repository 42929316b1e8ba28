<?php

declare(strict_types=1);

namespace Memcounter\Analytics\Import\Job;

use Memcounter\Analytics\Layout;
use Memcounter\Analytics\View;

/**
 * The lines that one file has for one day, numbered from 1. Each daemon stores how far it has got in
 * them, in the same request as the views, and passes over the lines up to there ever after.
 *
 *     ROOT-PROGRESS-DATE-NAME                     the number of the last line that is imported
 *     ROOT-JOBS-DATE-NAME-CHECKPOINTS-LINES-HASH  what a log's first so many lines were
 *     ROOT-JOBS-DATE-NAME-FORGOTTEN-SUBJECT       the progress of a subject that forget() has set back
 *     ROOT-JOBS-DATE-NAME-UNDONE-0                the progress of an undo that has not ended
 *     ROOT-JOBS-DATE-NAME-CSV-METRIC              it is a CSV file's, and of this metric
 *     ROOT-REPEATED_LINES-DATE-NAME-SUBJECT-WORD  a bit for each line that was not deduplicated
 *
 * The lines of a forgotten subject are a job within the job. SUBJECT is a hash of it, or else 0.
 *
 * @internal
 */
final class Job
{
    public const CHECKPOINTS = 1;
    public const FORGOTTEN = 2;
    public const UNDONE = 3;
    public const CSV = 4;

    /** So few that the words of a history can be added up. */
    public const BITS_A_WORD = 32;

    public readonly string $key;
    public readonly string $branch;
    public readonly string $repeats;

    /** @var array<int, int> by the position of the daemon; none if nothing is stored */
    public array $progress = [];

    /** @var array<int, int> hashes by the number of lines */
    public array $checkpoints = [];

    /** @var array<int, self> by subject() */
    public array $forgotten = [];
    public bool $isHalfUndone = false;
    public bool $isCsv = false;

    /** In this run: the number of the last line, and that of the last view. */
    public int $lines = 0;
    public int $lastView = 0;

    /** @param string $name a spelled level, which tells the job from the others of its day */
    public function __construct(int $root, public readonly int $date, public readonly string $name, int $subject = 0)
    {
        $this->branch = "$root-" . Layout::JOBS . "-$date-$name";
        $this->repeats = "$root-" . Layout::REPEATED_LINES . "-$date-$name-$subject";
        $this->key = $subject === 0
            ? "$root-" . Layout::PROGRESS . "-$date-$name"
            : "$this->branch-" . self::FORGOTTEN . "-$subject";
    }

    /** Takes spelled levels. It is a hash, since a subject may have been forgotten for the secret in its id. */
    public static function subject(string $type, string $id): int
    {
        return (int) hexdec(substr(hash('xxh3', "$type-$id"), 1)) | 1;
    }

    /** The job that keeps the progress of this view. */
    public function partOf(View $view): self
    {
        return $this->forgotten[self::subject($view->type, $view->id)] ?? $this;
    }

    public function isStored(): bool
    {
        return $this->progress !== [] || $this->checkpoints !== [] || $this->isCsv;
    }

    public function undoneKey(): string
    {
        return "$this->branch-" . self::UNDONE . '-0';
    }
}
