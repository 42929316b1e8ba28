<?php

declare(strict_types=1);

namespace Memcounter\Tests;

use Memcounter\Command;
use Memcounter\CustomDimension;
use Memcounter\Sharding\Label;
use Memcounter\Sharding\Resharder;
use Memcounter\Sharding\Routes;
use Memcounter\Tests\Support\Cluster;
use Memcounter\Tests\Support\History;
use Memcounter\Tests\Support\TestCase;

final class ReshardingTest extends TestCase
{
    private const ANALYTICS = ['--route', '9000=5-6', '--copy', '9000-0'];

    public static function sizes(): array
    {
        return ['2 to 3' => [2, 3, null], '4 to 2, with a password' => [4, 2, 'sesame']];
    }

    /** @dataProvider sizes */
    public function testAnalyticsKeepsItsHistoryMarkersAndSettings(int $from, int $to, ?string $password): void
    {
        $old = (new Cluster($this->scratch, $from, $password))->label();
        $new = new Cluster($this->scratch, $to, $password);
        $plan = ['dimensions' => [new CustomDimension('plan', 1, [])]];
        $before = self::analytics($old->shards(), ...$plan);
        $history = (new History($from))->record($before, 700);

        $new->reshardFrom($old->list(), ...self::ANALYTICS)->succeed();

        $this->assertNotApplied('READONLY', fn () => $before->record('post'));
        $this->assertNotApplied('closed by resharding', fn () => $before->total(self::DAY, self::DAY));
        foreach ($new->shards()->daemons as $daemon) {
            $this->assertSame($old->shards()->daemons[0]->list('9000-0'), $daemon->list('9000-0'));
            foreach ([3 => 24 * 3600, 4 => 48 * 3600] as $section => $seconds) {
                $left = array_map($daemon->ttl(...), array_keys($daemon->list("9000-$section")));
                $this->assertEqualsWithDelta([$seconds, $seconds], [min($left), max($left)], 120);
            }
        }
        $after = self::analytics($new->shards(), ...$plan);
        $history->check($after, 4);
        $history->checkMarkers($after);
        $history->record($after, 200)->check($after, 4);
        $history->forget($after, 'post', 42)->check($after, 2);
    }

    public function testOneDaemonBecomesShards(): void
    {
        $daemon = $this->daemon(...Cluster::NUMERIC_KEYS);
        $history = (new History(6))->record(self::analytics($daemon), 300);
        $new = new Cluster($this->scratch, 3);
        $new->reshardFrom($daemon->address, ...self::ANALYTICS)->succeed();

        $this->assertNotApplied('closed by resharding', fn () => self::analytics($daemon)->record('post'));
        array_map(fn ($shard) => $shard->restart(), $new->daemons);
        $history->check(self::analytics($new->shards()), 4);
    }

    public function testOtherRootsMoveByTheirOwnLevels(): void
    {
        $old = (new Cluster($this->scratch, 2))->label();
        $new = new Cluster($this->scratch, 3);
        foreach (range(1, 40) as $id) {
            $old->redis('INCRBY', "3-$id", (string) -$id);
            $old->redis('INCRBY', "3-{{$id}}", (string) (3 * $id)); // a second spelling splits some counters
            $old->shards()->batch($id, [
                Command::set("1-$id", PHP_INT_MAX),
                Command::inc("2-20261024-$id-7"),
                Command::expire('2-20261024', 5000),
                Command::expire("2-20261024-$id", 1000 * $id),
            ]);
        }
        $old->shards()->batch(1, array_map(fn ($n) => Command::set("4-1-$n"), range(1, 4000)));

        $rules = ['--route', '1=2', '--route', '2=3', '--route', '3=all', '--route', '4=2'];
        $new->reshardFrom($old->list(), ...$rules)->succeed();

        foreach (range(1, 40) as $id) {
            $this->assertSame(PHP_INT_MAX, $new->redis('GET', "1-{{$id}}"));
            $this->assertSame(2 * $id, $new->redis('GET', "3-$id"));
            $keys = ['2-20261024', "2-20261024-$id", "2-20261024-$id-7", "1-$id"];
            $left = $new->shards()->batch($id, array_map(Command::ttl(...), $keys));
            $this->assertEqualsWithDelta([5000, 1000 * $id], array_slice($left, 0, 2), 120);
            $this->assertSame([null, null], array_slice($left, 2));
        }
        $this->assertSame([4000], $new->shards()->batch(1, [Command::count(4)]));
    }

