<?php

declare(strict_types=1);

namespace Memcounter\Laravel;

use Closure;
use Memcounter\Analytics;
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
            report($failure);
            return null;
        }
    }
}
