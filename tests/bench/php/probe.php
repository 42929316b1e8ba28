<?php

declare(strict_types=1);

// probe.php ADDRESS: records about every half millisecond, until its input ends. For each line of
// input it prints the longest that a call has taken since the line before, in milliseconds.

namespace Bench;

require __DIR__ . '/../../../src/php/autoload.php';
require __DIR__ . '/common.php';

$analytics = analytics(new \Memcounter\Client($argv[1], timeout: 60));
for ($event = 0, $longest = 0;; $event++) {
    [$id, $dimensions, $visitor] = view();
    $began = hrtime(true);
    $analytics->record('post', $id, $dimensions, $visitor, $event, gmmktime(12, 0, 0, 6, 1, 2026));
    $longest = max($longest, hrtime(true) - $began);

    [$input, $none] = [[STDIN], null];
    if (stream_select($input, $none, $none, 0, 500) === 1) {
        if (fgets(STDIN) === false) {
            exit;
        }
        echo $longest / 1e6, "\n";
        $longest = 0;
    }
}
