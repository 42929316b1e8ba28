<?php

declare(strict_types=1);

namespace Memcounter\Beacon;

/**
 * What the script posts for one view or event, as JSON. All of it is a visitor's text.
 *
 *     {"url": "https://example.org/soup?utm_campaign=x", "referrer": "", "event": "signup", "note": ""}
 *
 * @internal
 */
final class Hit
{
    /** Room for an address and a referrer of 8 KB, which is where web servers stop. */
    public const BYTES_MAX = 16_384;

    private const URL = '~^https?://(?:[^/?#]*@)?([^/?#@\s]+)(/[^#\s]*)(?:#|$)~D';

    /** @param string $target the path and the query */
    private function __construct(
        public readonly string $host,
        public readonly string $target,
        public readonly string $referrer,
        public readonly ?string $event,
        public readonly string $note,
    ) {
    }

    public static function read(string $body): self
    {
        if (strlen($body) > self::BYTES_MAX) {
            throw new Refusal('it has more than ' . self::BYTES_MAX . ' bytes', 413);
        }
        $fields = json_decode($body, associative: true, depth: 2);
        if (!is_array($fields) || array_filter($fields, is_string(...)) !== $fields) {
            throw new Refusal('it is not a JSON object of texts', 400);
        }
        if (preg_match(self::URL, $fields['url'] ?? '', $url) !== 1) {
            throw new Refusal('it does not have the address of a web page', 400);
        }
        return new self($url[1], $url[2], $fields['referrer'] ?? '', $fields['event'] ?? null, $fields['note'] ?? '');
    }
}
