<?php

declare(strict_types=1);

namespace Memcounter\Wire;

/**
 * Speaks to twemproxy, which sends each request to the shard of its routing key.
 *
 * @internal
 */
final class ProxyConnection extends EvalConnection
{
    public function __construct(string $address, Settings $settings)
    {
        parent::__construct($settings->check($address), $settings);
    }

    /** Opens a socket of its own, so this connection must not be a persistent one. */
    public function pipeline(): Pipeline
    {
        assert(!$this->settings->persistent);
        $timeout = $this->settings->timeout;
        return new Pipeline($this->open(hrtime(true) + $timeout), $this->address, $timeout);
    }

    protected function mayHaveLeftovers(): bool
    {
        return $this->settings->persistent;
    }
}
