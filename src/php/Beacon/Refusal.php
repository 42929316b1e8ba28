<?php

declare(strict_types=1);

namespace Memcounter\Beacon;

/**
 * What was posted cannot be counted. Its code is the status of the answer. Its reason has
 * nothing of the sender's, since the log takes a line a minute for each different one.
 *
 * @internal
 */
final class Refusal extends \RuntimeException
{
    public function __construct(string $reason, int $status)
    {
        parent::__construct("the script's report was refused: $reason", $status);
    }
}
