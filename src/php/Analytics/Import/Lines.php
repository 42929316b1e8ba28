<?php

declare(strict_types=1);

namespace Memcounter\Analytics\Import;

use Memcounter\ImportException;

/**
 * Opens the file of an import, whether or not it is gzipped.
 *
 * @internal
 */
final class Lines
{
    public const BYTES_MAX = 1 << 20;

    /** @return resource */
    public static function open(string $path): mixed
    {
        $stream = is_readable($path) && !is_dir($path) ? @gzopen($path, 'rb') : false;
        return $stream ?: throw new ImportException("cannot read $path");
    }
}
