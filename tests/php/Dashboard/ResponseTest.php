<?php

declare(strict_types=1);

namespace Memcounter\Tests\Dashboard;

use Memcounter\Dashboard;
use Memcounter\Tests\Support\DashboardTestCase;
use Memcounter\Tests\Support\Http;
use Memcounter\Tests\Support\Project;
use Memcounter\Tests\Support\Scratch;

/** What needs no browser: access, exports and bad addresses. */
final class ResponseTest extends DashboardTestCase
{
    public function testItIsClosedUntilTheSiteSaysTrue(): void
    {
        $this->view('/secret-page', type: 'page');
        foreach ([null, fn () => false, fn () => null, fn () => 'false', fn () => 1] as $allow) {
            foreach ([[], ['table' => 'subjects'], ['export' => 'subjects']] as $query) {
                $requests = $this->daemon->requestsDuring(function () use ($allow, $query) {
                    $response = (new Dashboard($this->analytics, $allow))->respond($query + ['period' => 'all']);
                    $this->assertSame(403, $response->status);
                    $this->assertStringNotContainsString('secret-page', $response->body);
                });
                $this->assertSame(0, $requests);
            }
        }
        $response = (new Dashboard($this->analytics, fn () => true))->respond(['from' => self::DAY, 'to' => self::DAY]);
        $this->assertStringContainsString('secret-page', $response->body);
        $this->assertStringContainsString('no-store', $response->headers['Cache-Control']);
        $this->assertSame('0', $response->headers['X-Accel-Expires']);
    }

    public function testItWorksAfterComposerRequireAlone(): void
    {
        $this->view(1);
        $this->serve(['AUTOLOAD' => (new Project($this->scratch))->requireLibrary()->folder . '/vendor/autoload.php']);
        $page = new Http($this->url);
        $this->assertSame(200, $page->status);
        $this->assertStringContainsString('Story number 1', $page->body);
        $this->assertStringContainsString("Content-Security-Policy: default-src 'none';", $page->head);
    }

    public function testTheManualsCodeMountsIt(): void
    {
        $this->analytics->record('post', 1);
        preg_match('/^```php\n(.*?)^```/ms', file_get_contents(Scratch::SOURCE . '/doc/dashboard.md'), $block);
        $script = 'require $argv[1];
            function postTitles($ids) { return array_fill_keys($ids, "A title"); }
            $views = new Memcounter\Analytics(new Memcounter\Client($argv[2], 30), "Europe/Kyiv", "a secret");
            $_SESSION["role"] = $argv[3];' . $block[1];
        foreach (['owner' => 'A title', 'reader' => 'These statistics are private'] as $role => $text) {
            $command = [PHP_BINARY, '-r', $script, Scratch::SOURCE . '/vendor/autoload.php', $this->daemon->address];
            $this->assertStringContainsString($text, $this->scratch->start([...$command, $role])->succeed());
        }
    }

    /** Outsiders can make up 500 of each a day. The site has PHP's usual limit of 128 MB. */
    public function testYearsOfMadeUpReferrersAndCampaignsStillFitAPage(): void
    {
        $this->view(1);
        foreach (range(1, 730) as $daysAgo) {
            $key = '9000-64-' . gmdate('Ymd', self::NOON - $daysAgo * 86400) . '-"views"-"post"';
            $inc = fn ($n) => "inc $key-\"referral//s$daysAgo-$n.example\"-\"c$daysAgo-$n\"-\"\"-\"\"-\"\"";
            $this->daemon->ask(implode(';', array_map($inc, range(1, 500))));
        }
        $page = new Http("$this->url?from=2024-01-01");
        $this->assertSame(200, $page->status);
        $this->assertStringContainsString('s1-1.example', $page->body);
        $this->assertStringContainsString('c1-1', $page->body);
    }

