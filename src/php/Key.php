<?php

declare(strict_types=1);

namespace Memcounter;

use Memcounter\Wire\Syntax;

/** Converts between a key's levels and its text in the protocol, such as "views"-20261024. */
final class Key
{
    /**
     * @param array<int|string|\Stringable> $levels
     * @return string the key as list() and iterate() spell it
     */
    public static function join(array $levels): string
    {
        return Syntax::key($levels);
    }

    /** @return list<int|string> a name as its text, and a number as an int, or as digits above PHP_INT_MAX */
    public static function split(int|string $key): array
    {
        return array_map(Syntax::readLevel(...), Syntax::split(Syntax::key($key)));
    }
}
