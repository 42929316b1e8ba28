<?php

declare(strict_types=1);

namespace Memcounter\Tests\Import;

use Memcounter\ImportOptions;
use Memcounter\Site;
use Memcounter\Tests\Support\ImportTestCase;

/** What a log's lines count as. */
final class LogFormatTest extends ImportTestCase
{
    public function testALogCountsWhatRequestsWouldHave(): void
    {
        $site = new Site(['blog.test', 'shop.test'], countryDatabase: self::SAMPLES . '/countries.mmdb');
        $views = self::analytics($this->daemon(), site: $site);
        $file = $this->save([
            self::line('/a?utm_campaign=Sale', referrer: 'https://bsky.app/'),
            self::line('/a', status: 304, referrer: 'https://blog.test/b'),
            'shop.test:443 ' . self::line('/caf\xc3\xa9\"', '2001:db8::1', referrer: 'https://shop.test/') . ' 0.003',
            self::line('/b?gclid=1', time: '24/Oct/2026:17:00:00 -0400'),
            '',
            self::line('/style.css?v=2'),
            self::line('/missing', status: 404),
            self::line('/guide.pdf', status: 206),
            self::line('/a', agent: 'Googlebot/2.1'),
            str_replace('GET', 'HEAD', self::line('/a')),
            '203.0.113.7 - - [24/Oct/2026:12:00:00 +0000] "\x16\x03" 400 0 "-" "-"',
            self::line('/a', time: '31/Feb/2026:12:00:00 +0000'),
            substr(self::line('/a'), 0, -9),
            strstr(self::line('/a'), ' "-"', true),
        ]);
        $this->assertSame(
            '4 views added, 6 lines skipped, 3 lines unreadable (first: line 12)',
            (string) $views->importLog($file),
        );
        $this->assertSame(['internal' => 2, 'ads' => 1, 'bluesky' => 1], self::rows($views, 'source'));
        $this->assertSame(['UA' => 3, 'PL' => 1], self::rows($views, 'country'));
        $this->assertSame(['firefox' => 4], self::rows($views, 'browser'));
        $this->assertSame(['unknown' => 3, 'Sale' => 1], self::rows($views, 'campaign'));
        $top = array_column($views->top(...self::DAYS), 'deduplicated', 'id');
        $this->assertSame(['/a' => 1, '/b' => 1, '/café"' => 1], $top);
        $this->assertSame(self::figures(1, 1), $views->hourly('2026-10-25')[0]);
        $this->assertSame([0, 2, 1], array_values($views->dailyVisitors(...self::DAYS)));
        $this->assertSame(1, $views->visitors(...self::DAYS, dimensions: ['country' => 'PL']));
    }

    public static function samples(): array
    {
        return ['nginx' => ['main.log'], 'Caddy' => ['caddy.log'], 'IIS' => ['iis.log'], 'CloudFront' => ['cdn.log']];
    }

    /**
     * Each has the same three views by two visitors, among lines that are none.
     *
     * @dataProvider samples
     */
    public function testEveryFormatGivesTheSameViews(string $name): void
    {
        $views = self::analytics($this->daemon(), site: new Site(['blog.test']));
        $imported = $views->importLog(self::SAMPLES . "/$name");
        $this->assertSame([3, 0], [$imported->views, $imported->unreadable]);
        $this->assertSame(['/café' => 2, '/' => 1], self::pages($views));
        $this->assertSame(['direct' => 1, 'google' => 1, 'internal' => 1], self::rows($views, 'source'));
        $this->assertSame(['unknown' => 2, 'Autumn Sale' => 1], self::rows($views, 'campaign'));
        $this->assertSame(['firefox' => 3, 'linux' => 3], self::rows($views, 'browser') + self::rows($views, 'os'));
        $this->assertSame([2, self::figures(3, 3)], [$views->visitors(...self::DAYS), $views->hourly(self::DAY)[15]]);

        $text = file_get_contents(self::SAMPLES . "/$name");
        foreach ([gzencode($text), "\u{feff}\r\n" . str_replace("\n", "\r\n", trim($text))] as $variant) {
            $this->assertSame(3, $views->importLog($this->save($variant))->known);
        }
    }

    public function testTheCommonFormatCountsWithoutAgents(): void
    {
        $views = self::analytics($this->daemon());
        $lines = array_map(fn ($n) => strstr(self::line('/', "203.0.113.$n"), ' "-"', true), [1, 2, 2]);
        $imported = $views->importLog($this->save($lines));
        $this->assertStringContainsString('no user agents', implode($imported->notes));
        $this->assertSame(['unknown' => self::figures(3, 2)], $views->breakdown('browser', ...self::DAYS));
    }

