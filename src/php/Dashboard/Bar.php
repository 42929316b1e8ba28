<?php

declare(strict_types=1);

namespace Memcounter\Dashboard;

/** @internal */
final class Bar
{
    /** @param ?int $visitors null where they are not kept */
    public function __construct(
        public readonly Dates $dates,
        public readonly ?int $hour,
        public readonly ?int $visitors,
        public readonly int $views,
        public readonly int $deduplicated,
    ) {
    }

    public function name(): string
    {
        return match (true) {
            $this->hour !== null => sprintf('%1$02d:00–%1$02d:59', $this->hour),
            $this->dates->from === $this->dates->to => Dates::format($this->dates->from, 'D j M Y'),
            default => $this->dates->describe(),
        };
    }
}
