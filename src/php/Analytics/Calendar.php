<?php

declare(strict_types=1);

namespace Memcounter\Analytics;

use DateTime;
use DateTimeZone;
use InvalidArgumentException;
use Memcounter\Wire\Syntax;

/**
 * Says which day an instant is in, by one named zone alone.
 *
 * @internal
 */
final class Calendar
{
    private readonly DateTime $clock;
    private ?int $lastTime = null;
    private string $lastDate = '';

    public function __construct(string $zone)
    {
        if (preg_match('~^(UTC|(?!Etc/GMT[-+])[a-z]+(/[\w+-]+)+)$~iD', $zone) !== 1) {
            throw new InvalidArgumentException(
                Syntax::quote($zone) . ' is not a named time zone such as Europe/Kyiv or UTC:'
                . ' a fixed offset or an abbreviation would not follow daylight saving'
            );
        }
        try {
            $this->clock = new DateTime('now', new DateTimeZone($zone));
        } catch (\Exception $unknown) {
            throw new InvalidArgumentException('there is no time zone ' . Syntax::quote($zone), 0, $unknown);
        }
    }

    /** @return string YYYYMMDD */
    public function date(int $time): string
    {
        if ($time !== $this->lastTime) {
            $date = $this->clock->setTimestamp($time)->format('Ymd');
            if (\strlen($date) !== 8 || (int) $date < Period::FIRST_DATE) {
                throw new InvalidArgumentException("the time $time is not in the years 1000 to 9999: is it seconds?");
            }
            $this->lastTime = $time;
            $this->lastDate = $date;
        }
        return $this->lastDate;
    }
}
