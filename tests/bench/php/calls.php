<?php

declare(strict_types=1);

// calls.php SECONDS memcounter|phpredis SOCKET CALL: makes one kind of call over and over.

namespace Bench;

use Memcounter\Client;

require __DIR__ . '/../../../src/php/autoload.php';
require __DIR__ . '/common.php';

[, $seconds, $library, $socket, $call] = $argv;
$page = static fn (): string => '/blog/a-post-about-' . mt_rand(1, 10_000);
if ($library === 'memcounter') {
    $client = new Client("unix://$socket", timeout: 10);
    $calls = [
        'inc' => static fn (): int => $client->inc(['views', 20261024, $page()]),
        'see' => static fn (): bool => $client->see(['visitors', 20261024], 'visitor ' . mt_rand()),
        'max' => static fn (): int => $client->max(['scores', $page()], mt_rand()),
        'top' => static fn (): array => $client->top(['scores'], 2, 1000),
    ];
} else {
    $redis = new \Redis();
    $redis->connect($socket, 0, 10);
    $calls = [
        'inc' => static fn (): int => $redis->incr('views:20261024:' . $page()),
        'see' => static fn (): mixed => $redis->pfAdd('visitors:20261024', ['visitor ' . mt_rand()]),
        'max' => static fn (): int => $redis->rawCommand('ZADD', 'scores', 'GT', mt_rand(), $page()),
        'top' => static fn (): array => $redis->zRevRange('scores', 0, 999, true),
    ];
}
repeat((float) $seconds, $calls[$call]);
