<?php

declare(strict_types=1);

namespace Memcounter;

use Memcounter\Wire\Connection;
use Memcounter\Wire\NativeConnection;
use Memcounter\Wire\SentinelConnection;
use Memcounter\Wire\Sentinels;
use Memcounter\Wire\Settings;

/**
 * A client of one daemon, or of the primary that Sentinels name. It connects on first use, and again after a failure.
 *
 * An amount with a fraction is a numeric string, in arguments and in results.
 * Every method throws \InvalidArgumentException before anything is sent, or RequestException.
 *
 * @phpstan-import-type AnyKey from Command
 * @phpstan-import-type AnyPattern from Command
 * @phpstan-import-type Row from Command
 */
final class Client
{
    /** @internal */
    public readonly Connection $connection;

    /**
     * @param string|list<string> $address tcp://HOST:PORT, tls://HOST:PORT or unix:///PATH; a list is of Sentinels
     * @param float $timeout seconds for a whole call: connecting, sending and the reply
     * @param bool $persistent whether the socket stays open for this process's later scripts
     * @param array<string, mixed> $tls PHP's SSL context options for tls://, such as cafile
     * @param string $primaryName the name under which the Sentinels monitor the primary
     */
    public function __construct(
        string|array $address = 'tcp://127.0.0.1:11711',
        float $timeout = 1.0,
        bool $persistent = false,
        #[\SensitiveParameter] ?string $password = null,
        #[\SensitiveParameter] array $tls = [],
        string $primaryName = 'counters',
        #[\SensitiveParameter] ?string $sentinelPassword = null,
    ) {
        $this->connection = \is_array($address)
            ? new SentinelConnection(
                new Sentinels($address, $primaryName, new Settings($timeout, $persistent, $sentinelPassword, $tls)),
                new Settings($timeout, $persistent, $password, $tls),
            )
            : new NativeConnection($address, new Settings($timeout, $persistent, $password, $tls));
    }

    /**
     * Runs the commands as one atomic request. One that did nothing has a Status as its result.
     *
     * @template K of array-key
     * @template T of int|string|array<mixed>|null
     * @param array<K, Command<T>> $commands
     * @return array<K, T|Status> under the commands' keys
     */
    public function batch(array $commands): array
    {
        return $this->connection->batch($commands);
    }

    /**
     * Runs a list, group, top or uniques. In rows, unlike in an array's keys, every name stays a string.
     *
     * @return list<Row> [levels, value] for a list, and otherwise [level, total]
     */
    public function rows(Command $command): array
    {
        return $this->run($command->asRows());
    }

    /**
     * Charges an event once, however often the call is repeated within $seconds.
     *
     * @param AnyKey $key a prepaid balance; or with a cap, what has been spent
     * @param AnyKey $event the marker of this charge
     */
    public function charge(
        int|string|array $key,
        int|float|string $amount,
        int|string|array $event,
        int|float|string|null $cap = null,
        int $seconds = 86_400,
    ): Charge {
        return Charge::request($this->connection, '', $key, $amount, $event, $cap, $seconds);
    }

    /**
     * Takes $cost tokens from a bucket of $limit, which refills over $seconds.
     *
     * @param AnyKey $key
     */
    public function limit(int|string|array $key, int $limit, int $seconds, int $cost = 1): Decision
    {
        return Decision::request($this->connection, '', $key, $limit, $seconds, $cost);
    }

    /** @param AnyKey $key */
    public function get(int|string|array $key): int|string|null
    {
        return $this->run(Command::get($key));
    }

    /** @param AnyKey $key */
    public function set(int|string|array $key, int $value = 0): int
    {
        return $this->run(Command::set($key, $value));
    }

    /** @param AnyKey $key */
    public function inc(int|string|array $key, int $by = 1): int|string
    {
        return $this->run(Command::inc($key, $by));
    }

    /** @param AnyKey $key */
    public function dec(int|string|array $key, int $by = 1): int|string
    {
        return $this->run(Command::dec($key, $by));
    }

    /** @param AnyKey $key */
    public function add(int|string|array $key, int|float|string $amount): int|string
    {
        return $this->run(Command::add($key, $amount));
    }

    /** @param AnyKey $key */
    public function put(int|string|array $key, int|float|string $amount): int|string
    {
        return $this->run(Command::put($key, $amount));
    }

    /** @param AnyKey $key */
    public function max(int|string|array $key, int|float|string $value): int|string
    {
        return $this->run(Command::max($key, $value));
    }

    /** @param AnyKey $key */
    public function min(int|string|array $key, int|float|string $value): int|string
    {
        return $this->run(Command::min($key, $value));
    }

    /** @param AnyPattern $pattern */
    public function sum(int|string|array $pattern): int|string
    {
        return $this->run(Command::sum($pattern));
    }

    /** @param AnyPattern $pattern */
    public function count(int|string|array $pattern): int
    {
        return $this->run(Command::count($pattern));
    }

