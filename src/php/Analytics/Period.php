<?php

declare(strict_types=1);

namespace Memcounter\Analytics;

use DateTimeImmutable;
use DateTimeZone;
use InvalidArgumentException;
use Memcounter\Wire\Syntax;

/**
 * A run of calendar days, both ends included. Days are held as midnights of UTC, where all are
 * equally long.
 *
 * @internal
 */
final class Period
{
    /** The ends of all time. */
    public const FIRST = '1000-01-01';
    public const LAST = '9999-12-31';

    private const DAY = 86400;
    private const SERIES_MAX = 36_600;

    private function __construct(private readonly int $first, private readonly int $last)
    {
    }

    public static function between(string $from, string $to): self
    {
        $period = new self(self::midnight($from), self::midnight($to));
        if ($period->last < $period->first) {
            throw new InvalidArgumentException("the period from $from to $to ends before it starts");
        }
        return $period;
    }

    /** @param int|string $date YYYYMMDD */
    public static function format(int|string $date): string
    {
        return substr("$date", 0, 4) . '-' . substr("$date", 4, 2) . '-' . substr("$date", 6);
    }

    public static function dayAfter(string $date, int $days = 1): string
    {
        return gmdate('Y-m-d', self::midnight($date) + $days * self::DAY);
    }

    /** As many days, ending just before these. */
    public function previous(): self
    {
        $last = $this->first - self::DAY;
        return new self($last - ($this->last - $this->first), $last);
    }

    /** @return ?array{self, self} null if it is a single day */
    public function halves(): ?array
    {
        if ($this->first === $this->last) {
            return null;
        }
        $middle = $this->first + intdiv($this->last - $this->first, 2 * self::DAY) * self::DAY;
        return [new self($this->first, $middle), new self($middle + self::DAY, $this->last)];
    }

    /** Its dates as a level of a pattern. */
    public function range(): string
    {
        return implode('..', $this->bounds());
    }

    /** @return array{from: string, to: string} */
    public function ends(): array
    {
        return ['from' => gmdate('Y-m-d', $this->first), 'to' => gmdate('Y-m-d', $this->last)];
    }

    /** @return array{int, int} the first and the last date, as YYYYMMDD */
    public function bounds(): array
    {
        return [max(0, (int) gmdate('Ymd', $this->first)), (int) gmdate('Ymd', $this->last)];
    }

    /** @return list<int> every date, as YYYYMMDD */
    public function dates(): array
    {
        if ($this->last - $this->first >= self::SERIES_MAX * self::DAY) {
            throw new InvalidArgumentException('a daily series has at most ' . self::SERIES_MAX . ' days');
        }
        $dates = [];
        for ($day = $this->first; $day <= $this->last; $day += self::DAY) {
            $dates[] = (int) gmdate('Ymd', $day);
        }
        return $dates;
    }

    /** The Unix time at which a date begins in UTC. It throws unless the text is a date. */
    public static function midnight(string $date): int
    {
        $day = preg_match('/^[1-9][0-9]{3}-[0-9]{2}-[0-9]{2}$/D', $date) === 1
            ? DateTimeImmutable::createFromFormat('!Y-m-d', $date, new DateTimeZone('UTC'))
            : false;
        if ($day === false || $day->format('Y-m-d') !== $date) {
            throw new InvalidArgumentException(Syntax::quote($date) . ' is not a date in the form 2026-10-24');
        }
        return $day->getTimestamp();
    }
}
