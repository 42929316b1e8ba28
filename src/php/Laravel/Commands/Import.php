<?php

declare(strict_types=1);

namespace Memcounter\Laravel\Commands;

use Memcounter\Analytics;
use Memcounter\Laravel\Routes;

/** @internal */
final class Import extends AnalyticsCommand
{
    /** @var string */
    protected $signature = 'memcounter:import
        {files* : Access logs in the combined format, also gzipped, or files of aggregates that end in .csv}';

    /** @var string */
    protected $description = 'Count the views in access logs or CSV files; safe to run twice';

    protected function perform(Analytics $analytics): bool
    {
        foreach ((array) $this->argument('files') as $file) {
            $imported = preg_match('/\.csv(\.gz)?$/iD', "$file") === 1
                ? $analytics->importCsv("$file", $this->line(...))
                : $analytics->importLog("$file", Routes::subject(...), $this->line(...));
            $this->components->info("$file: $imported");
        }
        return true;
    }
}
