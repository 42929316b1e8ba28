<?php

declare(strict_types=1);

namespace Memcounter\Analytics\Http;

use Memcounter\Dimension\Text;
use Memcounter\Dimension\Vocabulary;
use Memcounter\Wire\Syntax;

/**
 * Which paths count, and under which id. Requests, logs and CSV files all go by this.
 *
 * @internal
 */
final class Paths
{
    /** What follows these is a token. */
    private const SECRET = '~(?:reset-password|password/reset|verify-email|email/verify)/.~';

    /**
     * @param list<string> $except patterns with * for anything
     * @param list<string> $parameters those of a query that tell pages apart
     */
    public function __construct(private readonly array $except = [], private readonly array $parameters = [])
    {
    }

    /** The path of a request's target or of a URL, decoded. */
    public static function path(string $target): string
    {
        $path = \substr($target, 0, \strcspn($target, '?#'));
        if (!\str_starts_with($path, '/')) {
            $path = parse_url($path, PHP_URL_PATH) ?: '/';
        }
        return self::decode($path);
    }

    /** A page's id. One that is too long for that is "other". */
    public function id(string $target): string
    {
        $pairs = [];
        foreach ($this->parameters as $name) {
            if (preg_match('/^[^#]*[?&]' . preg_quote($name, '/') . '=([^&#]+)/', $target, $found) === 1) {
                $pairs[] = "$name=" . self::decode($found[1]);
            }
        }
        $id = Text::withoutEmails(self::path($target) . ($pairs === [] ? '' : '?' . implode('&', $pairs)));
        return \strlen($id) <= Syntax::NAME_MAX ? $id : Vocabulary::OTHER;
    }

    /** Slashes at either end do not matter, in a pattern or in the path. */
    public function isExcepted(string $path): bool
    {
        foreach ($this->except as $pattern) {
            $expression = str_replace('\*', '.*', preg_quote(trim(self::decode($pattern), '/'), '~'));
            if (preg_match("~^$expression$~sD", trim($path, '/')) !== 0) {
                return true;
            }
        }
        return \preg_match(self::SECRET, $path) === 1;
    }

    private static function decode(string $text): string
    {
        $decoded = \rawurldecode($text);
        return $decoded === $text || preg_match('/^\P{Cc}*$/uD', $decoded) === 1 ? $decoded : $text;
    }
}
