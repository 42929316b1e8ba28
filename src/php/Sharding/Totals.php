<?php

declare(strict_types=1);

namespace Memcounter\Sharding;

use Memcounter\Client;
use Memcounter\Wire\Decimal;
use Memcounter\Wire\Syntax;

/**
 * Adds up the answers of several daemons, exactly.
 *
 * @internal
 */
final class Totals
{
    /** @param list<Client> $daemons */
    public function __construct(private readonly array $daemons)
    {
    }

    public function sum(string $pattern): int|string
    {
        $parts = array_map(static fn (Client $daemon): int|string => $daemon->sum($pattern), $this->daemons);
        return array_reduce($parts, Decimal::add(...), 0);
    }

    /** @return array<int|string, int|string> */
    public function group(string $pattern, int $depth): array
    {
        $totals = [];
        foreach ($this->daemons as $daemon) {
            foreach ($daemon->group($pattern, $depth) as $level => $part) {
                $totals[$level] = isset($totals[$level]) ? Decimal::add($totals[$level], $part) : $part;
            }
        }
        return Syntax::inGroupOrder($totals);
    }

    /** @return array<int|string, int|string> */
    public function top(string $pattern, int $depth, int $limit, int $skip): array
    {
        $totals = $this->group($pattern, $depth);
        // The sort is stable, so equal totals stay in the order of group.
        uasort($totals, static fn (int|string $a, int|string $b): int => Decimal::compare($b, $a));
        return array_slice($totals, $skip, $limit, true);
    }
}
