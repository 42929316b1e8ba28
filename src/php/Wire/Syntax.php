<?php

declare(strict_types=1);

namespace Memcounter\Wire;

use InvalidArgumentException;

/**
 * Checks everything that a caller can put into a request.
 *
 * @internal
 */
final class Syntax
{
    public const LEVELS_MAX = 16;
    public const LEVEL_MAX = '18446744073709551615';
    public const LIMIT_MAX = 100_000;
    private const SECONDS_MAX = 4_294_967_295;

    /** Keys that need no closer look, since 19 digits always fit in a level. */
    private const PLAIN_KEY = '/^[0-9]{1,19}+(?:-[0-9]{1,19}+){0,' . (self::LEVELS_MAX - 1) . '}+$/D';

    public static function key(int|string $key): string
    {
        $key = (string) $key;
        if (\preg_match(self::PLAIN_KEY, $key) === 1 || self::allLevels($key, self::isLevel(...))) {
            return $key;
        }
        throw new InvalidArgumentException(
            self::quote($key) . ' is not a key: use 1 to 16 unsigned 64-bit integers joined by dashes, such as 3-10-32'
        );
    }

    public static function pattern(int|string $pattern): string
    {
        $pattern = (string) $pattern;
        if (self::allLevels($pattern, self::isPatternLevel(...))) {
            return $pattern;
        }
        throw new InvalidArgumentException(
            self::quote($pattern) . ' is not a pattern: use a key in which a level may be * or LOW..HIGH'
        );
    }

    /** Whether the text is an unsigned 64-bit integer in decimal. */
    public static function isLevel(string $text): bool
    {
        return $text !== '' && strspn($text, '0123456789') === strlen($text) && self::inOrder($text, self::LEVEL_MAX);
    }

    public static function limit(?int $limit): string
    {
        return self::argument('a limit', $limit, self::LIMIT_MAX);
    }

    public static function depth(int $depth): string
    {
        return self::argument('a depth', $depth, self::LEVELS_MAX);
    }

    public static function seconds(?int $seconds): string
    {
        return self::argument('a number of seconds', $seconds, self::SECONDS_MAX);
    }

    /** Makes any text safe to show in a message: short, printable and on one line. */
    public static function quote(string $text): string
    {
        return '"' . addcslashes(substr($text, 0, 80), "\0..\37\"\\\177..\377") . (strlen($text) > 80 ? '..."' : '"');
    }

    /** An optional argument, with the space before it. */
    private static function argument(string $what, ?int $number, int $most): string
    {
        if ($number !== null && ($number < 1 || $number > $most)) {
            throw new InvalidArgumentException("$what must be from 1 to $most, not $number");
        }
        return $number === null ? '' : " $number";
    }

    /** @param \Closure(string): bool $accepts */
    private static function allLevels(string $text, \Closure $accepts): bool
    {
        $levels = explode('-', $text, self::LEVELS_MAX + 1);
        return count($levels) <= self::LEVELS_MAX && count(array_filter($levels, $accepts)) === count($levels);
    }

    private static function isPatternLevel(string $text): bool
    {
        [$low, $high] = explode('..', $text, 2) + [1 => $text];
        return $text === '*' || (self::isLevel($low) && self::isLevel($high) && self::inOrder($low, $high));
    }

    private static function inOrder(string $low, string $high): bool
    {
        $width = max(strlen($low), strlen($high));
        return strcmp(str_pad($low, $width, '0', STR_PAD_LEFT), str_pad($high, $width, '0', STR_PAD_LEFT)) <= 0;
    }
}
