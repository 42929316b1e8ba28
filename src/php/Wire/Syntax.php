<?php

declare(strict_types=1);

namespace Memcounter\Wire;

use InvalidArgumentException;
use Memcounter\Level;

/**
 * Checks and spells everything that a caller can put into a request.
 *
 * @internal
 */
final class Syntax
{
    public const LEVELS_MAX = 16;
    public const LEVEL_MAX = '18446744073709551615';
    public const NAME_MAX = 1024;
    public const LIMIT_MAX = 100_000;
    private const SECONDS_MAX = 4_294_967_295;

    /** The most for a request's commands, which leaves room for its echo. */
    public const REQUEST_BYTES = 65_000;

    /** A byte that may stand for itself in a name. */
    private const LITERAL = '[^"\\\\\x00-\x1f\x7f]';

    /** Levels and keys that need no closer look, since 19 digits always fit in a level. */
    private const PLAIN_LEVEL = '(?:[0-9]{1,19}+|"' . self::LITERAL . '{0,' . self::NAME_MAX . '}+")';
    private const PLAIN_KEY
        = '/^' . self::PLAIN_LEVEL . '(?:-' . self::PLAIN_LEVEL . '){0,' . (self::LEVELS_MAX - 1) . '}+$/D';

    private const LEADING_ZEROS = '/"[^"]*+"(*SKIP)(*FAIL)|\b0+(?=[0-9])/';

    /** What a reply escapes. Requests do the same, so that a key has one spelling. */
    private const ESCAPED_BYTES = '"\\\\;,=\x00-\x1f\x7f';
    private const ESCAPED = '/[' . self::ESCAPED_BYTES . ']/';

    /** Text that only needs quotes: it is no number, is short enough, and has no byte to escape. */
    private const PLAIN_NAME = '/^(?![0-9]++$)[^' . self::ESCAPED_BYTES . ']{0,' . self::NAME_MAX . '}+$/D';

    /** @param int|string|array<mixed> $key the protocol's text, or levels */
    public static function key(int|string|array $key): string
    {
        if (\is_array($key)) {
            return self::join($key, false);
        }
        $key = (string) $key;
        if (\preg_match(self::PLAIN_KEY, $key) === 1 || self::allLevels($key, self::isKeyLevel(...))) {
            return $key;
        }
        throw new InvalidArgumentException(
            self::quote($key) . ' is not a key: use 1 to 16 unsigned 64-bit integers joined by dashes, such as 3-10-32,'
            . " or an array of numbers and names, such as ['views', 42]"
        );
    }

    /** @param int|string|array<mixed> $pattern the protocol's text, or levels */
    public static function pattern(int|string|array $pattern): string
    {
        if (\is_array($pattern)) {
            return self::join($pattern, true);
        }
        $pattern = (string) $pattern;
        if (\preg_match(self::PLAIN_KEY, $pattern) === 1 || self::allLevels($pattern, self::isPatternLevel(...))) {
            return $pattern;
        }
        throw new InvalidArgumentException(
            self::quote($pattern) . ' is not a pattern: use a key in which a level may be * or LOW..HIGH,'
            . " or an array such as ['views', Level::any()]"
        );
    }

    /** Spells any text as exactly one level. A negative int is a name, as PHP makes one of the array key "-5". */
    public static function level(int|string $level): string
    {
        if (\is_int($level)) {
            return $level >= 0 ? "$level" : "\"$level\"";
        }
        if (\preg_match(self::PLAIN_NAME, $level) === 1) {
            return "\"$level\"";
        }
        $isNumber = self::isLevel($level) && ($level[0] !== '0' || $level === '0');
        return $isNumber ? $level : self::name($level);
    }

    /** Puts text in quotes, even if it is all digits. */
    public static function name(string $text): string
    {
        if (\strlen($text) > self::NAME_MAX) {
            throw new InvalidArgumentException(
                self::quote($text) . ' has ' . strlen($text) . ' bytes, and a name at most ' . self::NAME_MAX
            );
        }
        $escape = static fn (array $byte): string => '\x' . bin2hex($byte[0]);
        return '"' . preg_replace_callback(self::ESCAPED, $escape, $text) . '"';
    }

    /** The reverse of level(), for a level that is known to be valid. */
    public static function readLevel(string $spelled): int|string
    {
        $text = $spelled[0] === '"' ? \stripcslashes(\substr($spelled, 1, -1)) : (\ltrim($spelled, '0') ?: '0');
        $number = (int) $text;
        return $number >= 0 && "$number" === $text ? $number : $text;
    }

    /** A text that sorts as the daemon sorts groups: numbers by value, and then names by their bytes. */
    public static function sortKey(int|string $level): string
    {
        $isName = self::level($level)[0] === '"';
        return $isName ? "b$level" : 'a' . str_pad("$level", strlen(self::LEVEL_MAX), '0', STR_PAD_LEFT);
    }

    /**
     * @template T
     * @param array<int|string, T> $byLevel
     * @return array<int|string, T>
     */
    public static function inGroupOrder(array $byLevel): array
    {
        $inOrder = static fn (int|string $a, int|string $b): int => strcmp(self::sortKey($a), self::sortKey($b));
        uksort($byLevel, $inOrder);
        return $byLevel;
    }

