<?php

declare(strict_types=1);

namespace Memcounter;

/**
 * As a report's filter: one row of a breakdown, and nothing that it would otherwise include.
 * The locale en then leaves out en-GB, and the source search leaves out google.
 */
final class Exactly
{
    public function __construct(public readonly int|string|null $value)
    {
    }
}