    public function testAnExportHasEveryRowUnderTheFilters(): void
    {
        $this->analytics->recordMany(array_map(
            fn ($id) => ['type' => 'post', 'id' => $id, 'dimensions' => ['plan' => 'pro'], 'at' => self::NOON],
            range(1, 1200),
        ));
        $this->view(7, ['plan' => 'pro', 'country' => 'UA'], visitor: 'ann');
        $this->view(8, ['plan' => 'free'], daysAgo: 1, count: 50);
        $this->view(null, ['plan' => 'pro'], count: 3);

        $rows = $this->export('subjects&where[plan]=pro', 'views-subjects-plan-pro-2026-09-25');
        $this->assertCount(1202, $rows);
        $this->assertSame(['Page', 'Type', 'Id', 'Views', 'Unique views', 'Filtered by'], $rows[0]);
        $this->assertSame(['Story number 7', 'post', '7', '2', '1', 'Plan: pro'], $rows[1]);
        $this->assertSame(['Story number 1200', 'post', '1200', '1', '0', 'Plan: pro'], $rows[1200]);
        $this->assertSame(['Of no single page', '', '', '3', '0', 'Plan: pro'], $rows[1201]);

        $lines = fn (string $query) => array_map(fn ($row) => implode('|', $row), $this->export($query));
        $this->assertSame(
            ['Country|Value|Views|Visitors|Unique views', 'Unknown|unknown|1253|0|0', 'Ukraine|UA|1|1|1'],
            $lines('by-country'),
        );
        $this->assertSame(['Ukraine|UA|1|1|1|Search: ukr'], array_slice($lines('by-country&search=ukr'), 1));
        $this->assertSame(
            ['Day|Views|Visitors|Unique views', '2026-10-23|50|0|0', '2026-10-24|1204|1|1'],
            $lines('chart&from=2026-10-23'),
        );
        $this->assertSame('2026-10-24|15|1204|1', $lines('chart&period=today')[16]);
        $this->assertSame('2026-10-01|2026-10-24|1254|1|1', $lines('months&period=year')[12]);
    }

    public function testNoCellOfAnExportIsAFormula(): void
    {
        $cells = [
            '=1+1' => "'=1+1", '+1' => "'+1", '-2+3' => "'-2+3", '@SUM(A1)' => "'@SUM(A1)", '＝1' => "'＝1",
            ' =1' => "' =1", "\t=1" => "'\t'=1", "a\r\n=1" => "a\r'\n'=1", 'a;=1' => "a;'=1", 'a,"=1' => "a,'\"=1",
            'back\\",=1' => "back\\\",'=1", 'a-b=c' => 'a-b=c', 'Київ, "так"' => 'Київ, "так"', "=\xff" => "'=\xff",
        ];
        foreach (array_keys($cells) as $text) {
            $this->view("$text", type: 'echo');
        }
        $rows = array_slice($this->export('subjects'), 1);
        $this->assertEqualsCanonicalizing(array_values($cells), array_column($rows, 2));
        $this->assertSame([], preg_grep('/^\s*[-=+@]/', array_merge(...$rows)));

        $this->view(1, ['campaign' => '=cmd|calc'], count: 99);
        $this->assertSame("'=cmd|calc", $this->export('by-campaign')[1][0]);
        $this->assertSame("Search: ;'=", $this->export('subjects&search=;=')[1][6]);
    }

