<?php

declare(strict_types=1);

namespace Memcounter\Analytics\Report;

/**
 * Views by the value of one level. Years of referrers are hundreds of thousands of values, so they
 * are held as plain integers, and only the rows that a report returns become figures.
 * A value may have 0 views, since forget() leaves its counters in the summaries.
 *
 * @internal
 * @phpstan-import-type Figures from Sums
 */
final class Groups
{
    /** @var array<int|string, int> */
    private array $views = [];

    /** @var array<int|string, int> */
    private array $repeats = [];

    /** @param ?\Closure(string): string $label names each value; those that get the same name are added up */
    public function __construct(private readonly ?\Closure $label = null)
    {
    }

    /**
     * @param array<int|string, int> $views by value
     * @param array<int|string, int> $repeats those of them that are not deduplicated
     */
    public function add(array $views, array $repeats): void
    {
        $this->addTo($this->views, $views);
        $this->addTo($this->repeats, $repeats);
    }

    /** @return list<string> those that have views, in no set order */
    public function values(): array
    {
        return array_map(strval(...), array_keys(array_filter($this->views)));
    }

    /** @return Figures */
    public function of(int|string $value): array
    {
        $views = $this->views[$value] ?? 0;
        return ['views' => $views, 'deduplicated' => $views - ($this->repeats[$value] ?? 0)];
    }

    /** @return array<int|string, Figures> those that have views: the most first, and ties by name */
    public function page(?int $limit = null, int $offset = 0): array
    {
        ksort($this->views, SORT_STRING);
        arsort($this->views);
        $page = array_filter(array_slice($this->views, $offset, $limit, preserve_keys: true));
        $rows = [];
        foreach (array_keys($page) as $value) {
            $rows[$value] = $this->of($value);
        }
        return $rows;
    }

    /**
     * @param array<int|string, int> $totals
     * @param array<int|string, int> $counts
     */
    private function addTo(array &$totals, array $counts): void
    {
        foreach ($counts as $value => $count) {
            $name = $this->label === null ? $value : ($this->label)("$value");
            $totals[$name] = ($totals[$name] ?? 0) + $count;
        }
    }
}
