<?php

declare(strict_types=1);

namespace Memcounter\Analytics\Import;

use DateTimeImmutable;
use Memcounter\Analytics\Calendar;
use Memcounter\Analytics\Hasher;
use Memcounter\Analytics\Http\Visits;
use Memcounter\Analytics\Store;
use Memcounter\Analytics\View;
use Memcounter\Analytics\Views;
use Memcounter\Dimension\Dimensions;
use Memcounter\Imported;
use Memcounter\ImportException;

/**
 * Imports an access log in the combined format.
 *
 * Each day's lines are a job that is named after the first of them. So a log is still known after it
 * has grown, been renamed or been compressed, and only its new lines count.
 *
 * A Subject is the levels of a type and an id, whether that id is open, and the target if it has UTM
 * parameters. A Visitor is a text, its MAC, and the levels of the dimensions that it decides.
 *
 * @internal
 * @phpstan-type Subject array{string, string, bool, string}
 * @phpstan-type Visitor array{string, string, array<int, string>}
 */
final class AccessLog
{
    /** It captures any virtual host, the address, minute, offset, method, target, status, referrer and agent. */
    private const LINE = '~^\s*+(?:(\S++) (?=[0-9a-f:.]++ ))?(\S++) \S++ [^[]++\[([^]]{17}):[0-6]\d( [-+]\d{4})] '
        . '"(?:([A-Z]++) ((?:[^ "\\\\]++|\\\\.)++))?' . self::QUOTED . '" (\d{3}) \S++ '
        . '"(' . self::QUOTED . ')" "(' . self::QUOTED . ')"~';
    private const QUOTED = '(?:[^"\\\\]++|\\\\.)*+';

    private const NO_PAGE = '~^/\.well-known/|\.(?:css|m?js|map|json|xml|txt|rss|atom|webmanifest|ico|png|jpe?g|gif|svg'
        . '|webp|avif|woff2?|ttf|otf|eot|mp[34]|webm|wasm)$~iD';

    /** Bounds on what is remembered, which keep an import within PHP's usual 128 MB. */
    private const MEMORY_MAX = 25_000;
    private const KEY_BYTES_MAX = 400;

    private const LINES_A_REPORT = 100_000;

    /** @var array<int, string> by date */
    private array $jobs = [];

    /** @var array<int|string, array{mixed}> by path: what the site chose */
    private array $chosen = [];

    /** @var array<int|string, Subject|array{}> by target; empty if it is no page */
    private array $subjects = [];

    /** @var array<int|string, Visitor|array{}> empty for a bot */
    private array $visitors = [];

    /** @var array<string, array<int, string>> by software and country: the levels that many visitors share */
    private array $levels = [];

    /** @var array<int|string, array{string, string}> */
    private array $origins = [];

    private string $lastStamp = '';
    private ?int $lastMinute = null;
    private int $skipped = 0;

    private readonly JobWriter $writer;
    private readonly Hasher $hasher;

    /** @param \Closure(string): (array<mixed>|bool|null) $choose the $subject of Analytics::importLog() */
    public function __construct(
        Store $store,
        private readonly Calendar $calendar,
        private readonly Dimensions $dimensions,
        private readonly Views $views,
        private readonly Visits $visits,
        private readonly \Closure $choose,
    ) {
        $this->writer = new JobWriter($store);
        $this->hasher = $store->hasher;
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
        $time = \preg_match(self::LINE, $line, $fields) === 1 ? $this->minute($fields[3] . $fields[4]) : null;
        if ($time === null) {
            return false;
        }
        $hour = $this->calendar->hour($time);
        $date = \intdiv($hour, 100);
        // The name depends on no secret, so it outlives a change of that. It is too short to give an address away.
        $job = $this->jobs[$date] ??= (string) ($time << 24 | crc32(ltrim($fields[0])) >> 8);
        $view = $this->view($fields, $date, $hour % 100);
        if ($view === null) {
            $this->writer->number($date, $job);
            $this->skipped++;
        } else {
            $this->writer->add($view, $job);
        }
        return true;
    }

