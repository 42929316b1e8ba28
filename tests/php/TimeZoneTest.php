<?php

declare(strict_types=1);

namespace Memcounter\Tests;

use DateTimeImmutable;
use DateTimeZone;
use Memcounter\ConfigurationException;
use Memcounter\Tests\Support\TestCase;

final class TimeZoneTest extends TestCase
{
    /** A zone, a day, and the instants in UTC at which that day and the next begin. */
    public static function days(): array
    {
        return [
            'an ordinary day' => ['Europe/Kyiv', '2026-10-24', '2026-10-23 21:00', '2026-10-24 21:00'],
            '23 hours' => ['Europe/Kyiv', '2024-03-31', '2024-03-30 22:00', '2024-03-31 21:00'],
            '25 hours' => ['Europe/Kyiv', '2023-10-29', '2023-10-28 21:00', '2023-10-29 22:00'],
            'no midnight' => ['America/Santiago', '2023-09-03', '2023-09-03 04:00', '2023-09-04 03:00'],
            'a leap day' => ['Asia/Kathmandu', '2024-02-29', '2024-02-28 18:15', '2024-02-29 18:15'],
            'the new year' => ['UTC', '2027-01-01', '2027-01-01 00:00', '2027-01-02 00:00'],
        ];
    }

    /** @dataProvider days */
    public function testTheZoneDecidesTheDay(string $zone, string $day, string $start, string $end): void
    {
        $views = self::analytics($this->daemon(), timezone: $zone);
        [$start, $end] = [strtotime("$start UTC"), strtotime("$end UTC")];
        foreach ([$start - 1, ...range($start, $end - 1, 3600), $end - 1, $end] as $time) {
            $views->record('post', 1, [], 'ann', at: $time);
            $elsewhere = (new DateTimeImmutable("@$time"))->setTimezone(new DateTimeZone('America/Adak'));
            $views->record('post', 1, [], 'bob', at: $elsewhere);
        }

        $before = gmdate('Y-m-d', strtotime("$day UTC") - 86400);
        $after = gmdate('Y-m-d', strtotime("$day UTC") + 86400);
        $whole = self::figures(2 * (($end - $start) / 3600 + 1), 2);
        $this->assertSame(
            [$before => self::figures(2, 2), $day => $whole, $after => self::figures(2, 2)],
            $views->daily($before, $after),
        );
        $this->assertSame([
            'current' => ['from' => $after, 'to' => $after] + self::figures(2, 2),
            'previous' => ['from' => $day, 'to' => $day] + $whole,
        ], $views->compare($after, $after));
    }

    /** These two zones are 25 hours apart, so they never share a date. */
    public function testTodayIsTheZonesOwn(): void
    {
        foreach (['Pacific/Kiritimati' => 14, 'Pacific/Pago_Pago' => -11] as $zone => $hours) {
            $views = self::analytics($this->nowhere(), timezone: $zone);
            foreach ([0, 30] as $daysAgo) {
                $expected = fn () => gmdate('Y-m-d', time() + $hours * 3600 - $daysAgo * 86400);
                [$before, $today, $after] = [$expected(), $views->today($daysAgo), $expected()];
                $this->assertContains($today, [$before, $after]);
            }
        }
    }

    public function testOnlyNamedZonesAreAccepted(): void
    {
        foreach (['+03:00', '-0500', 'UTC+3', 'GMT+3', 'EEST', 'EST', 'Etc/GMT-3', 'Z', ''] as $zone) {
            $this->assertRefused('a fixed offset', fn () => self::analytics($this->nowhere(), timezone: $zone));
        }
        $this->assertRefused('no time zone', fn () => self::analytics($this->nowhere(), timezone: 'Europe/Atlantis'));
    }

    public function testAZoneIsTheSameUnderEachOfItsNames(): void
    {
        // Only ICU still knows the last name, as on a system that has dropped Europe/Kiev.
        $this->assertNotContains('US/Pacific-New', DateTimeZone::listIdentifiers(DateTimeZone::ALL_WITH_BC));
        $daemon = $this->daemon();
        $pairs = [['Europe/Kiev', 'Europe/Kyiv'], ['UTC', 'Etc/UTC'], ['us/pacific-new', 'America/Los_Angeles']];
        foreach ($pairs as $root => $names) {
            foreach ($names as $name) {
                $views = self::analytics($daemon, timezone: $name, root: $root);
                $views->record('post', at: self::NOON);
            }
            $this->assertSame(self::figures(2, 0), $views->total(self::DAY, self::DAY));
        }
    }

    public static function zonePairs(): array
    {
        return [['Europe/Kyiv', 'America/New_York'], ['Europe/Helsinki', 'Europe/Kyiv']];
    }

    /** @dataProvider zonePairs */
    public function testHistoryKeepsItsZone(string $first, string $second): void
    {
        $daemon = $this->daemon();
        self::analytics($daemon, timezone: $first)->record('post', at: self::NOON);
        $stored = $daemon->ask('list *');

        $other = self::analytics($daemon, timezone: $second);
        $calls = [
            fn () => $other->record('post', 1, [], 'ann', 'event'),
            fn () => $other->daily(self::DAY, self::DAY),
            fn () => $other->top(self::DAY, self::DAY),
            fn () => $other->prune('2030-01-01'),
        ];
        foreach ($calls as $call) {
            $message = $this->thrown(ConfigurationException::class, $call)->getMessage();
            $this->assertStringContainsString("those of $first, not of $second", $message);
        }
        $this->assertSame($stored, $daemon->ask('list *'));
        $sameZone = self::analytics($daemon, timezone: strtolower($first));
        $this->assertSame(self::figures(1, 0), $sameZone->total(self::DAY, self::DAY));
    }
}
