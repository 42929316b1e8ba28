<?php

declare(strict_types=1);

// bulk.php ADDRESS COUNT: records so many views in batches, imports as many rows of CSV, and forgets
// the busiest subject. For each it prints how many views that was, and the seconds.

namespace Bench;

require __DIR__ . '/../../../src/php/autoload.php';
require __DIR__ . '/common.php';

[, $address, $count] = $argv;
$analytics = analytics(new \Memcounter\Client($address, timeout: 60));
$csv = tmpfile();
fputcsv($csv, ['date', 'type', 'id', ...array_keys(VALUES), 'views']);
$calls = [];
mt_srand(1);
for ($n = 0; $n < $count; $n++) {
    [$id, $dimensions, $visitor] = view();
    $calls[] = ['post', $id, $dimensions, $visitor, "event $n"];
    fputcsv($csv, [sprintf('2025-01-%02d', 1 + intdiv(30 * $n, (int) $count)), 'post', $id, ...$dimensions, 1]);
}

$steps = [
    'recordMany' => static fn (): int => array_sum(array_map(
        static fn (array $some): int => count($analytics->recordMany($some)),
        array_chunk($calls, 1000),
    )),
    'importCsv' => static fn (): int => $analytics->importCsv(stream_get_meta_data($csv)['uri'])->views,
    'forget' => static fn (): int => $analytics->forget('post', 1),
];
$results = [];
foreach ($steps as $name => $step) {
    $began = hrtime(true);
    $results[$name] = [$step(), (hrtime(true) - $began) / 1e9];
}
echo json_encode($results);
