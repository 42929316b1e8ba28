<?php

declare(strict_types=1);

namespace Memcounter;

use Memcounter\Wire\Syntax;

/** What an import, or the undoing of one, did with a file; after a dry run, what it would do. */
final class Imported implements \Stringable
{
    private const EXAMPLES = 5;

    /**
     * @param int $views the views that this run added, or removed
     * @param int $known the lines that an earlier run had imported; for an undo, those that none had
     * @param int $skipped the lines that do not count, such as those of bots and images
     * @param int $unreadable the lines of a log that are not in its format
     * @param ?int $firstUnreadable the number of the first of those
     * @param array<string, int> $days the views by date
     * @param array<string, int> $reasons the skipped lines by their reason
     * @param array<string, array<int|string, int>> $other for a CSV file or a dry run: by dimension and value,
     *     the views that count as "other"
     * @param list<string> $notes sentences on whatever else the owner should know
     */
    public function __construct(
        public readonly int $views,
        public readonly int $known,
        public readonly int $skipped = 0,
        public readonly int $unreadable = 0,
        public readonly ?int $firstUnreadable = null,
        public readonly array $days = [],
        public readonly array $reasons = [],
        public readonly array $other = [],
        public readonly array $notes = [],
        private readonly ImportOptions $options = new ImportOptions(),
    ) {
    }

    /** The totals, in one line. */
    public function __toString(): string
    {
        $done = ($this->options->dryRun ? 'would be ' : '') . ($this->options->undo ? 'removed' : 'added');
        $known = $this->options->undo ? 'that are not imported' : 'imported before';
        return implode(', ', array_filter([
            "$this->views views $done",
            $this->known > 0 ? "$this->known lines $known" : null,
            $this->skipped > 0 ? "$this->skipped lines skipped" : null,
            $this->unreadable > 0 ? "$this->unreadable lines unreadable (first: line $this->firstUnreadable)" : null,
        ]));
    }

    /** @return list<string> what is "other" and the notes, and for a dry run all the rest too, as lines of text */
    public function details(): array
    {
        $lines = [];
        foreach ($this->options->dryRun ? $this->days : [] as $date => $views) {
            $lines[] = "$date: $views views";
        }
        foreach ($this->options->dryRun ? $this->reasons : [] as $reason => $count) {
            $lines[] = "Skipped: $count lines ($reason)";
        }
        foreach ($this->other as $dimension => $values) {
            $examples = array_filter(array_map(strval(...), array_slice(array_keys($values), 0, self::EXAMPLES)));
            $lines[] = 'As "other": the ' . "$dimension of " . array_sum($values) . ' views'
                . ($examples === [] ? '' : ', such as ' . implode(', ', array_map(Syntax::quote(...), $examples)));
        }
        return [...$lines, ...$this->notes];
    }
}
