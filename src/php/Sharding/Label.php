<?php

declare(strict_types=1);

namespace Memcounter\Sharding;

use Memcounter\Client;
use Memcounter\Command;
use Memcounter\ConfigurationException;
use Memcounter\Status;
use Memcounter\Wire\Syntax;

/**
 * What a shard stores about itself. Only an operator writes it, so a daemon that has lost its
 * data has no label, and cannot pass for a shard with nothing to report.
 *
 * @internal
 */
final class Label
{
    /** It cannot be configured, so it is the level that an application is least likely to use. */
    public const ROOT = Syntax::LEVEL_MAX;
    public const OTHER_ROOTS = '0..18446744073709551614';

    /** From 1 to the count. */
    public const INDEX = self::ROOT . '-1';

    /** How many shards there are, plus CLOSED once resharding has closed them. */
    public const COUNT = self::ROOT . '-2';

    /** A random number that the shards of one set share. */
    public const SET = self::ROOT . '-3';

    private const CLOSED = 1_000_000;

    private function __construct(public readonly int $index, public readonly int $count, public readonly int $set)
    {
    }

    /** @return list<Command<int|string|null>> the batch whose results from() takes */
    public static function reads(): array
    {
        return [Command::get(self::INDEX), Command::get(self::COUNT), Command::get(self::SET)];
    }

    /** @param array<int|string|Status|null> $results */
    public static function from(array $results): self
    {
        return new self(...array_map(static fn (mixed $result): int => is_int($result) ? $result : 0, $results));
    }

    public static function of(Client $daemon): self
    {
        return self::from($daemon->batch(self::reads()));
    }

    /**
     * Makes the daemons an open set of shards, whatever they were.
     *
     * @param list<Client> $daemons
     */
    public static function writeSet(array $daemons): void
    {
        $set = random_int(1, PHP_INT_MAX);
        foreach ($daemons as $position => $daemon) {
            (new self($position + 1, count($daemons), $set))->write($daemon);
        }
        self::checkSet($daemons);
    }

    /**
     * Freezes a whole set, or one daemon that has no label. The label tells reports, which only read.
     *
     * @param list<Client> $daemons
     */
    public static function closeSet(array $daemons): void
    {
        foreach ($daemons as $daemon) {
            $label = self::of($daemon);
            if ($label->count < self::CLOSED) {
                (new self(max(1, $label->index), self::CLOSED + count($daemons), $label->set))->write($daemon);
            }
            $daemon->connection->request('freeze');
        }
        // Whatever its --journal is, a shard then comes back frozen and with all that it has acknowledged.
        foreach ($daemons as $daemon) {
            $daemon->flush();
        }
    }

    /** @param list<Client> $daemons */
    public static function reopenSet(array $daemons): void
    {
        self::checkSet($daemons, mayBeClosed: true);
        foreach ($daemons as $daemon) {
            $label = self::of($daemon);
            (new self($label->index, count($daemons), $label->set))->write($daemon);
        }
    }

    /**
     * Throws unless the daemons are all the shards of one set, each once.
     *
     * @param list<Client> $daemons
     */
    public static function checkSet(array $daemons, bool $mayBeClosed = false): void
    {
        $seen = [];
        $set = null;
        foreach ($daemons as $daemon) {
            $address = $daemon->connection->address;
            $label = self::of($daemon);
            if (!$mayBeClosed || $label->count !== self::CLOSED + count($daemons)) {
                $label->checkOpen(count($daemons), $address);
            }
            if (isset($seen[$label->index])) {
                throw new ConfigurationException("{$seen[$label->index]} and $address are both shard $label->index");
            }
            if ($label->set !== ($set ??= $label->set)) {
                throw new ConfigurationException(reset($seen) . " and $address are shards of different sets");
            }
            $seen[$label->index] = $address;
        }
    }

    /**
     * As checkSet(), but daemons that have no labels at all pass: only Analytics must have them.
     *
     * @param list<Client> $daemons
     */
    public static function checkSetIfLabelled(array $daemons): void
    {
        foreach ($daemons as $daemon) {
            if (self::of($daemon)->count !== 0) {
                self::checkSet($daemons);
                return;
            }
        }
    }

    /** Throws unless this is an open shard, one of $count. */
    public function checkOpen(int $count, string $who): void
    {
        $fault = match (true) {
            $this->count >= self::CLOSED => 'has been closed by resharding',
            $this->index < 1 || $this->index > $this->count
                => 'has no shard label: it has lost its data, or "memcounter-shards label" was never run',
            $this->count !== $count => "is shard $this->index of $this->count, but the configuration lists $count",
            default => null,
        };
        if ($fault !== null) {
            throw new ConfigurationException("$who $fault");
        }
    }

    private function write(Client $daemon): void
    {
        $daemon->connection->request('unfreeze');
        $results = $daemon->batch([
            Command::set(self::INDEX, $this->index),
            Command::set(self::COUNT, $this->count),
            Command::set(self::SET, $this->set),
        ]);
        if (in_array(Status::Conflict, $results, true)) {
            throw new ConfigurationException("other counters use the root of labels on {$daemon->connection->address}");
        }
    }
}
