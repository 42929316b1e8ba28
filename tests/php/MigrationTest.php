<?php

declare(strict_types=1);

namespace Memcounter\Tests;

use Memcounter\Analytics;
use Memcounter\Client;
use Memcounter\CustomDimension;
use Memcounter\MigrationException;
use Memcounter\Recorded;
use Memcounter\RequestException;
use Memcounter\Sharding\Deployment;
use Memcounter\Shards;
use Memcounter\Tests\Support\Cluster;
use Memcounter\Tests\Support\Daemon;
use Memcounter\Tests\Support\TestCase;

/** On the history in layout1/, which release 1.0.0 wrote. */
final class MigrationTest extends TestCase
{
    /** @var list<Daemon> */
    private array $daemons;
    private Client|Shards $target;

    public static function deployments(): array
    {
        return ['one daemon' => ['single'], 'shards' => ['shards']];
    }

    /** @dataProvider deployments */
    public function testEveryReportComesThrough(string $kind): void
    {
        $views = $this->open($kind);
        $reports = [
            fn () => $views->total(self::DAY, self::DAY), fn () => $views->top(self::DAY, self::DAY),
            fn () => $views->visitors(self::DAY, self::DAY), fn () => $views->totals('post', [42]),
            fn () => $views->prune(self::DAY), fn () => $views->forget('post', 42),
        ];
        foreach ($reports as $report) {
            $this->assertStringContainsString('migrate', $this->thrown(MigrationException::class, $report)->reason);
        }
        $this->assertSame(array_sum($this->askAll('count 9000-10')), $views->migrate());
        $this->assertSame(0, $views->migrate());
        $this->assertReports('reports', $views);
        $this->assertSame('2026-10-25', $views->visitorsKnownFrom());
        $this->assertSame($views->total(self::DAY, self::DAY), $views->hourly(self::DAY)['unknown']);
        $this->assertSame(0, array_sum($this->askAll('count 9000-1..31')));
        $this->assertLessThan(10_000, array_sum($this->askAll('sum 9000')));
        $this->assertNotContains('O', $this->askAll('sum 9000'));
        $this->assertSame(Recorded::FirstView, $views->record('post', 42, visitor: 'new', at: self::NOON));
    }

    /** @dataProvider deployments */
    public function testViewsThatAreRecordedBeforeItAndDuringItAreKept(string $kind): void
    {
        $views = $this->open($kind);
        $writer = Deployment::of($this->target)->writer;
        $late = self::read("late-requests-$kind");
        foreach ($late as $request) {
            $this->assertStringNotContainsString('I', $writer->request(...$request));
            $views->record('home', metric: 'new', at: self::NOON);
        }
        $views->migrate(fn () => $views->record('home', metric: 'meanwhile', at: self::NOON));
        $this->assertReports('late-reports', $views);
        $this->assertSame(30, $views->total(self::DAY, self::DAY, metric: 'new')['views']);
        $this->assertSame(3 * count($this->daemons), $views->total(self::DAY, self::DAY, metric: 'meanwhile')['views']);

        // An old process now fails on its zone's guard, rather than write where no report looks.
        foreach ($late as $request) {
            $this->assertMatchesRegularExpression('/^(\d+;){1,2}F(;S)+$/', $writer->request(...$request));
        }
    }

    /** @dataProvider deployments */
    public function testARunThatFailsAtAnyStepCanBeResumed(string $kind): void
    {
        $views = $this->open($kind);
        // The last daemon refuses to close, to end a day that has been copied, and to take the last day's views.
        foreach (['set 9000-0-1-0', 'max', 'set 9000-0-7-20261024'] as $text) {
            $port = $this->scratch->ports();
            $addresses = array_column($this->daemons, 'address');
            $this->scratch->script('relay', $port, array_pop($addresses), $text)->awaitOutput('listening');
            $broken = $this->target instanceof Shards
                ? new Shards($this->target->proxy->address, [...$addresses, "tcp://127.0.0.1:$port"], 30)
                : new Client("tcp://127.0.0.1:$port", 30);
            $this->thrown(RequestException::class, self::configured($broken)->migrate(...));
            $this->thrown(MigrationException::class, fn () => $views->total(self::DAY, self::DAY));
            array_map(fn ($daemon) => $daemon->restart(), $this->daemons);
        }
        $views->migrate();
        $this->assertReports('reports', $views);
    }

    public function testTheOldSettingsStillBind(): void
    {
        $this->open('single');
        $clashes = [
            'those of Europe/Kiev, not of UTC' => ['timezone' => 'UTC'],
            'place 3 belongs to the dimension year' => ['dimensions' => [new CustomDimension('theme', 3, [])]],
        ];
        foreach (['before', 'after'] as $_) {
            foreach ($clashes as $reason => $options) {
                $this->assertNotApplied($reason, self::analytics($this->target, ...$options)->migrate(...));
                $this->assertNotApplied($reason, fn () => self::analytics($this->target, ...$options)->record('post'));
            }
            // A configuration without the custom dimensions moves them all the same.
            self::analytics($this->target)->migrate();
        }
        $this->assertReports('reports', self::configured($this->target));
    }

    public function testAnOldZoneIsKnownByANameThatTheSystemHasDropped(): void
    {
        $daemon = $this->daemon();
        $daemon->ask('set 9000-0-1-0 ' . (crc32('us/pacific-new') + 1));
        $this->assertNotApplied('those of US/Pacific-New', self::analytics($daemon)->migrate(...));
        $this->assertSame(0, self::analytics($daemon, timezone: 'America/Los_Angeles')->migrate());
    }

    public function testARecordIsOneRequestBeforeItToo(): void
    {
        $views = $this->open('single');
        $views->record('post', 1, visitor: 'ann');
        $this->assertSame(1, $this->daemons[0]->requestsDuring(fn () => $views->record('post', 1, visitor: 'bob')));
    }

    private function open(string $kind): Analytics
    {
        $cluster = $kind === 'shards' ? new Cluster($this->scratch, 3, now: self::NOON) : null;
        $this->daemons = $cluster->daemons ?? [new Daemon($this->scratch, now: self::NOON)];
        foreach ($this->daemons as $position => $daemon) {
            $daemon->restartOn(__DIR__ . '/layout1/' . ($cluster ? 'shard' . ($position + 1) : 'single') . '.dat');
        }
        $this->target = $cluster?->shards() ?? $this->daemons[0]->client();
        return self::configured($this->target);
    }

    /** As the history was written, but for the zone's newer name. */
    private static function configured(Client|Shards $target): Analytics
    {
        return self::analytics($target, dimensions: [
            new CustomDimension('plan', 1, ['free', 'pro']),
            new CustomDimension('year', 3, [2026, 0, '007', '____________']),
        ]);
    }

    private function assertReports(string $file, Analytics $views): void
    {
        foreach (self::read($file) as [$method, $arguments, $answer]) {
            $this->assertSame($answer, $views->$method(...$arguments), $method . json_encode($arguments));
        }
    }

    private function askAll(string $request): array
    {
        return array_map(fn ($daemon) => $daemon->ask($request), $this->daemons);
    }

    private static function read(string $name): array
    {
        return array_map(fn ($line) => json_decode($line, true), file(__DIR__ . "/layout1/$name.jsonl"));
    }
}