    /**
     * The text that a proxy hashes for these levels. Names have no quotes in it, as in a Redis client's key.
     *
     * @param int|string|array<mixed> $levels a key
     */
    public static function route(int|string|array $levels): string
    {
        $key = self::key($levels);
        // The proxy hashes text, so 042 has to be spelled 42. An array's levels are spelled so already.
        return self::routeOf(\is_array($levels) ? $key : preg_replace(self::LEADING_ZEROS, '', $key) ?? $key);
    }

    /** As route(), for levels as a reply spells them. The proxy takes neither an empty key nor a very long one. */
    public static function routeOf(string $spelled): string
    {
        $text = \stripcslashes(\str_replace('"', '', $spelled));
        return $text === '' ? '""' : substr($text, 0, self::NAME_MAX);
    }

    /** @return list<string> the levels of a key or pattern, as they are spelled */
    public static function split(string $text): array
    {
        // A name never holds a bare quote, so it ends at the next one.
        return preg_split('/"[^"]*+"(*SKIP)(*FAIL)|-/', $text) ?: [$text];
    }

    /** Whether the text is an unsigned 64-bit integer in decimal. */
    public static function isLevel(string $text): bool
    {
        return $text !== '' && strspn($text, '0123456789') === strlen($text)
            && (strlen($text) < strlen(self::LEVEL_MAX) || self::inOrder($text, self::LEVEL_MAX));
    }

    /** Whether the text is one number, or one name in quotes. */
    public static function isKeyLevel(string $text): bool
    {
        return self::isLevel($text) || self::nameIn($text) !== null;
    }

    public static function isRange(string $low, string $high): bool
    {
        return self::isLevel($low) && self::isLevel($high) && self::inOrder($low, $high);
    }

    public static function tokens(int $tokens, int $least): string
    {
        if ($tokens < $least) {
            throw new InvalidArgumentException("a number of tokens must be at least $least, not $tokens");
        }
        return " $tokens";
    }

    public static function limit(?int $limit): string
    {
        return self::argument('a limit', $limit, self::LIMIT_MAX);
    }

    public static function skip(int $places): string
    {
        return $places === 0 ? '' : self::argument('a number of places to skip', $places, PHP_INT_MAX);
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

    /** @param array<mixed> $levels */
    private static function join(array $levels, bool $isPattern): string
    {
        if ($levels === [] || \count($levels) > self::LEVELS_MAX) {
            throw new InvalidArgumentException('a key has 1 to ' . self::LEVELS_MAX . ' levels, not ' . count($levels));
        }
        $spelled = [];
        foreach ($levels as $level) {
            if (\is_string($level)) {
                $spelled[] = self::level($level);
            } elseif (\is_int($level) && $level >= 0) {
                $spelled[] = $level;
            } else {
                $spelled[] = self::rareLevel($level, $isPattern);
            }
        }
        return \implode('-', $spelled);
    }

    private static function rareLevel(mixed $level, bool $isPattern): string
    {
        if (\is_int($level) || $level instanceof \Stringable) {
            return self::level((string) $level);
        }
        if (!$level instanceof Level) {
            throw new InvalidArgumentException('a level is an int or a string, not ' . get_debug_type($level));
        }
        if (!$isPattern) {
            throw new InvalidArgumentException('this command takes a key, in which no Level can stand');
        }
        return $level->text;
    }

    /** @param \Closure(string): bool $accepts */
    private static function allLevels(string $text, \Closure $accepts): bool
    {
        $levels = self::split($text);
        return count($levels) <= self::LEVELS_MAX && count(array_filter($levels, $accepts)) === count($levels);
    }

    private static function isPatternLevel(string $text): bool
    {
        if ($text === '*' || self::isKeyLevel($text)) {
            return true;
        }
        if (str_ends_with($text, '*')) {
            return self::nameIn(substr($text, 0, -1)) !== null;
        }
        if (preg_match('/^("[^"]*+"|[0-9]++)\.\.(.++)$/sD', $text, $ends) !== 1) {
            return false;
        }
        [$first, $last] = [self::nameIn($ends[1]), self::nameIn($ends[2])];
        return $first !== null && $last !== null ? strcmp($first, $last) <= 0 : self::isRange($ends[1], $ends[2]);
    }

    /** @return ?string the text of a name in quotes; null if this is not one */
    private static function nameIn(string $spelled): ?string
    {
        if (preg_match('/^"((?:' . self::LITERAL . '++|\\\\x[0-9a-fA-F]{2})*+)"$/D', $spelled, $parts) !== 1) {
            return null;
        }
        $name = stripcslashes($parts[1]);
        return strlen($name) <= self::NAME_MAX ? $name : null;
    }

    private static function inOrder(string $low, string $high): bool
    {
        $width = max(strlen($low), strlen($high));
        return strcmp(str_pad($low, $width, '0', STR_PAD_LEFT), str_pad($high, $width, '0', STR_PAD_LEFT)) <= 0;
    }
}
