<?php

declare(strict_types=1);

namespace Memcounter\Tests;

use Memcounter\Command;
use Memcounter\Key;
use Memcounter\Recorded;
use Memcounter\RequestException;
use Memcounter\Shards;
use Memcounter\Status;
use Memcounter\Tests\Support\Cluster;
use Memcounter\Tests\Support\History;
use Memcounter\Tests\Support\Scratch;
use Memcounter\Tests\Support\TestCase;

final class ShardingTest extends TestCase
{
    public static function setUps(): array
    {
        return ['plain' => [null, false], 'with a password, persistent' => ['sesame', true]];
    }

    /** @dataProvider setUps */
    public function testShardsGiveTheAnswersOfOneDaemon(?string $password, bool $persistent): void
    {
        $cluster = (new Cluster($this->scratch, 3, $password))->label();
        $shards = $cluster->shards(daemons: array_reverse($cluster->addresses()), persistent: $persistent);
        $views = self::analytics($shards);
        $history = (new History(4))->record($views, 800);
        $history->checkMarkers($views);
        $history->check($views);
        $history->forget($views, 'post', 42)->check($views, 3);

        $homes = [];
        foreach ($shards->daemons as $index => $daemon) {
            $this->assertGreaterThan(50, $daemon->count('9000-40'));
            foreach (array_keys($daemon->list('9000-3..4') + $daemon->list('9000-40..51')) as $key) {
                $homes[Key::join(array_slice(Key::split($key), 4, 2))][$index] = true;
            }
        }
        $this->assertSame(1, max(array_map(count(...), $homes)));

        $aggregates = array_sum(array_map(fn ($daemon) => $daemon->count('9000-40'), $shards->daemons));
        $this->assertSame($aggregates, $views->prune('2030-01-01'));
        $this->assertSame(self::figures(0, 0), $views->total('2020-01-01', '2030-01-01'));
    }

    public function testAWrongPasswordAppliesNothing(): void
    {
        $cluster = new Cluster($this->scratch, 1, 'sesame');
        $inc = fn ($password) => $cluster->shards(password: $password)->batch(1, [Command::inc(1)]);
        $this->assertNotApplied('invalid password', fn () => $inc('wrong'));
        $this->assertNotApplied('NOAUTH', fn () => $inc(null));
        $this->assertSame([1], $inc('sesame'));
    }

    public function testABatchGoesWhereARedisClientsTagGoes(): void
    {
        $cluster = new Cluster($this->scratch, 3);
        $shards = $cluster->shards();
        foreach (range(0, 30) as $id) {
            $cluster->redis('INCRBY', "3-{{$id}}", '5');
            $this->assertSame(
                [5, 4, Status::Failed],
                $shards->batch("00$id", [Command::atLeast("3-$id", 1), Command::dec("3-$id"), Command::once("3-$id")]),
            );
        }
        $this->assertRefused('is not a key', fn () => $shards->batch("1\r\n", []));
    }

    public function testWhatAnAbortedScriptLeftOnTheProxyIsNeverTheReply(): void
    {
        $cluster = new Cluster($this->scratch, 2);
        $stream = stream_socket_client($cluster->proxy, flags: STREAM_CLIENT_CONNECT | STREAM_CLIENT_PERSISTENT);
        fwrite($stream, "*4\r\n$4\r\nEVAL\r\n$14\r\necho 7;set 2 9\r\n$1\r\n1\r\n$1\r\n1\r\n");
        $this->assertSame([1, 9], $cluster->shards(persistent: true)->batch(1, [Command::inc(1), Command::get(2)]));
    }

    public function testWhileAShardIsDownItsSubjectsAndAllReportsFail(): void
    {
        $cluster = (new Cluster($this->scratch, 3))->label();
        $views = self::analytics($cluster->shards());
        $record = fn ($id) => $views->record('post', $id, [], 'ann', "event $id", self::NOON);
        $cluster->daemons[1]->kill();

        $failed = [];
        foreach (range(1, 60) as $id) {
            try {
                $record($id);
            } catch (RequestException) {
                $failed[] = $id;
            }
        }
        $this->assertNotApplied('cannot connect', fn () => $views->total(self::DAY, self::DAY));

        $cluster->daemons[1]->start();
        $counted = array_filter(range(1, 60), fn ($id) => $record($id) !== Recorded::Retry);
        $this->assertSame($failed, array_values($counted));
        $this->assertSame(count($failed), $cluster->daemons[1]->client()->count('9000-40'));
        $this->assertEqualsWithDelta(20, count($failed), 15);
        $this->assertSame(self::figures(60, 60), $views->total(self::DAY, self::DAY));
    }

