<?php

declare(strict_types=1);

namespace Memcounter\Tests;

use Memcounter\Command;
use Memcounter\CustomDimension;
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

        $this->assertNotApplied('closed by resharding', fn () => $before->record('post'));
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
        $daemon = $this->daemon();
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

        $old->tool('label', '--force', '--shards', $old->list())->succeed();
        $history->check(self::analytics($old->shards()), 2);
    }

    public function testAWriterThatWasNotStoppedIsNoticed(): void
    {
        $old = (new Cluster($this->scratch, 2))->label();
        $new = new Cluster($this->scratch, 2);
        $write = fn () => $old->redis('INCR', '9000-10-1-1-{1-1}');
        $failure = $this->thrown(\RuntimeException::class, fn () => self::reshardHere($old, $new, $write));
        $this->assertStringContainsString('totals of root 9000 differ', $failure->getMessage());
        $this->assertSame(1, $new->tool('check', '--shards', $new->list())->wait());
    }

    /** Reshards in this process, so that a test can step in. */
    private static function reshardHere(Cluster $old, Cluster $new, \Closure $onStep): void
    {
        (new Resharder($old->shards()->daemons, $new->shards(), new Routes(['9000=5-6'], ['9000-0']), $onStep))->run();
    }
}
