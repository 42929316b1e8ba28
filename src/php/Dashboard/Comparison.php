<?php

declare(strict_types=1);

namespace Memcounter\Dashboard;

use Memcounter\Analytics\Period;

/**
 * Two runs of days that can fairly be compared. Both are over, and both were counted throughout.
 *
 * @internal
 */
final class Comparison
{
    /** Counting begins at some hour of its first day. That spoils a comparison of fewer days than these. */
    private const DAYS_THAT_HIDE_A_PART = 28;

    /** @param Dates $current the days of the page that are over */
    private function __construct(public readonly Dates $current, public readonly Dates $previous)
    {
    }

    /** Null unless the period has a day that is over, and enough counted days before it. */
    public static function of(Dates $dates, string $today, ?string $firstDay): ?self
    {
        if ($firstDay === null || $dates->from <= $firstDay || $dates->from >= $today) {
            return null;
        }
        $comparison = self::withEarlierDays($dates, $today);
        $isCounted = $comparison->previous->days() < self::DAYS_THAT_HIDE_A_PART
            ? $comparison->previous->from > $firstDay
            : $comparison->previous->from >= $firstDay;
        return $isCounted ? $comparison : null;
    }

    /** The earlier days lie back by the period's whole length, so a week's weekdays match. */
    private static function withEarlierDays(Dates $dates, string $today): self
    {
        $over = new Dates($dates->from, min($dates->to, Period::dayAfter($today, -1)));
        if (self::isOfMonths($dates, $today)) {
            return self::byMonths($over, count($dates->months()), isWhole: $dates->to < $today);
        }
        $back = -$dates->days();
        return new self($over, new Dates(Period::dayAfter($over->from, $back), Period::dayAfter($over->to, $back)));
    }

    /** "7 days" is a week even when it begins on the 1st. */
    private static function isOfMonths(Dates $dates, string $today): bool
    {
        return in_array($dates->period, ['this-month', 'last-month', 'year', null], true)
            && $dates->from === Dates::monthStart($dates->from)
            && in_array($dates->to, [Dates::format($dates->to, 'Y-m-t'), $today], true);
    }

    /** A part of a month stands beside the same days of the earlier month, as far as both have them. */
    private static function byMonths(Dates $over, int $months, bool $isWhole): self
    {
        $from = Dates::monthStart($over->from, $months);
        $lastMonth = Dates::monthStart($over->to, $months);
        if ($isWhole) {
            return new self($over, new Dates($from, Dates::format($lastMonth, 'Y-m-t')));
        }
        $day = min(Dates::format($over->to, 'd'), Dates::format($lastMonth, 't'));
        return new self(
            new Dates($over->from, Dates::format($over->to, "Y-m-$day")),
            new Dates($from, Dates::format($lastMonth, "Y-m-$day")),
        );
    }
}