    public function testAShardThatCameBackEmptyFailsUntilTheLossIsAccepted(): void
    {
        $cluster = (new Cluster($this->scratch, 2))->label();
        $views = self::analytics($cluster->shards());
        $recordAll = fn () => array_map(fn ($id) => $views->record('post', $id, at: self::NOON), range(1, 40));
        $recordAll();
        $cluster->daemons[0]->restartEmpty();

        $this->assertNotApplied('has no shard label', fn () => $views->daily(self::DAY, self::DAY));
        $this->assertNotApplied('has no shard label', fn () => $views->prune(self::DAY));
        $this->assertSame(1, $cluster->tool('check', '--shards', $cluster->list())->wait());
        $this->assertSame(1, $cluster->tool('label', '--shards', $cluster->list())->wait());
        $this->assertNotApplied('has no shard label', $recordAll);
        $this->assertSame('0', $cluster->daemons[0]->ask('count *'));

        $cluster->tool('label', '--force', '--shards', $cluster->list())->succeed();
        $left = (int) $cluster->daemons[1]->ask('sum 9000-40');
        $this->assertSame($left, $views->total(self::DAY, self::DAY)['views']);
    }

    public function testAReportNeedsEveryShardOnce(): void
    {
        $cluster = (new Cluster($this->scratch, 3))->label();
        $stranger = (new Cluster($this->scratch, 3))->label()->daemons[2]->address;
        [$one, $two, $three] = $cluster->addresses();
        $lists = [
            'is shard 1 of 3, but the configuration lists 2' => [$one, $two],
            'is shard 1 of 3, but the configuration lists 4' => [$one, $two, $three, $three],
            'are both shard 2' => [$one, $two, $cluster->daemons[1]->socket],
            'different sets' => [$one, $two, $stranger],
        ];
        foreach ($lists as $reason => $daemons) {
            $views = self::analytics($cluster->shards(daemons: $daemons));
            $this->assertNotApplied($reason, fn () => $views->total(self::DAY, self::DAY));
            $this->assertNotApplied($reason, fn () => $views->breakdown('os', self::DAY, self::DAY));
            $this->assertNotApplied($reason, fn () => $views->top(self::DAY, self::DAY));
        }

        $alone = self::analytics($cluster->daemons[0]);
        $this->assertNotApplied('is shard 1 of 3', fn () => $alone->total(self::DAY, self::DAY));
        $this->assertNotApplied('is shard 1 of 3', fn () => $alone->record('post'));
    }

    public function testAPruningThatFailsHalfwaySaysSo(): void
    {
        $cluster = (new Cluster($this->scratch, 2))->label();
        $record = self::analytics($cluster->shards())->record(...);
        array_map(fn ($id) => $record('post', $id, at: self::NOON), range(1, 20));

        // A real daemon cannot be stopped at just that moment, so a relay stands before the second.
        $port = $this->scratch->ports();
        $this->scratch->script('relay', $port, $cluster->daemons[1]->address, 'del')->awaitOutput('listening');
        $views = self::analytics($cluster->shards(daemons: [$cluster->daemons[0]->address, "tcp://127.0.0.1:$port"]));
        $this->assertMaybeApplied('run it again', fn () => $views->prune('2030-01-01'));
        $this->assertSame('0', $cluster->daemons[0]->ask('count 9000-40'));
    }

    public function testADaemonWithAHistoryDoesNotBecomeAShardByItsLabel(): void
    {
        $cluster = new Cluster($this->scratch, 2);
        $recordAll = fn ($views) => array_map(fn ($id) => $views->record('post', $id, at: self::NOON), range(1, 20));
        $recordAll(self::analytics($cluster->daemons[0]));
        $tool = $cluster->tool('label', '--shards', $cluster->list());
        $this->assertSame(1, $tool->wait());
        $this->assertStringContainsString('use reshard', $tool->output());

        $cluster->tool('label', '--force', '--shards', $cluster->list())->succeed();
        $recordAll($views = self::analytics($cluster->shards()));
        $this->assertSame(40, $views->total(self::DAY, self::DAY)['views']);
        $this->assertNotApplied('on two shards', fn () => $views->top(self::DAY, self::DAY));

        $new = new Cluster($this->scratch, 2);
        $places = ['--from', $cluster->list(), '--to', $new->list(), '--proxy', $new->proxy];
        $new->tool('reshard', '--route', '9000=5-6', '--copy', '9000-0', ...$places)->succeed();
        $top = self::analytics($new->shards())->top(self::DAY, self::DAY, limit: 30);
        $this->assertSame(array_fill(1, 20, 2), array_column($top, 'views', 'id'));
    }

    public function testTheExampleStartsThreeShardsAndStopsThem(): void
    {
        $port = $this->scratch->ports();
        $example = $this->scratch->start([Scratch::SOURCE . '/doc/examples/shards/run', $port])->awaitOutput('Proxy:');
        preg_match('/^Shards: (.*)$/m', $example->output(), $list);
        $shards = new Shards("tcp://127.0.0.1:$port", explode(',', $list[1]), 30);
        $views = self::analytics($shards);
        (new History(5))->record($views, 100)->check($views, 2);
        $this->assertCount(3, array_filter($shards->daemons, fn ($daemon) => $daemon->count('9000-40') > 0));

        $example->stop();
        $this->assertNotApplied('cannot connect', fn () => $views->record('post'));
        $this->assertNotApplied('cannot connect', fn () => $views->total(self::DAY, self::DAY));
    }
}
