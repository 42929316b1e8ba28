<?php

declare(strict_types=1);

namespace Memcounter\Tests\Support;

use InvalidArgumentException;
use Memcounter\Analytics;
use Memcounter\Client;
use Memcounter\RequestException;
use Memcounter\Shards;

abstract class TestCase extends \PHPUnit\Framework\TestCase
{
    protected const DAY = '2026-10-24';

    /** 15:00 of DAY in Kyiv. */
    protected const NOON = 1792843200;

    protected Scratch $scratch;

    protected function setUp(): void
    {
        $this->scratch = new Scratch();
    }

    protected function tearDown(): void
    {
        $output = $this->scratch->clear();
        if (preg_match('/Sanitizer|runtime error|Assertion|PHP (Warning|Notice|Deprecated|Fatal)/', $output)) {
            $this->fail($output);
        }
    }

    protected function daemon(string ...$options): Daemon
    {
        return new Daemon($this->scratch, $options);
    }

    protected static function analytics(Client|Shards|Daemon $target, mixed ...$options): Analytics
    {
        $client = $target instanceof Daemon ? $target->client() : $target;
        return new Analytics($client, ...$options + ['timezone' => 'Europe/Kyiv', 'secret' => 'a secret']);
    }

    /** For tests in which nothing may be sent: any request fails with a RequestException. */
    protected function nowhere(): Client
    {
        return new Client("unix://{$this->scratch->folder}/nothing");
    }

    protected static function figures(int $views, int $deduplicated): array
    {
        return ['views' => $views, 'deduplicated' => $deduplicated];
    }

    protected function assertRefused(string $reason, callable $call): void
    {
        $this->assertStringContainsString($reason, $this->thrown(InvalidArgumentException::class, $call)->getMessage());
    }

    protected function assertNotApplied(string $reason, callable $call): void
    {
        $this->assertFailure($reason, false, $call);
    }

    protected function assertMaybeApplied(string $reason, callable $call): void
    {
        $this->assertFailure($reason, true, $call);
    }

    protected function thrown(string $class, callable $call): \Throwable
    {
        try {
            $call();
        } catch (\Throwable $thrown) {
            return $thrown instanceof $class ? $thrown : throw $thrown;
        }
        $this->fail("no $class was thrown");
    }

    private function assertFailure(string $reason, bool $mayHaveBeenApplied, callable $call): void
    {
        $failure = $this->thrown(RequestException::class, $call);
        $this->assertStringContainsString($reason, $failure->getMessage());
        $this->assertSame($mayHaveBeenApplied, $failure->mayHaveBeenApplied, $failure->getMessage());
    }
}
