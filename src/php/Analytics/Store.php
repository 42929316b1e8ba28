<?php

declare(strict_types=1);

namespace Memcounter\Analytics;

use Memcounter\Sharding\Deployment;

/**
 * Where one history is kept, and under which rules. It is what every reader and writer starts from.
 *
 * @internal
 */
final class Store
{
    /** @param float $patience seconds to wait for a request that may scan much */
    public function __construct(
        public readonly Deployment $deployment,
        public readonly int $root,
        public readonly Settings $settings,
        public readonly Quotas $quotas,
        public readonly Hasher $hasher,
        public readonly float $patience,
    ) {
    }
}
