<?php

declare(strict_types=1);

namespace Memcounter\Tests;

use Memcounter\Client;
use Memcounter\Command;
use Memcounter\Shards;
use Memcounter\Status;
use Memcounter\Tests\Support\TestCase;

final class ClientTest extends TestCase
{
    private const LARGEST = '18446744073709551615';

    public function testCounters(): void
    {
        $client = $this->daemon()->client();
        $this->assertNull($client->get('1-123'));
        $this->assertSame(5, $client->set('1-123', 5));
        $this->assertSame(6, $client->inc('1-123'));
        $this->assertSame(-4, $client->dec('1-123', 10));
        $this->assertSame(-4, $client->get('01-0123'));
        $this->assertSame(0, $client->set(2));
        $this->assertSame(0, $client->get(2));
        $this->assertSame(PHP_INT_MIN, $client->set(3, PHP_INT_MIN));
        $this->assertSame(PHP_INT_MAX, $client->inc(4, PHP_INT_MAX));
        $this->assertSame(4, $client->flush());
        $this->assertSame(4, $client->stats()['counters']);
    }

    public function testPatterns(): void
    {
        $daemon = $this->daemon();
        $daemon->ask('set 3-10-32 5;set 3-10-15 2;set 3-11-32 9');
        $client = $daemon->client();
        $this->assertSame(14, $client->sum('3-*-30..40'));
        $this->assertSame(3, $client->count(3));
        $this->assertSame(['3-10-15' => 2, '3-10-32' => 5], $client->list('3-10'));
        $this->assertSame(['3-10-32' => 5], $client->list(3, 1, '3-10-15'));
        $this->assertSame(['3-11-32' => 9], $client->list(3, after: '3-10-32'));
        $this->assertSame([10 => 7, 11 => 9], $client->group(3, 2));
        $this->assertSame([32 => 14, 15 => 2], $client->top(3, 3));
        $this->assertSame([11 => 9], $client->top(3, 2, 1));
        $this->assertSame([[], [], []], [$client->list(4), $client->group(4, 1), $client->top(4, 1)]);
        $this->assertSame([1, 2, 0], [$client->del(3, 1), $client->del(3), $client->del(3)]);
    }

    public function testGuardsAndExpiry(): void
    {
        $client = $this->daemon()->client();
        $this->assertSame([true, false], [$client->atLeast(1, 0), $client->atLeast(1, 1)]);
        $this->assertSame([true, false], [$client->below(1, 1), $client->below(1, 0)]);
        $this->assertSame([true, false], [$client->once(1, 600), $client->once(1)]);
        $this->assertEqualsWithDelta(600, $client->ttl(1), 30);
        $this->assertSame([true, false, null], [$client->keep(1), $client->keep(1), $client->ttl(1)]);
        $this->assertSame([90, null], [$client->expire(1, 90), $client->expire(2, 90)]);
    }

    public function testACommandAloneThatDoesNothingThrows(): void
    {
        $client = $this->daemon()->client();
        $client->set('1-1', PHP_INT_MAX);
        $this->assertNotApplied('does not fit', fn () => $client->inc('1-1'));
        $this->assertNotApplied('is a branch', fn () => $client->inc('1'));
        $this->assertNotApplied('is a branch', fn () => $client->once('1-1-1'));
        $this->assertSame(PHP_INT_MAX, $client->get('1-1'));
    }

    public function testABatchIsOneRequestWithTypedResults(): void
    {
        $daemon = $this->daemon();
        $client = $daemon->client();
        $requests = $daemon->requestsDuring(function () use ($client, &$results) {
            $results = $client->batch([
                'set' => Command::set('1-1', PHP_INT_MAX),
                'missing' => Command::get('1-2'),
                'overflow' => Command::inc('1-1'),
                'conflict' => Command::inc('1'),
                'pairs' => Command::list('1'),
                'no pairs' => Command::list('2'),
                'holds' => Command::below('2', 1),
                'fails' => Command::atLeast('2', 1),
                'skipped' => Command::list('1'),
            ]);
        });
        $this->assertSame(1, $requests);
        $this->assertSame([
            'set' => PHP_INT_MAX, 'missing' => null, 'overflow' => Status::Overflow, 'conflict' => Status::Conflict,
            'pairs' => ['1-1' => PHP_INT_MAX], 'no pairs' => [], 'holds' => 0, 'fails' => Status::Failed,
            'skipped' => Status::Skipped,
        ], $results);
        $this->assertSame([], $this->nowhere()->batch([]));
    }

    public function testABatchThatIsTooLongAppliesNothing(): void
    {
        $client = $this->daemon()->client();
        $this->assertNotApplied('too long', fn () => $client->batch(array_fill(0, 9000, Command::inc(1))));
        $this->assertSame(range(1, 8000), $client->batch(array_fill(0, 8000, Command::inc(1))));
    }

    public function testTheIteratorPagesThroughMoreThanOneReplyHolds(): void
    {
        $client = $this->daemon()->client();
        $expected = [];
        foreach (array_chunk(range(1, 102_000), 3000) as $ids) {
            $client->batch(array_map(fn ($id) => Command::set("5-$id", $id), $ids));
            $expected += array_combine(array_map(fn ($id) => "5-$id", $ids), $ids);
        }
        $this->assertNotApplied('too big', fn () => $client->list(5));
        $this->assertTrue($expected === iterator_to_array($client->iterate(5)));
        $this->assertSame(array_slice($expected, 0, 4), iterator_to_array($client->iterate('5-1..4', 2)));
        $this->assertSame([], iterator_to_array($client->iterate(6)));
    }

