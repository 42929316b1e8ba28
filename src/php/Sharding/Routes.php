<?php

declare(strict_types=1);

namespace Memcounter\Sharding;

use InvalidArgumentException;
use Memcounter\Wire\Syntax;

/**
 * Which levels of each root's keys pick their shard, and which branches every shard has.
 *
 * @internal
 */
final class Routes
{
    /** @var array<int|string, array{int, ?int}> by root: how many levels to skip, and to take (null: all) */
    private array $spans = [];

    /** @var list<string> each with a final dash */
    private array $copied = [];

    /**
     * @param list<string> $routes ROOT=LEVEL, ROOT=FIRST-LAST or ROOT=all, with levels counted from 1
     * @param list<string> $copied keys of counters or branches
     */
    public function __construct(array $routes, array $copied)
    {
        foreach ($routes as $route) {
            $valid = preg_match('/^(0|[1-9][0-9]*)=(?:all|([1-9][0-9]?)(?:-([1-9][0-9]?))?)$/D', $route, $parts) === 1;
            $first = (int) ($parts[2] ?? 1);
            $last = (int) ($parts[3] ?? $first);
            if (!$valid || $last < $first || isset($this->spans[$parts[1]])) {
                throw new InvalidArgumentException(
                    Syntax::quote($route) . ' is not a route: give each root once, as in 1=2, 9000=5-6 or 3=all'
                );
            }
            $this->spans[$parts[1]] = [$first - 1, isset($parts[2]) ? $last - $first + 1 : null];
        }
        foreach ($copied as $key) {
            $this->copied[] = Syntax::key($key) . '-';
        }
    }

    /** @return ?string the routing key; null if every shard has this counter */
    public function of(string $key): ?string
    {
        foreach ($this->copied as $branch) {
            if (str_starts_with("$key-", $branch)) {
                return null;
            }
        }
        $levels = explode('-', $key);
        [$skip, $take] = $this->spans[$levels[0]]
            ?? throw new InvalidArgumentException("no --route or --copy covers the key $key");
        if (count($levels) < $skip + $take) {
            throw new InvalidArgumentException("the key $key is too short for the --route of its root");
        }
        return implode('-', array_slice($levels, $skip, $take));
    }
}
