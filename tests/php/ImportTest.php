<?php

declare(strict_types=1);

namespace Memcounter\Tests;

use Memcounter\Analytics;
use Memcounter\ImportException;
use Memcounter\RequestException;
use Memcounter\Site;
use Memcounter\Tests\Support\Cluster;
use Memcounter\Tests\Support\Daemon;
use Memcounter\Tests\Support\Scratch;
use Memcounter\Tests\Support\TestCase;

final class ImportTest extends TestCase
{
    private const FIREFOX = 'Mozilla/5.0 (X11; Linux x86_64; rv:130.0) Gecko/20100101 Firefox/130.0';
    private const CSV = __DIR__ . '/samples/aggregates.csv';
    private const DAYS = ['2026-10-23', '2026-10-25'];

    public function testALogCountsWhatRequestsWouldHave(): void
    {
        $site = new Site(['blog.test'], countryDatabase: __DIR__ . '/samples/countries.mmdb');
        $views = self::analytics($this->daemon(), site: $site);
        $file = $this->save([
            self::line('/a?utm_campaign=sale', referrer: 'https://bsky.app/'),
            self::line('/a', status: 304, referrer: 'https://blog.test/b'),
            'shop.test:443 ' . self::line('/caf\xc3\xa9\"', '2001:db8::1', referrer: 'https://shop.test/') . ' 0.003',
            self::line('/b', time: '24/Oct/2026:17:00:00 -0400'),
            '',
            self::line('/style.css?v=2'),
            self::line('/missing', status: 404),
            self::line('/guide.pdf', status: 206),
            self::line('/a', agent: 'Googlebot/2.1'),
            str_replace('GET', 'HEAD', self::line('/a')),
            '203.0.113.7 - - [24/Oct/2026:12:00:00 +0000] "\x16\x03" 400 0 "-" "-"',
            self::line('/a', time: '31/Feb/2026:12:00:00 +0000'),
            substr(self::line('/a'), 0, -9),
        ]);
        $this->assertSame(
            '4 views added, 6 lines that are no views, 2 lines unreadable (first: line 12)',
            (string) $views->importLog($file),
        );
        $rows = fn ($name) => array_map(current(...), $views->breakdown($name, ...self::DAYS));
        $this->assertSame(['internal' => 2, 'bluesky' => 1, 'direct' => 1], $rows('source'));
        $this->assertSame([['UA' => 3, 'PL' => 1], ['firefox' => 4]], [$rows('country'), $rows('browser')]);
        $this->assertSame(['unknown' => 3, 'sale' => 1], $rows('campaign'));
        $top = array_column($views->top(...self::DAYS), 'deduplicated', 'id');
        $this->assertSame(['/a' => 1, '/b' => 1, '/café"' => 1], $top);
        $this->assertSame(self::figures(1, 1), $views->hourly('2026-10-25')[0]);
        $this->assertSame([0, 2, 1], array_values($views->dailyVisitors(...self::DAYS)));
    }

    public function testALogCountsOnceHoweverItComesBack(): void
    {
        $daemon = new Daemon($this->scratch, now: self::NOON);
        $views = self::analytics($daemon);
        $lines = self::traffic(900);
        $this->assertSame(500, $views->importLog($this->save(array_slice($lines, 0, 500)))->views);
        $daemon->setClock(self::NOON + 100 * 86400);

        $rotated = $this->save(gzencode("\xef\xbb\xbf" . implode("\r\n", $lines)));
        $this->assertSame('400 views added, 500 lines imported before', (string) $views->importLog($rotated));
        $this->assertSame(0, self::analytics($daemon, secret: 'another')->importLog($this->save($lines))->views);
        $this->assertSame(900, $views->total(...self::DAYS)['views']);

        $views->prune(self::DAY);
        $this->assertSame(300, $views->importLog($rotated)->views);
    }

    public function testAnImportThatFailsOnOneShardIsFinishedByTheNext(): void
    {
        $cluster = (new Cluster($this->scratch, 3))->label();
        $file = $this->save(self::traffic(9000));
        $port = $this->scratch->ports();
        [$one, $two, $three] = $cluster->addresses();
        $this->scratch->script('relay', $port, $two, 'expire 9000-5-20261025')->awaitOutput('listening');
        $broken = self::analytics($cluster->shards(daemons: [$one, "tcp://127.0.0.1:$port", $three]));
        $this->thrown(RequestException::class, fn () => $broken->importLog($file));

        $views = self::analytics($cluster->shards());
        $imported = $views->importLog($file);
        $this->assertGreaterThan(0, min($imported->known, $imported->views));
        $alone = self::analytics($this->daemon());
        $alone->importLog($file);
        $this->assertSame(self::reports($alone), self::reports($views));

        $new = new Cluster($this->scratch, 2);
        $new->reshardFrom($cluster->list(), '--route', '9000=5-6', '--copy', '9000-0')->succeed();
        $this->assertSame(0, self::analytics($new->shards())->importLog($file)->views);
    }

