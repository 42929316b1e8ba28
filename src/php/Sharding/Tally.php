<?php

declare(strict_types=1);

namespace Memcounter\Sharding;

/**
 * Totals of the routed counters, by the groups of a Page.
 *
 * @internal
 */
final class Tally
{
    /** @var array<string, int> sums of the values' high halves, which cannot overflow */
    private array $high = [];

    /** @var array<string, int> sums of the low halves, whose carries go to the high ones */
    private array $low = [];

    public function add(Page $page): void
    {
        foreach ($page->routes as $row => $route) {
            if ($route !== '') {
                $group = $page->group($row);
                $value = (int) $page->values[$row];
                $low = ($this->low[$group] ?? 0) + ($value & 0xffffffff);
                $this->low[$group] = $low & 0xffffffff;
                $this->high[$group] = ($this->high[$group] ?? 0) + ($value >> 32) + ($low >> 32);
            }
        }
    }

    /**
     * @param array<string, true> $ignored groups
     * @return ?string a root whose totals differ, or * for those without a rule of their own
     */
    public function difference(self $other, array $ignored): ?string
    {
        foreach (array_keys(array_diff_key($this->low + $other->low, $ignored)) as $group) {
            if ($this->total($group) !== $other->total($group)) {
                $root = explode('=', $group)[0];
                return $root === '' ? '*' : $root;
            }
        }
        return null;
    }

    /** @return array{?int, ?int} */
    private function total(string $group): array
    {
        return [$this->high[$group] ?? null, $this->low[$group] ?? null];
    }
}
