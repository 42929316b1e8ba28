<?php

declare(strict_types=1);

namespace Memcounter\Analytics\Import\Log;

use DateTimeZone;
use Memcounter\Analytics\Http\Request;

/**
 * Caddy's JSON, which has all the headers of a request.
 *
 * @internal
 */
final class CaddyFormat implements Format
{
    public function read(#[\SensitiveParameter] string $line): array|bool
    {
        $entry = json_decode($line, true, flags: JSON_INVALID_UTF8_SUBSTITUTE);
        if (!is_array($entry) || !is_array($request = $entry['request'] ?? null)) {
            // Caddy's own messages may be in the same file.
            return isset($entry['level'], $entry['msg']);
        }
        if (str_starts_with(self::text($entry['logger'] ?? ''), 'http.log.error')) {
            return true;
        }
        $time = self::time($entry['ts'] ?? null);
        if ($time === null || !is_int($entry['status'] ?? null) || !is_string($request['uri'] ?? null)) {
            return false;
        }
        $headers = array_change_key_case((array) ($request['headers'] ?? []));
        $header = static fn (string $name): string => self::text($headers[strtolower($name)] ?? '');
        $method = self::text($request['method'] ?? '');
        $host = self::text($request['host'] ?? '');
        $peer = self::text($request['remote_ip'] ?? $request['remote_addr'] ?? '');
        // It differs from the peer if Caddy has been told its trusted proxies.
        $client = self::text($request['client_ip'] ?? $peer);
        return [
            trim($line),
            $host,
            $client,
            gmdate('d/M/Y:H:i', $time),
            ' +0000',
            $method,
            addcslashes($request['uri'], '\\'),
            // A handler that sets no status has sent 200.
            sprintf('%03d', $entry['status'] ?: 200),
            $header('Referer'),
            addcslashes($header('User-Agent'), '\\'),
            $client === $peer ? $header('X-Forwarded-For') : null,
            self::text(((array) ($entry['resp_headers'] ?? []))['Content-Type'] ?? ''),
            new Request($method, $request['uri'], $host, $client, $header),
        ];
    }

    /** Seconds by default; Caddy can also write milliseconds, nanoseconds or a date. */
    private static function time(mixed $stamp): ?int
    {
        if (is_string($stamp)) {
            $time = preg_match('/^\d{4}[ -~]+$/D', $stamp) === 1 ? date_create($stamp, new DateTimeZone('UTC')) : false;
            return $time === false ? null : $time->getTimestamp();
        }
        if (!is_int($stamp) && !(is_float($stamp) && $stamp < 1e19)) {
            return null;
        }
        return (int) ($stamp / ($stamp > 1e17 ? 1e9 : ($stamp > 1e11 ? 1e3 : 1)));
    }

    /** A header is a list of texts. */
    private static function text(mixed $value): string
    {
        return implode(', ', array_filter((array) $value, is_string(...)));
    }
}
