<?php

declare(strict_types=1);

// Makes up the views of the 70 days before today, so that the statistics have something to show.

namespace Example;

require __DIR__ . '/../../../src/php/autoload.php';
require __DIR__ . '/app.php';

$places = [['uk-UA', 'UA'], ['en-US', 'US'], ['pl-PL', 'PL'], ['de-DE', 'DE'], ['en-GB', 'GB'], ['en', null]];
$gadgets = [
    ['mobile', 'chrome', 'android'], ['desktop', 'chrome', 'windows'], ['mobile', 'safari', 'ios'],
    ['desktop', 'firefox', 'linux'], ['desktop', 'safari', 'macos'], ['tablet', 'safari', 'ipados'],
    ['desktop', 'edge', 'windows'],
];
$sources = ['https://www.google.com/', 'direct', 'internal', 'https://t.me/', 'email', 'https://blog.example/'];

// Earlier choices are likelier.
$pick = static fn (array $choices): mixed => $choices[(int) (count($choices) * (mt_rand(0, 999) / 1000) ** 2)];

mt_srand(1);
$views = analytics();
for ($daysAgo = 70; $daysAgo > 0; $daysAgo--) {
    $noon = new \DateTimeImmutable($views->today($daysAgo) . ' 12:00', new \DateTimeZone(TIMEZONE));
    $count = (int) ((260 - 1.5 * $daysAgo) * ($noon->format('N') >= 6 ? 1.35 : 1)) + mt_rand(-25, 25);
    for ($view = 0; $view < $count; $view++) {
        $dimensions = array_combine(
            ['locale', 'country', 'device', 'browser', 'os', 'source'],
            [...$pick($places), ...$pick($gadgets), $pick($sources)],
        );
        $views->record('post', $pick([5, 1, 3, 2, 7, 6, 4, 8]), $dimensions, mt_rand(1, $count >> 2), at: $noon);
    }
}