    public function testTwoCommandsAtOnceImportEachLineOnce(): void
    {
        $daemon = $this->daemon();
        $file = $this->save(self::traffic(6000));
        $runs = [$this->tool($daemon, 'import-log', $file), $this->tool($daemon, 'import-log', $file)];
        $added = array_map(fn ($run) => (int) substr($run->succeed(), strlen("$file: ")), $runs);
        $this->assertSame(6000, array_sum($added));
        $this->assertSame(6000, self::analytics($daemon)->total(...self::DAYS)['views']);
    }

    public function testASiteMayNameTheSubjects(): void
    {
        $views = self::analytics($this->daemon());
        $subjects = ['/1' => ['post', 1], '/2' => ['type' => 'home'], '/3' => null, '/4' => true, '/4.css' => true];
        $file = $this->save(array_map(self::line(...), array_keys($subjects)));
        $views->importLog($file, fn ($path) => $subjects[$path]);
        $this->assertSame(['/4', 1], array_column($views->top(...self::DAYS), 'id'));
        $this->assertSame(['home', 'page', 'post'], $views->types(...self::DAYS));
    }

    public function testARunThatChoseNoSubjectsCanBeRepeatedWithTheRightOnes(): void
    {
        $views = self::analytics($this->daemon());
        $file = $this->save(self::traffic(30));
        foreach (['post', [], [7, 1]] as $mistake) {
            $this->assertRefused('must be [$type, $id]', fn () => $views->importLog($file, fn () => $mistake));
        }
        $this->assertSame(30, $views->importLog($file, fn () => null)->skipped);
        $this->assertSame('30 views added', (string) $views->importLog($file));
    }

    public function testAnEmptyCellIsAsIfItsColumnWereMissing(): void
    {
        $views = self::analytics($this->daemon());
        $views->importCsv($this->save(['date,type,id,metric,views,deduplicated', self::DAY . ',,0,,3,']));
        $this->assertSame([['type' => 'page', 'id' => 0] + self::figures(3, 0)], $views->top(...self::DAYS));
    }

    public function testTheDaysThatPruneKeepsIncludeToday(): void
    {
        $daemon = $this->daemon();
        $views = self::analytics($daemon);
        do {
            $today = $views->today();
            $views->record('post', 1, at: new \DateTimeImmutable($views->today(1) . ' 12:00 Europe/Kyiv'));
            $outputs = array_map(fn ($days) => $this->tool($daemon, 'prune', $days)->succeed(), ['2', '1']);
        } while ($views->today() !== $today);
        $this->assertSame(["0 aggregates removed\n", "1 aggregates removed\n"], $outputs);
    }

    public function testAFileThatIsNoLogIsRefused(): void
    {
        $views = self::analytics($this->daemon());
        $whole = gzencode(implode("\n", self::traffic(3000)) . "\n");
        $files = [
            'combined log format' => $this->save([strstr(self::line('/'), ' "-"', true)]),
            'cannot read' => $this->scratch->folder,
            'cut short' => $this->save(substr($whole, 0, -100)),
        ];
        foreach ($files as $cause => $file) {
            $failure = $this->thrown(ImportException::class, fn () => $views->importLog($file));
            $this->assertStringContainsString($cause, $failure->getMessage());
        }
        $views->importLog($this->save($whole));
        $this->assertSame(3000, $views->total(...self::DAYS)['views']);
    }

    public function testCsvReadsTheSameHoweverItWasSaved(): void
    {
        $views = self::analytics($this->daemon());
        $this->assertSame('1242 views added', (string) $views->importCsv(self::CSV));
        $this->assertSame(self::figures(1242, 982), $views->total(...self::DAYS));
        $this->assertSame(['hello-world', 'café', 42], array_column($views->top(...self::DAYS), 'id'));
        $filter = ['referrer' => 'example.org', 'campaign' => 'sale, spring', 'country' => 'PL'];
        $this->assertSame(self::figures(7, 0), $views->total(...self::DAYS, dimensions: $filter));
        $this->assertSame('2026-10-25', $views->visitorsKnownFrom());

        $clean = file_get_contents(self::CSV);
        $rows = explode("\n", trim($clean));
        $variants = [
            "\xef\xbb\xbf" . str_replace("\n", "\r\n", $clean),
            strtr(trim($clean), "\n", "\r"),
            "sep=;\n" . preg_replace('/,(?! )/', ';', $clean) . ";;;;\n\n",
            preg_replace('/,(?! )/', "\t", $clean),
            str_replace("\n", ",,\n", ucwords($rows[0], ',') . strstr($clean, "\n")),
            str_replace(['2026-10-23', '1200'], ['"2026/10/23 00:00"', " 1200.00\u{a0}"], $clean),
            implode("\n", [$rows[0], ...array_reverse(array_slice($rows, 1))]),
            gzencode(substr($clean, 0, 99)) . gzencode(substr($clean, 99)),
        ];
        foreach ($variants as $position => $variant) {
            $imported = $views->importCsv($this->save($variant));
            $this->assertSame([0, 4], [$imported->views, $imported->known], "variant $position");
        }
        $this->assertSame(9, $views->importCsv($this->save("{$clean}2026-10-25,post,1,,,,9,0"))->views);
    }

