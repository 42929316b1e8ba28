<?php

declare(strict_types=1);

namespace Memcounter\Dimension;

/**
 * Where a visitor came from: a name, or a referrer's address. An unlisted site is "referral".
 *
 * @internal
 */
final class Source implements Vocabulary
{
    private const NAMES = [
        'direct' => 2, 'internal' => 3, 'referral' => 4, 'search' => 5, 'social' => 6, 'email' => 7, 'ads' => 8,
        'feed' => 9, 'google' => 10, 'bing' => 11, 'duckduckgo' => 12, 'yahoo' => 13, 'yandex' => 14,
        'baidu' => 15, 'facebook' => 16, 'instagram' => 17, 'x' => 18, 'linkedin' => 19, 'reddit' => 20,
        'youtube' => 21, 'tiktok' => 22, 'telegram' => 23, 'pinterest' => 24, 'github' => 25,
        'hackernews' => 26, 'wikipedia' => 27, 'chatgpt' => 28,
        'twitter' => 18, 'organic' => 5, 'newsletter' => 7, 'cpc' => 8, 'rss' => 9,
    ];

    private const HOST = '~^(?:[a-z-]+://)?((?:[a-z0-9-]+\.)+[a-z0-9-]+)\.?(?:$|[:/?#])~D';

    /** Each group is named for the source that it finds at the end of a host. */
    private const SITES = '/(?:^|\.)(?:
        (?<email>mail\.google\.com | mail\.yahoo\.com | outlook\.live\.com)
        | (?<x>t\.co | x\.com | twitter\.com) | (?<telegram>t\.me) | (?<youtube>youtu\.be) | (?<linkedin>lnkd\.in)
        | (?<hackernews>news\.ycombinator\.com)
        | (?<named>google | bing | duckduckgo | yahoo | yandex | baidu | facebook | instagram | linkedin | reddit
            | youtube | tiktok | telegram | pinterest | github | wikipedia | chatgpt)
            \.(?:com | org | (?:com?\.)?(?!io)[a-z]{2})
        )$/xD';

    public function level(string $value): int
    {
        if (preg_match(self::HOST, $value, $host) !== 1) {
            return self::NAMES[$value] ?? self::OTHER;
        }
        if (preg_match(self::SITES, $host[1], $site) !== 1) {
            return self::NAMES['referral'];
        }
        return self::NAMES[$site['named'] ?? key(array_intersect_key(array_filter($site), self::NAMES))];
    }

    public function label(int $level): ?string
    {
        return (new Table(self::NAMES))->label($level);
    }
}
