<?php

declare(strict_types=1);

namespace Memcounter\Sharding;

/**
 * Totals of counters in a bounded number of groups, by root and the end of the second level.
 *
 * @internal
 */
final class Tally
{
    /** @var array<string, array{int, int}> sums of the high and of the low halves, which cannot overflow */
    private array $totals = [];

    public static function group(string $key): string
    {
        $levels = explode('-', $key, 3);
        return "$levels[0]-" . substr($levels[1] ?? '', -2);
    }

    public function add(string $key, int $value): void
    {
        $group = self::group($key);
        [$high, $low] = $this->totals[$group] ?? [0, 0];
        $low += $value & 0xffffffff;
        $this->totals[$group] = [$high + ($value >> 32) + ($low >> 32), $low & 0xffffffff];
    }

    /**
     * @param array<string, true> $ignored groups
     * @return ?string a root whose totals differ
     */
    public function difference(self $other, array $ignored): ?string
    {
        foreach (array_keys(array_diff_key($this->totals + $other->totals, $ignored)) as $group) {
            if (($this->totals[$group] ?? null) !== ($other->totals[$group] ?? null)) {
                return strstr($group, '-', true);
            }
        }
        return null;
    }
}
