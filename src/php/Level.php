<?php

declare(strict_types=1);

namespace Memcounter;

use InvalidArgumentException;
use Memcounter\Wire\Syntax;

/** A level of a pattern that matches more than one level. In an array, no string ever does. */
final class Level
{
    private function __construct(public readonly string $text)
    {
    }

    /** Any number or name. */
    public static function any(): self
    {
        return new self('*');
    }

    /** The numbers from $low to $high inclusive. One above PHP_INT_MAX is given as a string of digits. */
    public static function range(int|string $low, int|string $high): self
    {
        if (!Syntax::isRange("$low", "$high")) {
            throw new InvalidArgumentException(
                Syntax::quote("$low..$high") . ' is not a range of unsigned numbers, the lower one first;'
                . ' for names use Level::between()'
            );
        }
        return new self("$low..$high");
    }

    /** The names from $first to $last inclusive, by their bytes. It matches no number. */
    public static function between(string $first, string $last): self
    {
        if (strcmp($first, $last) > 0) {
            throw new InvalidArgumentException(Syntax::quote($last) . ' comes before ' . Syntax::quote($first));
        }
        return new self(Syntax::name($first) . '..' . Syntax::name($last));
    }

    /** The names that start so. It matches no number. */
    public static function prefix(string $start): self
    {
        return new self(Syntax::name($start) . '*');
    }
}
