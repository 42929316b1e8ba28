<?php

declare(strict_types=1);

namespace Memcounter\Dimension;

/**
 * Numbers two-letter codes from 100 for aa to 775 for zz, whatever list they are in.
 *
 * @internal
 */
final class LetterPair
{
    private const FIRST = 100;

    /** @param string $known the codes to accept, with white space between them */
    public static function level(string $code, string $known): int
    {
        if (preg_match('/^[a-z]{2}$/D', $code) !== 1 || !str_contains($known, $code)) {
            return Vocabulary::OTHER;
        }
        return self::FIRST + 26 * (ord($code[0]) - ord('a')) + ord($code[1]) - ord('a');
    }

    public static function letters(int $level): string
    {
        return chr(ord('a') + intdiv($level - self::FIRST, 26)) . chr(ord('a') + ($level - self::FIRST) % 26);
    }
}
