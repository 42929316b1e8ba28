<?php

declare(strict_types=1);

namespace Memcounter\Analytics\Http;

/**
 * IP addresses as proxies and logs write them.
 *
 * @internal
 */
final class Address
{
    /** Kinds of address: any public one, and any private one of a proxy that named another. The rest are hashes. */
    public const PUBLIC = 0;
    private const PROXY = 1;
    private const HASHES = 62;

    private const PRIVATE = '/^(?:$|(?:10|127|192\.168|169\.254|172\.(?:1[6-9]|2\d|3[01])'
        . '|100\.(?:6[4-9]|[7-9]\d|1[01]\d|12[0-7]))\.|::1$|f[cd]\w\w:|fe80:)/D';

    /** With a port, in brackets, as IPv4 within IPv6, or as a part of the header Forwarded. */
    private const WRAPPED = '/^(?:.*\bfor=)?[\s"[]*+(?:::ffff:(?=\d+\.))?(?|([\d.]++)(?::\d++)?|([\da-f:]++))'
        . '(?:%\w++)?(?:](?::\d++)?)?(?:[\s";]|$)/iD';

    /** @return string the bare address; '' if the text is none */
    public static function read(#[\SensitiveParameter] string $text): string
    {
        if (\ip2long(\strtr($text, "\0", ' ')) !== false) {
            return $text;
        }
        $bytes = preg_match(self::WRAPPED, $text, $parts) === 1 ? inet_pton($parts[1]) : false;
        return $bytes === false ? '' : (string) inet_ntop($bytes);
    }

    /** Of a list such as X-Forwarded-For. A visitor can put anything into it, but the proxy adds the true one last. */
    public static function last(#[\SensitiveParameter] string $list): string
    {
        $entries = explode(',', $list);
        return self::read(trim(end($entries)));
    }

    public static function isPrivate(#[\SensitiveParameter] string $address): bool
    {
        return \preg_match(self::PRIVATE, $address) === 1;
    }

    /** What tells visitors apart. A device changes the second half of its IPv6 address every day or so. */
    public static function lasting(#[\SensitiveParameter] string $address): string
    {
        return \str_contains($address, ':') ? bin2hex(substr((string) inet_pton($address), 0, 8)) : $address;
    }

    /** A number that tells whether all of a day's requests came through a proxy, and nothing about a visitor. */
    public static function network(#[\SensitiveParameter] string $address, Request $request): int
    {
        return match (true) {
            !self::isPrivate($address) => self::PUBLIC,
            !in_array(self::last($request->header('X-Forwarded-For')), ['', $address], true) => self::PROXY,
            default => self::PROXY + 1 + crc32($address) % self::HASHES,
        };
    }
}
