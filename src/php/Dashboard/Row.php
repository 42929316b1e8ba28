<?php

declare(strict_types=1);

namespace Memcounter\Dashboard;

/** @internal */
final class Row
{
    /** What the page calls it. */
    public string $label = '';

    /** Null where they are not kept. */
    public ?int $visitors = null;

    /**
     * @param ?int $place from 1; null for a row that adds others up
     * @param string $value a dimension's value, a subject's id or a type, as it is stored
     * @param ?string $type a subject's type
     */
    public function __construct(
        public readonly ?int $place,
        public readonly string $value,
        public readonly int $views,
        public readonly int $deduplicated,
        public readonly ?string $type = null,
    ) {
    }
}
