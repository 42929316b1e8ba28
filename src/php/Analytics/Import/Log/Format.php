<?php

declare(strict_types=1);

namespace Memcounter\Analytics\Import\Log;

use Memcounter\Analytics\Http\Request;

/**
 * One way in which servers write their logs.
 *
 * An Entry is what a line says, in the order of the constants below, so that a regular expression can give
 * it whole. The target and the agent have backslash escapes, and the minute is as in "24/Oct/2026:12:00"
 * and " +0300". An agent of null is one that the log leaves out.
 *
 * @internal
 * @phpstan-type Entry array{0: string, 1: ?string, 2: string, 3: string, 4: string, 5: ?string, 6: ?string,
 *     7: string, 8: ?string, 9: ?string, 10: ?string, 11?: string, 12?: Request}
 */
interface Format
{
    /** What tells the line from others, and stays the same in a copy. */
    public const TEXT = 0;
    public const HOST = 1;
    public const ADDRESS = 2;
    public const MINUTE = 3;
    public const OFFSET = 4;
    public const METHOD = 5;
    public const TARGET = 6;
    public const STATUS = 7;
    public const REFERRER = 8;
    public const AGENT = 9;
    public const FORWARDED = 10;

    /** Few logs have these: the type of the answer, and all the headers of the request. */
    public const CONTENT_TYPE = 11;
    public const REQUEST = 12;

    /** @return Entry|bool true for a line that is rightly no request, and false for one that is unreadable */
    public function read(#[\SensitiveParameter] string $line): array|bool;
}
