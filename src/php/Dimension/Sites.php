<?php

declare(strict_types=1);

namespace Memcounter\Dimension;

/**
 * The few sites that the dimension source knows by name. Every other is a referral, and the
 * dimension referrer still has its domain. A site's kind is stored, so it never changes.
 *
 * @internal
 */
final class Sites
{
    /**
     * The kind and the site of each host, or of an Android app's id. A final dot stands for any
     * country's ending. A host includes its subdomains, but a search engine's only after a first dot.
     */
    private const HOSTS = [
        'search' => [
            'google' => ['google.', 'com.google.android.googlequicksearchbox'],
            'bing' => ['bing.com', 'cn.bing.com'],
            'duckduckgo' => ['duckduckgo.com', 'html.duckduckgo.com', 'lite.duckduckgo.com'],
            'yahoo' => ['yahoo.', '.search.yahoo.com', 'search.yahoo.'],
            'yandex' => ['yandex.', 'ya.ru'],
            'baidu' => ['baidu.com', 'm.baidu.com'],
            'ecosia' => ['ecosia.org'],
            'brave' => ['search.brave.com'],
            'kagi' => ['kagi.com'],
            'qwant' => ['qwant.com'],
            'startpage' => ['startpage.com'],
            'naver' => ['search.naver.com', 'm.search.naver.com'],
            'seznam' => ['search.seznam.cz'],
        ],
        'social' => [
            'facebook' => ['facebook.com', 'com.facebook.katana'],
            'instagram' => ['instagram.com', 'com.instagram.android'],
            'x' => ['x.com', 't.co', 'twitter.com', 'com.twitter.android'],
            'linkedin' => ['linkedin.com', 'lnkd.in', 'com.linkedin.android'],
            'reddit' => ['reddit.com', 'com.reddit.frontpage'],
            'youtube' => ['youtube.com', 'youtu.be', 'com.google.android.youtube'],
            'tiktok' => ['tiktok.com'],
            'telegram' => ['t.me', 'telegram.org', 'telegram.me', 'org.telegram.messenger'],
            'pinterest' => ['pinterest.', 'pinterest.com', 'com.pinterest'],
            'hackernews' => ['news.ycombinator.com'],
            'bluesky' => ['bsky.app', 'xyz.blueskyweb.app'],
            'threads' => ['threads.com', 'threads.net'],
            'mastodon' => ['mastodon.social'],
            'whatsapp' => ['whatsapp.com', 'com.whatsapp'],
            'discord' => ['discord.com'],
            'slack' => ['slack.com', 'com.slack'],
            'lobsters' => ['lobste.rs'],
        ],
        'ai' => [
            'chatgpt' => ['chatgpt.com', 'chat.openai.com'],
            'gemini' => ['gemini.google.com'],
            'claude' => ['claude.ai'],
            'perplexity' => ['perplexity.ai'],
            'copilot' => ['copilot.microsoft.com'],
        ],
        'email' => [
            'email' => [
                'mail.google.com', 'com.google.android.gm', 'mail.yahoo.com', 'outlook.live.com', 'outlook.office.com',
                'outlook.office365.com', 'com.microsoft.office.outlook', 'mail.proton.me', 'app.fastmail.com',
            ],
        ],
        'github' => ['github' => ['github.com']],
        'wikipedia' => ['wikipedia' => ['wikipedia.org']],
    ];

    private const ENDING = '/(?<=\.)(?:com|(?:com?\.)?(?!io)[a-z]{2})$/D';

    /** @return array{string, string} the kind, and the site unless it is named as its kind is */
    public static function find(string $domain): array
    {
        $whole = [$domain, ".$domain", preg_replace(self::ENDING, '', $domain) ?? $domain];
        $parents = [];
        for ($rest = $domain; ($dot = strpos($rest, '.')) !== false;) {
            $rest = substr($rest, $dot + 1);
            $whole[] = ".$rest";
            $parents[] = $rest;
        }
        foreach (self::HOSTS as $kind => $sites) {
            $wanted = array_flip($kind === 'search' ? $whole : [...$whole, ...$parents]);
            foreach ($sites as $site => $hosts) {
                foreach ($hosts as $host) {
                    if (isset($wanted[$host])) {
                        return [$kind, $site === $kind ? '' : $site];
                    }
                }
            }
        }
        return ['referral', ''];
    }

    public static function kindOf(string $site): ?string
    {
        foreach (self::HOSTS as $kind => $sites) {
            if (isset($sites[$site])) {
                return $kind;
            }
        }
        return null;
    }
}
