<?php

// Usage: php phpredis.php PORT PASSWORD. Prints what test_clients.py expects of every client.

declare(strict_types=1);

$connect = function (int $port, string $password): Redis {
    $redis = new Redis();
    $redis->pconnect('127.0.0.1', $port);
    $redis->auth($password);
    return $redis;
};

// The first connection goes back to the pool, and is checked with ECHO when it is taken again.
$set = $connect((int) $argv[1], $argv[2])->set('1-{5}', 40, ['ex' => 900]);
$redis = $connect((int) $argv[1], $argv[2]);

echo json_encode([
    'set' => $set,
    'incr' => $redis->incrBy('1-{5}', 2),
    'mget' => array_map(fn ($value) => $value === false ? null : $value, $redis->mGet(['1-{5}', '9'])),
    'expires' => $redis->ttl('1-{5}') > 0,
    'pipeline' => $redis->pipeline()->incr('2')->incr('2')->exec(),
    'multi' => $redis->multi()->decr('3')->exists('3')->del('2')->exec(),
    'eval' => $redis->eval('once 4;once 4;inc 5', ['4'], 1),
    'error' => $redis->set('views', 'many') ?: $redis->getLastError(),
]);
