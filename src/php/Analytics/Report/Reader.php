<?php

declare(strict_types=1);

namespace Memcounter\Analytics\Report;

use Memcounter\Analytics\LayoutOne;
use Memcounter\Analytics\Replies;
use Memcounter\Analytics\Store;
use Memcounter\Client;
use Memcounter\Command;
use Memcounter\MigrationException;
use Memcounter\RequestException;
use Memcounter\Sharding\Label;

/**
 * Asks the daemons for one report, and throws rather than let it be short. Every request also reads
 * the shard's label, the settings and what is left of layout 1, as of the same instant.
 *
 * @internal
 */
final class Reader
{
    public readonly int $root;

    /** @var list<Client> */
    public readonly array $daemons;

    private readonly ?float $timeout;

    /** @var array<string, int> by address: the index that each daemon had at first */
    private array $indexes = [];

    /**
     * @param bool $isLong whether it may scan much. The daemons then first have to answer within the
     *     client's own timeout, so that one that hangs is noticed soon.
     */
    public function __construct(private readonly Store $store, bool $isLong = true)
    {
        $this->root = $store->root;
        $this->daemons = $store->deployment->daemons;
        $this->timeout = $isLong ? $store->reportTimeout : null;
        if ($isLong || count($this->daemons) > 1) {
            $store->deployment->check();
        }
    }

    /**
     * One request.
     *
     * @param list<Command<int|string|array<mixed>|null>> $commands
     * @return list<mixed>
     */
    public function ask(Client $daemon, array $commands): array
    {
        $settings = $this->store->settings;
        $checks = [
            Command::get(Label::INDEX),
            Command::get(Label::COUNT),
            Command::get($settings->accepted),
            $settings->read(),
            Command::count("$this->root-" . LayoutOne::VIEWS),
        ];
        $results = $daemon->connection->batch([...$checks, ...$commands], '0', $this->timeout);
        [$index, $count, $accepted, $stored, $oldAggregates] = $results;
        $this->checkLabel($daemon, Replies::number($index), Replies::number($count));
        if ($accepted === null) {
            $settings->check(Replies::pairs($stored));
        }
        if (Replies::number($oldAggregates) > 0) {
            throw new MigrationException(
                'this history is in the layout of release 1.0.0: run "memcounter-analytics migrate",'
                . ' or Analytics::migrate()'
            );
        }
        return array_slice(array_values($results), count($checks));
    }

    /** Only the checks, on every daemon. */
    public function check(): void
    {
        foreach ($this->daemons as $daemon) {
            $this->ask($daemon, []);
        }
    }

    /**
     * For a query that may need all the pairs of a reply. The checks follow in a request of their own.
     *
     * @param Command<array<int|string, int|string>>|Command<array<int|string, int>> $query
     */
    public function askAlone(Client $daemon, Command $query): mixed
    {
        $result = $daemon->connection->batch([$query], '0', $this->timeout)[0];
        $this->ask($daemon, []);
        return $result;
    }

    /**
     * As few requests as the commands fit into. The commands of one group are never parted.
     *
     * @template K of array-key
     * @param array<K, list<Command<int|string|array<mixed>|null>>> $groups
     * @return array<K, list<mixed>>
     */
    public function askInGroups(Client $daemon, array $groups): array
    {
        $results = [];
        $request = [];
        $bytes = 0;
        foreach ($groups as $name => $commands) {
            $length = array_sum(array_map(static fn (Command $command): int => strlen($command->text) + 1, $commands));
            if ($request !== [] && $bytes + $length > Replies::REQUEST_BYTES) {
                $results += $this->askTogether($daemon, $request);
                $request = [];
                $bytes = 0;
            }
            $request[$name] = $commands;
            $bytes += $length;
        }
        return $request === [] ? $results : $results + $this->askTogether($daemon, $request);
    }

    /**
     * Adds up one query over all daemons.
     *
     * @param Command<array<int|string, int|string>>|Command<array<int|string, int>> $query
     * @return array<int|string, int>
     */
    public function merged(Command $query): array
    {
        $totals = [];
        foreach ($this->daemons as $daemon) {
            foreach (Replies::pairs($this->ask($daemon, [$query])[0]) as $level => $part) {
                $totals[$level] = ($totals[$level] ?? 0) + $part;
            }
        }
        return $totals;
    }

    /**
     * @template K of array-key
     * @param array<K, list<Command<int|string|array<mixed>|null>>> $groups
     * @return array<K, list<mixed>>
     */
    private function askTogether(Client $daemon, array $groups): array
    {
        $answers = $this->ask($daemon, array_merge(...array_values($groups)));
        $results = [];
        $next = 0;
        foreach ($groups as $name => $commands) {
            $results[$name] = array_slice($answers, $next, count($commands));
            $next += count($commands);
        }
        return $results;
    }

    /** A shard may have come back empty, or been closed, since the set was checked. */
    private function checkLabel(Client $daemon, int $index, int $count): void
    {
        $address = $daemon->connection->address;
        $isPlain = $count === 0 && $this->store->deployment->writer === $daemon->connection;
        if (!$isPlain && ($count !== count($this->daemons) || $index !== ($this->indexes[$address] ??= $index))) {
            $this->store->deployment->check();
            throw new RequestException("the shard label of $address changed during the report", false);
        }
    }
}
