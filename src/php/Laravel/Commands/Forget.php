<?php

declare(strict_types=1);

namespace Memcounter\Laravel\Commands;

use Memcounter\Analytics;

/** @internal */
final class Forget extends AnalyticsCommand
{
    /** @var string */
    protected $signature = 'memcounter:forget
        {type : A model\'s morph class, or "page"}
        {id : The model\'s key, or the page\'s path}
        {--prefix : Remove all whose path or key starts so}
        {--force : Do not ask in production}';

    /** @var string */
    protected $description = 'Remove all the views of one model or page';

    protected function perform(Analytics $analytics): bool
    {
        if (!$this->confirmToProceed()) {
            return false;
        }
        /** @var array{type: string, id: string} $subject */
        $subject = $this->arguments();
        $views = $analytics->forget($subject['type'], $subject['id'], (bool) $this->option('prefix'));
        $this->components->info('Views removed: ' . number_format($views));
        return true;
    }
}
