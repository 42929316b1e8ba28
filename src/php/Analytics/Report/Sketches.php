<?php

declare(strict_types=1);

namespace Memcounter\Analytics\Report;

use Memcounter\Analytics\Layout;
use Memcounter\Analytics\Period;

/**
 * The sketches that hold the visitors of one set of filters. Levels are spelled as in a pattern.
 *
 * @internal
 */
final class Sketches
{
    /** @param string $levels those after the date */
    private function __construct(private readonly int $section, private readonly string $levels)
    {
    }

    /**
     * @param array<int, string> $dimensions by position, the referrer's too
     * @return ?self null if no section has all the levels in question
     */
    public static function find(string $metric, string $type, string $id, array $dimensions): ?self
    {
        if ($id !== Selection::ANY) {
            return $dimensions === [] ? new self(Layout::SUBJECT_SKETCHES, "$metric-$type-$id") : null;
        }
        foreach (Layout::SKETCHES as $section => $positions) {
            if (array_diff(array_keys($dimensions), $positions) === []) {
                $level = static fn (int $position): string => $dimensions[$position] ?? Selection::ANY;
                return new self($section, implode('-', [$metric, $type, ...array_map($level, $positions)]));
            }
        }
        return null;
    }

    public function pattern(int $root, Period $period): string
    {
        return "$root-$this->section-{$period->range()}-$this->levels";
    }
}
