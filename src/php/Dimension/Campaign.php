<?php

declare(strict_types=1);

namespace Memcounter\Dimension;

/**
 * Any short line of text. What bounds it is the number of values that a day may have.
 *
 * @internal
 */
final class Campaign implements Vocabulary
{
    public function value(string $plain): string
    {
        return strlen($plain) <= Text::BYTES_MAX && preg_match('/^\P{Cc}+$/uD', $plain) === 1 ? $plain : self::OTHER;
    }
}
