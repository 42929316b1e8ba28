<?php

declare(strict_types=1);

namespace Memcounter\Tests\Import;

use Memcounter\ImportOptions;
use Memcounter\Overlap;
use Memcounter\Site;
use Memcounter\Tests\Support\Cluster;
use Memcounter\Tests\Support\ImportTestCase;

final class CsvTest extends ImportTestCase
{
    public function testAnEmptyCellIsAsIfItsColumnWereMissing(): void
    {
        $views = self::analytics($this->daemon());
        $views->importCsv($this->save(['date,type,id,metric,views,deduplicated', self::DAY . ',,0,,3,']));
        $this->assertSame([['type' => 'page', 'id' => 0] + self::figures(3, 0)], $views->top(...self::DAYS));
    }

    public function testItReadsTheSameHoweverItWasSaved(): void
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
        $semicolons = preg_replace('/,(?! )/', ';', $clean);
        $dates = ['$1$2$3', '$3.$2.$1', '$3/$2/$1 0:00', '$2/$3/26', '"Oct $3, $1"', '$3-Oct-26', '$0T00:00:00Z'];
        $variants = [
            "\xef\xbb\xbf" . str_replace("\n", "\r\n", $clean),
            strtr(trim($clean), "\n", "\r"),
            "sep=;\n$semicolons;;;;\n\n",
            "\xff\xfe" . mb_convert_encoding(preg_replace('/,(?! )/', "\t", $clean), 'UTF-16LE'),
            str_replace("\n", ",,\n", ucwords($rows[0], ',') . strstr($clean, "\n")),
            str_replace(['2026-10-23', '1200'], ['"2026/10/23 00:00"', " 1200.00\u{a0}"], $clean),
            implode("\n", [$rows[0], ...array_reverse(array_slice($rows, 1))]),
            gzencode(substr($clean, 0, 99)) . gzencode(substr($clean, 99)),
            "Views, by date\nExported on 2026-11-01\n\n{$clean}Total,,,,,,1242,982\n\nSource: our old counter\n",
            "{$clean}2026-10-24,Total,,,,,35,32\n2026-10-23 Subtotal,,,,,,1207,950",
            "{$clean}Разом,,,,,,\"1,242\",982",
            "Note,Day,Type,Slug,Country code,Channel,UTM Campaign,Page views,Unique views\nx,"
                . implode("\n,", array_slice($rows, 1)),
            str_replace(['1200', 'UA', 'direct'], ['"1,200"', 'Ukraine', '(direct)'], $clean),
            ...array_map(fn ($count) => str_replace('1200', $count, $semicolons), ['1.200', "1\u{202f}200,00"]),
            str_replace(['post', 'UA', 'google', ',7,'], ['post.', 'UA.', 'Google.', ',7E+00,'], $clean),
            str_replace(['post', 'UA', 'google'], ['ＰＯＳＴ', 'ＵＡ', 'ｇｏｏｇｌｅ'], $clean),
            str_replace(['1200', 'e, s'], ['1.200E+03', "e,\u{a0}s"], $clean),
            ...array_map(fn ($form) => preg_replace('/(2026)-(10)-(\d\d)/', $form, $clean), $dates),
        ];
        foreach ($variants as $position => $variant) {
            $imported = $views->importCsv($this->save($variant));
            $this->assertSame([0, 4], [$imported->views, $imported->known], "variant $position");
        }
        $this->assertSame(9, $views->importCsv($this->save("{$clean}2026-10-25,post,1,,,,9,0"))->views);
    }

    public static function exports(): array
    {
        $pages = ['/café' => [1205, 903], '/' => [40, 30]];
        return [
            'Google Analytics, an exploration' => ['ga4-pages.csv', $pages],
            'Google Analytics, a report' => ['ga4-snapshot.csv', []],
            'Plausible' => ['plausible-pages.csv', $pages],
            'Matomo' => ['matomo-pages.csv', $pages],
        ];
    }

    /** @dataProvider exports */
    public function testExportsOfOtherToolsAreTakenAsTheyCome(string $name, array $pages): void
    {
        $views = self::analytics($this->daemon());
        $this->assertSame(['2026-10-23' => 1240, '2026-10-25' => 5], $views->importCsv(self::SAMPLES . "/$name")->days);
        $figures = array_map(fn ($page) => self::figures(...$page), $pages);
        $this->assertSame($figures, $views->totals('page', array_column($views->top(...self::DAYS), 'id')));
    }

    public function testOfPlausiblesArchiveOnlyThePagesAreTaken(): void
    {
        $archive = new \PharData($path = "{$this->scratch->folder}/export.zip");
        $archive['imported_browsers_20261023_20261025.csv'] = "date,browser,pageviews\n2026-10-23,Firefox,1240\n";
        $archive['imported_pages_20261023_20261025.csv'] = file_get_contents(self::SAMPLES . '/plausible-pages.csv');
        $archive->compressFiles(\Phar::GZ);
        $views = self::analytics($this->daemon());
        $this->assertSame(1245, $views->importCsv($path)->views);
        $this->assertSame(['/café' => 1205, '/' => 40], self::pages($views));
    }

    public function testValuesMeanWhatTheyWouldLive(): void
    {
        $views = self::analytics($this->daemon(), site: new Site(['blog.test'], except: ['admin/*']));
        $views->record('Post', 1, metric: 'likes', at: self::NOON - 86400);
        $file = $this->save([
            'Date,Type,URL,Metric,Country,Session source / medium,Session campaign,Views',
            '20261024,Page,https://www.blog.test/caf%C3%A9?x=1,Views,United States,(direct) / (none),(direct),1',
            '20261024,,blog.test/café,Pageviews,Narnia,Hacker News,Autumn Sale,2',
            '20261024,,/u/ann@example.com,,(not set),google / cpc,,4',
            '20261024,,/admin/users,,,,,8',
            '20261024,,https://shop.test/,,,,,16',
            '20261024,post,1,Likes,,,,32',
        ]);
        $dry = $views->importCsv($file, options: new ImportOptions(dryRun: true));
        $this->assertSame(['country' => ['Narnia' => 2]], $dry->other);
        $this->assertSame(['paths that are left out' => 1, 'other hosts' => 1], $dry->reasons);
        $views->importCsv($file);
        $this->assertSame(['/u/{email}' => 4, '/café' => 3], self::pages($views));
        $this->assertSame(['unknown' => 4, 'other' => 2, 'US' => 1], self::rows($views, 'country'));
        $this->assertSame(['ads' => 4, 'hackernews' => 2, 'direct' => 1], self::rows($views, 'source'));
        $this->assertSame(['unknown' => 5, 'Autumn Sale' => 2], self::rows($views, 'campaign'));
        $this->assertSame(33, $views->total(...self::DAYS, type: 'Post', metric: 'likes')['views']);
    }

    public function testWhatCouldBeASlipIsCleanedOrNamed(): void
    {
        $views = self::analytics($this->daemon(), site: new Site(['blog.test']));
        $imported = $views->importCsv($this->save([
            'date,type,host,id,country,views',
            '20261024,Page.,,blog.test./a,,1',
            '20261024,,ｂｌｏｇ.test.,/a,Narnia,2',
            '20261024,,,leave/ann@example.com,,4',
            '20261024,,blgo.test,/a,,8',
            '20261024,Post,,1,,16',
            '20261024,ｌｉｎｋ.,,2,,32',
            '20261024,App\Models\Recipe,,3,,64',
        ]));
        $this->assertSame([3 => 64, 2 => 32, 1 => 16, 'leave/{email}' => 4, '/a' => 3], self::pages($views));
        $this->assertSame(32, $views->total(...self::DAYS, type: 'link')['views']);
        $this->assertSame([
            'As "other": the country of 2 views, such as "Narnia"',
            'The subject type "Post" is new, and keeps its capitals: it is not "post" in reports, or when the site'
                . ' records.',
            'These hosts are not the site\'s, and are left out: "blgo.test" (1 lines)',
        ], $imported->details());
    }

    public function testWhatIsAmbiguousIsSettledByTheFileOrByAnOption(): void
    {
        $views = self::analytics($this->daemon());
        $days = fn ($rows, ...$options) => array_keys(
            $views->importCsv($this->save($rows), options: new ImportOptions(true, ...$options))->days,
        );
        $this->assertSame(['2026-02-01', '2026-02-13'], $days(['date,views', '01/02/2026,1', '13/02/2026,1']));
        $this->assertSame(['2026-01-02', '2026-02-13'], $days(['date,views', '01/02/2026,1', '02/13/2026,1']));
        $this->assertSame(['2026-01-02'], $days(['date,views', '01/02/2026,1'], dates: 'mdy'));
        $columns = ['date' => 'Tag', 'views' => 'Aktionen'];
        $this->assertSame(['2026-02-01'], $days(['Tag;Aktionen', '01.02.2026;1'], columns: $columns));
    }

    public function testAFaultIsNamedAndNothingIsImported(): void
    {
        $daemon = $this->daemon();
        $clean = file_get_contents(self::CSV);
        $faults = [
            'line 6: "01/02/2026" could be either of two days' => "{$clean}01/02/2026,post,1,,,,1,1",
            'line 3: "02/13/2026" is no day' => "date,views\n13/02/2026,1\n02/13/2026,1",
            'line 2: "31/12/99" is not in 2099' => "date,views\n31/12/99,1",
            'line 6: "46319" is not a date' => "{$clean}46319,post,1,,,,1,1",
            'line 6: "" is not a date' => "$clean,post,1,,,,1,1",
            'line 2: "2026-10" is not a date' => "date,views\n2026-10,1",
            'line 6: views must be a whole number' => "{$clean}2026-10-24,post,1,,,,1.2,1",
            'line 2: 7.000 could be thousands or not' => "date,views\n2026-10-24,7.000\n2026-10-25,30.000",
            'line 6: there are more deduplicated' => "{$clean}2026-10-24,post,1,,,,1,2",
            'line 6: a spreadsheet has rounded the id' => "{$clean}2026-10-24,post,1.23457E+15,,,,1,1",
            'line 6: a field has no column' => "{$clean}2026-10-24,post,1,,,,1,200,1",
            'line 6: a quote is never closed' => "{$clean}2026-10-24,post,\"1,,,,1,1\n",
            'line 4: this is not UTF-8' => str_replace('é', "\xe9", $clean),
            'line 1: there are two columns named id' => "date,id,ID,views\n",
            'line 2: the column views is none of "date", "visits"' => "Report\ndate,visits\n2026-10-24,1",
            'name it with --column=date=HEADING' => "# 20261001-20261031\nPage path and screen class,Views\n/,1",
            '"a.test" (1 lines), "b.test"' => "date,hostname,views\n20261024,a.test,1\n20261024,b.test,1",
            'is empty' => "\n",
        ];
        foreach ($faults as $cause => $text) {
            $this->assertImportRefused($cause, fn () => self::analytics($daemon)->importCsv($this->save($text)));
        }
        $this->assertSame('0', $daemon->ask('count *'));
    }

    public function testADayIsNeverDoubledUnasked(): void
    {
        $views = self::analytics((new Cluster($this->scratch, 2))->label()->shards());
        $import = fn ($file, ...$options) => $views->importCsv($file, options: new ImportOptions(...$options));
        $daily = fn () => array_column($views->daily(...self::DAYS), 'views');
        $import(self::CSV);
        $views->record('post', 'café', ['country' => 'UA', 'source' => 'direct'], 'ann', at: self::NOON);
        $first = self::reports($views);

        $corrected = $this->save(str_replace(',30,30', ',20,15', file_get_contents(self::CSV)));
        $this->assertImportRefused('36 views on 2026-10-24', fn () => $import($corrected));
        $this->assertStringContainsString('would be refused', $import($corrected, dryRun: true)->notes[0]);
        $this->assertStringContainsString('35 views', $import($corrected, true, overlap: Overlap::Replace)->notes[0]);
        $this->assertSame($first, self::reports($views));
        $import($corrected, overlap: Overlap::Replace);
        $this->assertSame(['café' => self::figures(21, 16)], $views->totals('post', ['café']));
        $import(self::CSV, overlap: Overlap::Replace);
        $this->assertSame($first, self::reports($views));

        $views->record('post', 1, at: self::NOON + 86400);
        $countries = $this->save(['date,country,views', '20261023,UA,100', '20261025,UA,10']);
        $this->assertImportRefused('--replace', fn () => $import($countries));
        $this->assertSame([2, [1207, 36, 1]], [$import($countries, overlap: Overlap::Skip)->skipped, $daily()]);
        $this->assertSame([110, [1307, 36, 11]], [$import($countries, overlap: Overlap::Add)->views, $daily()]);
        $this->assertSame([110, [1207, 36, 1]], [$import($countries, undo: true)->views, $daily()]);
        $this->assertSame([100, [100, 36, 1]], [$import($countries, overlap: Overlap::Replace)->views, $daily()]);
    }

    public function testEachMetricOfADayIsReplacedByItself(): void
    {
        $views = self::analytics($this->daemon());
        $import = function (array $counts, ...$options) use ($views): array {
            $rows = array_map(fn ($metric) => "20261024,$metric,$counts[$metric]", array_keys($counts));
            $views->importCsv($this->save(['date,metric,views', ...$rows]), options: new ImportOptions(...$options));
            return array_map(fn ($name) => $views->total(...self::DAYS, metric: $name)['views'], ['views', 'likes']);
        };
        $both = ['views' => 100, 'likes' => 7];
        $this->assertSame([100, 7], $import($both));
        $this->assertSame([90, 7], $import(['views' => 90], overlap: Overlap::Replace));
        $this->assertSame([100, 7], $import($both, overlap: Overlap::Replace));
        $this->assertSame([150, 7], $import(['views' => 50], overlap: Overlap::Add));
        $this->assertSame([100, 7], $import($both, overlap: Overlap::Replace));
        $this->assertSame([90, 7], $import(['views' => 90], overlap: Overlap::Replace));
        $this->assertSame([90, 0], $import($both, undo: true));

        $views->record('home', metric: 'likes', at: self::NOON);
        $this->assertSame([100, 1], $import($both, overlap: Overlap::Replace));
    }

    public function testAfterAnUndoOrAForgetAFileCountsAgain(): void
    {
        $daemon = $this->daemon();
        $views = self::analytics($daemon);
        $views->importCsv(self::CSV);
        $whole = self::reports($views);
        $views->forget('post', 'café');
        $this->assertSame(30, $views->importCsv(self::CSV)->views);
        $this->assertSame($whole, self::reports($views));
        $views->forget('post', 42);
        $this->assertSame(1235, $views->importCsv(self::CSV, options: new ImportOptions(undo: true))->views);
        $this->assertSame('0;0', $daemon->ask('count 9000-0-6..99;count 9000-1..999'));
        $views->importCsv(self::CSV);
        $this->assertSame($whole, self::reports($views));
    }
}
