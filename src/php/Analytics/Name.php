<?php

declare(strict_types=1);

namespace Memcounter\Analytics;

use InvalidArgumentException;
use Memcounter\Wire\Syntax;

/**
 * Packs a short name into one level and back, as a number in bijective base 37: a is 1, z is 26,
 * 0 is 27, 9 is 36 and _ is 37. No two names share a level, and none has level 0.
 */
final class Name
{
    private const ALPHABET = 'abcdefghijklmnopqrstuvwxyz0123456789_';
    private const BASE = 37;

    /** The most that stays below 2^63. */
    private const LENGTH_MAX = 12;

    public static function isValid(string $name): bool
    {
        return $name !== '' && strlen($name) <= self::LENGTH_MAX && strspn($name, self::ALPHABET) === strlen($name);
    }

    /** @param string $what what the name is of, for the message if it is refused */
    public static function toLevel(string $name, string $what = 'name'): int
    {
        if (!self::isValid($name)) {
            throw new InvalidArgumentException(
                Syntax::quote($name) . " cannot be a $what: use 1 to 12 lower-case letters, digits or underscores"
            );
        }
        $level = 0;
        for ($i = 0; $i < strlen($name); $i++) {
            $level = $level * self::BASE + strpos(self::ALPHABET, $name[$i]) + 1;
        }
        return $level;
    }

    public static function fromLevel(int $level): string
    {
        $name = '';
        for (; $level > 0; $level = intdiv($level - 1, self::BASE)) {
            $name = self::ALPHABET[($level - 1) % self::BASE] . $name;
        }
        return $name;
    }
}
