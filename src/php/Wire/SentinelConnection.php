<?php

declare(strict_types=1);

namespace Memcounter\Wire;

/**
 * Speaks to the primary's Redis port, the only one that Sentinel knows. Every failure closes the
 * socket, so the next call asks the Sentinels again and thereby follows a failover.
 *
 * @internal
 */
final class SentinelConnection extends EvalConnection
{
    public function __construct(private readonly Sentinels $sentinels, Settings $settings)
    {
        parent::__construct('the primary ' . Syntax::quote($sentinels->primaryName), $settings);
    }

    protected function open(int $deadline): Socket
    {
        return $this->sentinels->connectToPrimary($this->settings, $deadline);
    }

    /** The check of the primary's role has read them all. */
    protected function mayHaveLeftovers(): bool
    {
        return false;
    }
}
