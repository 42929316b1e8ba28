<?php

declare(strict_types=1);

namespace Memcounter\Tests\Support;

use Memcounter\Analytics;
use Memcounter\CustomDimension;

/** A daemon, and a site with the dashboard whose clock stands at NOON. */
abstract class DashboardTestCase extends TestCase
{
    protected Daemon $daemon;
    protected Analytics $analytics;
    protected Process $server;
    protected string $url;

    protected function setUp(): void
    {
        parent::setUp();
        $this->daemon = $this->daemon();
        $plan = new CustomDimension('plan', 1, ['free', 'pro']);
        $this->analytics = self::analytics($this->daemon, dimensions: [$plan]);
        $this->setClock(self::NOON);
        $this->serve();
    }

    protected function serve(array $environment = []): void
    {
        $port = $this->scratch->ports();
        $this->url = "http://127.0.0.1:$port/admin/stats";
        $this->server = $this->scratch->start(
            [
                PHP_BINARY, '-d', 'error_reporting=-1', '-d', 'log_errors=1', '-d', 'memory_limit=128M',
                '-S', "127.0.0.1:$port", __DIR__ . '/../Dashboard/site.php',
            ],
            $environment + [
                'AUTOLOAD' => Scratch::SOURCE . '/vendor/autoload.php',
                'MEMCOUNTER_ADDRESS' => $this->daemon->address,
                'TIMEOUT' => '30',
                'LD_PRELOAD' => glob('/usr/lib/*/faketime/libfaketime.so.1')[0],
                'FAKETIME_TIMESTAMP_FILE' => "{$this->scratch->folder}/clock",
                'FAKETIME_NO_CACHE' => '1',
                'FAKETIME_DONT_FAKE_MONOTONIC' => '1',
                'TZ' => 'UTC',
            ],
        )->awaitPort($port);
    }

    protected function setClock(int $time): void
    {
        file_put_contents("{$this->scratch->folder}/next-clock", gmdate('Y-m-d H:i:s', $time));
        rename("{$this->scratch->folder}/next-clock", "{$this->scratch->folder}/clock");
    }

    /** The arguments are those of record(). */
    protected function view(mixed $id, array $dimensions = [], int $daysAgo = 0, mixed ...$more): void
    {
        $more += ['type' => 'post', 'at' => self::NOON - $daysAgo * 86400];
        $this->analytics->record(...$more, id: $id, dimensions: $dimensions);
    }
}
