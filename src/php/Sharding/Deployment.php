<?php

declare(strict_types=1);

namespace Memcounter\Sharding;

use Memcounter\Client;
use Memcounter\Shards;
use Memcounter\Wire\Connection;

/**
 * One daemon or a set of shards, and the checks that it is the whole of what it claims to be.
 *
 * @internal
 */
final class Deployment
{
    /** @param list<Client> $daemons */
    private function __construct(
        public readonly Connection $writer,
        public readonly array $daemons,
        private readonly bool $sharded,
    ) {
    }

    public static function of(Client|Shards $target): self
    {
        return $target instanceof Client
            ? new self($target->connection, [$target], false)
            : new self($target->proxy, $target->daemons, true);
    }

    /** @return list<string> commands that stop a write on a daemon that is no open part of this */
    public function guards(): array
    {
        $count = count($this->daemons);
        $notMore = 'below ' . Label::COUNT . ' ' . ($count + 1);
        return $this->sharded ? ['atleast ' . Label::COUNT . " $count", $notMore] : [$notMore];
    }

    /** Throws if the guards fail on the daemon that a route leads to. */
    public function checkWriter(string $route): void
    {
        $where = $this->writer->address;
        $label = Label::from($this->writer->batch(Label::reads(), $route));
        if ($this->sharded || $label->count !== 0) {
            $label->checkOpen(count($this->daemons), $this->sharded ? "a shard behind $where" : $where);
        }
    }

    /** Throws unless every shard answers, once. */
    public function check(): void
    {
        if ($this->sharded) {
            Label::checkSet($this->daemons);
        } else {
            $this->checkWriter('');
        }
    }
}
