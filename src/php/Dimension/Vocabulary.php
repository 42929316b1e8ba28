<?php

declare(strict_types=1);

namespace Memcounter\Dimension;

/**
 * The values of one dimension. They are stored as text, so a value's spelling never changes.
 *
 * @internal
 */
interface Vocabulary
{
    public const OTHER = 'other';

    /** The stored spelling of a trimmed, lower-case value; OTHER if it is not in the set. */
    public function value(string $plain): string;
}
