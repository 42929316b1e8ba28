<?php

declare(strict_types=1);

// forking-client.php ADDRESS PERSISTENT RENEW: a parent and its child go on with one client, or make new ones.

require __DIR__ . '/../../../src/php/autoload.php';

$connect = fn () => new Memcounter\Client($argv[1], timeout: 10, persistent: $argv[2] === '1');
$client = $connect();
$client->ping();
$child = pcntl_fork();
$client = $argv[3] === '1' ? $connect() : $client;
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
