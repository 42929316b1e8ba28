<?php

declare(strict_types=1);

namespace Bench;

use Memcounter\Analytics;
use Memcounter\Client;

const SECRET = 'the secret of the benchmark';
const SUBJECTS = 200_000;

const VALUES = [
    'locale' => ['uk-UA', 'en-US', 'uk', 'pl-PL', 'de-DE', 'en-GB', 'fr-FR', 'es-ES', 'pt-BR', 'it', 'cs', 'ja', ''],
    'country' => [
        'UA', 'US', 'PL', 'DE', 'GB', 'FR', 'ES', 'BR', 'IT', 'CZ', 'JP', 'CA', 'NL', 'SE', 'IN', 'AU', 'AT', 'CH',
        'RO', 'SK', 'LT', 'LV', 'EE', 'FI', 'NO', 'DK', 'IE', 'PT', 'TR', 'MX', 'AR', 'ZA', '',
    ],
    'device' => ['mobile', 'desktop', 'tablet'],
    'browser' => ['chrome', 'safari', 'firefox', 'edge', 'samsung', 'opera', 'brave', ''],
    'os' => ['android', 'windows', 'ios', 'macos', 'linux', 'chromeos'],
    'source' => ['google', 'direct', 'internal', 'telegram', 'facebook', 'referral', 'email', 'bing'],
];

/** @return array<string, list<string>> VALUES as requests give them: with 200 referrers, and 20 campaigns */
function openValues(): array
{
    $sites = array_map(static fn (int $n): string => "https://site$n.example/", range(1, 200));
    $sources = ['https://www.google.com/', 'direct', 'internal', 'https://t.me/', 'https://m.facebook.com/', 'email'];
    $campaigns = array_map(static fn (int $n): string => "campaign-$n", range(1, 20));
    return [
        'source' => [...array_merge(...array_map(static fn ($one) => array_fill(0, 200, $one), $sources)), ...$sites],
        'campaign' => [...array_fill(0, 100, ''), ...$campaigns],
    ] + VALUES;
}

/** @param list<\Memcounter\CustomDimension> $dimensions */
function analytics(Client $client, array $dimensions = []): Analytics
{
    return new Analytics($client, 'Europe/Kyiv', SECRET, $dimensions);
}

/**
 * A random view. A subject's share falls as 1/id, and earlier values are likelier.
 *
 * @param array<string, list<string>> $values
 * @return array{int, array<string, string>, string} a subject, dimensions and a visitor
 */
function view(array $values = VALUES): array
{
    $fraction = static fn (): float => mt_rand() / (mt_getrandmax() + 1);
    return [
        (int) (SUBJECTS ** $fraction()),
        array_map(static fn (array $choices): string => $choices[(int) (count($choices) * $fraction() ** 3)], $values),
        'visitor ' . mt_rand(1, 5000),
    ];
}

/** The daemon's live bytes, once it has freed what was deleted, which it does a little at a time. */
function settledMemory(Client $client): int
{
    for ($before = PHP_INT_MAX; ($now = $client->stats()['memory_bytes']) < $before; $before = $now) {
        usleep(50_000);
    }
    return $now;
}

/**
 * Calls the work over and over for so long, and prints how often and how long that was.
 *
 * @param \Closure(int): mixed $work
 */
function repeat(float $seconds, \Closure $work): void
{
    $began = hrtime(true);
    for ($calls = 0; ($elapsed = (hrtime(true) - $began) / 1e9) < $seconds; $calls++) {
        $work($calls);
    }
    echo json_encode([$calls, $elapsed]);
}
