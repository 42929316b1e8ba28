<?php

declare(strict_types=1);

// calls.php SECONDS memcounter|phpredis SOCKET CALL: makes one kind of call over and over.

namespace Bench;

use Memcounter\Client;
use Memcounter\Command;

const BATCH = 100;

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
        'rank' => static fn (): ?int => $client->rank(['scores'], 2, $page()),
        'group' => static fn (): array => $client->group(['scores'], 2),
        'uniques' => static fn (): int => $client->uniques(['visitors', 20261024]),
        'once' => static fn (): bool => $client->once(['events', mt_rand()], 600),
        'batch' => static function () use ($client, $page): array {
            $commands = [];
            for ($n = 0; $n < BATCH; $n++) {
                $commands[] = Command::inc(['batched', 20261024, $page()]);
            }
            return $client->batch($commands);
        },
    ];
} else {
    $redis = new \Redis();
    $redis->connect($socket, 0, 10);
    $calls = [
        'inc' => static fn (): int => $redis->incr('views:20261024:' . $page()),
        'see' => static fn (): mixed => $redis->pfAdd('visitors:20261024', ['visitor ' . mt_rand()]),
        'max' => static fn (): int => $redis->rawCommand('ZADD', 'scores', 'GT', mt_rand(), $page()),
        'top' => static fn (): array => $redis->zRevRange('scores', 0, 999, true),
        'rank' => static fn (): mixed => $redis->zRevRank('scores', $page()),
        'group' => static fn (): array => $redis->zRange('scores', 0, -1, true),
        'uniques' => static fn (): int => $redis->pfCount('visitors:20261024'),
        'once' => static fn (): bool => $redis->set('events:' . mt_rand(), '1', ['nx', 'ex' => 600]),
        'batch' => static function () use ($redis, $page): array {
            $redis->pipeline();
            for ($n = 0; $n < BATCH; $n++) {
                $redis->incr('batched:20261024:' . $page());
            }
            return $redis->exec();
        },
    ];
}
repeat((float) $seconds, $calls[$call]);
