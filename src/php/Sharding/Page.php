<?php

declare(strict_types=1);

namespace Memcounter\Sharding;

/**
 * One answer of an old shard to list or buckets, as columns of text, with all levels spelled as in a reply.
 *
 * @internal
 */
final class Page
{
    /**
     * @param array<int, string> $keys by row
     * @param array<int, string> $values
     * @param array<int, string> $routes each key's routing levels; empty if every shard has the counter
     * @param array<int|string, string> $marks by key: ";expire KEY SECONDS" and ";index KEY KIND" for
     *     each deadline and index that it or a branch above it has
     */
    public function __construct(
        public readonly array $keys,
        public readonly array $values,
        public readonly array $routes,
        public readonly array $marks = [],
        private readonly bool $hasBuckets = false,
    ) {
    }

    public function kind(int $row): Kind
    {
        return match (true) {
            $this->hasBuckets => Kind::Bucket,
            \preg_match('/-' . Sketch::WORD_LEVELS . '/', $this->keys[$row]) === 1 => Kind::Word,
            default => Kind::Counter,
        };
    }
}
