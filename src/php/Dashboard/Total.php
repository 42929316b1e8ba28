<?php

declare(strict_types=1);

namespace Memcounter\Dashboard;

/**
 * A headline figure.
 *
 * @internal
 */
final class Total
{
    /**
     * @param ?int $value null if none of the period has this figure
     * @param ?int $previous that of as many days just before, if there is one to compare with
     * @param ?string $begins the first day that has this figure, if the period begins before it
     */
    public function __construct(
        public readonly string $name,
        public readonly ?int $value,
        public readonly ?int $previous,
        public readonly ?string $begins = null,
    ) {
    }

    /** In percent; null if there was nothing before. */
    public function change(): ?float
    {
        return $this->previous ? round(($this->value - $this->previous) / $this->previous * 100, 1) : null;
    }
}
