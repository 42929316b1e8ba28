<?php

declare(strict_types=1);

namespace Memcounter\Analytics\Http;

use Memcounter\RequestException;

/**
 * Keeps a failure that every view meets from filling the log. The daemon may be what has failed, so
 * processes agree by the time of a file.
 *
 * @internal
 */
final class FailureLog
{
    private const SECONDS = 60;

    /** @return ?string the line to log; null if this failure has had one within a minute */
    public static function line(\Throwable $failure, ?string $cacheDirectory): ?string
    {
        $cause = $failure instanceof RequestException ? $failure->reason : $failure->getMessage();
        $folder = CacheFolder::open($cacheDirectory);
        if ($folder !== null) {
            // Applications share the temporary folder, but each has its own copy of the library.
            $file = "$folder/failure-" . crc32(__DIR__ . $cause);
            clearstatcache(true, $file);
            if (abs(time() - (int) @filemtime($file)) < self::SECONDS) {
                return null;
            }
            @touch($file);
        }
        return "memcounter: $cause";
    }
}