    public function testLevelsAbovePhpsLargestIntegerSurvive(): void
    {
        $client = $this->daemon()->client();
        $client->set('1-9223372036854775808', 1);
        $client->set('1-' . self::LARGEST, 2);
        $client->set(self::LARGEST, 3);
        $this->assertSame(['9223372036854775808' => 1, self::LARGEST => 2], $client->group(1, 2));
        $this->assertSame(2, $client->sum('1-9223372036854775809..' . self::LARGEST));
        $this->assertSame(
            ['1-9223372036854775808' => 1, '1-' . self::LARGEST => 2, self::LARGEST => 3],
            iterator_to_array($client->iterate('*', 1)),
        );
        $this->assertSame(3, $client->get('000' . self::LARGEST));
    }

    public function testBadKeysAreRefusedBeforeAnythingIsSent(): void
    {
        $client = $this->nowhere();
        $bad = [
            '', '-', '1-', '-1', -1, '1--2', 'a', '1 5', '1;del 2', "1\n", "1\ndel 2", "1\r", "1\0", ' 1', '+1', '1.5',
            '1e3', '１', '{1}', '18446744073709551616', '1-100000000000000000000', implode('-', range(1, 17)),
            '1-5..4', '1-..4', '1-1..2..3', '**',
        ];
        foreach ($bad as $text) {
            foreach (['get', 'set', 'inc', 'dec', 'once', 'ttl', 'keep'] as $method) {
                $this->assertRefused('is not a key', fn () => $client->$method($text));
            }
            foreach (['max', 'min', 'see', 'expire'] as $method) {
                $this->assertRefused('is not a key', fn () => $client->$method($text, 1));
            }
            foreach (['sum', 'count', 'list', 'group', 'top', 'del', 'atLeast', 'below', 'distinct'] as $method) {
                $this->assertRefused('is not a pattern', fn () => $client->$method($text, 1));
            }
            $this->assertRefused('is not a key', fn () => $client->list(1, 1, $text));
        }
        $this->assertRefused('is not a key', fn () => $client->inc('1-*'));
        $this->assertRefused('"1\ndel 2"', fn () => $client->inc("1\ndel 2"));
    }

    public function testBadArgumentsAreRefused(): void
    {
        $client = $this->nowhere();
        $this->assertRefused('a limit must be from 1 to 100000', fn () => $client->del(1, 0));
        $this->assertRefused('a limit', fn () => $client->list(1, 100_001));
        $this->assertRefused('a depth', fn () => $client->group(1, 17));
        $this->assertRefused('seconds', fn () => $client->once(1, 0));
        $this->assertRefused('seconds', fn () => $client->expire(1, 1 << 32));
        $this->assertRefused('Command objects', fn () => $client->batch(['inc 1']));
        $this->assertRefused('tcp://HOST:PORT', fn () => new Client('127.0.0.1:11711'));
        $this->assertRefused('tcp://HOST:PORT', fn () => new Client('udp://127.0.0.1:11711'));
        $this->assertRefused('tcp://HOST:PORT', fn () => new Client('tcp://127.0.0.1:65536'));
        $this->assertRefused('timeout', fn () => new Client(timeout: 0));
        $this->assertRefused('timeout', fn () => new Client(timeout: NAN));
        $this->assertRefused('line break', fn () => new Client(password: "secret\ndel 1"));
    }

    public function testUnixSocketAndPassword(): void
    {
        $file = "{$this->scratch->folder}/password";
        file_put_contents($file, "open-sesame\n");
        chmod($file, 0600);
        $daemon = $this->daemon('--password-file', $file);
        $count = 0;
        foreach ([$daemon->address, $daemon->socket] as $address) {
            foreach ([false, true] as $persistent) {
                $wrong = new Client($address, 30, $persistent, 'a wrong guess');
                $this->assertNotApplied('password is wrong', fn () => $wrong->inc(1));
                $this->assertNotApplied('password is wrong', fn () => (new Client($address, 30, $persistent))->inc(1));
                $client = new Client($address, 30, $persistent, 'open-sesame');
                $this->assertSame(++$count, $client->inc(1));
            }
        }
        $this->assertStringNotContainsString('sesame', print_r($client, true));
    }

    public function testAPasswordThatOnlyReadsAppliesNothing(): void
    {
        $files = "{$this->scratch->folder}/password";
        foreach (['writer', 'reader'] as $who) {
            file_put_contents("$files.$who", "$who\n");
            chmod("$files.$who", 0600);
        }
        $daemon = $this->daemon('--password-file', "$files.writer", '--read-password-file', "$files.reader");
        $daemon->client(password: 'writer')->set(1, 5);
        foreach ([false, true] as $persistent) {
            $reader = $daemon->client(password: 'reader', persistent: $persistent);
            $this->assertNotApplied('the password only reads', fn () => $reader->charge(1, 1, 2));
            $this->assertSame(5, $reader->get(1));
        }
        $byRedis = new Shards("tcp://127.0.0.1:$daemon->redisPort", [$daemon->address], 30, password: 'reader');
        $this->assertNotApplied('NOPERM', fn () => $byRedis->batch(1, [Command::inc(1)]));
        $this->assertSame([5], $byRedis->batch(1, [Command::get(1)]));
    }
}
