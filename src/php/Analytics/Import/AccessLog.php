<?php

declare(strict_types=1);

namespace Memcounter\Analytics\Import;

use DateTimeImmutable;
use Memcounter\Analytics\Calendar;
use Memcounter\Analytics\Http\Visits;
use Memcounter\Analytics\View;
use Memcounter\Analytics\Views;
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
    /** It captures a virtual host if there is one, the address, time, method, target, status, referrer and agent. */
    private const LINE = '~^(?:\xef\xbb\xbf)?\s*+(?:(\S++) )??(\S++) \S++ [^[]++\[([^]]++)] '
        . '"(?:([A-Z]++) ((?:[^ "\\\\]++|\\\\.)++))?' . self::QUOTED . '" (\d{3}) \S++ '
        . '"(' . self::QUOTED . ')" "(' . self::QUOTED . ')"~';
    private const QUOTED = '(?:[^"\\\\]++|\\\\.)*+';

    private const NO_PAGE = '~^/\.well-known/|\.(?:css|m?js|map|json|xml|txt|rss|atom|webmanifest|ico|png|jpe?g|gif|svg'
        . '|webp|avif|woff2?|ttf|otf|eot|mp[34]|webm|wasm)$~iD';

    private const MEMORY_MAX = 50_000;
    private const LINES_A_REPORT = 100_000;

    /** @var array<int, string> by date */
    private array $jobs = [];

    /** @var array<string, array{string, mixed, bool}|array{}> by path: the type, the id and whether that is open */
    private array $subjects = [];

    private string $lastStamp = '';
    private ?int $lastTime = null;
    private int $skipped = 0;

    /** @param ?\Closure(string): (array<mixed>|bool|null) $subject as Analytics::importLog() takes it */
    public function __construct(
        private readonly JobWriter $writer,
        private readonly Calendar $calendar,
        private readonly Views $views,
        private readonly Visits $visits,
        private readonly ?\Closure $subject,
    ) {
    }

    /** @param \Closure(string): mixed $progress */
    public function import(string $path, \Closure $progress): Imported
    {
        $stream = Lines::open($path);
        $unreadable = 0;
        $firstUnreadable = null;
        for ($number = 1; ($line = \stream_get_line($stream, Lines::BYTES_MAX, "\n")) !== false; $number++) {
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
    private function read(string $line): bool
    {
        $time = \preg_match(self::LINE, $line, $fields) === 1 ? $this->time($fields[3]) : null;
        if ($time === null) {
            return false;
        }
        $date = \intdiv($this->calendar->hour($time), 100);
        // The name depends on no secret, so it outlives a change of that. It is too short to give an address away.
        $job = $this->jobs[$date] ??= (string) ($time << 24 | crc32(implode(' ', array_slice($fields, 1))) >> 8);
        $view = $this->view($fields, $time);
        if ($view === null) {
            $this->writer->number($date, $job);
            $this->skipped++;
        } else {
            $this->writer->add($view, $job);
        }
        return true;
    }

    /** @param array<int, string> $fields */
    private function view(array $fields, int $time): ?View
    {
        [, $host, $address, , $method, $target, $status, $referrer, $agent] = $fields;
        if ($method !== 'GET' || ($status[0] !== '2' && $status !== '304')) {
            return null;
        }
        // Servers write odd bytes as \xHH, and a quote as \".
        $target = \stripcslashes($target);
        $agent = \stripcslashes($agent);
        $path = Visits::path($target);
        $subject = $this->subjects[$path] ?? $this->subject($path);
        $dimensions = $subject === [] ? null : $this->visits->software($agent);
        if ($subject === [] || $dimensions === null) {
            return null;
        }
        $dimensions += $this->visits->origin($referrer === '-' ? '' : $referrer, $target, $host);
        $dimensions['country'] = $this->visits->country($address);
        $view = $this->views->make($subject[0], $subject[1], $dimensions, "$address $agent", at: $time);
        $view->hasOpenId = $subject[2];
        return $view;
    }

    /** @return array{string, mixed, bool}|array{} */
    private function subject(string $path): array
    {
        $found = $this->subject === null ? true : ($this->subject)($path);
        if (is_array($found)) {
            $id = $found['id'] ?? $found[1] ?? null;
            $subject = [$found['type'] ?? $found[0], $id === '' ? null : $id, false];
        } else {
            $subject = $found === true && preg_match(self::NO_PAGE, $path) !== 1 ? ['page', $path, true] : [];
        }
        $this->subjects = count($this->subjects) < self::MEMORY_MAX ? $this->subjects : [];
        return $this->subjects[$path] = $subject;
    }

    private function time(string $stamp): ?int
    {
        if ($stamp !== $this->lastStamp) {
            $parsed = DateTimeImmutable::createFromFormat('d/M/Y:H:i:s O', $stamp);
            $time = $parsed !== false && DateTimeImmutable::getLastErrors() === false ? $parsed->getTimestamp() : -1;
            $this->lastStamp = $stamp;
            $this->lastTime = $time >= 0 && $time < 1 << 32 ? $time : null;
        }
        return $this->lastTime;
    }
}
