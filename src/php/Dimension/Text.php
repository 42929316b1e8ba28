<?php

declare(strict_types=1);

namespace Memcounter\Dimension;

use InvalidArgumentException;
use Memcounter\Wire\Syntax;

/**
 * The limit on a type, a metric, and the name or a value of a custom dimension. One view repeats
 * these in many keys, and must still fit in a request.
 *
 * @internal
 */
final class Text
{
    public const BYTES_MAX = 100;

    /** @param string $what what the text is, for the message if it is refused */
    public static function check(string $text, string $what): string
    {
        if ($text === '' || \strlen($text) > self::BYTES_MAX) {
            throw new InvalidArgumentException(
                Syntax::quote($text) . " cannot be a $what: use 1 to " . self::BYTES_MAX . ' bytes'
            );
        }
        return $text;
    }
}
