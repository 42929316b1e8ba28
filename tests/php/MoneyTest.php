<?php

declare(strict_types=1);

namespace Memcounter\Tests;

use Memcounter\Charge;
use Memcounter\Command;
use Memcounter\Decision;
use Memcounter\Level;
use Memcounter\Tests\Support\Cluster;
use Memcounter\Tests\Support\Daemon;
use Memcounter\Tests\Support\TestCase;
use Memcounter\Wire\Decimal;

/** Decimals, charges and limits, on one daemon and on shards. */
final class MoneyTest extends TestCase
{
    public function testAFractionIsAStringAndAWholeValueAnInt(): void
    {
        $client = $this->daemon()->client();
        $this->assertSame(['0.1', '0.3', 1], array_map(fn ($by) => $client->add('1-1', $by), ['0.1', '0.2', '0.70']));
        $this->assertSame(['-0.25', '0.75'], [$client->put('1-"a.b"', '-0.250'), $client->inc('1-"a.b"')]);
        $this->assertSame(['1.75', '0.75'], [$client->sum(1), $client->get('1-"a.b"')]);
        $this->assertSame([1 => 1, 'a.b' => '0.75'], $client->top(1, 2));
        $this->assertSame(['1-1' => 1, '1-"a.b"' => '0.75'], iterator_to_array($client->iterate(1)));
        $this->assertSame([[1, 1], ['a.b', '0.75']], $client->rows(Command::group(1, 2)));
        $this->assertSame(['1.5', '1.25'], [$client->max(2, '1.5'), $client->min(2, '1.25')]);
        $all = [1, Level::any()];
        $this->assertSame([true, false], [$client->atLeast($all, '1.75'), $client->below($all, '1.75')]);
    }

    public function testOnlyAWholeFloatIsTaken(): void
    {
        foreach ([0.1, 0.5, 1e17, NAN, INF] as $float) {
            $this->assertRefused('give a string', fn () => $this->nowhere()->add(1, $float));
        }
        $this->assertSame('below 1 3', Command::below(1, ceil(2.5))->text);
    }

    public function testArithmeticIsTheDaemons(): void
    {
        $client = $this->daemon()->client();
        mt_srand(1);
        $alphabet = fn () => ['0', '9', '0123456789'][mt_rand(0, 2)];
        $digits = fn () => substr(str_shuffle(str_repeat($alphabet(), 18)), -mt_rand(1, 18));
        $random = fn () => Decimal::of((mt_rand(0, 1) ? '-' : '') . $digits() . (mt_rand(0, 3) ? ".{$digits()}" : ''));
        for ($turn = 0; $turn < 2000; $turn++) {
            [$a, $b] = [$random(), $random()];
            [$put, $larger, , $sum] = $client->batch([
                Command::put(1, $a), Command::max(1, $b), Command::put(1, $a), Command::add(1, $b),
            ]);
            $this->assertSame([$a, $sum, $a], [$put, Decimal::add($a, $b), Decimal::subtract($sum, $b)]);
            $this->assertSame($larger, Decimal::compare($a, $b) > 0 ? $a : $b);
        }
        $this->assertSame('-18446744073709551616', Decimal::add(PHP_INT_MIN, PHP_INT_MIN));
    }

    public function testAChargeCountsOnceAndNeverPassesItsBudget(): void
    {
        $client = $this->daemon()->client();
        $client->put(['wallet'], '0.0003');
        $pay = fn ($event) => (array) $client->charge(['wallet'], '0.000123', ['event', $event]);
        $spend = fn ($event) => (array) $client->charge(['spent'], '0.5', ['spending', $event], cap: 1, seconds: 600);
        $outcomes = fn (...$all) => array_map(fn ($one) => (array) new Charge(...$one), $all);
        $this->assertSame(
            $outcomes([true, false, '0.000177'], [true, false, '0.000054'], [false, false, '0.000054']),
            array_map($pay, [1, 2, 3]),
        );
        $this->assertSame($outcomes([true, true, '0.000054']), [$pay(1)]);
        $this->assertSame(
            $outcomes([true, false, '0.5'], [true, true, '0.5'], [true, false, 0], [false, false, 0]),
            array_map($spend, [1, 1, 2, 3]),
        );
        $this->assertNotApplied('is a branch', fn () => $client->charge(['event'], 0, ['other']));
        $this->assertNull($client->get(['other']));
    }

    public function testALimiterSaysWhenToRetry(): void
    {
        $daemon = new Daemon($this->scratch, now: self::NOON);
        $client = $daemon->client();
        $this->assertEquals(new Decision(true, 1, 0), $client->limit(1, 3, 60, cost: 2));
        $this->assertEquals(new Decision(false, 1, 20), $client->limit(1, 3, 60, cost: 2));
        $daemon->setClock(self::NOON + 19);
        $this->assertEquals(new Decision(false, 1, 1), $client->limit(1, 3, 60, cost: 2));
        $daemon->setClock(self::NOON + 20);
        $this->assertEquals(new Decision(true, 0, 0), $client->limit(1, 3, 60, cost: 2));
    }

    public function testShardsGiveTheExactTotalsOfOneDaemon(): void
    {
        $cluster = (new Cluster($this->scratch, 3))->label();
        [$shards, $single] = [$cluster->shards(), $this->daemon()->client()];
        mt_srand(2);
        foreach (range(1, 200) as $event) {
            $customer = ['ann', 'bob', 7, 10, '-5', '042'][mt_rand(0, 5)] . mt_rand(0, 3);
            $key = ['spent', $customer, ['sms', 'mail', 3][mt_rand(0, 2)]];
            $charge = [$key, ['0.1', '0.000000000000000001', 2][mt_rand(0, 2)], ['event', $customer, $event], '4.2'];
            $this->assertSame((array) $single->charge(...$charge), (array) $shards->charge([$customer], ...$charge));
        }
        $this->assertSame($single->sum(['spent']), $shards->sum(['spent']));
        foreach ([[['spent'], 2], [['spent'], 3], [['event'], 2]] as $query) {
            $this->assertSame($single->group(...$query), $shards->group(...$query));
            $ranking = $single->top(...$query, limit: 100);
            $this->assertSame(array_slice($ranking, 1, 9, true), $shards->top(...$query, limit: 9, skip: 1));
        }
        $this->assertEquals(new Decision(true, 2, 0), $shards->limit(['ann'], ['bucket', 'ann'], 3, 60));
        $tooFew = $cluster->shards(daemons: array_slice($cluster->addresses(), 1));
        $this->assertNotApplied('lists 2', fn () => $tooFew->sum(1));
    }
}
