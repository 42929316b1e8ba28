<?php

declare(strict_types=1);

namespace Memcounter\Dimension;

/**
 * The bounded set of values of one dimension. Levels are stored: once given, one never changes.
 *
 * @internal
 */
interface Vocabulary
{
    public const UNKNOWN = 0;
    public const OTHER = 1;

    /** The level of a trimmed, lower-case value; OTHER if it is not in the set. */
    public function level(string $value): int;

    /** The name of a level above OTHER; null if only a later version knows it. */
    public function label(int $level): ?string;
}
