<?php

declare(strict_types=1);

namespace Memcounter\Sharding;

/**
 * What a key holds, and how that is copied.
 *
 * @internal
 */
enum Kind
{
    case Counter;
    case Bucket;
    /** Of a sketch. */
    case Word;

    /** The command that joins a value with any part that another old shard had. Of buckets, the last stays. */
    public function write(): string
    {
        return match ($this) {
            self::Counter => 'add',
            self::Bucket => 'bucket',
            self::Word => 'set',
        };
    }

    /** The command that shows the value, after the key and "=" unless it is a counter's. */
    public function read(): string
    {
        return match ($this) {
            self::Counter => 'get',
            self::Bucket => 'buckets',
            self::Word => 'list',
        };
    }
}
