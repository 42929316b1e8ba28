<?php

declare(strict_types=1);

namespace Memcounter\Laravel\Commands;

use InvalidArgumentException;
use Memcounter\Analytics;

/** @internal */
final class Prune extends AnalyticsCommand
{
    /** @var string */
    protected $signature = 'memcounter:prune
        {days : How many days to keep, today included}
        {--force : Do not ask in production}';

    /** @var string */
    protected $description = 'Remove the statistics of older days';

    protected function perform(Analytics $analytics): bool
    {
        $days = filter_var($this->argument('days'), FILTER_VALIDATE_INT, ['options' => ['min_range' => 1]]);
        if ($days === false) {
            throw new InvalidArgumentException('Give the days to keep as a whole number from 1 up, such as 730');
        }
        if (!$this->confirmToProceed()) {
            return false;
        }
        $first = $analytics->today($days - 1);
        $this->components->info("Aggregates removed from before $first: " . number_format($analytics->prune($first)));
        return true;
    }
}
