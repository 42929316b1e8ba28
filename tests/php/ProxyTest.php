<?php

declare(strict_types=1);

namespace Memcounter\Tests;

use Memcounter\Command;
use Memcounter\Key;
use Memcounter\Tests\Support\Cluster;
use Memcounter\Tests\Support\TestCase;

/** What twemproxy is particular about, and resharding with names. */
final class ProxyTest extends TestCase
{
    public function testABatchOfAnyLengthPassesTheProxy(): void
    {
        $shards = (new Cluster($this->scratch, 1))->shards();
        $calls = 0;
        foreach ([16_307, 32_643, 48_979] as $dropped) {
            // The echo in front has up to 26 bytes.
            foreach (range($dropped - 50, $dropped) as $length) {
                $this->assertSame([++$calls], $shards->batch(1, [Command::inc(str_repeat('0', $length) . '1')]));
            }
        }
    }

    public function testANameGoesWhereARedisClientsTagGoes(): void
    {
        $cluster = new Cluster($this->scratch, 3);
        $shards = $cluster->shards();
        foreach ([...range('a', 'p'), 'a b', 'a"\\;', 'Київ', '007', '-5'] as $name) {
            $cluster->redis('INCR', 'calls:{' . $name . '}');
            $count = [Command::count(['calls', '{' . $name . '}'])];
            $this->assertSame([1], $shards->batch([$name], $count));
            $this->assertSame([1], $shards->batch(Key::join([$name]), $count));
        }
        foreach ([[''], ['{}'], ["\r\n"], array_fill(0, 16, str_repeat('x', 1024))] as $root => $route) {
            $this->assertSame([1], $shards->batch($route, [Command::inc($root)]));
        }
    }

    public function testNamesAndSketchesAreResharded(): void
    {
        $old = (new Cluster($this->scratch, 3))->label();
        $new = new Cluster($this->scratch, 2);
        [$before, $after, $one] = [$old->shards(), $new->shards(), $this->daemon()->client()];
        $names = [...range(1, 20), '', 'a-b', '"-"', 'a=1,b;', "\r\n", '042', '{x}', '+PONG', str_repeat('"', 1024)];
        foreach ($names as $place => $name) {
            $members = range(100 * $place, 100 * $place + 300);
            $site = array_map(fn ($member) => Command::see(['site', 'all'], $member), $members);
            $before->batch([$name], [
                Command::set(['views', 'a-b', $name], -$place),
                Command::expire(['views', 'a-b', $name], 5000),
                Command::set(["root $place", $name], $place),
                ...$site,
            ]);
            $one->batch($site);
            $before->batch(['own', $name], [Command::see(['own', $name], 'ann'), Command::expire(['own', $name], 900)]);
            $before->batch(['own', $name], [Command::see(['own', $name], 'bob')]);
        }
        array_map(fn ($daemon) => $daemon->set(['views', 'zone'], 2), $before->daemons);

        $rules = ['--route', 'views=3', '--route', '"own"=all', '--route', '*=2', '--copy', '"views"-"zone"'];
        $new->reshardFrom($old->list(), ...$rules)->succeed();

        foreach ($names as $place => $name) {
            $key = ['views', 'a-b', $name];
            $reads = [Command::get($key), Command::get(["root $place", $name]), Command::get(['views', 'zone'])];
            $this->assertSame([-$place, $place, 2], $after->batch([$name], $reads));
            $this->assertEqualsWithDelta([5000], $after->batch([$name], [Command::ttl($key)]), 120);
            $own = ['own', $name];
            $this->assertSame([2], $after->batch($own, [Command::uniques($own)]));
            $this->assertEqualsWithDelta([900], $after->batch($own, [Command::ttl($own)]), 120);
        }
        $this->assertSame([$one->uniques(['site'])], $after->batch(['all'], [Command::uniques(['site', 'all'])]));
    }

    /**
     * @testWith ["on"]
     *           ["off"]
     */
    public function testARedisClientFindsItsKeysAfterResharding(string $numericKeys): void
    {
        $options = ['--redis-numeric-keys', $numericKeys];
        $old = (new Cluster($this->scratch, 2, options: $options))->label();
        $new = new Cluster($this->scratch, 3, options: $options);
        $forms = ['hits#', 'user:#', 'user:{#}:a', 'user:#:', ':#:a-b', 'a;"#', '1-#', '0#:b:c:d:e:f:g:h:i:j:k:l:m'];
        $forms = $numericKeys === 'on' ? $forms : [...$forms, '#', '0#', '#-1', '{#}', '#:1'];
        $keys = array_merge(...array_map(fn ($id) => str_replace('#', "$id", $forms), range(2, 12)));
        foreach ($keys as $place => $key) {
            $old->redis('INCRBY', $key, "$place");
            $old->redis('HINCRBY', "77$key", ":$place", "$place");
        }

        $new->reshardFrom($old->list(), '--route', '*=redis')->succeed();

        foreach ($keys as $place => $key) {
            $this->assertSame($place, $new->redis('GET', $key), $key);
            $this->assertSame($place, $new->redis('HGET', "77$key", ":$place"), $key);
        }
    }

    public function testManyPagesOfCountersThatEachHaveTheirOwnRoute(): void
    {
        $daemon = $this->daemon(...Cluster::NUMERIC_KEYS);
        $new = new Cluster($this->scratch, 3);
        foreach (array_chunk(range(1, 12_000), 1000) as $ids) {
            $daemon->client()->batch(array_map(fn ($id) => Command::set(['usage', "key-$id"], $id), $ids));
        }
        $daemon->client()->expire(['usage'], 5000);
        $new->reshardFrom($daemon->address, '--route', 'usage=2')->succeed();

        $shards = $new->shards();
        $this->assertSame(12_000, array_sum(array_map(fn ($shard) => $shard->count(['usage']), $shards->daemons)));
        foreach (range(1, 12_000, 97) as $id) {
            $this->assertSame([$id], $shards->batch(["key-$id"], [Command::get(['usage', "key-$id"])]));
        }
        foreach ($shards->daemons as $shard) {
            $this->assertEqualsWithDelta(5000, $shard->ttl(['usage']), 120);
        }
    }

    public function testANewShardThatRefusesStopsTheResharding(): void
    {
        $old = (new Cluster($this->scratch, 2))->label();
        $old->daemons[0]->ask('set 5-1 ' . PHP_INT_MAX);
        $old->daemons[1]->ask('set 5-0 1;set 5-1 1');
        $tool = (new Cluster($this->scratch, 2))->reshardFrom($old->list(), '--route', '5=2');
        $this->assertSame(1, $tool->wait());
        $this->assertStringContainsString('refused add 5-1 1: the result does not fit', $tool->output());
    }
}
