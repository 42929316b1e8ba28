<?php

declare(strict_types=1);

namespace Memcounter\Sharding;

use Memcounter\Client;
use Memcounter\Command;
use Memcounter\Shards;
use Memcounter\Status;
use RuntimeException;

/**
 * Copies counters, with their own deadlines and those of their branches, to new shards. The new
 * proxy picks the shard, so its hashing is not repeated here.
 *
 * @internal
 */
final class Copier
{
    /** A request is sent once it passes this, which leaves room for the commands of any one more key. */
    private const REQUEST_BYTES = 56_000;

    /** @var array<string, true> the groups of a Tally in which something expires */
    public array $expiring = [];

    /** @var array<string, int> the counters that every shard gets, as first seen */
    private array $copied = [];

    public function __construct(private readonly Shards $target, private readonly Routes $routes)
    {
    }

    /** @param iterable<string, int> $counters those of $source, whose values are read again with the deadlines */
    public function copy(Client $source, iterable $counters): void
    {
        $page = [];
        $reads = [];
        $bytes = 0;
        foreach ($counters as $key => $_) {
            $page[$key] = self::path($key);
            $more = ["=$key" => Command::get($key)];
            foreach ($page[$key] as $branch) {
                if (!isset($reads[$branch])) {
                    $more[$branch] = Command::ttl($branch);
                }
            }
            $reads += $more;
            $bytes += count($more) * (strlen($key) + strlen('get ;'));
            if ($bytes > self::REQUEST_BYTES) {
                $this->store($page, $source->batch($reads));
                [$page, $reads, $bytes] = [[], [], 0];
            }
        }
        $this->store($page, $source->batch($reads));
    }

    /** @return list<string> the branches above a key, and the key */
    private static function path(string $key): array
    {
        $path = [];
        for ($end = strpos($key, '-'); $end !== false; $end = strpos($key, '-', $end + 1)) {
            $path[] = substr($key, 0, $end);
        }
        return [...$path, $key];
    }

    /**
     * Values and deadlines were read in one request, so nothing expired between them.
     *
     * @param array<int|string, list<string>> $page paths by key
     * @param array<int|string, ?int> $read values by "=KEY", and seconds left by KEY
     */
    private function store(array $page, array $read): void
    {
        $byRoute = [];
        foreach ($page as $key => $path) {
            $value = $read["=$key"];
            $deadlines = $value === null ? [] : $this->deadlines("$key", $path, $read);
            $route = $this->routes->of("$key");
            if ($value === null) {
                $this->expiring[Tally::group("$key")] = true;
            } elseif ($route === null) {
                $this->copyToAll("$key", $value, $deadlines);
            } else {
                // Adding, not setting, joins a counter that two spellings of its key had split.
                $byRoute[$route][] = [Command::inc($key, $value), ...$deadlines];
            }
        }
        foreach ($byRoute as $route => $counters) {
            foreach (self::requests($counters) as $commands) {
                self::check($commands, $this->target->proxy->batch($commands, "$route"));
            }
        }
    }

    /**
     * @param list<string> $path
     * @param array<int|string, ?int> $read
     * @return list<Command>
     */
    private function deadlines(string $key, array $path, array $read): array
    {
        $commands = [];
        foreach ($path as $branch) {
            if ($read[$branch] !== null) {
                $commands[] = Command::expire($branch, $read[$branch]);
                $this->expiring[Tally::group($key)] = true;
            }
        }
        return $commands;
    }

    /** @param list<Command> $deadlines */
    private function copyToAll(string $key, int $value, array $deadlines): void
    {
        if (($this->copied[$key] ??= $value) !== $value) {
            throw new RuntimeException("the old shards disagree on $key, which is to be copied to all");
        }
        $commands = [Command::set($key, $value), ...$deadlines];
        foreach ($this->target->daemons as $daemon) {
            self::check($commands, $daemon->batch($commands));
        }
    }

    /**
     * @param list<list<Command>> $counters
     * @return \Generator<list<Command>> requests that fit, in which a counter stays with its deadlines
     */
    private static function requests(array $counters): \Generator
    {
        $request = [];
        $bytes = 0;
        foreach ($counters as $commands) {
            foreach ($commands as $command) {
                $request[] = $command;
                $bytes += strlen($command->text) + 1;
            }
            if ($bytes > self::REQUEST_BYTES) {
                yield $request;
                [$request, $bytes] = [[], 0];
            }
        }
        yield $request;
    }

    /**
     * @param list<Command> $commands
     * @param list<mixed> $results
     */
    private static function check(array $commands, array $results): void
    {
        foreach ($results as $position => $result) {
            if ($result instanceof Status) {
                throw new RuntimeException("a new shard refused \"{$commands[$position]->text}\": {$result->reason()}");
            }
        }
    }
}
