<?php

declare(strict_types=1);

namespace Memcounter\Wire;

/**
 * Spells requests of the Redis protocol.
 *
 * @internal
 */
final class Resp
{
    public static function command(#[\SensitiveParameter] string ...$words): string
    {
        $bytes = '*' . \count($words) . "\r\n";
        foreach ($words as $word) {
            $bytes .= '$' . \strlen($word) . "\r\n$word\r\n";
        }
        return $bytes;
    }

    /**
     * twemproxy drops an EVAL if one of its buffers ends just after the number of keys. Their size is a
     * multiple of 16, so a request that would put the number there gets a leading zero in its echo.
     *
     * @param string $request native text that starts with "echo "
     * @param string $route the key by which a proxy picks the shard; empty where there is no proxy
     */
    public static function evalRequest(string $request, string $route): string
    {
        if ($route === '') {
            return self::command('EVAL', $request, '0');
        }
        $length = \strlen($request);
        $start = "*4\r\n$4\r\nEVAL\r\n\${$length}\r\n$request\r\n$1\r\n1";
        if (\strlen($start) % 16 === 0) {
            return self::evalRequest(\substr_replace($request, '0', \strlen('echo '), 0), $route);
        }
        $length = \strlen($route);
        return "$start\r\n\${$length}\r\n$route\r\n";
    }
}
