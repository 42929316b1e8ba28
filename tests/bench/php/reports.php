<?php

declare(strict_types=1);

// reports.php ADDRESS ROUNDS: runs each report over 2025 beside probe.php, then prunes the year.
// For each it prints the milliseconds of every round, the longest record, and the views it found.

namespace Bench;

require __DIR__ . '/../../../src/php/autoload.php';
require __DIR__ . '/common.php';

[, $address, $rounds] = $argv;
$client = new \Memcounter\Client($address, timeout: 60);
$analytics = analytics($client);
$year = ['2025-01-01', '2025-12-31'];
$mobile = ['device' => 'mobile'];
$sum = static fn (array $rows): int => array_sum(array_column($rows, 'views'));

$reports = [
    'nothing, for 1 s' => static fn (): int => sleep(1),
    'total' => static fn (): int => $analytics->total(...$year)['views'],
    'daily' => static fn (): int => $sum($analytics->daily(...$year)),
    'compare, two half years' => static fn (): int => $sum($analytics->compare('2025-07-01', '2025-12-31')),
    'breakdown by country' => static fn (): int => $sum($analytics->breakdown('country', ...$year)),
    'breakdown by referrer' => static fn (): int => $sum($analytics->breakdown('referrer', ...$year)),
    'visitors' => static fn (): int => $analytics->visitors(...$year),
    'totals of 20 subjects' => static fn (): int => $sum($analytics->totals('post', range(1001, 1020))),
    'top ten by deduplicated views' => static fn (): int => $sum($analytics->top(...$year, by: 'deduplicated')),
    'top ten' => static fn (): int => $sum($analytics->top(...$year)),
    'total, mobile' => static fn (): int => $analytics->total(...$year, dimensions: $mobile)['views'],
    'daily, mobile' => static fn (): int => $sum($analytics->daily(...$year, dimensions: $mobile)),
    'breakdown by locale, mobile' => static fn (): int
        => $sum($analytics->breakdown('locale', ...$year, dimensions: $mobile)),
    'top ten, mobile' => static fn (): int => $sum($analytics->top(...$year, dimensions: $mobile)),
    'daily, busiest subject' => static fn (): int => $sum($analytics->daily(...$year, type: 'post', id: 1)),
    'breakdown by source, busiest subject' => static fn (): int
        => $sum($analytics->breakdown('source', ...$year, type: 'post', id: 1)),
];

$probe = proc_open([PHP_BINARY, __DIR__ . '/probe.php', $address], [['pipe', 'r'], ['pipe', 'w']], $pipes);
$longestRecord = static function () use ($pipes): float {
    fwrite($pipes[0], "\n");
    return (float) (fgets($pipes[1]) ?: throw new \RuntimeException('the probe has ended'));
};
$measure = static function (\Closure $work, int $rounds) use ($longestRecord): array {
    $longestRecord();
    $milliseconds = [];
    while (count($milliseconds) < $rounds) {
        $began = hrtime(true);
        $found = $work();
        $milliseconds[] = (hrtime(true) - $began) / 1e6;
    }
    return ['milliseconds' => $milliseconds, 'longest' => $longestRecord(), 'found' => $found];
};

$results = array_map(static fn (\Closure $report): array => $measure($report, (int) $rounds), $reports);
$results['prune the year'] = $measure(static function () use ($analytics, $client): int {
    $removed = $analytics->prune('2026-01-01');
    settledMemory($client); // freeing it could delay a record too
    return $removed;
}, 1);
proc_close($probe);
echo json_encode($results);
