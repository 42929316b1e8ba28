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

    /** @var array{int, int} */
    private array $lastAnswer = [0, 0];

    public function __construct(string $zone)
    {
        $this->clock = new DateTime('now', Zone::open($zone));
    }

    /** @return array{int, int} the date as YYYYMMDD, and the hour */
    public function dateAndHour(int $time): array
    {
        if ($time !== $this->lastTime) {
            $date = (int) $this->clock->setTimestamp($time)->format('Ymd');
            if ($date < 1000_01_01 || $date > 9999_12_31) {
                throw new InvalidArgumentException("the time $time is not in the years 1000 to 9999: is it seconds?");
            }
            $this->lastTime = $time;
            $this->lastAnswer = [$date, (int) $this->clock->format('G')];
        }
        return $this->lastAnswer;
    }

    /** The day of an instant, in the form 2026-10-24. */
    public function day(int $time): string
    {
        return Period::format($this->dateAndHour($time)[0]);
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