    public function testMistakesStopItBeforeAnythingChanges(): void
    {
        $old = (new Cluster($this->scratch, 2))->label();
        $new = new Cluster($this->scratch, 2);
        $other = new Cluster($this->scratch, 3);
        $old->redis('INCR', '5-1');
        $state = fn () => array_map(fn ($daemon) => $daemon->ask('list *'), [...$old->daemons, ...$new->daemons]);
        $before = $state();

        $good = ['--from' => $old->list(), '--to' => $new->list(), '--proxy' => $new->proxy, '--route' => '5=2'];
        $mistakes = [
            ['no --route or --copy covers the key 5-1', ['--route' => '6=2']],
            ['too short', ['--route' => '5=3']],
            ['is not a route', ['--route' => '5=3-2']],
            ['the configuration lists 1', ['--from' => $old->daemons[0]->address]],
            ['is not empty', ['--to' => $old->list()]],
            ['does not lead to exactly', ['--proxy' => $other->proxy]],
            ['does not lead to exactly', ['--proxy' => $old->proxy]],
            ['does not lead to exactly', ['--to' => $new->daemons[0]->address]],
            ['does not lead to exactly', ['--to' => $new->list() . ",{$other->daemons[0]->address}"]],
            ['with --redis-numeric-keys off', ['--from' => $this->daemon()->address]],
            ['has no option "--form"', ['--form' => '']],
        ];
        foreach ($mistakes as [$reason, $change]) {
            $options = $change + $good;
            $tool = $new->tool('reshard', ...array_merge(...array_map(null, array_keys($options), $options)));
            $this->assertSame(1, $tool->wait());
            $this->assertStringContainsString($reason, $tool->output());
            $this->assertSame($before, $state());
        }
    }

    public function testARunThatIsCutShortCanBeRepeatedOrUndone(): void
    {
        $old = (new Cluster($this->scratch, 2))->label();
        $new = new Cluster($this->scratch, 2);
        $history = (new History(7))->record(self::analytics($old->shards()), 200);

        $steps = 0;
        $this->thrown(\LogicException::class, function () use ($old, $new, &$steps) {
            self::reshardHere($old, $new, function (string $step) use (&$steps) {
                if (str_starts_with($step, 'copying') && ++$steps === 2) {
                    throw new \LogicException('cut short');
                }
            });
        });
        $halfCopied = self::analytics($new->shards());
        $this->assertNotApplied('no shard label', fn () => $halfCopied->daily(self::DAY, self::DAY));
        $this->assertSame(1, $new->reshardFrom($old->list(), ...self::ANALYTICS)->wait());

        $fresh = new Cluster($this->scratch, 3);
        $fresh->reshardFrom($old->list(), ...self::ANALYTICS)->succeed();
        $history->check(self::analytics($fresh->shards()), 2);

        $old->tool('reopen', '--shards', $old->list())->succeed();
        $history->record(self::analytics($old->shards()), 20)->check(self::analytics($old->shards()), 2);
    }

    public function testAWriterThatWasNotStoppedLosesNothing(): void
    {
        $old = (new Cluster($this->scratch, 2, options: ['--journal', 'off']))->label();
        $new = new Cluster($this->scratch, 3);
        $shards = $old->shards();
        $acknowledged = 0;
        $write = function () use ($shards, &$acknowledged) {
            $id = $acknowledged % 50;
            $shards->batch($id, [Command::inc([5, $id]), Command::expire(5, 5000)]);
            $acknowledged++;
        };
        $tool = $new->reshardFrom($old->list(), '--route', '5=2');
        $this->assertNotApplied('READONLY', function () use ($write) {
            for ($deadline = time() + 60; time() < $deadline;) {
                $write();
            }
        });
        $tool->succeed();
        $this->assertSame($acknowledged, $new->shards()->sum(5));

        foreach ($old->daemons as $daemon) {
            $daemon->restart();
            $this->assertSame('ERO', $daemon->ask('inc 5-1'));
        }
        $old->tool('reopen', '--shards', $old->list())->succeed();
        $this->assertSame($acknowledged, $old->shards()->sum(5));
        $this->assertSame(['1', '1'], array_map(fn ($daemon) => $daemon->ask('inc 6'), $old->daemons));
    }

    public static function faults(): array
    {
        return [
            ['new', 'add 5-1-1 0.000000000000000001', 'get 5-1-1 is 2 on the old shards, but 2.000000000000000001'],
            ['new', 'del 5-1-2', 'get 5-1-2 is 0 on the old shards, but N'],
            ['new', 'del 7', 'get 7 is 1 on the old shards, but N'],
            ['new', 'keep 5', 'ttl 5 is'],
            ['new', 'keep 5;expire 5 600', 'ttl 5 is'],
            ['new', 'unindex 5-1', 'indexed 5-1 is 1 on the old shards, but N'],
            ['new', 'rate 5-2 9 86400', 'buckets 5-2 is'],
            ['new', 'del 5-3;see 5-3 "bob"', 'but N'],
            ['old', 'unfreeze', 'was reopened during the copy'],
        ];
    }

