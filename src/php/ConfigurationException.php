<?php

declare(strict_types=1);

namespace Memcounter;

/** What a daemon has stored contradicts the configuration, so trying again will not help. */
class ConfigurationException extends RequestException
{
    public function __construct(string $reason)
    {
        parent::__construct($reason, false);
    }
}
