<?php

declare(strict_types=1);

namespace Memcounter\Analytics\Cli;

use InvalidArgumentException;
use Memcounter\Analytics;
use RuntimeException;

/**
 * The command line of memcounter-analytics.
 *
 * @internal
 */
final class Tool
{
    private const USAGE = <<<'TEXT'
        Usage: memcounter-analytics CONFIG import-log FILE...
               memcounter-analytics CONFIG import-csv FILE...
               memcounter-analytics CONFIG migrate
               memcounter-analytics CONFIG prune DATE|DAYS
               memcounter-analytics CONFIG forget TYPE ID
               memcounter-analytics CONFIG status|claim

          CONFIG      a PHP file that returns the site's Memcounter\Analytics

          import-log  imports access logs in the combined format, plain or gzipped
          import-csv  imports daily aggregates
          migrate     moves a history of release 1.0.0 into today's layout
          prune       removes the days before DATE, such as 2026-10-24, or keeps so many DAYS, today included
          forget      removes one subject from every report
          status      shows today's views, and what looks wrong with the set-up
          claim       takes the history over, after both the secret and the domain have changed

        Each is safe to run again, also after a failure.

        TEXT;

    /**
     * @param list<string> $arguments without the program's name
     * @return int the exit status
     */
    public static function main(array $arguments): int
    {
        if (in_array($arguments[0] ?? '', ['-h', '--help'], true)) {
            echo self::USAGE;
            return 0;
        }
        try {
            self::run($arguments[0] ?? '', $arguments[1] ?? '', array_slice($arguments, 2));
            return 0;
        } catch (InvalidArgumentException | RuntimeException $failure) {
            fwrite(STDERR, 'memcounter-analytics: ' . ($failure->reason ?? $failure->getMessage()) . "\n");
            return 1;
        }
    }

    /** @param list<string> $operands */
    private static function run(string $config, string $command, array $operands): void
    {
        $isComplete = match ($command) {
            'import-log', 'import-csv' => $operands !== [],
            'migrate', 'status', 'claim' => $operands === [],
            'prune' => count($operands) === 1,
            'forget' => count($operands) === 2,
            default => false,
        };
        if (!$isComplete) {
            throw new InvalidArgumentException("give a configuration, a command and its arguments\n" . self::USAGE);
        }
        $analytics = self::load($config);
        $progress = static fn (string $line): mixed => fwrite(STDERR, "$line\n");
        if ($command === 'migrate') {
            echo $analytics->migrate($progress), " aggregates moved\n";
        } elseif ($command === 'status') {
            echo $analytics->total($analytics->today(), $analytics->today())['views'], " views today\n";
            echo implode(array_map(static fn (string $warning): string => "$warning\n", $analytics->warnings()));
        } elseif ($command === 'claim') {
            $analytics->claim();
        } elseif ($command === 'prune') {
            echo $analytics->prune(self::firstDayToKeep($analytics, $operands[0])), " aggregates removed\n";
        } elseif ($command === 'forget') {
            echo $analytics->forget($operands[0], $operands[1]), " views removed\n";
        } else {
            foreach ($operands as $file) {
                $imported = $command === 'import-log'
                    ? $analytics->importLog($file, progress: $progress)
                    : $analytics->importCsv($file, $progress);
                echo "$file: $imported\n";
            }
        }
    }

    private static function firstDayToKeep(Analytics $analytics, string $dateOrDays): string
    {
        if (preg_match('/^[0-9]{1,5}$/D', $dateOrDays) !== 1) {
            return $dateOrDays;
        }
        if ((int) $dateOrDays === 0) {
            throw new InvalidArgumentException('keep at least 1 day, which is today');
        }
        return $analytics->today((int) $dateOrDays - 1);
    }

    private static function load(string $config): Analytics
    {
        if (!is_file($config) || !is_readable($config)) {
            throw new RuntimeException("cannot read $config");
        }
        $analytics = require realpath($config);
        if (!$analytics instanceof Analytics) {
            throw new RuntimeException("$config must return a " . Analytics::class);
        }
        return $analytics;
    }
}
