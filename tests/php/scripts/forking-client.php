<?php

declare(strict_types=1);

// forking-client.php ADDRESS PERSISTENT: a parent and its child go on using one client.

require __DIR__ . '/../../../src/php/autoload.php';

$client = new Memcounter\Client($argv[1], timeout: 10, persistent: $argv[2] === '1');
$client->ping();
$child = pcntl_fork();
$step = $child === 0 ? 1 : -1;
for ($count = 1; $count <= 500; $count++) {
    if ($client->inc($child === 0 ? 1 : 2, $step) !== $count * $step) {
        exit(1);
    }
}
if ($child !== 0) {
    pcntl_wait($status);
    exit(pcntl_wexitstatus($status));
}