    /** @dataProvider faults */
    public function testADifferenceIsFoundThoughTheCountersExpire(string $side, string $request, string $reason): void
    {
        $clusters = ['old' => (new Cluster($this->scratch, 1))->label(), 'new' => new Cluster($this->scratch, 1)];
        $clusters['old']->daemons[0]->ask(
            'set 5-1-1 2;set 5-1-2 0;index 5-1;expire 5 5000;set 7 1;rate 5-2 9 86400;see 5-3 "ann"'
        );
        $spoil = fn (string $step) => str_starts_with($step, 'comparing')
            && $clusters[$side]->daemons[0]->ask($request);
        $reshard = fn () => self::reshardHere($clusters['old'], $clusters['new'], $spoil, new Routes(['5=2'], ['7']));
        $this->assertStringContainsString($reason, $this->thrown(\RuntimeException::class, $reshard)->getMessage());
        $this->assertSame(1, $clusters['new']->tool('check', '--shards', $clusters['new']->list())->wait());
    }

    public function testNothingExpiresEarlierThanItWouldHave(): void
    {
        $old = (new Cluster($this->scratch, 2))->label();
        $new = new Cluster($this->scratch, 1);
        $old->daemons[0]->ask('inc 1-1;expire 1 600;inc 2-1;expire 2 600;set 3-1 0;expire 3-1 600;once 4-1 600');
        $old->daemons[1]->ask('inc 1-2;expire 1 5000;inc 2-2;put 3-1 0.5;once 4-1 5000');
        $new->reshardFrom($old->list(), '--route', '*=2')->succeed();

        $client = $new->daemons[0]->client();
        $this->assertEqualsWithDelta([5000, 5000], [$client->ttl(1), $client->ttl('4-1')], 120);
        $this->assertSame([null, null, '0.5'], [$client->ttl(2), $client->ttl('3-1'), $client->get('3-1')]);
    }

    public function testKeysThatExpireAllTheWhileAreNeitherKeptNorADifference(): void
    {
        $old = (new Cluster($this->scratch, 2))->label();
        $new = new Cluster($this->scratch, 2);
        $shards = $old->shards();
        $fill = function (string $step) use ($shards) {
            foreach (str_starts_with($step, 'closing') ? range(1, 1500) : [] as $id) {
                $shards->batch($id, [
                    Command::inc(['stays', $id]),
                    Command::once(['marker', $id, "event $id"], 1),
                    Command::see(['sketch', $id], $id),
                    Command::expire(['sketch', $id], 1),
                    Command::rate(['bucket', $id], 1, 1),
                ]);
            }
        };
        self::reshardHere($old, $new, $fill, new Routes(['*=2'], []));
        $figures = array_map(fn ($daemon) => $daemon->stats(), $new->shards()->daemons);
        $lasting = array_sum(array_map(fn ($stats) => $stats['counters'] - $stats['deadlines'], $figures));
        $this->assertSame([1500, 1500 + 2 * count(Label::reads())], [$new->shards()->sum(['stays']), $lasting]);
    }

    public function testDecimalsIndexesSortedSetsAndBucketsMove(): void
    {
        $old = (new Cluster($this->scratch, 2))->label();
        $new = new Cluster($this->scratch, 3);
        foreach (range(1, 20) as $id) {
            $old->shards()->batch($id, [
                Command::put([1, $id, 'ann'], "-0.{$id}1"),
                Command::put([3, $id, "\0hll", 2048], '0.5'),
                Command::index([1, $id]),
                Command::rate([2, $id], 30, 86400, $id),
                Command::rate([4, $id], 100_000_000, 4_000_000_000, 99_000_000),
            ]);
            $old->redis('ZADD', "board:$id", '1', '10', '1', '9', "$id.5", 'ann');
        }
        $new->reshardFrom($old->list(), '--route', 'board=redis', '--route', '*=2')->succeed();

        foreach (range(1, 20) as $id) {
            $reads = [Command::get([1, $id, 'ann']), Command::unindex([1, $id]), Command::rate([2, $id], 30, 86400, 0)];
            $this->assertSame(["-0.{$id}1", 1, 30 - $id], $new->shards()->batch($id, $reads));
            $left = $new->shards()->batch($id, [Command::rate([4, $id], 100_000_000, 4_000_000_000, 0)])[0];
            $this->assertEqualsWithDelta(1_000_000, $left, 100);
            $rank = fn ($member) => $new->redis('ZRANK', "board:$id", $member);
            $this->assertSame([0, 1, 2], array_map($rank, ['10', '9', 'ann']));
        }
        $this->assertSame([0, 10], [$new->shards()->sum(2), $new->shards()->sum(3)]);
    }

    /** Reshards in this process, so that a test can step in. */
    private static function reshardHere(Cluster $old, Cluster $new, \Closure $onStep, ?Routes $routes = null): void
    {
        $routes ??= new Routes(['9000=5-6'], ['9000-0']);
        (new Resharder($old->shards()->daemons, $new->shards(), $routes, $onStep))->run();
    }
}
