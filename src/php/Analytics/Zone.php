<?php

declare(strict_types=1);

namespace Memcounter\Analytics;

use DateTimeZone;
use InvalidArgumentException;
use Memcounter\Wire\Syntax;

/**
 * Time zones under all their names. A system may drop a zone's old name, as Debian 13 drops
 * Europe/Kiev. PHP then cannot tell what it meant, but ICU, behind the intl extension, never forgets one.
 *
 * @internal
 */
final class Zone
{
    private const NAMED = '~^(UTC|(?!Etc/GMT[-+])[a-z]+(/[\w+-]+)+)$~iD';
    private const YEAR_2038 = 2 ** 31 - 1;

    public static function open(string $name): DateTimeZone
    {
        if (preg_match(self::NAMED, $name) !== 1) {
            throw new InvalidArgumentException(
                Syntax::quote($name) . ' is not a named time zone such as Europe/Kyiv or UTC:'
                . ' a fixed offset or an abbreviation would not follow daylight saving'
            );
        }
        return self::find($name) ?? throw new InvalidArgumentException('there is no time zone ' . Syntax::quote($name));
    }

    /** Whether the clocks of two zones have agreed since 1970, and will go on so. */
    public static function same(string $one, string $other): bool
    {
        if (strcasecmp($one, $other) === 0) {
            return true;
        }
        $zones = [self::find($one), self::find($other)];
        return $zones[0] !== null && $zones[1] !== null && self::offsets($zones[0]) === self::offsets($zones[1]);
    }

    /** @return list<string> every name that is or was in use */
    public static function names(): array
    {
        $names = DateTimeZone::listIdentifiers(DateTimeZone::ALL_WITH_BC);
        if (extension_loaded('intl')) {
            foreach (\IntlTimeZone::createEnumeration() ?: [] as $name) {
                $names[] = (string) $name;
            }
        }
        return $names;
    }

    private static function find(string $name): ?DateTimeZone
    {
        $zone = @timezone_open($name);
        if ($zone === false && extension_loaded('intl')) {
            // ICU minds the case of a name.
            $name = current(preg_grep('~^' . preg_quote($name, '~') . '$~iD', self::names()) ?: [$name]);
            for ($i = 0; $zone === false && $i < \IntlTimeZone::countEquivalentIDs($name); $i++) {
                $alias = (string) \IntlTimeZone::getEquivalentID($name, $i);
                $zone = preg_match(self::NAMED, $alias) === 1 ? @timezone_open($alias) : false;
            }
        }
        return $zone ?: null;
    }

    /** @return array<int, int> each offset from UTC by the time at which it begins */
    private static function offsets(DateTimeZone $zone): array
    {
        return array_column($zone->getTransitions(0, self::YEAR_2038) ?: [], 'offset', 'ts');
    }
}
