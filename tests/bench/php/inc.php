<?php

declare(strict_types=1);

// inc.php SECONDS memcounter|phpredis ADDRESS: increments random keys, one a call.

namespace Bench;

require __DIR__ . '/../../../src/php/autoload.php';
require __DIR__ . '/common.php';

[, $seconds, $library, $address] = $argv;
if ($library === 'memcounter') {
    $client = new \Memcounter\Client($address, timeout: 10);
    repeat((float) $seconds, static fn (): int => $client->inc('1-' . mt_rand(1, 10_000)));
} else {
    $redis = new \Redis();
    [, $host, $port] = preg_split('~://|:~', $address) + [2 => 0];
    $redis->connect($host, (int) $port, 10);
    repeat((float) $seconds, static fn (): int => $redis->incr('1-' . mt_rand(1, 10_000)));
}
