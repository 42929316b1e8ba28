<?php

declare(strict_types=1);

namespace Memcounter\Analytics\Import\Csv;

use InvalidArgumentException;
use Memcounter\Analytics\Period;
use Memcounter\Analytics\Views;
use Memcounter\Wire\Syntax;

/**
 * Dates and counts as people and spreadsheets write them.
 *
 * @internal
 */
final class Cells
{
    private const TIME = '/(?:,? +|T)\d{1,2}:\d\d(?::\d\d(?:\.\d+)?)?\s*(?:[ap]m)?\s*(?:Z|UTC|[-+]\d\d:?\d\d)?$/iuD';
    private const YEAR_FIRST = '~^(?|(\d{4})([-/.])(\d\d?)\2(\d\d?)\.?|(\d{4})()(\d\d)(\d\d))$~D';
    private const YEAR_LAST = '~^(\d\d?)([-/.]) ?(\d\d?)\2 ?(\d{4}|\d\d)$~D';
    private const WITH_MONTH = '/^(?:[a-z]{3,9},? )?(?|(\d\d?)(?:st|nd|rd|th|\.)?[- ]([a-z]{3,9})'
        . '|([a-z]{3,9})\.? (\d\d?)(?:st|nd|rd|th)?)\.?,?[- ](\d{4}|\d\d)$/iD';

    /** Whole thousands with one kind of separator, or plain digits; then perhaps a fraction of zeros. */
    private const COUNT = '/^\+?(?|([1-9]\d{0,2}([,.\'’ \x{a0}\x{202f}])(?:\d{2,3}\2)*\d{3})(?:(?!\2)[.,]0+)?'
        . '|(\d+)(?:[.,]0+)?)$/uD';

    /** @return ?string dmy or mdy, if this date can be read in only one of them */
    public static function orderOf(string $text): ?string
    {
        if (preg_match(self::YEAR_LAST, self::withoutTime($text), $parts) !== 1) {
            return null;
        }
        return $parts[3] > 12 ? 'mdy' : ($parts[1] > 12 || $parts[2] === '.' ? 'dmy' : null);
    }

    /**
     * @param \Closure(): ?string $order asked only where it matters
     * @return ?int as YYYYMMDD; null if it does not look like a date
     */
    public static function date(string $text, \Closure $order): ?int
    {
        $day = self::withoutTime($text);
        if (preg_match(self::YEAR_FIRST, $day, $parts) === 1) {
            [, $year, , $month, $day] = $parts;
        } elseif (preg_match(self::YEAR_LAST, $day, $parts) === 1) {
            [, $first, , $second, $year] = $parts;
            $order = (int) $first === (int) $second ? 'dmy' : $order() ?? throw new InvalidArgumentException(
                Syntax::quote($text) . ' could be either of two days, and no date in the file tells: give --dates=dmy'
                . ' if the day comes first, or --dates=mdy'
            );
            [$day, $month] = $order === 'dmy' ? [$first, $second] : [$second, $first];
        } elseif (preg_match(self::WITH_MONTH, $day, $parts) === 1) {
            [, $first, $second, $year] = $parts;
            [$day, $name] = is_numeric($first) ? [$first, $second] : [$second, $first];
            $month = date_parse("1 $name 2000")['month'];
        } else {
            return null;
        }
        // 26-01-31 may start with its year, and 01/31/99 is not in this century.
        if (strlen($year) === 2 && (int) $year > (int) gmdate('y', time() + 86400)) {
            throw new InvalidArgumentException(Syntax::quote($text) . " is not in 20$year: write years in four digits");
        }
        $year = strlen($year) === 2 ? 2000 + (int) $year : (int) $year;
        if ($year < 1000 || !checkdate((int) $month, (int) $day, $year)) {
            throw new InvalidArgumentException(Syntax::quote($text) . ' is no day of the calendar');
        }
        return $year * 10000 + (int) $month * 100 + (int) $day;
    }

    /** @param int $date as YYYYMMDD */
    public static function dayAfter(int $date, int $days): int
    {
        return (int) str_replace('-', '', Period::dayAfter(Period::format($date), $days));
    }

    /** A count is whole, so 1,200 and 1.200 can only be twelve hundred. Null if it is none. */
    public static function count(string $text): ?int
    {
        $digits = match (true) {
            strspn($text, '0123456789') === strlen($text) => $text,
            preg_match(self::COUNT, $text, $parts) === 1 => (string) preg_replace('/\D/', '', $parts[1]),
            // A spreadsheet's 1.200E+03 is exact, but its 1.2E+06 may have been rounded.
            preg_match('/^(\d)[.,]?(\d*)E\+(\d\d?)$/iD', $text, $parts) === 1
                && strlen($parts[2]) === (int) $parts[3] => $parts[1] . $parts[2],
            default => '',
        };
        return $digits === '' || strlen($digits) > 18 || (int) $digits > Views::COUNT_MAX ? null : (int) $digits;
    }

    /** Whether it is a thousand times more in some countries than in others, as 7.000 is. */
    public static function isAmbiguous(string $count, string $delimiter): bool
    {
        return preg_match($delimiter === ',' ? '/^[1-9]\d{0,2}\.000$/D' : '/^[1-9]\d{0,2}[.,]000$/D', $count) === 1;
    }

    private static function withoutTime(string $text): string
    {
        return (string) preg_replace(self::TIME, '', $text);
    }
}