    public function testAFaultInACsvFileIsNamedAndNothingIsImported(): void
    {
        $daemon = $this->daemon();
        $clean = file_get_contents(self::CSV);
        $faults = [
            'line 6: "01/02/2026" is not a date' => "{$clean}01/02/2026,post,1,,,,1,1",
            'line 6: views must be a whole number in plain digits' => "{$clean}2026-10-24,post,1,,,,1.200,1",
            'line 6: there are more deduplicated' => "{$clean}2026-10-24,post,1,,,,1,2",
            'line 6: a spreadsheet has rounded the id' => "{$clean}2026-10-24,post,1.23457E+15,,,,1,1",
            'line 6: a field has no column' => "{$clean}2026-10-24,post,1,,,,1,200,1",
            'line 6: a quote is never closed' => "{$clean}2026-10-24,post,\"1,,,,1,1\n",
            'line 4: this is not UTF-8' => str_replace('é', "\xe9", $clean),
            'line 1: this is not UTF-8' => "\xff\xfed\0a\0",
            'line 1: the first row must name the columns, and "Report"' => "Report\n$clean",
            'line 1: there are two columns named id' => "date,id,ID,views\n",
            'must name the columns date and views' => "date,id\n2026-10-24,1",
            'is empty' => "\n",
        ];
        foreach ($faults as $cause => $text) {
            $import = fn () => self::analytics($daemon)->importCsv($this->save($text));
            $this->assertStringContainsString($cause, $this->thrown(ImportException::class, $import)->getMessage());
        }
        $this->assertSame('0', $daemon->ask('count *'));
    }

    public function testTheOtherCommands(): void
    {
        $daemon = $this->daemon();
        $this->assertSame(self::CSV . ": 1242 views added\n", $this->tool($daemon, 'import-csv', self::CSV)->succeed());
        $this->assertSame("0 aggregates moved\n", $this->tool($daemon, 'migrate')->succeed());
        $this->assertSame("30 views removed\n", $this->tool($daemon, 'forget', 'post', 'café')->succeed());
        $this->assertSame("0 aggregates removed\n", $this->tool($daemon, 'prune', '36500')->succeed());
        $this->assertSame("2 aggregates removed\n", $this->tool($daemon, 'prune', self::DAY)->succeed());
        $mistakes = [
            ['Usage:', 'prune'], ['is not a date', 'prune', '20261024'], ['at least 1 day', 'prune', '0'],
            ['cannot read', 'import-csv', 'x'],
        ];
        foreach ($mistakes as $case) {
            $tool = $this->tool($daemon, ...array_slice($case, 1));
            $this->assertSame(1, $tool->wait());
            $this->assertStringContainsString($case[0], $tool->output());
        }
    }

    private function tool(Daemon $daemon, string ...$arguments): object
    {
        $client = "new Memcounter\\Client('$daemon->address', 30)";
        $config = $this->save("<?php return new Memcounter\\Analytics($client, 'Europe/Kyiv', 'a secret');");
        return $this->scratch->start([Scratch::SOURCE . '/src/php/bin/memcounter-analytics', $config, ...$arguments]);
    }

    private function save(array|string $content): string
    {
        $file = tempnam($this->scratch->folder, 'file');
        file_put_contents($file, is_array($content) ? implode("\n", $content) . "\n" : $content);
        return $file;
    }

    private static function reports(Analytics $views): array
    {
        return [
            $views->daily(...self::DAYS), $views->top(...self::DAYS, limit: 100), $views->dailyVisitors(...self::DAYS),
            $views->breakdown('referrer', ...self::DAYS),
        ];
    }

    /** Spread evenly over three days. Many lines are exactly alike. */
    private static function traffic(int $count): array
    {
        mt_srand($count);
        return array_map(fn ($n) => self::line(
            '/' . mt_rand(1, 40),
            '203.0.113.' . mt_rand(1, 30),
            (23 + intdiv(3 * $n, $count)) . '/Oct/2026:12:00:00 +0000',
            referrer: 'https://example.org/',
        ), range(0, $count - 1));
    }

    private static function line(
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
