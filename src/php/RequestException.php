<?php

declare(strict_types=1);

namespace Memcounter;

/** A request failed. The library never sends one again by itself. */
class RequestException extends \RuntimeException
{
    /** @param bool $mayHaveBeenApplied false only when it is certain that nothing changed */
    public function __construct(public readonly string $reason, public readonly bool $mayHaveBeenApplied)
    {
        parent::__construct($reason . ($mayHaveBeenApplied ? ' (it may have been applied)' : ' (nothing was applied)'));
    }
}