    public function testEachRowsLinkShowsThatRowsViews(): void
    {
        $choices = [
            'source' => [null, 'search', 'direct', 'https://www.google.com/', 'https://a.example/', 'odd value'],
            'referrer' => [null, 'a.example', 'b.a.example'],
            'campaign' => [null, '0', 'other', 'A & b=c', '*', 'Весна'],
            'locale' => [null, 'en', 'en-GB', '??'],
            'country' => [null, 'UA', '??'],
            'plan' => [null, 'pro', 'unlisted'],
        ];
        $subjects = [['post', 0], ['post', '007'], ['post', null], ['page', '/a b+c%20'], ['7', 'none'], ['A\B', '*']];
        $random = new \Random\Randomizer(new \Random\Engine\Mt19937(2));
        $pick = fn (array $values) => $values[$random->getInt(0, count($values) - 1)];
        for ($view = 0; $view < 200; $view++) {
            [$type, $id] = $pick($subjects);
            $this->view($id, array_map($pick, $choices), type: $type);
        }
        $row = '~<a href="([^"]*)"><bdi[^\n]*\s*</th>\s*<td[^>]*>(\d+)<~';
        $this->assertGreaterThan(30, preg_match_all($row, (new Http($this->url))->body, $rows, PREG_SET_ORDER));
        foreach ($rows as [, $link, $views]) {
            $page = (new Http($this->url . html_entity_decode($link)))->body;
            $this->assertSame(1, preg_match("~<h2>Views</h2>\\s*<strong>$views<~", $page), $link);
        }
    }

    public function testTheLargestExportFitsPhpsUsualMemoryAndAddsUp(): void
    {
        foreach (array_chunk(range(1, 100_005), 5000) as $ids) {
            $this->analytics->recordMany(array_map(fn ($id) => ['post', $id, 'at' => self::NOON], $ids));
        }
        $lines = explode("\r\n", (new Http("$this->url?export=subjects"))->body);
        $end = ['"Story number 99999",post,99999,1,0,0', '"All the rest",,,6,,0', ''];
        $this->assertSame($end, array_slice($lines, 99_999));
    }

    public function testTheFiguresAppearWhenTheTitlesFail(): void
    {
        $this->view(17, type: 'broken');
        $this->assertStringContainsString('Broken 17', (new Http($this->url))->body);
        $this->assertStringContainsString('the database is down', $this->server->output());
    }

    /** PHP's warnings would fail the test in tearDown(). */
    public function testNoAddressBreaksIt(): void
    {
        $this->view(1, ['country' => 'UA'], visitor: 'ann');
        $values = [
            '', '0', '-1', 'post', 'all', 'today', 'subjects', 'types', 'by-country', 'by-', 'chart', 'months', 'none',
            '1e99', 'this-month', 'year', '0026-01-01', ' ', ['campaign' => 'Я'], ['referrer' => 'a.example'],
            '99999999999999999999', self::DAY, '1000-01-01', '9999-12-31', '2020-02-29', "\xff\0", '*', ['x'], [['x']],
            str_repeat('x', 1100), ['country' => 'UA'], ['country' => ['UA']], ['plan' => '?'], ['source' => "\xff"],
        ];
        $names = ['period', 'from', 'to', 'metric', 'type', 'id', 'where', 'table', 'page', 'export', 'search', 'live'];
        $random = new \Random\Randomizer(new \Random\Engine\Mt19937(1));
        $statuses = [];
        for ($round = 0; $round < 400; $round++) {
            $query = [];
            foreach ($random->pickArrayKeys($names, $random->getInt(1, 3)) as $index) {
                $query[$names[$index]] = $values[$random->getInt(0, count($values) - 1)];
            }
            $status = (new Http("$this->url?" . http_build_query($query)))->status;
            $this->assertContains($status, [200, 400], http_build_query($query));
            $statuses[$status] = true;
        }
        $this->assertCount(2, $statuses);
    }

    private function export(string $query, string $name = 'views-[\w-]+'): array
    {
        $response = new Http("$this->url?export=$query");
        $this->assertMatchesRegularExpression("/filename=\"$name-to-2026-10-24.csv\"/", $response->head);
        $this->assertStringStartsWith("\u{FEFF}", $response->body);
        $file = fopen('data:;base64,' . base64_encode(substr($response->body, 3)), 'r');
        for ($rows = []; $row = fgetcsv($file, escape: '');) {
            $rows[] = $row;
        }
        return $rows;
    }
}
