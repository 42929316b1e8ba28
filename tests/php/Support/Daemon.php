<?php

declare(strict_types=1);

namespace Memcounter\Tests\Support;

use Memcounter\Client;

/** A real daemon with all three ways in. */
final class Daemon
{
    public readonly int $port;
    public readonly int $redisPort;
    public readonly string $address;
    public readonly string $socket;
    public Process $process;
    private string $files;

    /** @param ?int $now gives it a clock that stands at this time until setClock() moves it */
    public function __construct(private Scratch $scratch, private array $options = [], private ?int $now = null)
    {
        $this->port = $scratch->ports();
        $this->redisPort = $this->port + 1;
        $this->address = "tcp://127.0.0.1:$this->port";
        $this->files = "$scratch->folder/$this->port";
        $this->socket = "unix://$this->files.socket";
        if ($now !== null) {
            $this->setClock($now);
        }
        $this->start();
    }

    public function start(): void
    {
        $this->process = $this->scratch->start(
            [
                realpath(Scratch::build()) . ($this->now === null ? '/memcounter' : '/memcounter-rigged'),
                '-p', $this->port, '--redis', "127.0.0.1:$this->redisPort", '--socket', "$this->files.socket",
                '-o', "$this->files.dat", '-P', "$this->files.pid", ...$this->options,
            ],
            ['MCR_RIG_CLOCK' => "$this->files.clock"],
        )->awaitPort($this->port)->awaitPort($this->redisPort);
        $this->ask('get 0');
    }

    public function kill(): void
    {
        $this->process->stop(SIGKILL);
    }

    public function restart(): void
    {
        $this->kill();
        $this->start();
    }

    public function restartEmpty(): void
    {
        $this->restartOn(null);
    }

    public function restartOn(?string $dataFile): void
    {
        $this->kill();
        array_map(unlink(...), glob("$this->files.dat*"));
        if ($dataFile !== null) {
            copy($dataFile, "$this->files.dat");
        }
        $this->start();
    }

    public function setClock(int $seconds): void
    {
        fwrite(fopen("$this->files.clock", 'c'), pack('q', $seconds * 1000));
    }

    public function client(mixed ...$options): Client
    {
        return new Client($this->address, ...$options + ['timeout' => 30]);
    }

    /** Goes round the library. */
    public function ask(string $request): string
    {
        $stream = stream_socket_client($this->address);
        fwrite($stream, "$request\n");
        return rtrim(fgets($stream));
    }

    /** How many requests it gets while the work runs. */
    public function requestsDuring(callable $work): int
    {
        $client = $this->client();
        $before = $client->stats()['requests_total'];
        $work();
        return $client->stats()['requests_total'] - $before - 1;
    }
}
