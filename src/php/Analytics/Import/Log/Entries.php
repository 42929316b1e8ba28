<?php

declare(strict_types=1);

namespace Memcounter\Analytics\Import\Log;

use DateTimeImmutable;
use Memcounter\Analytics\Calendar;
use Memcounter\Analytics\Import\Lines;
use Memcounter\Analytics\Import\Tally;
use Memcounter\ImportException;

/**
 * Reads a log in whichever format it has, and knows the time of the entry that it has last given.
 *
 * @internal
 * @phpstan-import-type Entry from Format
 */
final class Entries
{
    private const LINES_A_REPORT = 100_000;
    private const MINUTES_MAX = 3000;

    /** The Unix time of its minute, and its date and hour in the reporting zone. */
    public int $time = 0;
    public int $date = 0;
    public int $hour = 0;

    /** @var array<string, array{int, int, int}> those three by the minute as it is written; a CDN's log is unsorted */
    private array $minutes = [];

    /** @param \Closure(string): mixed $progress */
    public function __construct(
        public readonly string $path,
        private readonly Calendar $calendar,
        private readonly \Closure $progress,
    ) {
    }

    /**
     * @param ?Tally $tally gets the lines that are unreadable
     * @return \Generator<Entry>
     */
    public function read(string $done, ?Tally $tally = null): \Generator
    {
        $format = null;
        $minute = $offset = '';
        $isEmpty = true;
        foreach (Lines::of($this->path) as $number => $line) {
            $entry = ($format ??= self::formatOf($line))?->read($line) ?? false;
            if (\is_array($entry) && ($entry[Format::MINUTE] !== $minute || $entry[Format::OFFSET] !== $offset)) {
                if ($this->moveTo($entry[Format::MINUTE] . $entry[Format::OFFSET])) {
                    [Format::MINUTE => $minute, Format::OFFSET => $offset] = $entry;
                } else {
                    $entry = false;
                }
            }
            if (\is_array($entry)) {
                yield $entry;
            } elseif (!$entry && trim($line) !== '') {
                $isEmpty = false;
                $tally?->unreadable($number);
            }
            if ($number % self::LINES_A_REPORT === 0) {
                ($this->progress)("$this->path: $number lines $done");
            }
        }
        if ($minute === '' && !$isEmpty) {
            throw new ImportException(
                "$this->path has no line of an access log. It must be in the common or combined log format, Caddy's"
                . ' JSON, or the W3C format with a line "#Fields:" that has date, time and cs-uri-stem'
            );
        }
    }

    /** Null if this line does not tell. */
    private static function formatOf(#[\SensitiveParameter] string $line): ?Format
    {
        if (preg_match('/^\s*#(?:Version|Software|Fields):/i', $line) === 1) {
            return new W3cFormat();
        }
        foreach ([new CommonFormat(), new CaddyFormat()] as $format) {
            if ($format->read($line) !== false) {
                return $format;
            }
        }
        return null;
    }

    /** @return bool whether it is a valid minute */
    private function moveTo(string $minute): bool
    {
        if (!isset($this->minutes[$minute])) {
            $parsed = DateTimeImmutable::createFromFormat('d/M/Y:H:i O', strtr($minute, "\0", '?'));
            $time = $parsed === false || DateTimeImmutable::getLastErrors() !== false ? -1 : $parsed->getTimestamp();
            if ($time < 0 || $time >= 1 << 32) {
                return false;
            }
            $this->minutes = count($this->minutes) === self::MINUTES_MAX ? [] : $this->minutes;
            $this->minutes[$minute] = [$time, ...$this->calendar->dateAndHour($time)];
        }
        [$this->time, $this->date, $this->hour] = $this->minutes[$minute];
        return true;
    }
}
