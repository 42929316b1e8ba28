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
     * @param ?float $change in percent
     * @param string $note what it is compared with, or what it lacks
     */
    public function __construct(
        public readonly string $name,
        public readonly ?int $value,
        public readonly ?float $change = null,
        public readonly string $note = '',
    ) {
    }
}
