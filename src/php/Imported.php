<?php

declare(strict_types=1);

namespace Memcounter;

/** What an import did with a file. */
final class Imported implements \Stringable
{
    /**
     * @param int $views the views that this run added
     * @param int $known the lines that an earlier run had imported
     * @param int $skipped the lines of a log that are no views, such as those of bots and images
     * @param int $unreadable the lines of a log that are not in the combined format
     * @param ?int $firstUnreadable the number of the first of those
     */
    public function __construct(
        public readonly int $views,
        public readonly int $known,
        public readonly int $skipped = 0,
        public readonly int $unreadable = 0,
        public readonly ?int $firstUnreadable = null,
    ) {
    }

    public function __toString(): string
    {
        return implode(', ', array_filter([
            "$this->views views added",
            $this->known > 0 ? "$this->known lines imported before" : null,
            $this->skipped > 0 ? "$this->skipped lines that are no views" : null,
            $this->unreadable > 0 ? "$this->unreadable lines unreadable (first: line $this->firstUnreadable)" : null,
        ]));
    }
}
