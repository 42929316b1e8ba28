<?php

declare(strict_types=1);

namespace Memcounter\Analytics\Report;

use Memcounter\Analytics\Layout;
use Memcounter\Analytics\Period;
use Memcounter\Dimension\Dimensions;

/**
 * The views that a report is about. It finds them in the smallest section that has all the levels
 * in question. Levels are spelled as in a pattern.
 *
 * @internal
 */
final class Selection
{
    public const ANY = '*';

    /** As the position to group by: the subject, or the hour. */
    public const SUBJECT = -1;

    /**
     * @param array<int, string> $dimensions by position
     * @param array<int, list<string>> $choices by position: the level is one of these, each in a pattern of its own
     * @param ?int $position what the report groups by, beside the date, the metric and the type
     */
    public function __construct(
        private readonly int $root,
        public Period $period,
        public readonly string $metric,
        public string $type = self::ANY,
        public string $id = self::ANY,
        private readonly array $dimensions = [],
        private readonly array $choices = [],
        private ?int $position = null,
    ) {
    }

    public function by(int $position): self
    {
        $copy = clone $this;
        $copy->position = $position === Dimensions::REFERRER ? Dimensions::ORIGIN : $position;
        return $copy;
    }

    public function of(string $type, string $id): self
    {
        $copy = clone $this;
        [$copy->type, $copy->id] = [$type, $id];
        return $copy;
    }

    public function during(Period $period): self
    {
        $copy = clone $this;
        $copy->period = $period;
        return $copy;
    }

    /** The depth of the dimension that by() has named. */
    public function depth(): int
    {
        [$section, $positions] = $this->section();
        return ($section === Layout::AGGREGATES ? Layout::ID_DEPTH : Layout::TYPE_DEPTH)
            + 1 + (int) array_search($this->position, $positions, true);
    }

    /**
     * @param int $twin 0 for views, or Layout::REPEATS
     * @return list<string> patterns whose matches together are the selection
     */
    public function patterns(int $twin): array
    {
        [$section, $positions] = $this->section();
        $start = "$this->root-" . ($section + $twin) . "-{$this->period->range()}-$this->metric-$this->type"
            . (isset(Layout::SUMMARIES[$section]) ? '' : "-$this->id");
        $patterns = [];
        foreach ($this->combinations() as $given) {
            $levels = array_map(static fn (int $position): string => $given[$position] ?? self::ANY, $positions);
            while (end($levels) === self::ANY) {
                array_pop($levels);
            }
            $patterns[] = implode('-', [$start, ...$levels]);
        }
        return $patterns;
    }

    /** @return list<array<int, string>> the dimensions, once with each combination of the choices */
    private function combinations(): array
    {
        $combinations = [$this->dimensions];
        foreach ($this->choices as $position => $levels) {
            $earlier = $combinations;
            $combinations = [];
            foreach ($levels as $level) {
                foreach ($earlier as $given) {
                    $combinations[] = [$position => $level] + $given;
                }
            }
        }
        return $combinations;
    }

    /** @return array{int, list<int>} the section, and the positions of the dimensions that it has */
    private function section(): array
    {
        $needed = array_keys($this->dimensions + $this->choices);
        if ($this->position !== null && $this->position !== self::SUBJECT) {
            $needed[] = $this->position;
        }
        $needsSubject = $this->id !== self::ANY || $this->position === self::SUBJECT;
        foreach ($needsSubject ? [Layout::SUBJECTS => []] : Layout::SUMMARIES as $section => $positions) {
            if (array_diff($needed, $positions) === []) {
                return [$section, $positions];
            }
        }
        return [Layout::AGGREGATES, range(0, Dimensions::COUNT - 1)];
    }
}
