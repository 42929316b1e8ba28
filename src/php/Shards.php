<?php

declare(strict_types=1);

namespace Memcounter;

use InvalidArgumentException;
use Memcounter\Wire\Connection;
use Memcounter\Wire\ProxyConnection;
use Memcounter\Wire\Syntax;

/** Daemons behind twemproxy. Writes go through the proxy, and queries to every daemon. */
final class Shards
{
    /** @internal */
    public readonly Connection $proxy;

    /** @var list<Client> */
    public readonly array $daemons;

    /**
     * The other arguments are those of Client, and apply to the proxy and to each daemon.
     *
     * @param string $proxy the proxy's address
     * @param list<string> $daemons the native address of every shard, in any order
     */
    public function __construct(
        string $proxy,
        array $daemons,
        float $timeout = 1.0,
        bool $persistent = false,
        #[\SensitiveParameter] ?string $password = null,
    ) {
        if ($daemons === []) {
            throw new InvalidArgumentException('the list of shards is empty');
        }
        $this->proxy = new ProxyConnection($proxy, $timeout, $persistent, $password);
        $this->daemons = array_map(
            static fn (string $address): Client => new Client($address, $timeout, $persistent, $password),
            array_values($daemons),
        );
    }

    /**
     * As Client::batch(), on the shard of the given levels: those that a Redis client puts in braces.
     *
     * @param int|string|array<int|string|\Stringable> $route
     * @param array<Command> $commands
     * @return array<int|array<int|string, int>|Status|null>
     */
    public function batch(int|string|array $route, array $commands): array
    {
        return $this->proxy->batch($commands, Syntax::route($route));
    }
}