    /**
     * A log repeats its paths, visitors and referrers, so each is worked out once.
     *
     * @param array<int, string> $fields
     */
    private function view(#[\SensitiveParameter] array $fields, int $date, int $hour): ?View
    {
        [, $host, $address, , , $method, $target, $status, $referrer, $agent] = $fields;
        if ($method !== 'GET' || ($status[0] !== '2' && $status !== '304')) {
            return null;
        }
        $subject = $this->subjects[$target] ?? $this->subject($target);
        $visitor = $subject === [] ? [] : $this->visitors["$address $agent"] ?? $this->visitor($address, $agent);
        if ($subject === [] || $visitor === []) {
            return null;
        }
        [$type, $id, $hasOpenId, $tags] = $subject;
        [$name, $mac, $levels] = $visitor;
        $origin = $this->origins["$host $tags $referrer"] ?? $this->origin($host, $tags, $referrer);
        [$levels[Dimensions::ORIGIN], $levels[Dimensions::CAMPAIGN]] = $origin;

        $view = new View($date, $hour, '"views"', $type, $id, $levels, 1);
        $view->hasOpenId = $hasOpenId;
        $view->visitor = $name;
        $this->hasher->markVisitor($view, $mac);
        return $view;
    }

    /** @return Subject|array{} */
    private function subject(string $logged): array
    {
        // Servers write odd bytes as \xHH, and a quote as \".
        $target = stripcslashes($logged);
        $path = Visits::path($target);
        $found = $this->chosen[$path] ?? self::keep($this->chosen, $path, [($this->choose)($path)]);
        [$type, $id] = match (true) {
            is_array($found[0]) => [$found[0]['type'] ?? $found[0][0], $found[0]['id'] ?? $found[0][1] ?? null],
            $found[0] === true && preg_match(self::NO_PAGE, $path) !== 1 => ['page', $path],
            default => [null, null],
        };
        return self::keep($this->subjects, $logged, $type === null ? [] : [
            $this->views->name($type, 'subject type'),
            Views::id($id === '' ? null : $id),
            $found[0] === true,
            stripos($target, 'utm_') === false ? '' : $target,
        ]);
    }

    /** @return Visitor|array{} */
    private function visitor(#[\SensitiveParameter] string $address, #[\SensitiveParameter] string $logged): array
    {
        $agent = stripcslashes($logged);
        $software = $this->visits->software($agent);
        if ($software === null) {
            return self::keep($this->visitors, "$address $logged", []);
        }
        $values = $software + ['country' => $this->visits->country($address)];
        $levels = $this->levels[implode('/', $values)] ??= $this->dimensions->levels($values);
        $name = "$address $agent";
        return self::keep($this->visitors, "$address $logged", [$name, $this->hasher->ofVisitor($name), $levels]);
    }

    /** @return array{string, string} the levels of the origin and the campaign */
    private function origin(string $host, string $tags, string $referrer): array
    {
        $levels = $this->dimensions->levels($this->visits->origin($referrer === '-' ? '' : $referrer, $tags, $host));
        $origin = [$levels[Dimensions::ORIGIN], $levels[Dimensions::CAMPAIGN]];
        return self::keep($this->origins, "$host $tags $referrer", $origin);
    }

    /**
     * @template T
     * @param array<int|string, T> $memory
     * @param T $value
     * @return T
     */
    private static function keep(array &$memory, string $key, mixed $value): mixed
    {
        if (count($memory) === self::MEMORY_MAX) {
            $memory = [];
        }
        if (strlen($key) <= self::KEY_BYTES_MAX) {
            $memory[$key] = $value;
        }
        return $value;
    }

    /** The start of a minute, from a time without its seconds. */
    private function minute(string $stamp): ?int
    {
        if ($stamp !== $this->lastStamp) {
            $parsed = DateTimeImmutable::createFromFormat('d/M/Y:H:i O', $stamp);
            $time = $parsed !== false && DateTimeImmutable::getLastErrors() === false ? $parsed->getTimestamp() : -1;
            $this->lastStamp = $stamp;
            $this->lastMinute = $time >= 0 && $time < 1 << 32 ? $time : null;
        }
        return $this->lastMinute;
    }
}
