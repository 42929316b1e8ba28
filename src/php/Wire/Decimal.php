<?php

declare(strict_types=1);

namespace Memcounter\Wire;

use InvalidArgumentException;

/**
 * Exact amounts. A whole one that fits is an int, and any other is a numeric string in its shortest form.
 *
 * @internal
 */
final class Decimal
{
    public const SMALLEST = '0.000000000000000001';

    private const PLACES = 18;
    private const AMOUNT = '/^-?[0-9]++(?:\.[0-9]{1,' . self::PLACES . '}+)?$/D';

    /** Arithmetic is on three limbs of 15 digits, which leaves room for totals beyond a counter's range. */
    private const LIMB_DIGITS = 15;
    private const LIMB = 10 ** self::LIMB_DIGITS;
    private const WHOLE_DIGITS = 3 * self::LIMB_DIGITS - self::PLACES;

    /** Checks a caller's amount. A whole float passes, since round() and ceil() return those. */
    public static function of(int|float|string $amount): int|string
    {
        if (\is_int($amount)) {
            return $amount;
        }
        if (\is_float($amount)) {
            return \floor($amount) === $amount && \abs($amount) < 2 ** 53
                ? (int) $amount
                : throw new InvalidArgumentException("the float $amount is not exact: give a string, such as '0.25'");
        }
        $number = self::read($amount);
        if ($number === null || self::compare($number, PHP_INT_MIN) < 0 || self::compare($number, PHP_INT_MAX) > 0) {
            throw new InvalidArgumentException(
                Syntax::quote($amount) . " is not an amount: use digits with up to 18 after the point, such as '-0.25',"
                . ' within the range of an int'
            );
        }
        return $number;
    }

    /** @return int|string|null null if the text is no amount */
    public static function read(string $text): int|string|null
    {
        if ((string) (int) $text === $text) {
            return (int) $text;
        }
        if (\preg_match(self::AMOUNT, $text) !== 1 || \strcspn(\ltrim($text, '-0'), '.') >= self::WHOLE_DIGITS) {
            return null;
        }
        return self::join(self::limbs($text));
    }

    public static function add(int|string $a, int|string $b): int|string
    {
        if (\is_int($a) && \is_int($b) && \is_int($sum = $a + $b)) {
            return $sum;
        }
        return self::join(array_map(static fn (int $x, int $y): int => $x + $y, self::limbs("$a"), self::limbs("$b")));
    }

    public static function subtract(int|string $a, int|string $b): int|string
    {
        return self::add($a, "$b"[0] === '-' ? substr("$b", 1) : "-$b");
    }

    /** PHP's own comparison of numeric strings goes through floats. */
    public static function compare(int|string $a, int|string $b): int
    {
        return \is_int($a) && \is_int($b) ? $a <=> $b : self::limbs("$a") <=> self::limbs("$b");
    }

    /** @return array<int> the most significant first, each with the amount's sign */
    private static function limbs(string $text): array
    {
        [$whole, $fraction] = explode('.', ltrim($text, '-0') . '.');
        $digits = str_pad($whole, self::WHOLE_DIGITS, '0', STR_PAD_LEFT) . str_pad($fraction, self::PLACES, '0');
        $sign = $text[0] === '-' ? -1 : 1;
        return array_map(static fn (string $limb): int => $sign * (int) $limb, str_split($digits, self::LIMB_DIGITS));
    }

    /** @param array<int> $limbs of any signs, each less than twice LIMB */
    private static function join(array $limbs, int $sign = 1): int|string
    {
        $digits = '';
        $carry = 0;
        foreach (array_reverse($limbs) as $limb) {
            $value = $sign * $limb + $carry;
            $rest = ($value % self::LIMB + self::LIMB) % self::LIMB;
            $carry = intdiv($value - $rest, self::LIMB);
            $digits = str_pad("$rest", self::LIMB_DIGITS, '0', STR_PAD_LEFT) . $digits;
        }
        if ($carry < 0) {
            return self::join($limbs, -1);
        }
        $whole = ltrim(substr($digits, 0, self::WHOLE_DIGITS), '0') ?: '0';
        $text = ($sign < 0 ? '-' : '') . $whole . rtrim(rtrim('.' . substr($digits, self::WHOLE_DIGITS), '0'), '.');
        return (string) (int) $text === $text ? (int) $text : $text;
    }
}
