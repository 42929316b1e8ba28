<?php

declare(strict_types=1);

namespace Memcounter\Analytics\Cli;

use InvalidArgumentException;
use Memcounter\Analytics;
use Memcounter\ImportOptions;
use Memcounter\Wire\Syntax;
use RuntimeException;

/**
 * The command line of memcounter-analytics.
 *
 * @internal
 */
final class Tool
{
    private const USAGE = <<<'TEXT'
        Usage: memcounter-analytics CONFIG import-log [OPTION...] FILE...
               memcounter-analytics CONFIG import-csv [OPTION...] FILE...
               memcounter-analytics CONFIG prune DATE|DAYS
               memcounter-analytics CONFIG forget [--prefix] TYPE ID
               memcounter-analytics CONFIG status|claim|migrate

          CONFIG      a PHP file that returns the site's Memcounter\Analytics

          import-log  imports access logs: common, combined, Caddy's JSON or W3C; plain or gzipped
          import-csv  imports daily aggregates, such as exports of Google Analytics, Plausible and Matomo
          prune       removes the days before DATE, such as 2026-10-24, or keeps so many DAYS, today included
          forget      removes one subject from every report; with --prefix, all whose id starts so
          status      shows today's views, and what looks wrong with the set-up
          claim       takes the history over, after both the secret and the domain have changed
          migrate     moves a history of release 1.0.0 into today's layout

        Options of an import:
          --dry-run                 changes nothing, and shows what would happen
          --undo                    takes out what the file has brought
          --host=NAME               counts only this host's lines; may be repeated
          --except=PATH             leaves these paths out, with * for anything; may be repeated
          --add, --skip             what a file does with days that have views already
          --replace                 puts a CSV file in the place of what earlier ones brought to its days
          --dates=dmy, --dates=mdy  the order in a date such as 01/02/2026
          --column=NAME=HEADING     which column of a CSV file is the date, the views and so on

        Each is safe to run again, also after a failure.

        TEXT;

    private const LOG_FLAGS = ['dry-run', 'undo', 'host=', 'except=', 'add', 'skip'];
    private const FLAGS = [
        'import-log' => self::LOG_FLAGS,
        'import-csv' => [...self::LOG_FLAGS, 'replace', 'dates=', 'column='],
        'forget' => ['prefix'],
    ];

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

    /** @param list<string> $arguments */
    private static function run(string $config, string $command, array $arguments): void
    {
        [$flags, $operands] = self::parse($command, $arguments);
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
            echo $analytics->forget($operands[0], $operands[1], isset($flags['prefix'])), " views removed\n";
        } else {
            $options = ImportOptions::ofFlags($flags);
            foreach ($operands as $file) {
                $imported = $command === 'import-log'
                    ? $analytics->importLog($file, progress: $progress, options: $options)
                    : $analytics->importCsv($file, $progress, $options);
                echo implode("\n  ", ["$file: $imported", ...$imported->details()]), "\n";
            }
        }
    }

    /**
     * PHP's getopt() stops at the first operand, and passes over a mistyped --dry-run.
     *
     * @param list<string> $arguments
     * @return array{array<string, list<string>>, list<string>} the values of each flag, and the operands
     */
    private static function parse(string $command, array $arguments): array
    {
        $known = self::FLAGS[$command] ?? [];
        $flags = [];
        $operands = [];
        while (($argument = array_shift($arguments)) !== null && $argument !== '--') {
            [$name, $value] = explode('=', substr($argument, 2), 2) + [1 => null];
            if (!str_starts_with($argument, '--')) {
                $operands[] = $argument;
            } elseif (in_array("$name=", $known, true) && ($value ??= array_shift($arguments)) !== null) {
                $flags[$name][] = $value;
            } elseif (in_array($name, $known, true) && $value === null) {
                $flags[$name] = [$argument];
            } else {
                throw new InvalidArgumentException("$command cannot take " . Syntax::quote($argument) . ': see --help');
            }
        }
        return [$flags, [...$operands, ...$arguments]];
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
