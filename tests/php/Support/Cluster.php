<?php

declare(strict_types=1);

namespace Memcounter\Tests\Support;

use Memcounter\Shards;

/** Daemons behind a real twemproxy, with the settings that the docs ship. */
final class Cluster
{
    public const NUMERIC_KEYS = ['--redis-numeric-keys', 'on'];

    /** @var list<Daemon|ReplicaSet> */
    public readonly array $daemons;
    public readonly int $port;
    public readonly string $proxy;
    private array $passwordOption = [];

    /** @param int|list<ReplicaSet> $shards how many daemons to start, or what stands in their place */
    public function __construct(
        private Scratch $scratch,
        int|array $shards,
        private ?string $password = null,
        ?int $now = null,
        array $options = [],
    ) {
        $this->port = $scratch->ports();
        $this->proxy = "tcp://127.0.0.1:$this->port";
        $files = "$scratch->folder/$this->port";

        $shipped = file_get_contents(Scratch::SOURCE . '/doc/examples/shards/nutcracker.yml');
        $settings = strstr($shipped, '  servers:', true);
        $settings = strtr($settings, [':11720' => ":$this->port"]);
        if ($password !== null) {
            file_put_contents("$files.password", "$password\n");
            chmod("$files.password", 0600);
            $this->passwordOption = ['--password-file', "$files.password"];
            $settings .= "  redis_auth: $password\n";
        }
        $options = [...self::NUMERIC_KEYS, ...$this->passwordOption, ...$options];
        $this->daemons = is_array($shards)
            ? $shards
            : array_map(fn () => new Daemon($scratch, $options, $now), range(1, $shards));
        $settings .= "  servers:\n";
        foreach ($this->daemons as $position => $daemon) {
            $settings .= "    - 127.0.0.1:$daemon->redisPort:1 shard" . ($position + 1) . "\n";
        }
        file_put_contents("$files.yml", $settings);
        $scratch->start([
            'nutcracker', '-c', "$files.yml", '-o', "$files.out", '-p', "$files.pid",
            '-a', '127.0.0.1', '-s', $this->port + 1,
        ])->awaitPort($this->port);
    }

    public function label(): self
    {
        $this->tool('label', '--shards', $this->list())->succeed();
        return $this;
    }

    public function tool(string ...$arguments): Process
    {
        $tool = Scratch::SOURCE . '/src/php/bin/memcounter-shards';
        return $this->scratch->start([$tool, ...$arguments, ...$this->passwordOption]);
    }

    /** Runs the tool that copies other daemons into these. */
    public function reshardFrom(string $list, string ...$rules): Process
    {
        return $this->tool('reshard', '--from', $list, '--to', $this->list(), '--proxy', $this->proxy, ...$rules);
    }

    public function addresses(): array
    {
        return array_column($this->daemons, 'address');
    }

    public function list(): string
    {
        return implode(',', $this->addresses());
    }

    public function shards(mixed ...$options): Shards
    {
        $options += ['daemons' => $this->addresses(), 'timeout' => 30, 'password' => $this->password];
        return new Shards($this->proxy, ...$options);
    }

    /** Sends one Redis command through the proxy, and returns its number. */
    public function redis(string ...$words): ?int
    {
        $stream = stream_socket_client($this->proxy);
        $strings = array_map(fn ($word) => '$' . strlen($word) . "\r\n$word\r\n", $words);
        fwrite($stream, '*' . count($words) . "\r\n" . implode($strings));
        $line = rtrim(fgets($stream));
        return match ($line[0]) {
            ':' => (int) substr($line, 1),
            '$' => $line === '$-1' ? null : (int) fgets($stream),
        };
    }
}
