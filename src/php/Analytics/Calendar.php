<?php

declare(strict_types=1);

namespace Memcounter\Analytics;

use DateTime;
use DateTimeInterface;
use InvalidArgumentException;

/**
 * Says which day and hour an instant is in, by one named zone alone.
 *
 * @internal
 */
final class Calendar
{
    private readonly DateTime $clock;
    private ?int $lastTime = null;
    private int $lastHour = 0;

    public function __construct(string $zone)
    {
        $this->clock = new DateTime('now', Zone::open($zone));
    }

    /** @return int YYYYMMDDHH */
    public function hour(int $time): int
    {
        if ($time !== $this->lastTime) {
            $hour = (int) $this->clock->setTimestamp($time)->format('YmdH');
            if ($hour < 1000_01_01_00 || $hour > 9999_12_31_23) {
                throw new InvalidArgumentException("the time $time is not in the years 1000 to 9999: is it seconds?");
            }
            $this->lastTime = $time;
            $this->lastHour = $hour;
        }
        return $this->lastHour;
    }

    /** The day of an instant, in the form 2026-10-24. */
    public function day(int $time): string
    {
        return Period::format(intdiv($this->hour($time), 100));
    }

    /** An instant stands for its day. */
    public function period(string|DateTimeInterface $from, string|DateTimeInterface $to): Period
    {
        return Period::between(
            is_string($from) ? $from : $this->day($from->getTimestamp()),
            is_string($to) ? $to : $this->day($to->getTimestamp()),
        );
    }
}
