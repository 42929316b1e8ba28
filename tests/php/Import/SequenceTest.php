<?php

declare(strict_types=1);

namespace Memcounter\Tests\Import;

use Memcounter\Analytics;
use Memcounter\ImportOptions;
use Memcounter\Overlap;
use Memcounter\Tests\Support\ImportTestCase;

/** Imports, undos, forgets and prunes in any order leave each line that should be there, once. */
final class SequenceTest extends ImportTestCase
{
    private const LINES = 24;

    /** @var array<string, array{int, string, int}> by file and line: the day, the path and the views */
    private array $expected;

    public function testAnyOrderOfChanges(): void
    {
        $daemon = $this->daemon();
        foreach (range(1, 6) as $seed) {
            mt_srand($seed);
            $views = self::analytics($daemon, root: $seed);
            $files = array_map(self::randomLines(...), ['a.log' => 1, 'b.log' => 1, 'c.csv' => 9, 'd.csv' => 9]);
            $this->expected = [];
            $steps = "seed $seed";
            foreach (range(1, 30) as $_) {
                $steps .= ', ' . $this->change($views, $files);
                $this->assertHistory($views, $steps);
            }
        }
    }

    private static function randomLines(int $viewsMax): array
    {
        $line = fn ($n) => [23 + intdiv(3 * $n, self::LINES), '/' . mt_rand(1, 4), mt_rand(1, $viewsMax)];
        return array_map($line, range(0, self::LINES - 1));
    }

    private function change(Analytics $views, array $files): string
    {
        $name = array_rand($files);
        $lines = $files[$name];
        [$day, $path] = $lines[array_rand($lines)];
        $drop = fn ($isGone) => $this->expected = array_filter(
            $this->expected,
            fn ($line, $key) => !$isGone($line, $key),
            ARRAY_FILTER_USE_BOTH,
        );
        switch (mt_rand(0, 7)) {
            case 0:
            case 1:
                $views->forget('page', $path);
                $drop(fn ($line) => $line[1] === $path);
                return "forget $path";
            case 2:
                $views->prune("2026-10-$day");
                $drop(fn ($line) => $line[0] < $day);
                return "prune $day";
            case 3:
                $this->import($views, $name, $lines, new ImportOptions(undo: true));
                $drop(fn ($line, $key) => str_starts_with($key, $name));
                return "undo $name";
            default:
                $lines = str_ends_with($name, '.log') ? array_slice($lines, 0, mt_rand(1, 2 * self::LINES)) : $lines;
                $this->import($views, $name, $lines, new ImportOptions(overlap: Overlap::Add));
                foreach ($lines as $number => $line) {
                    $this->expected["$name $number"] = $line;
                }
                return "import $name to line " . count($lines);
        }
    }

    private function import(Analytics $views, string $name, array $lines, ImportOptions $options): void
    {
        if (str_ends_with($name, '.csv')) {
            $rows = array_map(fn ($line) => "202610$line[0],$line[1],$line[2],1", $lines);
            shuffle($rows);
            $views->importCsv($this->save(['date,page,views,deduplicated', ...$rows]), options: $options);
        } else {
            $logged = fn ($line) => self::line("$line[1]?$name", time: "$line[0]/Oct/2026:12:00:00 +0000");
            $views->importLog($this->save(array_map($logged, $lines)), options: $options);
        }
    }

    private function assertHistory(Analytics $views, string $steps): void
    {
        $pages = [];
        $days = [23 => 0, 0, 0];
        foreach ($this->expected as [$day, $path, $count]) {
            $pages[$path] = ($pages[$path] ?? 0) + $count;
            $days[$day] += $count;
        }
        $this->assertEquals($pages, self::pages($views), $steps);
        $this->assertSame([...$days], array_column($views->daily(...self::DAYS), 'views'), $steps);

        // Each of these reads another section.
        $reports = [
            $views->top(...self::DAYS),
            $views->breakdown('country', ...self::DAYS),
            $views->breakdown('referrer', ...self::DAYS),
            $views->breakdown('browser', ...self::DAYS, dimensions: ['country' => 'unknown']),
        ];
        foreach ($reports as $rows) {
            $sum = fn ($figure) => array_sum(array_column($rows, $figure));
            $this->assertSame($views->total(...self::DAYS), self::figures($sum('views'), $sum('deduplicated')), $steps);
        }
    }
}
