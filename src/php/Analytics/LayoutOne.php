<?php

declare(strict_types=1);

namespace Memcounter\Analytics;

use Memcounter\Command;

/**
 * Reads key layout 1, which release 1.0.0 wrote, and in which every level is a number.
 *
 *     ROOT-0-1-0, ROOT-0-2-PLACE-0                the zone's CRC plus 1, and a custom dimension's name
 *     ROOT-1-0-METRIC-TYPE-SLOT-ID-HASH           an event's marker
 *     ROOT-2-DATE-METRIC-TYPE-SLOT-ID-HASH        a visitor's marker
 *     ROOT-10-DATE-METRIC-TYPE-SLOT-ID-D1-...-D9  views; 11 has the deduplicated, and 20 to 31 totals
 *
 * A name is a number in bijective base 37. SLOT is the id modulo 997, and 997 for no id. In a
 * dimension 0 is unknown and 1 is other.
 *
 * @internal
 * @phpstan-import-type Setting from Settings
 */
final class LayoutOne
{
    public const VIEWS = 10;
    public const DEDUPLICATED = 11;
    public const SUBJECTS = 20;
    public const SLOT_TOTALS = 30;
    public const SECTIONS = [self::VIEWS, self::DEDUPLICATED, self::SUBJECTS, 21, self::SLOT_TOTALS, 31];
    public const SLOTS = 997;

    /** In place of the zone. It is above every CRC, so release 1.0.0 refuses to record and to report. */
    public const CLOSED = 2 ** 32 + 1;

    private const ALPHABET = 'abcdefghijklmnopqrstuvwxyz0123456789_';

    /** The values of device, browser, os and source, from the number 2 on. */
    private const TABLES = [
        2 => ['desktop', 'mobile', 'tablet', 'tv', 'console', 'wearable'],
        3 => [
            'chrome', 'safari', 'firefox', 'edge', 'opera', 'samsung', 'brave', 'vivaldi', 'yandex', 'uc',
            'duckduckgo', 'ie', 'webview',
        ],
        4 => ['windows', 'macos', 'linux', 'android', 'ios', 'chromeos', 'ipados', 'harmonyos', 'bsd'],
        5 => [
            'direct', 'internal', 'referral', 'search', 'social', 'email', 'ads', 'feed', 'google', 'bing',
            'duckduckgo', 'yahoo', 'yandex', 'baidu', 'facebook', 'instagram', 'x', 'linkedin', 'reddit', 'youtube',
            'tiktok', 'telegram', 'pinterest', 'github', 'hackernews', 'wikipedia', 'chatgpt',
        ],
    ];

    private const LONG_LANGUAGES = [800 => 'fil', 'yue', 'ceb', 'ckb', 'haw', 'kok', 'ast', 'gsw', 'crh', 'kab'];

    public static function zoneKey(int $root): string
    {
        return "$root-0-1-0";
    }

    /** @return list<Command<int>> what replaces the settings and markers. The second counter keeps sums right. */
    public static function close(int $root): array
    {
        return [
            Command::del("$root-0-1..3"),
            Command::del("$root-1..2"),
            Command::set(self::zoneKey($root), self::CLOSED),
            Command::set("$root-0-1-1", -self::CLOSED),
        ];
    }

    /**
     * @param array<int|string, int> $counters by key
     * @return list<Setting>
     */
    public static function settings(int $root, array $counters): array
    {
        $settings = [];
        $zone = $counters[self::zoneKey($root)] ?? self::CLOSED;
        if ($zone !== self::CLOSED) {
            $fits = static fn (string $name): bool => crc32(strtolower($name)) + 1 === $zone;
            $settings[] = [Settings::ZONE, current(array_filter(Zone::names(), $fits)) ?: 'another time zone'];
        }
        foreach ([1, 2, 3] as $place) {
            if (isset($counters["$root-0-2-$place-0"])) {
                $settings[] = [$place, self::unpack($counters["$root-0-2-$place-0"])];
            }
        }
        return $settings;
    }

    /** The text of the level of a dimension, by its position among the nine. */
    public static function value(int $position, int $level): string
    {
        return match (true) {
            $level === 0 => '',
            $level === 1 => 'other',
            $position === 0 => (self::LONG_LANGUAGES[$level % 1000] ?? self::letters($level % 1000))
                . ($level < 1000 ? '' : '-' . strtoupper(self::letters(intdiv($level, 1000)))),
            $position === 1 => strtoupper(self::letters($level)),
            isset(self::TABLES[$position]) => self::TABLES[$position][$level - 2] ?? 'other',
            default => self::unpack($level - 1),
        };
    }

    public static function unpack(int $level): string
    {
        $name = '';
        for ($base = strlen(self::ALPHABET); $level > 0; $level = intdiv($level - 1, $base)) {
            $name = self::ALPHABET[($level - 1) % $base] . $name;
        }
        return $name;
    }

    /** Two-letter codes run from 100 for aa to 775 for zz. */
    private static function letters(int $level): string
    {
        return self::ALPHABET[intdiv($level - 100, 26)] . self::ALPHABET[($level - 100) % 26];
    }
}
