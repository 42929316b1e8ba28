<?php

declare(strict_types=1);

// fill.php ADDRESS DAYS AGGREGATES_A_DAY [VALUE...]: fills the first days of 2025, with a custom
// dimension if it is given values. Recording them all would take ten minutes, so it records two
// days, and writes their counters and sketches in random order under the other dates.

namespace Bench;

use Memcounter\Client;
use Memcounter\CustomDimension;

require __DIR__ . '/../../../src/php/autoload.php';
require __DIR__ . '/common.php';

[, $address, $days, $aggregates] = $argv;
$plans = array_slice($argv, 4);
$client = new Client($address, timeout: 60);
$analytics = analytics($client, $plans ? [new CustomDimension('plan', 1, $plans)] : []);
$noon = static fn (int $day): int => gmmktime(12, 0, 0, 1, 1 + $day, 2025);

$values = openValues() + ($plans ? ['plan' => $plans] : []);
mt_srand(1);
$models = [];
$result = ['views' => 0];
foreach ([0, 1] as $day) {
    $date = gmdate('Ymd', $noon($day));
    for ($views = 0; ($missing = $aggregates - $client->count("9000-40-$date")) > 0;) {
        for ($calls = []; $missing > 0; $missing--) {
            [$id, $dimensions, $visitor] = view($values);
            $calls[] = ['post', $id, $dimensions, $visitor, "$date-" . $views++, $noon($day)];
        }
        $analytics->recordMany($calls);
    }
    $commands = [];
    foreach ($client->iterate("9000-40..73-$date") as $key => $value) {
        $commands[] = "set $key $value";
    }
    shuffle($commands);
    $requests = array_map(static fn (array $part): string => implode(';', $part), array_chunk($commands, 300));
    $models[] = [$date, $views, $requests];
    $result['views'] += $views;
}

$withMarkers = $client->stats()['memory_bytes'];
$markers = $client->del('9000-3..4');
$result['bytes_a_marker'] = ($withMarkers - settledMemory($client)) / $markers;

for ($day = count($models); $day < $days; $day++) {
    [$date, $views, $requests] = $models[$day % count($models)];
    foreach (str_replace("-$date-", gmdate('-Ymd-', $noon($day)), $requests) as $request) {
        $client->connection->request($request);
    }
    $result['views'] += $views;
}
echo json_encode($result);
