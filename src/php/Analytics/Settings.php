<?php

declare(strict_types=1);

namespace Memcounter\Analytics;

use DateTimeZone;
use Memcounter\Command;
use Memcounter\ConfigurationException;
use Memcounter\CustomDimension;

/**
 * What gives history its meaning, and so is stored with it: the zone, and the place of each
 * custom dimension.
 *
 * A setting V is two counters, V and 2^63-1 minus V. Two "below" guards then hold only if it is
 * missing or equal, so one request can check it, store it and record, without a read.
 *
 * @internal
 */
final class Settings
{
    private const ZONE = 1;
    private const NAME_BY_PLACE = 2;
    private const PLACE_BY_NAME = 3;

    /** @var array<string, array{int, \Closure(int): string}> by key: the value, and what to say of another */
    private array $settings = [];

    /** @param list<CustomDimension> $dimensions */
    public function __construct(int $root, string $zone, array $dimensions)
    {
        $branch = "$root-" . Layout::SETTINGS;
        $this->settings["$branch-" . self::ZONE] = [
            self::zoneNumber($zone),
            static fn (int $other): string => 'the days of this history are those of ' . self::zoneName($other)
                . ", not of $zone: keep that time zone, or start a new history under another root",
        ];
        foreach ($dimensions as $dimension) {
            $name = Name::toLevel($dimension->name);
            $this->settings["$branch-" . self::NAME_BY_PLACE . "-$dimension->place"] = [
                $name,
                static fn (int $other): string => "in this history, place $dimension->place belongs to the dimension "
                    . Name::fromLevel($other) . ", not to $dimension->name",
            ];
            $this->settings["$branch-" . self::PLACE_BY_NAME . "-$name"] = [
                $dimension->place,
                static fn (int $other): string => "in this history, the dimension $dimension->name has place $other,"
                    . " not $dimension->place",
            ];
        }
    }

    /** @return array{list<string>, list<string>} the guards that start a write, and the commands that follow them */
    public function commands(): array
    {
        $guards = [];
        $writes = [];
        foreach ($this->settings as $key => [$value]) {
            $rest = PHP_INT_MAX - $value;
            array_push($guards, "below $key-0 " . ($value + 1), "below $key-1 " . ($rest + 1));
            array_push($writes, "set $key-0 $value", "set $key-1 $rest");
        }
        return [$guards, $writes];
    }

    /** @return array<string, Command> the batch whose results check() takes */
    public function reads(): array
    {
        $keys = array_keys($this->settings);
        return array_combine($keys, array_map(static fn (string $key): Command => Command::get("$key-0"), $keys));
    }

    /** @param array<string, mixed> $stored */
    public function check(array $stored): void
    {
        foreach ($this->settings as $key => [$value, $complaint]) {
            if (is_int($stored[$key]) && $stored[$key] !== $value) {
                throw new ConfigurationException($complaint($stored[$key]));
            }
        }
    }

    private static function zoneNumber(string $zone): int
    {
        return crc32(strtolower($zone)) + 1;
    }

    private static function zoneName(int $number): string
    {
        foreach (DateTimeZone::listIdentifiers(DateTimeZone::ALL_WITH_BC) as $zone) {
            if (self::zoneNumber($zone) === $number) {
                return $zone;
            }
        }
        return 'another time zone';
    }
}
