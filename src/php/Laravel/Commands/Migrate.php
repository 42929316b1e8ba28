<?php

declare(strict_types=1);

namespace Memcounter\Laravel\Commands;

use Memcounter\Analytics;

/** @internal */
final class Migrate extends AnalyticsCommand
{
    /** @var string */
    protected $signature = 'memcounter:migrate';

    /** @var string */
    protected $description = 'Bring history that an older version stored up to date';

    protected function perform(Analytics $analytics): bool
    {
        $this->components->info('Aggregates migrated: ' . number_format($analytics->migrate($this->line(...))));
        return true;
    }
}
