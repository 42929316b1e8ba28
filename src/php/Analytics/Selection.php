<?php

declare(strict_types=1);

namespace Memcounter\Analytics;

/**
 * The counters that a report, or one request of it, is about.
 *
 * @internal
 */
final class Selection
{
    /**
     * @param array{date: Range, metric: int, type: int|Range, slot: int|Range, id: string|Range} $branches
     * @param list<int|string> $dimensions levels of a pattern; all * in a section of totals
     */
    public function __construct(
        private readonly int $root,
        private readonly int $section,
        private readonly array $branches,
        private readonly array $dimensions,
    ) {
    }

    /** @param array<string, int|string|Range> $branches */
    public function with(array $branches): self
    {
        return new self($this->root, $this->section, array_replace($this->branches, $branches), $this->dimensions);
    }

    /** The same without the views that have no id. */
    public function identified(): self
    {
        return is_int($this->branches['slot']) ? $this : $this->with(['slot' => Range::between(0, Layout::SLOTS - 1)]);
    }

    /** The same days and types in the totals of slots, which are few. */
    public function slotTotals(): self
    {
        return new self($this->root, Layout::SLOT_TOTALS, [...$this->branches, 'id' => Range::any()], []);
    }

    /** @param int $twin 0 for views, or Layout::DEDUPLICATED */
    public function pattern(int $twin): string
    {
        return $this->join($twin, [...$this->branches, ...$this->dimensions]);
    }

    /** The pattern of all that a scan has to pass. The daemon can count that without scanning. */
    public function extent(): string
    {
        return $this->join(0, $this->branches);
    }

    /**
     * @param list<string> $order the levels that may be cut; one only when those before it are single
     * @return ?array{self, self}
     */
    public function halves(array $order): ?array
    {
        foreach ($order as $level) {
            $halves = $this->branches[$level] instanceof Range ? $this->branches[$level]->halves() : null;
            if ($halves !== null) {
                return [$this->with([$level => $halves[0]]), $this->with([$level => $halves[1]])];
            }
        }
        return null;
    }

    /** @param array<int|string|Range> $levels */
    private function join(int $twin, array $levels): string
    {
        return rtrim("$this->root-" . ($this->section + $twin) . '-' . implode('-', $levels), '-*');
    }
}
