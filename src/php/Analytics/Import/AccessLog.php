<?php

declare(strict_types=1);

namespace Memcounter\Analytics\Import;

use DateTimeImmutable;
use Memcounter\Analytics\Calendar;
use Memcounter\Imported;
use Memcounter\ImportException;

/**
 * Imports an access log in the combined format.
 *
 * Each day's lines are a job that is named after the first of them. So a log is still known after it
 * has grown, been renamed or been compressed, and only its new lines count.
 *
 * @internal
 */
final class AccessLog
{
    /** It captures any virtual host, the address, minute, offset, method, target, status, referrer and agent. */
    private const LINE = '~^\s*+(?:(\S++) (?=[0-9a-f:.]++ ))?(\S++) \S++ [^[]++\[([^]]{17}):[0-6]\d( [-+]\d{4})] '
        . '"(?:([A-Z]++) ((?:[^ "\\\\]++|\\\\.)++))?' . self::QUOTED . '" (\d{3}) \S++ '
        . '"(' . self::QUOTED . ')" "(' . self::QUOTED . ')"~';
    private const QUOTED = '(?:[^"\\\\]++|\\\\.)*+';

    private const LINES_A_REPORT = 100_000;

    /** @var array<int, string> by date */
    private array $jobs = [];
    private int $skipped = 0;

    /** The last minute that was read, as the log spells it, and its date, hour and job. */
    private string $minute = '';
    private int $date = 0;
    private int $hour = 0;
    private string $job = '';

    public function __construct(
        private readonly JobWriter $writer,
        private readonly Calendar $calendar,
        private readonly LoggedViews $views,
    ) {
    }

    /** @param \Closure(string): mixed $progress */
    public function import(string $path, \Closure $progress): Imported
    {
        $unreadable = 0;
        $firstUnreadable = null;
        foreach (Lines::of($path) as $number => $line) {
            if (!$this->read($line) && trim($line) !== '') {
                $unreadable++;
                $firstUnreadable ??= $number;
            }
            if ($number % self::LINES_A_REPORT === 0) {
                $progress("$path: $number lines read");
            }
        }
        if ($unreadable > 0 && $this->jobs === []) {
            throw new ImportException(
                "$path has no line in the combined log format, which is plain text and ends in the quoted referrer"
                . ' and user agent'
            );
        }
        $this->writer->finish();
        return new Imported($this->writer->views, $this->writer->known, $this->skipped, $unreadable, $firstUnreadable);
    }

    /** @return bool whether it is in the format */
    private function read(#[\SensitiveParameter] string $line): bool
    {
        if (\preg_match(self::LINE, $line, $fields) !== 1) {
            return false;
        }
        [$entry, $host, $address, $minute, $offset, $method, $target, $status, $referrer, $agent] = $fields;
        if ($minute . $offset !== $this->minute && !$this->moveTo($minute . $offset, $entry)) {
            return false;
        }
        // A reader of one PDF asks for many parts of it, and each gets a 206.
        $isShown = $method === 'GET' && ($status[0] === '2' || $status === '304') && $status !== '206';
        $view = $isShown
            ? $this->views->make($this->date, $this->hour, $host, $target, $referrer, $address, $agent)
            : null;
        if ($view === null) {
            $this->writer->number($this->job);
            $this->skipped++;
        } else {
            $this->writer->add($view, $this->job);
        }
        return true;
    }

    /**
     * @param string $entry the line that is in this minute, which names the job if it is the first of its day
     * @return bool whether it is a valid minute
     */
    private function moveTo(string $minute, #[\SensitiveParameter] string $entry): bool
    {
        $parsed = DateTimeImmutable::createFromFormat('d/M/Y:H:i O', $minute);
        if ($parsed === false || DateTimeImmutable::getLastErrors() !== false) {
            return false;
        }
        $time = $parsed->getTimestamp();
        if ($time < 0 || $time >= 1 << 32) {
            return false;
        }
        $this->minute = $minute;
        [$this->date, $this->hour] = $this->calendar->dateAndHour($time);

        // The name depends on no secret, so it outlives a change of that. It is too short to give an address away.
        $name = ($time << 24) | (crc32(ltrim($entry)) >> 8);
        $this->job = $this->jobs[$this->date] ??= $this->writer->job($this->date, "$name");
        return true;
    }
}
