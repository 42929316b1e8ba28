<?php

declare(strict_types=1);

namespace Memcounter\Tests;

use Memcounter\Client;
use Memcounter\Command;
use Memcounter\RequestException;
use Memcounter\Tests\Support\Cluster;
use Memcounter\Tests\Support\Process;
use Memcounter\Tests\Support\ReplicaSet;
use Memcounter\Tests\Support\TestCase;

/** With real Sentinels and HAProxy, the client follows the primary and keeps its promises. */
final class FailoverTest extends TestCase
{
    /** Each attempt raises a counter of its own. This holds the values that it may end with. */
    private array $allowed;
    private int $failures;

    protected function setUp(): void
    {
        parent::setUp();
        [$this->allowed, $this->failures] = [[], 0];
    }

    public function testEveryAttemptIsAppliedAsOftenAsItsCallSaid(): void
    {
        $set = new ReplicaSet($this->scratch);
        $clients = [
            $set->client(timeout: 0.5),
            $set->client(timeout: 0.5, persistent: true),
            new Client($set->address, 0.5, password: ReplicaSet::PASSWORD),
        ];
        $writers = array_map(fn ($client) => $client->inc(...), $clients);
        $writers[] = fn ($key) => $set->client(timeout: 0.5, persistent: true)->inc($key); // as under PHP-FPM
        $this->writeUntil($writers, fn () => true);

        $first = $set->primary();
        $set->requestFailover();
        $this->writeUntil($writers, fn () => !in_array($set->primary(), [$first, null], true));

        // It stops with requests in hand, and then dies.
        $second = $set->primary();
        $set->awaitReplicasOf($second);
        $second->process->freeze();
        array_map($this->attempt(...), $writers);
        $second->kill();
        $this->writeUntil($writers, fn () => true);

        $this->assertContains([null, 1], $this->allowed);
        $this->assertContains([null], $this->allowed);
        $this->assertApplied(iterator_to_array($set->client()->iterate('*')));
    }

    public function testAShardBehindHaproxyFailsOverAndNoKeyMoves(): void
    {
        $sets = [new ReplicaSet($this->scratch), new ReplicaSet($this->scratch)];
        $shards = (new Cluster($this->scratch, $sets, ReplicaSet::PASSWORD))->label()->shards(timeout: 2);
        $write = fn ($key) => $shards->batch($key % 20, [Command::inc($key), Command::see(['seen'], $key % 20)]);
        $writers = array_fill(0, 20, $write);
        $this->writeUntil($writers, fn () => true);

        $first = $sets[0]->primary();
        $sets[0]->requestFailover();
        $this->writeUntil($writers, fn () => !in_array($sets[0]->primary(), [$first, null], true));

        [$one, $other] = array_map(fn ($each) => iterator_to_array($each->iterate('0..999999999')), $shards->daemons);
        $this->assertApplied($one + $other);
        $routes = fn ($counters) => array_unique(array_map(fn ($key) => $key % 20, array_keys($counters)));
        $this->assertSame(20, count($routes($one)) + count($routes($other)));
        $this->assertSame(20, $shards->uniques(['seen']));
    }

    public function testRefusalsAreCertainAndSayWhy(): void
    {
        $set = new ReplicaSet($this->scratch, 'watchword');
        $this->assertSame(1, $set->client()->inc(1));
        foreach ([false, true] as $persistent) {
            $replica = $set->daemons[1]->client(persistent: $persistent, password: ReplicaSet::PASSWORD);
            $this->assertNotApplied('it is a replica', fn () => $replica->inc(1));
            Process::until('the replica', fn () => $replica->get(1) === 1);
        }

        // None of these is worth waiting for, so the day's timeout is never used.
        $mistakes = [
            ['has none of that name', ['primaryName' => 'other']],
            ['NOAUTH', ['sentinelPassword' => null]],
            ['WRONGPASS', ['sentinelPassword' => 'wrong']],
            ['NOAUTH', ['password' => null]],
            ['WRONGPASS', ['password' => 'wrong']],
        ];
        foreach ($mistakes as [$reason, $options]) {
            $client = $set->client(...$options, timeout: 86400);
            $this->assertNotApplied($reason, fn () => $client->inc(1));
        }
        $this->assertRefused('is empty', fn () => new Client([]));
        $this->assertSame(1, $set->client()->get(1));
        $this->assertStringNotContainsString('sesame', print_r($set->client(), true));
        $this->assertStringNotContainsString('watchword', print_r($set->client(), true));
    }

    public function testOneSentinelIsEnough(): void
    {
        $set = new ReplicaSet($this->scratch);
        [$dead, $silent, $sound] = array_values($set->sentinels);
        $dead->stop(SIGKILL);
        $silent->freeze();
        $client = $set->client(persistent: true);
        $this->assertSame(1, $client->inc(1));

        // What an aborted script left on the primary's socket is not taken for a reply.
        $address = "tcp://127.0.0.1:{$set->daemons[0]->redisPort}";
        $stream = stream_socket_client($address, flags: STREAM_CLIENT_CONNECT | STREAM_CLIENT_PERSISTENT);
        fwrite($stream, "GET 1\r\nNONSENSE\r\nINCR 2\r\n");
        $client = $set->client(persistent: true);
        $this->assertSame([2, 1], [$client->inc(1), $client->get(2)]);

        $sound->stop(SIGKILL);
        $this->assertSame(3, $client->inc(1));
        $this->assertNotApplied('cannot find the primary', fn () => $set->client(timeout: 0.3)->inc(1));
    }

    /** Until the condition holds, and after that every writer has succeeded. */
    private function writeUntil(array $writers, callable $holds): void
    {
        Process::until('the writers to succeed', function () use ($writers, $holds) {
            $held = $holds();
            $before = $this->failures;
            for ($round = 0; $round < 100 && $this->failures === $before; $round++) {
                array_map($this->attempt(...), $writers);
            }
            return $held && $this->failures === $before;
        });
    }

    private function attempt(callable $write): void
    {
        try {
            $write(count($this->allowed));
            $this->allowed[] = [1];
        } catch (RequestException $failure) {
            $this->allowed[] = $failure->mayHaveBeenApplied ? [null, 1] : [null];
            $this->failures++;
        }
    }

    private function assertApplied(array $counters): void
    {
        $isWrong = fn ($values, $key) => !in_array($counters[$key] ?? null, $values, true);
        $this->assertSame([], array_filter($this->allowed, $isWrong, ARRAY_FILTER_USE_BOTH));
    }
}
