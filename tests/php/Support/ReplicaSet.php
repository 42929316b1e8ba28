<?php

declare(strict_types=1);

namespace Memcounter\Tests\Support;

use Memcounter\Client;

/** A primary, two replicas, real Sentinels and HAProxy, with the settings that the docs ship. */
final class ReplicaSet
{
    public const PASSWORD = 'sesame';
    private const EXAMPLE = Scratch::SOURCE . '/doc/examples/replicas';

    /** @var list<Daemon> the first begins as the primary */
    public readonly array $daemons;

    /** @var array<string, Process> by address */
    public readonly array $sentinels;

    /** HAProxy's two ways to the primary. */
    public readonly string $address;
    public readonly int $redisPort;

    private int $port;

    public function __construct(private Scratch $scratch, private ?string $sentinelPassword = null)
    {
        $this->port = $scratch->ports();
        $this->address = "tcp://127.0.0.1:$this->port";
        $this->redisPort = $this->port + 1;

        file_put_contents($file = "$scratch->folder/$this->port.password", self::PASSWORD);
        chmod($file, 0600);
        $options = ['--password-file', $file, '--replica-acks', '1', ...Cluster::NUMERIC_KEYS];
        $first = new Daemon($scratch, $options);
        $replica = fn () => new Daemon($scratch, [...$options, '--replica-of', "127.0.0.1:$first->redisPort"]);
        $this->daemons = [$first, $replica(), $replica()];
        $this->awaitReplicasOf($first);

        $sentinels = [];
        foreach (range($this->port + 2, $this->port + 4) as $port) {
            $sentinels["tcp://127.0.0.1:$port"] = $this->startSentinel($port);
        }
        $this->sentinels = $sentinels;
        $this->startHaproxy();
    }

    /** A client that asks the Sentinels. */
    public function client(mixed ...$options): Client
    {
        $options += ['timeout' => 30, 'password' => self::PASSWORD, 'sentinelPassword' => $this->sentinelPassword];
        return new Client(array_keys($this->sentinels), ...$options);
    }

    public function primary(): ?Daemon
    {
        $primaries = array_filter($this->daemons, fn ($daemon) => $this->tells($daemon->redisPort, 'accepts_writes:1'));
        return count($primaries) === 1 ? reset($primaries) : null;
    }

    /** Returns once a Sentinel has begun it. */
    public function requestFailover(): void
    {
        $this->awaitSentinels();
        Process::until('a failover', fn () => $this->tells($this->port + 2, 'OK', 'sentinel failover counters'));
    }

    /** Until each knows both replicas and the other Sentinels. */
    public function awaitSentinels(): void
    {
        foreach (range($this->port + 2, $this->port + 4) as $port) {
            Process::until('the Sentinels', fn () => $this->tells($port, 'slaves=2,sentinels=3'));
        }
    }

    public function awaitReplicasOf(Daemon $primary): void
    {
        Process::until('two replicas', fn () => $this->tells($primary->redisPort, 'connected_slaves:2'));
    }

    private function startSentinel(int $port): Process
    {
        $settings = strtr(
            file_get_contents(self::EXAMPLE . '/sentinel.conf'),
            ['11821' => $port, '11811' => $this->daemons[0]->redisPort, 'PASSWORD' => self::PASSWORD],
        );
        $settings .= $this->sentinelPassword === null ? '' : "requirepass $this->sentinelPassword\n";
        file_put_contents($file = "{$this->scratch->folder}/$port.conf", $settings);
        return $this->scratch->start(['redis-server', $file, '--sentinel'])->awaitPort($port);
    }

    private function startHaproxy(): void
    {
        $ports = ['11800' => $this->port, '11810' => $this->redisPort];
        foreach ($this->daemons as $index => $daemon) {
            $ports += [11801 + $index => $daemon->port, 11811 + $index => $daemon->redisPort];
        }
        $file = "{$this->scratch->folder}/$this->port.cfg";
        file_put_contents($file, strtr(file_get_contents(self::EXAMPLE . '/haproxy.cfg'), $ports));
        $haproxy = $this->scratch->start(['haproxy', '-db', '-f', $file], ['MEMCOUNTER_PASSWORD' => self::PASSWORD]);
        // Every server counts as up until its first check.
        foreach (['native/two', 'native/three', 'redis/two', 'redis/three'] as $server) {
            $haproxy->awaitOutput("$server is DOWN");
        }
    }

    /** Whether a daemon's or a Sentinel's answer has that text. */
    private function tells(int $port, string $text, string $command = 'info'): bool
    {
        $isSentinel = $port > $this->port && $port < $this->port + 5;
        $password = $isSentinel ? $this->sentinelPassword : self::PASSWORD;
        $login = $password === null ? '' : "REDISCLI_AUTH=$password";
        usleep(20_000);
        return str_contains((string) shell_exec("$login redis-cli -p $port $command 2>/dev/null"), $text);
    }
}
