<?php

declare(strict_types=1);

namespace Memcounter\Dashboard;

/** @internal */
final class Row
{
    /**
     * @param string $value a dimension's value, a subject's id or a type, as it is stored
     * @param ?string $type a subject's type
     */
    public function __construct(
        public readonly Label $label,
        public readonly string $value,
        public readonly int $views,
        public readonly int $deduplicated,
        public readonly ?string $type = null,
    ) {
    }
}