    public function testTheVisitorsAddressIsFoundWhereverTheProxyPutIt(): void
    {
        $forms = [
            [20, '10.0.0.1', ' "198.51.100.%d"'], [20, '203.0.113.9', ' "1.2.3.4, 198.51.100.%d:50001, 10.0.0.2"'],
            [20, 'unix:', ' "2001:db8:%d::1"'], [20, '-', ' 198.51.100.%d'], [20, '10.0.0.1', ' "192.168.0.%d"'],
            [20, 'blog.test', ' rt=0.1 "198.51.100.%d"'], [20, '198.51.100.%d, 10.0.0.1', ''],
            [20, '198.51.100.%d', ' "-"'], [20, '10.0.0.%d', ' "10.0.1.1:8080"'], [1, '2001:db8::%d', ''],
            [0, 'blog.test', ''], [0, '-', ' "-"'],
        ];
        $daemon = $this->daemon();
        foreach ($forms as $root => [$visitors, $first, $last]) {
            $views = self::analytics($daemon, root: $root);
            $views->importLog($this->save(array_map(
                fn ($n) => self::line('/', sprintf($first, $n)) . sprintf($last, $n),
                range(1, 20),
            )));
            $this->assertSame(self::figures(20, $visitors), $views->total(...self::DAYS), "$first $last");
        }
    }

    public function testOnlyTheSitesOwnHostsCount(): void
    {
        $daemon = $this->daemon();
        $hosts = ['blog.test:443', 'shop.test:443', 'WWW.blog.test:80', 'shop.test:443', 'shop.test:80'];
        $file = $this->save(array_map(fn ($host) => "$host " . self::line('/'), $hosts));
        $views = self::analytics($daemon);
        $this->assertImportRefused('"shop.test" (3 lines), "blog.test" (2 lines)', fn () => $views->importLog($file));
        $wiki = self::analytics($daemon, site: new Site(['wiki.test']));
        $this->assertImportRefused('and none of wiki.test', fn () => $wiki->importLog($file));
        $this->assertSame('0', $daemon->ask('count *'));

        $this->assertSame(3, $views->importLog($file, options: new ImportOptions(hosts: ['shop.test']))->views);
        $imported = self::analytics($daemon, root: 1, site: new Site(['blog.test']))->importLog($file);
        $this->assertSame([2, ['other hosts' => 3]], [$imported->views, $imported->reasons]);
    }

    public function testWhatIsNoPageOrHoldsASecretIsLeftOut(): void
    {
        $site = new Site(except: ['/admin/*'], pageParameters: ['p']);
        $views = self::analytics($this->daemon(), site: $site);
        $left = [
            '/wp-json/wp/v2/posts', '/api/cart', '/wp-admin/admin-ajax.php?action=a', '/feed/', '/blog/a/feed/atom',
            '/_next/image?url=a', '/?rest_route=/a', '/admin/users', '/reset-password/abc', '/drafts/1',
        ];
        $kept = ['/?p=1' => '/?p=1', '/apiary' => '/apiary', '/docs/api/' => '/docs/api/', '/feedback' => '/feedback'];
        $kept += ['/u/ann%40example.com' => '/u/{email}'];
        $file = $this->save(array_map(self::line(...), [...$left, ...array_keys($kept)]));
        $views->importLog($file, options: new ImportOptions(except: ['drafts/*']));
        $this->assertSame(array_values($kept), array_keys(self::pages($views)));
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

    public function testAFileThatIsNoLogIsRefusedWhole(): void
    {
        $daemon = $this->daemon();
        $files = [
            'has no line of an access log' => self::CSV,
            'cannot read' => $this->scratch->folder,
            'cut short' => $this->save(substr(gzencode(implode("\n", self::traffic(3000))), 0, -100)),
        ];
        foreach ($files as $cause => $file) {
            $this->assertImportRefused($cause, fn () => self::analytics($daemon)->importLog($file));
        }
        $this->assertSame('0', $daemon->ask('count *'));
    }

    public function testNoDamageToALineBreaksAnImport(): void
    {
        mt_srand(3);
        $views = self::analytics($this->daemon(), site: new Site(['blog.test']));
        $pieces = ['"', '\\', ' ', "\t", ',', ':', '[', '{', '}', "\0", "\xff", '%', '-', '9', 'null', '[]', '1e999'];
        $added = 0;
        foreach (self::samples() as [$name]) {
            $lines = file(self::SAMPLES . "/$name", FILE_IGNORE_NEW_LINES);
            $entries = array_values(preg_grep('/^#|bot/', $lines, PREG_GREP_INVERT));
            foreach (range(1, 200) as $n) {
                $line = $entries[$n % count($entries)];
                $piece = $pieces[array_rand($pieces)];
                $lines[] = substr_replace($line, $piece, mt_rand(0, strlen($line)), mt_rand(0, 3));
            }
            $added += $views->importLog($this->save($lines))->views;
        }
        $this->assertGreaterThan(100, $added);
        $this->assertSame($added, $views->total('1970-01-01', '2999-12-31')['views']);
    }
}
