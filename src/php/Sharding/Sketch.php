<?php

declare(strict_types=1);

namespace Memcounter\Sharding;

/**
 * Merges sketches from several daemons, and estimates as a daemon does.
 *
 * A sketch is an answer of the sketch command: words by their number, each with eight byte-wide
 * registers, the first in the lowest byte. A word that is missing is 0.
 *
 * @internal
 */
final class Sketch
{
    /** In a regular expression: the last two levels of a word's key, as a reply spells them. */
    public const WORD_LEVELS = '"\\\\x00hll"-(?:1?[0-9]{1,3}|20[0-3][0-9]|204[0-7])(?![-0-9])';

    public const WORDS = 2048;
    private const REGISTERS = 8 * self::WORDS;

    /** The bits of a hash that do not pick the register. A register holds 0 to one more than this. */
    private const RANK_BITS = 50;

    /** The bits of a word that hold ranks. The others are flags, by which a small sketch is counted. */
    private const RANKS = 0x3f3f3f3f3f3f3f3f;
    private const COUNTED_WORDS_MAX = 400;

    /**
     * @param array<int, int> $sketch
     * @param array<int, int> $other
     * @return array<int, int> the sketch that has seen the members of both
     */
    public static function merge(array $sketch, array $other): array
    {
        foreach ($other as $number => $word) {
            $sketch[$number] = isset($sketch[$number]) ? self::mergeWords($sketch[$number], $word) : $word;
        }
        return $sketch;
    }

    /** Of each pair of registers, the higher rank and all the flags. */
    public static function mergeWords(int $word, int $other): int
    {
        $merged = 0;
        for ($shift = 0; $shift < 64; $shift += 8) {
            $merged |= \max(($word >> $shift) & 0x3f, ($other >> $shift) & 0x3f) << $shift;
        }
        return $merged | (($word | $other) & ~self::RANKS);
    }

    /** @param array<int, int> $sketch */
    public static function estimate(array $sketch): int
    {
        $words = array_filter($sketch);
        if (\count($words) > self::COUNTED_WORDS_MAX) {
            return self::estimateByRanks($words);
        }
        return array_sum(array_map(self::membersIn(...), $words));
    }

    /** The fewest members that could have left a word so. Each sets one register and two flags. */
    private static function membersIn(int $word): int
    {
        $registers = 8 - substr_count(pack('P', $word & self::RANKS), "\0");
        $flags = substr_count(decbin($word & ~self::RANKS), '1');
        return \max($registers, intdiv($flags + 1, 2));
    }

    /**
     * Ertl's improved estimator (arXiv 1702.01284). The steps are the daemon's, in its order, so
     * that the two round alike.
     *
     * @param array<int, int> $sketch
     */
    private static function estimateByRanks(array $sketch): int
    {
        $counts = array_fill(0, self::RANK_BITS + 2, 0);
        $bytes = str_pad(pack('P*', ...array_values($sketch)), self::REGISTERS, "\0");
        foreach (count_chars($bytes, 1) as $rank => $count) {
            $counts[min($rank & 0x3f, self::RANK_BITS + 1)] += $count;
        }
        if ($counts[0] === self::REGISTERS) {
            return 0;
        }
        $registers = (float) self::REGISTERS;
        $sum = $registers * self::tau(1 - $counts[self::RANK_BITS + 1] / $registers);
        for ($rank = self::RANK_BITS; $rank >= 1; $rank--) {
            $sum = 0.5 * ($sum + $counts[$rank]);
        }
        $sum += $registers * self::sigma($counts[0] / $registers);
        $estimate = fdiv(0.5 / M_LN2 * $registers * $registers, $sum);
        return $estimate < 2 ** 63 ? (int) ($estimate + 0.5) : PHP_INT_MAX;
    }

    private static function sigma(float $x): float
    {
        [$weight, $sum] = [1.0, $x];
        do {
            $x *= $x;
            $before = $sum;
            $sum += $x * $weight;
            $weight += $weight;
        } while ($sum !== $before);
        return $sum;
    }

    private static function tau(float $x): float
    {
        if ($x === 0.0 || $x === 1.0) {
            return 0.0;
        }
        [$weight, $sum] = [1.0, 1 - $x];
        do {
            $x = sqrt($x);
            $before = $sum;
            $weight *= 0.5;
            $sum -= (1 - $x) * (1 - $x) * $weight;
        } while ($sum !== $before);
        return $sum / 3;
    }
}
