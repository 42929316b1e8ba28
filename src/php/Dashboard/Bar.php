<?php

declare(strict_types=1);

namespace Memcounter\Dashboard;

/** @internal */
final class Bar
{
    /**
     * @param string $tick its short name, for the axis
     * @param int $inner the second figure, drawn within the views
     * @param ?string $url shows its days, or its hours
     */
    public function __construct(
        public readonly string $name,
        public readonly string $tick,
        public readonly int $views,
        public readonly int $inner,
        public readonly ?string $url = null,
    ) {
    }
}
