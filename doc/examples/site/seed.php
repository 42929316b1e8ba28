<?php

declare(strict_types=1);

// Makes up the views of the last 70 days, so that the statistics have something to show.

namespace Example;

require __DIR__ . '/../../../vendor/autoload.php';
require __DIR__ . '/app.php';

$places = [['uk-UA', 'UA'], ['en-US', 'US'], ['pl-PL', 'PL'], ['de-DE', 'DE'], ['en-GB', 'GB'], ['en', null]];
$gadgets = [
    ['mobile', 'chrome', 'android'], ['desktop', 'chrome', 'windows'], ['mobile', 'safari', 'ios'],
    ['desktop', 'firefox', 'linux'], ['desktop', 'safari', 'macos'], ['tablet', 'safari', 'ipados'],
    ['desktop', 'edge', 'windows'],
];
$origins = [
    ['google', 'google.com', null], ['direct', null, null], ['internal', null, null],
    ['telegram', 't.me', 'winter-soups'], ['email', null, 'newsletter'], ['referral', 'blog.example', null],
];
$pages = [['post', 5], ['page', '/'], ...array_map(static fn (int $id): array => ['post', $id], [1, 3, 2, 7, 6, 4, 8])];
$hours = [19, 18, 12, 20, 13, 17, 11, 21, 14, 10, 16, 15, 9, 22, 8, 23, 7, 0, 6, 1];

// Earlier choices are likelier.
$pick = static fn (array $choices): mixed => $choices[(int) (count($choices) * (mt_rand(0, 999) / 1000) ** 1.7)];

mt_srand(1);
$analytics = analytics();
for ($daysAgo = 70; $daysAgo >= 0; $daysAgo--) {
    $day = new \DateTimeImmutable($analytics->today($daysAgo), new \DateTimeZone($analytics->timezone()));
    $count = (int) ((260 - 1.5 * $daysAgo) * ($day->format('N') >= 6 ? 1.35 : 1)) + mt_rand(-25, 25);
    $views = [];
    while (count($views) < $count) {
        [$type, $id] = $pick($pages);
        $dimensions = array_combine(
            ['locale', 'country', 'device', 'browser', 'os', 'source', 'referrer', 'campaign'],
            [...$pick($places), ...$pick($gadgets), ...$pick($origins)],
        );
        $visitor = mt_rand(1, $count >> 1) + 60 * $daysAgo;
        $at = $day->setTime($pick($hours), mt_rand(0, 59))->getTimestamp();
        $views[] = compact('type', 'id', 'dimensions', 'visitor', 'at');
    }
    $analytics->recordMany(array_filter($views, static fn (array $view): bool => $view['at'] < time()));
}
