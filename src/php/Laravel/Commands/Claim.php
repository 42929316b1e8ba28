<?php

declare(strict_types=1);

namespace Memcounter\Laravel\Commands;

use Memcounter\Analytics;

/** @internal */
final class Claim extends AnalyticsCommand
{
    /** @var string */
    protected $signature = 'memcounter:claim {--force : Do not ask in production}';

    /** @var string */
    protected $description = 'Take the statistics over, after both the secret and the domain have changed';

    protected function perform(Analytics $analytics): bool
    {
        if (!$this->confirmToProceed()) {
            return false;
        }
        $analytics->claim();
        $this->components->info('The statistics now belong to this application');
        return true;
    }
}
