<?php

declare(strict_types=1);

// dashboard.php ADDRESS ROUNDS: makes the dashboard's pages for 2025, which fill.php has filled.
// For each it prints the milliseconds of every round, and the views in its headline.

namespace Bench;

use Memcounter\Client;
use Memcounter\Dashboard;

require __DIR__ . '/../../../vendor/autoload.php';
require __DIR__ . '/common.php';

[, $address, $rounds] = $argv;
$year = ['from' => '2025-01-01', 'to' => '2025-12-31'];
$month = ['from' => '2025-12-02'] + $year;
$mobile = ['where' => ['device' => 'mobile']];
$pages = [
    'the whole dashboard, a year' => $year,
    '30 days' => $month,
    'one day, by hour' => ['from' => '2025-12-31'] + $year,
    'a year of the busiest subject' => $year + ['type' => 'post', 'id' => '1'],
    '30 days, only mobile' => $month + $mobile,
    'a year, only mobile' => $year + $mobile,
    'a year, only one country' => $year + ['where' => ['country' => 'PL']],
    'a year, only one source' => $year + ['where' => ['source' => 'telegram']],
];

$results = [];
foreach ($pages as $name => $query) {
    for ($round = 0; $round < $rounds; $round++) {
        $began = hrtime(true);
        $dashboard = new Dashboard(analytics(new Client($address, timeout: 60)), allow: static fn (): bool => true);
        $page = $dashboard->respond($query);
        $results[$name]['milliseconds'][] = (hrtime(true) - $began) / 1e6;
        if (preg_match('~<div id="views">.*?<strong>([\d,]+)<~s', $page->body, $headline) !== 1) {
            throw new \RuntimeException("$name has the status $page->status and no figures");
        }
        $results[$name]['views'] = (int) str_replace(',', '', $headline[1]);
    }
}
echo json_encode($results);
