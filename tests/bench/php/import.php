<?php

declare(strict_types=1);

// import.php ADDRESS FILE: imports a log, and prints the views that it added and the seconds that it took.

namespace Bench;

require __DIR__ . '/../../../vendor/autoload.php';
require __DIR__ . '/common.php';

$began = hrtime(true);
$imported = analytics(new \Memcounter\Client($argv[1], timeout: 60))->importLog($argv[2]);
echo json_encode([$imported->views, (hrtime(true) - $began) / 1e9]);
