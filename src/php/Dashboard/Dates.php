<?php

declare(strict_types=1);

namespace Memcounter\Dashboard;

use DateTimeImmutable;
use DateTimeZone;
use InvalidArgumentException;
use Memcounter\Analytics;
use Memcounter\Analytics\Period;

/**
 * A run of days, both ends included, as 2026-10-24.
 *
 * @internal
 */
final class Dates
{
    /** A link names one of these, so it moves on at midnight. */
    public const PERIODS = [
        'today' => 'Today',
        'yesterday' => 'Yesterday',
        'week' => '7 days',
        'month' => '30 days',
        'this-month' => 'This month',
        'last-month' => 'Last month',
        'year' => '12 months',
        'all' => 'All time',
    ];

    private const DAYS_MAX = 36_500;

    /** @param ?string $period a key of PERIODS, or null for dates that someone chose */
    public function __construct(
        public readonly string $from,
        public readonly string $to,
        public readonly ?string $period = null,
    ) {
    }

    public static function named(string $period, Analytics $analytics, string $metric): self
    {
        $today = $analytics->today();
        [$from, $to] = match ($period) {
            'today' => [$today, $today],
            'yesterday' => [$analytics->today(1), $analytics->today(1)],
            'week' => [$analytics->today(6), $today],
            'month' => [$analytics->today(29), $today],
            'this-month' => [self::monthStart($today), $today],
            'last-month' => [self::monthStart($today, 1), Period::dayAfter(self::monthStart($today), -1)],
            'year' => [self::monthStart($today, 11), $today],
            'all' => [min($analytics->firstDay($metric) ?? $today, $today), $today],
            default => throw new QueryException("There is no period called “{$period}”."),
        };
        return new self($from, $to, $period);
    }

    /** The two dates may come in either order. */
    public static function chosen(string $one, string $other): self
    {
        $ends = [self::read($one), self::read($other)];
        $dates = new self(min($ends), max($ends));
        if ($dates->days() > self::DAYS_MAX) {
            throw new QueryException('Those dates are more than 100 years apart. Is there a slip in one of the years?');
        }
        return $dates;
    }

    public static function format(string $date, string $format): string
    {
        return (new DateTimeImmutable($date, new DateTimeZone('UTC')))->format($format);
    }

    /** The first day of a date's month, or of an earlier month. */
    public static function monthStart(string $date, int $monthsBefore = 0): string
    {
        $start = new DateTimeImmutable(self::format($date, 'Y-m-01'), new DateTimeZone('UTC'));
        return $start->modify("-$monthsBefore months")->format('Y-m-d');
    }

    /** Such as "24 Oct 2026", "1 – 24 Oct 2026" or "1 Dec 2025 – 24 Oct 2026". */
    public function describe(): string
    {
        $start = self::format($this->from, match (true) {
            strncmp($this->from, $this->to, strlen('2026-10')) === 0 => 'j',
            strncmp($this->from, $this->to, strlen('2026')) === 0 => 'j M',
            default => 'j M Y',
        });
        return ($this->from === $this->to ? '' : "$start – ") . self::format($this->to, 'j M Y');
    }

    public function days(): int
    {
        return 1 + intdiv(Period::midnight($this->to) - Period::midnight($this->from), 86400);
    }

    /** @return non-empty-list<self> the part that lies in each month */
    public function months(): array
    {
        $months = [];
        for ($from = $this->from; ($end = self::format($from, 'Y-m-t')) < $this->to; $from = Period::dayAfter($end)) {
            $months[] = new self($from, $end);
        }
        return [...$months, new self($from, $this->to)];
    }

    /** The days from this one on; null if there are none. */
    public function since(?string $first): ?self
    {
        return $first > $this->to ? null : new self(max($this->from, $first ?? $this->from), $this->to);
    }

    /** Those of the days that lie before this one; null if none does, or none is given. */
    public function before(?string $day): ?self
    {
        return $day === null || $day <= $this->from
            ? null
            : new self($this->from, $day > $this->to ? $this->to : Period::dayAfter($day, -1));
    }

    /** @return array<string, string> */
    public function parameters(): array
    {
        return $this->period === null ? ['from' => $this->from, 'to' => $this->to] : ['period' => $this->period];
    }

    /** A browser's field sends the year 26 as 0026. */
    private static function read(string $typed): string
    {
        $date = (string) preg_replace('/^(?:00)?(?=[0-9]{2}-[0-9]{2}-[0-9]{2}$)/D', '20', trim($typed));
        try {
            Period::midnight($date);
            return $date;
        } catch (InvalidArgumentException) {
            throw new QueryException("“{$typed}” is not a date. Write the year, month and day, as in 2026-10-24.");
        }
    }
}
