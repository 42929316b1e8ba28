<?php

declare(strict_types=1);

namespace Memcounter\Tests\Support;

use Memcounter\Analytics;
use Memcounter\ImportException;

abstract class ImportTestCase extends TestCase
{
    protected const FIREFOX = 'Mozilla/5.0 (X11; Linux x86_64; rv:130.0) Gecko/20100101 Firefox/130.0';
    protected const SAMPLES = __DIR__ . '/../samples';
    protected const CSV = self::SAMPLES . '/aggregates.csv';
    protected const DAYS = ['2026-10-23', '2026-10-25'];

    protected function tool(Daemon $daemon, string ...$arguments): Process
    {
        $client = "new Memcounter\\Client('$daemon->address', 30)";
        $config = $this->save("<?php return new Memcounter\\Analytics($client, 'Europe/Kyiv', 'a secret');");
        return $this->scratch->start([Scratch::SOURCE . '/src/php/bin/memcounter-analytics', $config, ...$arguments]);
    }

    protected function save(array|string $content): string
    {
        $file = tempnam($this->scratch->folder, 'file');
        file_put_contents($file, is_array($content) ? implode("\n", $content) . "\n" : $content);
        return $file;
    }

    protected function assertImportRefused(string $cause, callable $import): void
    {
        $this->assertStringContainsString($cause, $this->thrown(ImportException::class, $import)->getMessage());
    }

    /** From every section of counters. */
    protected static function reports(Analytics $views): array
    {
        return [
            $views->daily(...self::DAYS), $views->top(...self::DAYS, limit: 100), $views->hourly(self::DAY),
            $views->top(...self::DAYS, dimensions: ['browser' => 'firefox'], limit: 100),
            $views->breakdown('referrer', ...self::DAYS), $views->breakdown('country', ...self::DAYS),
        ];
    }

    protected static function rows(Analytics $views, string $dimension): array
    {
        return array_map(current(...), $views->breakdown($dimension, ...self::DAYS));
    }

    protected static function pages(Analytics $views): array
    {
        return array_column($views->top(...self::DAYS, limit: 100), 'views', 'id');
    }

    /** Spread evenly over three days. Many lines are exactly alike. */
    protected static function traffic(int $count, ?int $seed = null): array
    {
        mt_srand($seed ?? $count);
        return array_map(fn ($n) => self::line(
            '/' . mt_rand(1, 40),
            '203.0.113.' . mt_rand(1, 30),
            (23 + intdiv(3 * $n, $count)) . '/Oct/2026:1' . mt_rand(0, 2) . ':00:00 +0000',
            referrer: 'https://site' . mt_rand(1, 3) . '.example/',
        ), range(0, $count - 1));
    }

    protected static function line(
        string $target,
        string $address = '203.0.113.7',
        string $time = '24/Oct/2026:12:00:00 +0000',
        int $status = 200,
        string $referrer = '-',
        string $agent = self::FIREFOX,
    ): string {
        return "$address - - [$time] \"GET $target HTTP/1.1\" $status 512 \"$referrer\" \"$agent\"";
    }
}
