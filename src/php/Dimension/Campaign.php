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
    private const LINE = '/^\P{Cc}{1,100}$/uD';

    public function value(string $plain): string
    {
        $typed = self::typed($plain);
        return preg_match(self::LINE, $typed) === 1 ? self::fold($typed) : self::OTHER;
    }

    /** As it is shown. */
    public static function typed(string $text): string
    {
        return Text::withoutEmails(trim($text));
    }

    /** As it is stored. Release 2.0.0 folded only the letters A to Z. */
    public static function fold(string $text): string
    {
        return Text::fold($text);
    }
}
