<?php

declare(strict_types=1);

namespace Memcounter\Laravel\Commands;

use Memcounter\Analytics;
use Memcounter\ImportOptions;
use Memcounter\Laravel\RouteFinder;
use Symfony\Component\Console\Formatter\OutputFormatter;

/** @internal */
final class Import extends AnalyticsCommand
{
    /** @var string */
    protected $signature = 'memcounter:import
        {files* : Access logs, also gzipped, or files of aggregates that end in .csv, .tsv or .zip}
        {--dry-run : Change nothing, and show what would happen}
        {--undo : Take out what the files have brought}
        {--host=* : Count only the lines of these hosts}
        {--except=* : Leave these paths out, with * for anything}
        {--replace : Replace what earlier CSV files brought to the same days}
        {--add : Add to days that have views already}
        {--skip : Leave out the days that have views already}
        {--dates= : dmy or mdy, the order in a date such as 01/02/2026}
        {--column=* : Name a column of a CSV file, as in views=Aufrufe}';

    /** @var string */
    protected $description = 'Count the views in access logs or CSV files; safe to run twice';

    protected function perform(Analytics $analytics): bool
    {
        $options = ImportOptions::ofFlags($this->options());
        $ofRow = (new RouteFinder(app('router'), needsMiddleware: false))->subject(...);
        $ofLine = (new RouteFinder(app('router'), needsMiddleware: true))->subject(...);
        foreach ((array) $this->argument('files') as $file) {
            $imported = preg_match('/\.(?:[ct]sv(?:\.gz)?|zip)$/iD', "$file") === 1
                ? $analytics->importCsv("$file", $this->line(...), $options, $ofRow)
                : $analytics->importLog("$file", $ofLine, $this->line(...), $options);
            $this->components->info("$file: $imported");
            foreach ($imported->details() as $line) {
                $this->line('  ' . OutputFormatter::escape($line));
            }
        }
        return true;
    }
}
