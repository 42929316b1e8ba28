<?php

declare(strict_types=1);

namespace Memcounter\Analytics\Import\Log;

/**
 * The common and the combined format of Apache and nginx, with or without a virtual host in front,
 * and with anything behind, such as the X-Forwarded-For of nginx's format "main".
 *
 * @internal
 * @phpstan-import-type Entry from Format
 */
final class CommonFormat implements Format
{
    private const START = '~^\s*+(?:(\S++)(?<!,) (?=[0-9a-f:.]++,? |\S++ - - \[))?((?:\S++(?<=,) )*+\S++) \S++ [^[]++'
        . '\[([^]]{17}):[0-6]\d( [-+]\d{4})] "(?:([A-Z]++) ((?:[^ "\\\\]++|\\\\.)++))?' . self::QUOTED
        . '" (\d{3}) ';
    private const QUOTED = '(?:[^"\\\\]++|\\\\.)*+';

    /** The first later field that could be a list of addresses, or one without quotes that ends the line. */
    private const ADDRESSES = '(?=(?|(?: .*?)?? "([0-9a-fA-F:., [\]]{7,}+)"| ([0-9a-fA-F:., ]{7,}+)$))';

    private const COMBINED = self::START . '\S++ "(' . self::QUOTED . ')" "(' . self::QUOTED . ')"'
        . '(?:' . self::ADDRESSES . ')?~';
    /** The size is no part of the entry's text, since a log that is still being written may end within it. */
    private const COMMON = self::START . '(?=\S++\s*+$)~';

    /** From then on, a line that ends after the size is one that was cut short. */
    private bool $isCombined = false;

    public function read(#[\SensitiveParameter] string $line): array|bool
    {
        if (\preg_match(self::COMBINED, $line, $entry, \PREG_UNMATCHED_AS_NULL) === 1) {
            $this->isCombined = true;
        } elseif ($this->isCombined || preg_match(self::COMMON, $line, $entry, PREG_UNMATCHED_AS_NULL) !== 1) {
            return false;
        } else {
            $entry += [self::REFERRER => null, self::AGENT => null, self::FORWARDED => null];
        }
        /** @var Entry */
        return $entry;
    }
}
