<?php

declare(strict_types=1);

namespace Memcounter\Laravel;

use Closure;
use Illuminate\Support\Facades\Log;
use Memcounter\Analytics;
use Memcounter\Analytics\Http\FailureLog;
use Memcounter\RequestException;
use Throwable;

/**
 * Reads figures for a reader's page, which must appear whatever happens to the daemon.
 *
 * @internal
 */
final class Failsafe
{
    /** After a failed request, so that a page with twenty counts waits for one timeout and not for twenty. */
    private const PAUSE_SECONDS = 5;

    private float $pausedUntil = 0;

    /**
     * @template T
     * @param Closure(Analytics): T $read
     * @return ?T null after a failure, which is reported
     */
    public function read(Closure $read): mixed
    {
        if (microtime(true) < $this->pausedUntil) {
            return null;
        }
        try {
            return $read(app(Analytics::class));
        } catch (Throwable $failure) {
            if ($failure instanceof RequestException) {
                $this->pausedUntil = microtime(true) + self::PAUSE_SECONDS;
            }
            self::report($failure);
            return null;
        }
    }

    /** A failure of the daemon gets a line a minute. Any other is a fault in code, and needs its stack trace. */
    public static function report(Throwable $failure): void
    {
        if (!$failure instanceof RequestException && $failure::class !== \RuntimeException::class) {
            report($failure);
        } elseif (($line = FailureLog::line($failure, self::cacheDirectory())) !== null) {
            Log::error($line);
        }
    }

    public static function cacheDirectory(): string
    {
        return storage_path('framework/cache/memcounter');
    }
}
