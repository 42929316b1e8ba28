<?php

declare(strict_types=1);

namespace Memcounter\Dashboard;

use DateTimeImmutable;
use DateTimeZone;
use InvalidArgumentException;
use Memcounter\Analytics;
use Memcounter\Analytics\Period;

/**
 * The days that the page shows, both ends included, as 2026-10-24.
 *
 * @internal
 */
final class Dates
{
    /** Each has a label, and how many days ago it begins and ends. A link names one, so it moves on at midnight. */
    public const PERIODS = [
        'today' => ['Today', 0, 0],
        'yesterday' => ['Yesterday', 1, 1],
        'week' => ['7 days', 6, 0],
        'month' => ['30 days', 29, 0],
        'year' => ['12 months', 364, 0],
        'all' => ['All time', null, 0],
    ];

    private const DAYS_MAX = 36_500;

    /** @param ?string $period a key of PERIODS, or null for dates that someone chose */
    private function __construct(
        public readonly string $from,
        public readonly string $to,
        public readonly ?string $period,
    ) {
    }

    public static function named(string $period, Analytics $analytics, string $metric): self
    {
        [, $first, $last] = self::PERIODS[$period]
            ?? throw new QueryException("There is no period called “{$period}”.");
        $to = $analytics->today($last);
        $from = $first === null ? $analytics->firstDay($metric) : $analytics->today($first);
        return new self(min($from ?? $to, $to), $to, $period);
    }

    /** The two dates may come in either order. */
    public static function chosen(string $one, string $other): self
    {
        self::check($one);
        self::check($other);
        if (self::daysBetween($one, $other) >= self::DAYS_MAX) {
            throw new QueryException('Those dates are more than 100 years apart. Is there a slip in one of the years?');
        }
        return new self(min($one, $other), max($one, $other), null);
    }

    /** Such as "24 Oct 2026", "1 Oct – 24 Oct 2026" or "1 Dec 2025 – 24 Oct 2026". */
    public static function describe(string $from, string $to): string
    {
        $start = self::format($from, strncmp($from, $to, 4) === 0 ? 'j M' : 'j M Y');
        return ($from === $to ? '' : "$start – ") . self::format($to, 'j M Y');
    }

    public static function format(string $date, string $format): string
    {
        return (new DateTimeImmutable($date, new DateTimeZone('UTC')))->format($format);
    }

    public function days(): int
    {
        return 1 + self::daysBetween($this->from, $this->to);
    }

    /** @return array<string, string> */
    public function parameters(): array
    {
        return $this->period === null ? ['from' => $this->from, 'to' => $this->to] : ['period' => $this->period];
    }

    private static function daysBetween(string $one, string $other): int
    {
        return intdiv(abs(Period::midnight($one) - Period::midnight($other)), 86400);
    }

    private static function check(string $date): void
    {
        try {
            Period::midnight($date);
        } catch (InvalidArgumentException) {
            throw new QueryException("“{$date}” is not a date. Write the year, month and day, as in 2026-10-24.");
        }
    }
}
