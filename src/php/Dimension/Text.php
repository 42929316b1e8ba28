<?php

declare(strict_types=1);

namespace Memcounter\Dimension;

use InvalidArgumentException;
use Memcounter\Wire\Syntax;

/**
 * Rules for the texts that are stored.
 *
 * @internal
 */
final class Text
{
    /** For a type, a metric, and a custom dimension or its value. A view repeats these, and must fit in a request. */
    public const BYTES_MAX = 100;

    /** Neither a handle such as @ann@example.social nor an image such as logo@2x.png is one. */
    private const EMAIL = '/(?<![\w.+%\'@\x80-\xff-])[\w.+%\'\x80-\xff-]+?(?:@|%40)(?!\dx\.)'
        . '(?:[a-z0-9\x80-\xff-]++\.)+[a-z\x80-\xff][a-z0-9\x80-\xff-]++/i';

    public static function withoutEmails(string $text): string
    {
        return \str_contains($text, '@') || \str_contains($text, '%40')
            ? preg_replace(self::EMAIL, '{email}', $text) ?? '{email}'
            : $text;
    }

    /** The same text for every case of its letters, in any script. */
    public static function fold(string $text): string
    {
        return preg_match('/[^\x00-\x7f]/u', $text) === 1
            ? mb_convert_case($text, MB_CASE_FOLD, 'UTF-8')
            : strtolower($text);
    }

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
