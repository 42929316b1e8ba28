<?php

declare(strict_types=1);

namespace Memcounter\Sharding;

/**
 * Counters from one list, as columns of text, with all levels spelled as in a reply.
 *
 * @internal
 */
final class Page
{
    /**
     * @param list<string> $keys
     * @param list<string> $values
     * @param list<string> $routes each key's routing levels; empty if every shard has the counter
     * @param list<string> $roots each key's root, if that has a rule of its own
     * @param list<string> $heads each key's first two levels
     */
    public function __construct(
        public readonly array $keys,
        public readonly array $values,
        public readonly array $routes,
        private readonly array $roots,
        private readonly array $heads,
    ) {
    }

    /** One of a bounded number of groups, by root and the end of the second level. */
    public function group(int $row): string
    {
        return $this->roots[$row] . '=' . \substr($this->heads[$row], -2);
    }
}
