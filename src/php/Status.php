<?php

declare(strict_types=1);

namespace Memcounter;

/** What a batch holds in place of the result of a command that did nothing. */
enum Status: string
{
    case Failed = 'F';
    case Skipped = 'S';
    case Conflict = 'I';
    case Overflow = 'O';
    case TooBig = 'B';
    case InternalError = 'EIN';

    public function reason(): string
    {
        return match ($this) {
            self::Failed => 'the guard does not hold',
            self::Skipped => 'an earlier command stopped the request',
            self::Conflict => 'the key is a branch, lies under a counter, or holds another kind of thing',
            self::Overflow => 'the result does not fit in a counter',
            self::TooBig => 'the query is too big for one request',
            self::InternalError => 'the daemon is out of memory or cannot write its data file; its log says which',
        };
    }
}
