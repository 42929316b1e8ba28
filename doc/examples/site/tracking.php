<?php

declare(strict_types=1);

namespace Example;

use Memcounter\RequestException;

/** Counts this request as a view, if a person is looking at the page. */
function track(string $type, ?int $id = null): void
{
    $agent = $_SERVER['HTTP_USER_AGENT'] ?? '';
    if (!isRealView($agent)) {
        return;
    }
    try {
        analytics()->record($type, $id, dimensions($agent), visitor: "$_SERVER[REMOTE_ADDR] $agent");
    } catch (RequestException $failure) {
        error_log('a view was not recorded: ' . $failure->getMessage());
    }
}

/** Not a bot, a link preview, a prefetch or an author's preview. */
function isRealView(string $agent): bool
{
    return $_SERVER['REQUEST_METHOD'] === 'GET'
        && !isset($_GET['preview'])
        && !isset($_SERVER['HTTP_SEC_PURPOSE'])
        && preg_match('/^$|bot|crawl|spider|preview|headless|facebookexternalhit|whatsapp|curl/i', $agent) === 0;
}

/**
 * A real site would use a user-agent parser, and a GeoIP database or its CDN for the country.
 *
 * @return array<string, ?string>
 */
function dimensions(string $agent): array
{
    $referrer = $_SERVER['HTTP_REFERER'] ?? 'direct';
    return [
        'locale' => $_SERVER['HTTP_ACCEPT_LANGUAGE'] ?? null,
        'country' => $_SERVER['HTTP_CF_IPCOUNTRY'] ?? null,
        'device' => firstMatch($agent, ['iPad' => 'tablet', 'Mobi' => 'mobile', 'Mozilla' => 'desktop']),
        'browser' => firstMatch(
            $agent,
            ['Edg' => 'edge', 'Firefox' => 'firefox', 'Chrome' => 'chrome', 'Safari' => 'safari'],
        ),
        'os' => firstMatch($agent, [
            'Windows' => 'windows', 'Android' => 'android', 'like Mac' => 'ios', 'Mac' => 'macos', 'Linux' => 'linux',
        ]),
        'source' => str_contains($referrer, '//' . ($_SERVER['HTTP_HOST'] ?? '') . '/') ? 'internal' : $referrer,
    ];
}

/** @param array<string, string> $values by the word that gives each away */
function firstMatch(string $agent, array $values): ?string
{
    foreach ($values as $word => $value) {
        if (str_contains($agent, $word)) {
            return $value;
        }
    }
    return null;
}
