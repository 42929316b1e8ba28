<?php

declare(strict_types=1);

namespace Memcounter\Tests;

use Memcounter\Command;
use Memcounter\Level;
use Memcounter\Sharding\Sketch;
use Memcounter\Status;
use Memcounter\Tests\Support\Cluster;
use Memcounter\Tests\Support\Daemon;
use Memcounter\Tests\Support\TestCase;

/** Extremes, ranks, sketches and limiters, on one daemon and on shards. */
final class CountingTest extends TestCase
{
    public function testExtremesAndRanks(): void
    {
        $client = $this->daemon()->client();
        $this->assertSame([50, 50], [$client->max(['best', 'ann'], 50), $client->max(['best', 'ann'], 20)]);
        $this->assertSame([90, 70], [$client->min(['best', '1 2'], 90), $client->min(['best', '1 2'], 70)]);
        $this->assertSame([1, 2, null], array_map(fn ($who) => $client->rank(['best'], 2, $who), ['1 2', 'ann', 7]));
        $this->assertSame([2, 0], [$client->distinct(['best'], 2), $client->distinct(['worst'], 2)]);
        $this->assertNotApplied('is a branch', fn () => $client->max(['best'], 1));
    }

    public function testSketches(): void
    {
        $client = $this->daemon()->client();
        $this->assertSame([true, false], [$client->see([4, 'UA'], 42), $client->see([4, 'UA'], '42')]);
        $this->assertSame([true, true], [$client->see([4, 'UA'], '";del *'), $client->see([4, 7], 42)]);
        $this->assertSame([2, [7 => 1, 'UA' => 2]], [$client->uniques(4), $client->uniques(4, 2)]);
        $this->assertSame([[7, 1], ['UA', 2]], $client->rows(Command::uniques(4, 2)));
        $this->assertSame([0, []], [$client->uniques(5), $client->uniques(5, 2)]);
    }

    public function testGuards(): void
    {
        $client = (new Daemon($this->scratch, now: self::NOON))->client();
        $client->batch([Command::inc(['calls', 1], 2), Command::inc(['calls', 'x'])]);
        $all = ['calls', Level::any()];
        $this->assertSame([true, false], [$client->atLeast($all, 3), $client->below($all, 3)]);
        $this->assertTrue($client->below(['calls', '*'], 1));

        $this->assertSame([2, Status::Failed], $client->batch([Command::rate(1, 3, 60), Command::rate(1, 3, 60, 3)]));
        $this->assertSame([true, false], [$client->rate(1, 3, 60, cost: 2), $client->rate(1, 3, 60)]);
        $this->assertSame([0], $client->batch([Command::rate(1, 3, 60, cost: 0)]));
        $this->assertRefused('tokens', fn () => $client->rate(1, 0, 60));
    }

    public function testTheEstimateIsTheDaemonsAtEverySize(): void
    {
        $client = $this->daemon()->client();
        mt_srand(1);
        // Registers as they are after this many members each, which no test could add one by one.
        foreach ([0.0001, 0.01, 0.027, 0.028, 0.3, 1, 2.5, 5, 40, 1e4, 1e9, 1e13, 4e14, 1e20] as $load) {
            $rank = fn () => max(0, min(51, (int) ceil(log($load / -log(mt_rand(1, 1 << 30) / (2 ** 30 + 1)), 2))));
            $flagged = fn ($rank) => $rank === 0 ? 0 : $rank + 64 * mt_rand(0, 3);
            $registers = array_map($flagged, array_map($rank, range(1, 16384)));
            // A member leaves two flags in its word.
            $words = array_map(fn ($word) => $word | 0xc0, array_filter(unpack('P*', pack('C*', ...$registers))));
            foreach (array_chunk($words, 1000, true) as $part) {
                $set = fn ($number, $word) => Command::set(["n$load", "\0hll", $number - 1], $word);
                $client->batch(array_map($set, array_keys($part), $part));
            }
            $this->assertSame($client->uniques(["n$load"]), Sketch::estimate($words), "at $load");
        }
    }

    public function testShardsGiveTheUniquesOfOneDaemon(): void
    {
        $shards = (new Cluster($this->scratch, 3))->label()->shards();
        $one = $this->daemon()->client();
        mt_srand(2);
        $places = ['UA', '-5', '042', '', 'a;b', 7, '18446744073709551615'];
        foreach (range(1, 150) as $page) {
            $commands = [Command::inc(['visitors', 'plain', $page]), Command::see(['visitors', 99, $page], 1)];
            foreach (range(1, 400) as $_) {
                $key = ['visitors', mt_rand(0, 1) ? 1 : mt_rand(1, 60), $places[mt_rand(0, 6)]];
                $commands[] = Command::see($key, mt_rand(0, 1) ? mt_rand(1, 30_000) : 'id' . mt_rand(1, 30_000));
            }
            // Its words are numbered as the pages are, at the same depth.
            $commands[] = Command::see(['visitors', 'shallow'], $page);
            $shards->batch(["/page/$page"], $commands);
            $one->batch($commands);
        }

        $this->assertGreaterThan(30_000, $one->uniques(['visitors']));
        $patterns = [['visitors'], ['visitors', Level::range(2, 9)], '*-*-"UA"', '*-*-""*', ['visitors', 99, 5], 8];
        foreach ($patterns as $pattern) {
            foreach ([null, 1, 2, 3, 4, 5] as $depth) {
                $this->assertSame($one->uniques($pattern, $depth), $shards->uniques($pattern, $depth));
            }
        }
    }

    public function testUniquesNeedsEveryLabelledShard(): void
    {
        $cluster = new Cluster($this->scratch, 2);
        $this->assertSame(0, $cluster->shards()->uniques(4));
        $cluster->label()->daemons[0]->restartEmpty();
        $this->assertNotApplied('has no shard label', fn () => $cluster->shards()->uniques(4));
    }

    public function testOneShardAnswersOnlyForPatternsThatLieOnIt(): void
    {
        $shards = (new Cluster($this->scratch, 3))->shards();
        $route = ['a b', 7];
        $shards->batch($route, [Command::inc([1, ...$route, 'x'], 5), Command::see([2, ...$route], 'ann')]);
        $queries = fn (...$levels) => [
            Command::distinct([1, ...$levels], 4), Command::rank([1, ...$levels], 4, 'x'),
            Command::uniques([2, ...$levels]), Command::atLeast([1, ...$levels, Level::any()], 5),
            Command::below([1, ...$levels, Level::prefix('x')], 6),
        ];
        $this->assertSame([1, 1, 1, 5, 5], $shards->batch($route, $queries(...$route)));
        foreach ([...$queries(), ...$queries('a b', Level::any()), ...$queries('a b', 8)] as $query) {
            $this->assertRefused("only one shard's part", fn () => $shards->batch($route, [Command::inc(3), $query]));
        }
        $this->assertSame([0, null], $shards->batch($route, [Command::below([9, '*'], 1), Command::get(3)]));
    }
}
