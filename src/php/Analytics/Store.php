<?php

declare(strict_types=1);

namespace Memcounter\Analytics;

use InvalidArgumentException;
use Memcounter\Sharding\Deployment;

/**
 * Where one history is kept, and under which rules. It is what every reader and writer starts from.
 *
 * @internal
 */
final class Store
{
    private const TIMEOUT_MAX = 86400;

    /** @param float $reportTimeout seconds to wait for a request that may scan much */
    public function __construct(
        public readonly Deployment $deployment,
        public readonly int $root,
        public readonly Settings $settings,
        public readonly Quotas $quotas,
        public readonly Hasher $hasher,
        public readonly float $reportTimeout,
    ) {
        if ($root < 0) {
            throw new InvalidArgumentException("the root must be an unsigned integer, not $root");
        }
        if (!($reportTimeout > 0 && $reportTimeout <= self::TIMEOUT_MAX)) {
            throw new InvalidArgumentException(
                'reportTimeout must be above 0 and at most ' . self::TIMEOUT_MAX . " seconds, not $reportTimeout"
            );
        }
    }
}