    /**
     * @param AnyPattern $pattern
     * @param AnyKey|null $after
     * @return array<int|string, int|string> values by key
     */
    public function list(int|string|array $pattern, ?int $limit = null, int|string|array|null $after = null): array
    {
        return $this->run(Command::list($pattern, $limit, $after));
    }

    /**
     * Pages through a list of any length. Each page is a request of its own.
     *
     * @param AnyPattern $pattern
     * @return \Generator<string, int|string> values by key
     */
    public function iterate(int|string|array $pattern, int $pageSize = 10_000): \Generator
    {
        $after = null;
        do {
            $page = $this->list($pattern, $pageSize, $after);
            foreach ($page as $after => $value) {
                yield (string) $after => $value;
            }
        } while (count($page) === $pageSize);
    }

    /**
     * @param AnyPattern $pattern
     * @return array<int|string, int|string> totals by level: numbers ascending, then names by their bytes
     */
    public function group(int|string|array $pattern, int $depth): array
    {
        return $this->run(Command::group($pattern, $depth));
    }

    /**
     * @param AnyPattern $pattern
     * @return array<int|string, int|string> totals by level, largest first, after the first $skip
     */
    public function top(int|string|array $pattern, int $depth, int $limit = 10, int $skip = 0): array
    {
        return $this->run(Command::top($pattern, $depth, $limit, $skip));
    }

    /** @param AnyPattern $pattern */
    public function distinct(int|string|array $pattern, int $depth): int
    {
        return $this->run(Command::distinct($pattern, $depth));
    }

    /**
     * @param AnyPattern $pattern
     * @return ?int the level's place in top(), from 1; null if it has no group
     */
    public function rank(int|string|array $pattern, int $depth, int|string $level): ?int
    {
        return $this->run(Command::rank($pattern, $depth, $level));
    }

    /**
     * @param AnyKey $key
     * @return bool false if there is nothing at the key
     */
    public function index(int|string|array $key): bool
    {
        return $this->run(Command::index($key)) !== null;
    }

    /**
     * @param AnyKey $key
     * @return bool whether the branch had an index
     */
    public function unindex(int|string|array $key): bool
    {
        return $this->run(Command::unindex($key)) !== null;
    }

    /**
     * @param AnyKey $key
     * @return bool whether the sketch changed, which a new member does not always make it do
     */
    public function see(int|string|array $key, int|string $member): bool
    {
        return $this->run(Command::see($key, $member)) === 1;
    }

    /**
     * @param AnyPattern $pattern
     * @return ($depth is null ? int : array<int|string, int>) an estimate, or one for each level at the depth
     */
    public function uniques(int|string|array $pattern, ?int $depth = null): int|array
    {
        return $this->run(Command::uniques($pattern, $depth));
    }

    /**
     * @param AnyPattern $pattern
     * @return int how many counters went
     */
    public function del(int|string|array $pattern, ?int $limit = null): int
    {
        return $this->run(Command::del($pattern, $limit));
    }

    /** @param AnyPattern $key */
    public function atLeast(int|string|array $key, int|float|string $value): bool
    {
        return $this->holds(Command::atLeast($key, $value));
    }

    /** @param AnyPattern $key */
    public function below(int|string|array $key, int|float|string $value): bool
    {
        return $this->holds(Command::below($key, $value));
    }

    /**
     * @param AnyKey $key
     * @return bool whether this call created the counter
     */
    public function once(int|string|array $key, ?int $seconds = null): bool
    {
        return $this->holds(Command::once($key, $seconds));
    }

    /**
     * @param AnyKey $key
     * @return bool whether the bucket had the tokens, which this call then took
     */
    public function rate(int|string|array $key, int $limit, int $seconds, int $cost = 1): bool
    {
        return $this->holds(Command::rate($key, $limit, $seconds, $cost));
    }

    /**
     * @param AnyKey $key
     * @return ?int seconds left; null if there is nothing at the key
     */
    public function expire(int|string|array $key, int $seconds): ?int
    {
        return $this->run(Command::expire($key, $seconds));
    }

    /** @param AnyKey $key */
    public function ttl(int|string|array $key): ?int
    {
        return $this->run(Command::ttl($key));
    }

    /**
     * @param AnyKey $key
     * @return bool whether the key had a deadline
     */
    public function keep(int|string|array $key): bool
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

    /**
     * @template T of int|string|array<mixed>|null
     * @param Command<T> $command
     * @return T
     */
    private function run(Command $command): int|string|array|null
    {
        $result = $command->decode($this->connection->request($command->text));
        return $result instanceof Status ? throw $command->failure($result) : $result;
    }

    private function holds(Command $guard): bool
    {
        $result = $guard->decode($this->connection->request($guard->text));
        if ($result === Status::Failed) {
            return false;
        }
        return $result instanceof Status ? throw $guard->failure($result) : true;
    }
}
