<?php

declare(strict_types=1);

namespace Memcounter\Tests\Support;

use PHPUnit\Framework\Assert;

final class Process
{
    private $handle;
    private ?int $status = null;
    public readonly int $pid;

    public function __construct(array $command, private string $log, string $folder, array $environment)
    {
        $output = fopen($log, 'a');
        $environment += ['PATH' => getenv('PATH') . ':/usr/sbin', 'MEMCOUNTER_BUILD' => realpath(Scratch::build())];
        $this->handle = proc_open(
            ['env', '--', ...array_map(strval(...), $command)], // env searches the new PATH
            [['file', '/dev/null', 'r'], $output, $output],
            $pipes,
            $folder,
            $environment + getenv(),
        );
        $this->pid = $this->poll()['pid'];
    }

    public static function until(string $what, callable $holds): void
    {
        for ($deadline = microtime(true) + 60; !$holds(); usleep(2000)) {
            if (microtime(true) > $deadline) {
                Assert::fail("gave up waiting for $what");
            }
        }
    }

    public function output(): string
    {
        return file_get_contents($this->log);
    }

    public function awaitOutput(string $text): self
    {
        return $this->await("the output $text", fn () => str_contains($this->output(), $text));
    }

    public function awaitPort(int $port): self
    {
        return $this->await("port $port", fn () => @stream_socket_client("tcp://127.0.0.1:$port"));
    }

    public function wait(): int
    {
        self::until('a process to end', fn () => !$this->running());
        return $this->status;
    }

    /** Waits for success, and returns the output. */
    public function succeed(): string
    {
        Assert::assertSame(0, $this->wait(), $this->output());
        return $this->output();
    }

    public function freeze(): void
    {
        posix_kill($this->pid, SIGSTOP);
        self::until('a process to stop', fn () => $this->poll()['stopped']);
    }

    public function thaw(): void
    {
        posix_kill($this->pid, SIGCONT);
    }

    public function stop(int $signal = SIGTERM): void
    {
        if ($this->running()) {
            posix_kill($this->pid, $signal);
            $this->thaw();
            $this->wait();
        }
    }

    private function await(string $what, callable $holds): self
    {
        self::until($what, function () use ($what, $holds) {
            $running = $this->running();
            return $holds() || (!$running && Assert::fail("it ended before $what:\n" . $this->output()));
        });
        return $this;
    }

    private function running(): bool
    {
        return $this->status === null && $this->poll()['running'];
    }

    /** PHP tells the exit status only once. */
    private function poll(): array
    {
        $state = proc_get_status($this->handle);
        if (!$state['running']) {
            $this->status ??= $state['exitcode'];
        }
        return $state;
    }
}
