<?php

declare(strict_types=1);

namespace Memcounter;

use Memcounter\Wire\Connection;
use Memcounter\Wire\NativeConnection;
use Memcounter\Wire\Syntax;

/**
 * A client of one daemon. It connects on first use, and again after a failure.
 *
 * Every method throws \InvalidArgumentException before anything is sent, or RequestException.
 */
final class Client
{
    /** @internal */
    public readonly Connection $connection;

    /**
     * @param string $address tcp://HOST:PORT or unix:///PATH
     * @param float $timeout seconds for a whole call: connecting, sending and the reply
     * @param bool $persistent whether the socket stays open for this process's later scripts
     */
    public function __construct(
        string $address = 'tcp://127.0.0.1:11711',
        float $timeout = 1.0,
        bool $persistent = false,
        #[\SensitiveParameter] ?string $password = null,
    ) {
        $this->connection = new NativeConnection($address, $timeout, $persistent, $password);
    }

    /**
     * Runs the commands as one atomic request. One that did nothing has a Status as its result.
     *
     * @param array<Command> $commands
     * @return array<int|array<int|string, int>|Status|null> under the commands' keys
     */
    public function batch(array $commands): array
    {
        return $this->connection->batch($commands);
    }

    public function get(int|string $key): ?int
    {
        return $this->run(Command::get($key));
    }

    public function set(int|string $key, int $value = 0): int
    {
        return $this->run(Command::set($key, $value));
    }

    public function inc(int|string $key, int $by = 1): int
    {
        return $this->run(Command::inc($key, $by));
    }

    public function dec(int|string $key, int $by = 1): int
    {
        return $this->run(Command::dec($key, $by));
    }

    public function sum(int|string $pattern): int
    {
        return $this->run(Command::sum($pattern));
    }

    public function count(int|string $pattern): int
    {
        return $this->run(Command::count($pattern));
    }

    /** @return array<int|string, int> values by key, in key order */
    public function list(int|string $pattern, ?int $limit = null, int|string|null $after = null): array
    {
        return $this->run(Command::list($pattern, $limit, $after));
    }

    /**
     * Pages through a list of any length. Each page is a request of its own.
     *
     * @return \Generator<string, int> values by key, in key order
     */
    public function iterate(int|string $pattern, int $pageSize = 10_000): \Generator
    {
        $after = null;
        do {
            $page = $this->list($pattern, $pageSize, $after);
            foreach ($page as $after => $value) {
                yield (string) $after => $value;
            }
        } while (count($page) === $pageSize);
    }

    /** @return array<int|string, int> totals by ascending level */
    public function group(int|string $pattern, int $depth): array
    {
        return $this->run(Command::group($pattern, $depth));
    }

    /** @return array<int|string, int> totals by level, largest first */
    public function top(int|string $pattern, int $depth, int $limit = 10): array
    {
        return $this->run(Command::top($pattern, $depth, $limit));
    }

    /** @return int how many counters went */
    public function del(int|string $pattern, ?int $limit = null): int
    {
        return $this->run(Command::del($pattern, $limit));
    }

    public function atLeast(int|string $key, int $value): bool
    {
        return $this->run(Command::atLeast($key, $value)) !== Status::Failed;
    }

    public function below(int|string $key, int $value): bool
    {
        return $this->run(Command::below($key, $value)) !== Status::Failed;
    }

    /** @return bool whether this call created the counter */
    public function once(int|string $key, ?int $seconds = null): bool
    {
        return $this->run(Command::once($key, $seconds)) !== Status::Failed;
    }

    /** @return ?int seconds left; null if there is nothing at the key */
    public function expire(int|string $key, int $seconds): ?int
    {
        return $this->run(Command::expire($key, $seconds));
    }

    public function ttl(int|string $key): ?int
    {
        return $this->run(Command::ttl($key));
    }

    /** @return bool whether the key had a deadline */
    public function keep(int|string $key): bool
    {
        return $this->run(Command::keep($key)) !== null;
    }

    /** @return int how many counters the data file now holds */
    public function flush(): int
    {
        return $this->run(Command::flush());
    }

    /** @return array<string, int> */
    public function stats(): array
    {
        return $this->run(Command::stats());
    }

    /** Sends an echo alone, and throws unless it comes back. */
    public function ping(): void
    {
        $this->connection->request('');
    }

    /** Closes the socket, a persistent one too. */
    public function close(): void
    {
        $this->connection->close();
    }

    /** @return int|array<int|string, int>|Status|null no Status but Failed */
    private function run(Command $command): int|array|Status|null
    {
        $result = $command->decode($this->connection->request($command->text));
        if ($result instanceof Status && $result !== Status::Failed) {
            throw new RequestException(Syntax::quote($command->text) . ': ' . $result->reason(), false);
        }
        return $result;
    }
}
