<?php

declare(strict_types=1);

namespace Memcounter\Tests;

use Memcounter\Analytics;
use Memcounter\CustomDimension;
use Memcounter\Exactly;
use Memcounter\Recorded;
use Memcounter\Site;
use Memcounter\Tests\Support\Cluster;
use Memcounter\Tests\Support\TestCase;
use Nyholm\Psr7\ServerRequest;
use Symfony\Component\HttpFoundation\Request;

final class RequestTest extends TestCase
{
    private const WEBKIT = 'AppleWebKit/537.36 (KHTML, like Gecko)';
    private const FIREFOX = 'Mozilla/5.0 (X11; Ubuntu; Linux x86_64; rv:130.0) Gecko/20100101 Firefox/130.0';

    /** It has 203.0.113.0/24 in UA, and 2001:db8::/32 in PL. */
    private const COUNTRIES = __DIR__ . '/samples/countries.mmdb';

    private const ALWAYS = ['2000-01-01', '2999-12-31'];

    private int $root = 0;

    /** @backupGlobals enabled */
    public function testTheThreeKindsOfRequestAreOneVisitorsViewsOfOnePage(): void
    {
        $views = $this->site($this->daemon(), countryHeader: 'CF-IPCountry');
        $target = '/blog/%D0%B9%20x?utm_campaign=Spring+Sale&page=2';
        $server = [
            'REMOTE_ADDR' => '203.0.113.7', 'HTTP_USER_AGENT' => self::FIREFOX, 'HTTP_CF_IPCOUNTRY' => 'UA',
            'HTTP_ACCEPT_LANGUAGE' => 'de;q=0.3,fr-CA;q=0.9', 'HTTP_REFERER' => 'https://www.ecosia.org/',
        ];
        $symfony = Request::create("https://blog.test$target", server: $server);
        $psr = new ServerRequest('GET', "https://blog.test$target", $symfony->headers->all(), serverParams: $server);
        $_SERVER = $server + ['REQUEST_METHOD' => 'GET', 'REQUEST_URI' => $target, 'HTTP_HOST' => 'blog.test'];
        $this->assertSame(
            [Recorded::FirstView, Recorded::View, Recorded::View],
            array_map($views->recordRequest(...), [null, $symfony, $psr]),
        );
        $this->assertSame([
            'locale' => 'fr-CA', 'country' => 'UA', 'device' => 'desktop', 'browser' => 'firefox', 'os' => 'linux',
            'source' => 'ecosia', 'referrer' => 'ecosia.org', 'campaign' => 'Spring Sale',
        ], self::only($views));
        $top = $views->top(...self::ALWAYS);
        $this->assertSame([['type' => 'page', 'id' => '/blog/й x'] + self::figures(3, 1)], $top);
        $this->assertSame(1, $views->liveVisitors());
        $this->assertRefused('not stdClass', fn () => $views->recordRequest(new \stdClass()));
    }

    public function testDevicesBrowsersAndSystems(): void
    {
        $webkit = self::WEBKIT;
        $agents = [
            'tablet chrome android' => "(Linux; Android 10; K) $webkit Chrome/130.0.0.0 Safari/537.36",
            'mobile chrome ios' => '(iPhone; CPU iPhone OS 17_5 like Mac OS X) AppleWebKit/605.1.15'
                . ' (KHTML, like Gecko) CriOS/126.0.6478.54 Mobile/15E148 Safari/604.1',
            'mobile chrome android' => "(Linux; Android 11; CUBOT X50) $webkit Chrome/120.0.0.0 Mobile Safari/537.36",
            'desktop edge macos' => "(Macintosh; Intel Mac OS X 10_15_7) $webkit Chrome/130.0.0.0 Edg/130.0.0.0",
            'mobile webview android' => "(Linux; Android 13; SM-S918B; wv) $webkit Version/4.0 Chrome/120.0.0.0"
                . ' Mobile Safari/537.36 Instagram 300.0.0.0 Android',
            'desktop firefox linux' => '(X11; Linux Mint; Linux x86_64; rv:130.0) Gecko/20100101 Firefox/130.0',
        ];
        $daemon = $this->daemon();
        foreach ($agents as $expected => $agent) {
            $views = $this->site($daemon);
            $views->recordRequest(self::request(headers: ['User-Agent' => "Mozilla/5.0 $agent"]));
            $this->assertSame($expected, implode(' ', array_slice(self::only($views), 2, 3)));
        }
    }

    public function testClientHintsTellWhatTheAgentHides(): void
    {
        $webkit = self::WEBKIT;
        $agent = ['User-Agent' => "Mozilla/5.0 (X11; Linux x86_64) $webkit Chrome/130.0.0.0 Safari/537.36"];
        $chrome = ['Sec-CH-UA' => '"Chromium";v="130", "Google Chrome";v="130"', 'Sec-CH-UA-Mobile' => '?0'];
        $cases = [
            ['desktop chrome linux', []],
            ['desktop brave linux', ['Sec-CH-UA' => '"Chromium";v="130", "Brave";v="130", "Not?A_Brand";v="99"']],
            ['tablet chrome android', $chrome + ['Sec-CH-UA-Platform' => '"Android"']],
            ['tablet chrome android', $chrome + ['Sec-CH-UA-Platform' => '"Linux"', 'Sec-CH-UA-Model' => '"SM-X200"']],
            ['desktop chrome linux', $chrome + ['Sec-CH-UA-Platform' => '"Linux"', 'Sec-CH-UA-Model' => '""']],
        ];
        $views = $this->site($this->daemon());
        foreach ($cases as [$expected, $hints]) {
            $views->recordRequest(self::request(headers: $agent + $hints));
            $this->assertSame($expected, implode(' ', array_slice(self::only($views), 2, 3)));
            $views->forget('page', '/');
        }
    }

    public function testNavigationByScriptCounts(): void
    {
        $views = $this->site($this->daemon());
        $htmx = ['HX-Request' => 'true'];
        foreach ([$htmx + ['HX-Boosted' => 'true'], $htmx + ['HX-History-Restore-Request' => 'true']] as $headers) {
            $this->assertNotSame(Recorded::Skipped, $views->recordRequest(self::request(headers: $headers)));
        }
        $this->assertSame(Recorded::FirstView, $views->recordRequest(self::request(headers: $htmx), metric: 'likes'));
    }

    public function testOneDeviceIsOneVisitorHoweverItsAddressIsWritten(): void
    {
        $views = $this->site($this->daemon(), addressHeader: 'X-Forwarded-For');
        $devices = [
            ['198.51.100.7', '198.51.100.7:50001', '10.0.0.1, 198.51.100.7:50002', '::ffff:198.51.100.7'],
            ['198.51.100.8', 'for=198.51.100.8;proto=https'],
            ['2001:db8:1:2::1', '2001:DB8:1:2:aaaa:bbbb:cccc:dddd', '[2001:db8:1:2::9]:443', 'for="[2001:db8:1:2::7]"'],
            ['2001:db8:1:3::1'],
            ['', 'unknown', '999.1.1.1', '203.0.113.7'],
        ];
        foreach ($devices as $addresses) {
            foreach ($addresses as $position => $address) {
                $recorded = $views->recordRequest(self::request(headers: ['X-Forwarded-For' => $address]));
                $this->assertSame($position === 0 ? Recorded::FirstView : Recorded::View, $recorded, $address);
            }
        }
    }

    public function testWhatAPathCountsAs(): void
    {
        $ids = [
            '/?p=123&utm_source=x' => '/?p=123', '/?page_id=7&p=caf%C3%A9#p=1' => '/?p=café&page_id=7',
            '/?xp=1&p=' => '/',
            '/unsubscribe/ann@example.com' => '/unsubscribe/{email}', '/?p=ann%40example.com' => '/?p={email}',
            '/u/ann.o%2Bnews%2540mail.example.co.uk/edit' => '/u/{email}/edit', '/Анна@пошта.укр' => '/{email}',
            '/@ann@example.social' => '/@ann@example.social', '/react@18.2.0' => '/react@18.2.0',
            '/admin' => '/admin', '/admin/users' => null, '/drafts/' => null, '/en/reset-password/abc' => null,
        ];
        $daemon = $this->daemon();
        foreach ($ids as $target => $id) {
            $views = $this->site($daemon, except: ['admin/*', '/drafts'], pageParameters: ['p', 'page_id']);
            $views->recordRequest(self::request($target));
            $this->assertSame($id, $views->top(...self::ALWAYS)[0]['id'] ?? null, $target);
        }
        $views->record('page', '/for/ann@example.com');
        $this->assertStringNotContainsString('example.com', $daemon->ask('list *'));
    }

    public function testAProxyInTheWayIsNoticed(): void
    {
        $daemon = $this->daemon();
        $cases = [
            [true, ['10.0.0.1', '10.0.0.1', '10.0.0.1'], ''],
            [true, ['10.0.0.1', '10.0.0.2', '::1'], '198.51.100.7'],
            [false, ['10.0.0.1', '10.0.0.2', '10.0.0.3'], ''],
            [false, ['10.0.0.1', '10.0.0.1', '10.0.0.1', '198.51.100.7'], ''],
            [false, ['127.0.0.1'], ''],
        ];
        foreach ($cases as $position => [$isNoticed, $addresses, $forwarded]) {
            $views = $this->site($daemon);
            foreach ($addresses as $address) {
                $server = ['HTTP_USER_AGENT' => self::FIREFOX, 'HTTP_X_FORWARDED_FOR' => $forwarded];
                $views->recordRequest(Request::create('/', server: $server + ['REMOTE_ADDR' => $address]));
            }
            $this->assertSame($isNoticed, str_contains(implode($views->warnings()), 'a proxy'), "case $position");
        }
    }

    public function testWhatNoPersonSeesIsSkipped(): void
    {
        $views = $this->site($this->daemon());
        $agents = [
            '', '-', 'curl/8.0', 'WhatsApp/2.23.20.0 A', 'facebookexternalhit/1.1', 'Mozilla/5.0',
            'Mozilla/5.0 (compatible; Googlebot/2.1; +http://www.google.com/bot.html)',
            'Mozilla/5.0 (X11; Linux x86_64) ' . self::WEBKIT . ' HeadlessChrome/120.0.0.0 Safari/537.36',
            str_repeat('(a; ', 20_000),
        ];
        $requests = [
            ...array_map(fn ($agent) => self::request(headers: ['User-Agent' => $agent]), $agents),
            self::request()->withMethod('HEAD'),
            self::request()->withMethod('POST'),
            self::request(headers: ['Sec-Purpose' => 'prefetch;prerender']),
            self::request(headers: ['Purpose' => 'prefetch']),
            self::request(headers: ['X-Purpose' => 'preview']),
            self::request(headers: ['X-Sec-Purpose' => 'prefetch']),
            self::request(headers: ['HX-Request' => 'true']),
            self::request(headers: ['Turbo-Frame' => 'comments']),
            self::request(headers: ['Sec-CH-UA' => '"HeadlessChrome";v="130"']),
        ];
        foreach ($requests as $position => $request) {
            $this->assertSame(Recorded::Skipped, $views->recordRequest($request), "request $position");
        }
        $this->assertNull($views->firstDay());
    }

    public function testSourcesAndReferrers(): void
    {
        $cases = [
            ['', '', 'direct unknown'],
            ['https://www.blog.test:8443/other', '', 'internal unknown'],
            ['https://SHOP.test/', '?utm_source=twitter', 'internal unknown'],
            ['https://blog.test.example.org/', '', 'referral blog.test.example.org'],
            ['android-app://com.google.android.gm', '', 'email com.google.android.gm'],
            ['https://www.google.com/', '?utm_source=google&utm_medium=cpc', 'ads google.com'],
            ['', '?utm_source=Twitter&utm_medium=social', 'x unknown'],
            ['', '?utm_source=chatgpt.com', 'chatgpt chatgpt.com'],
            ['https://bsky.app/', '?utm_source[]=1&utm_source=made+up', 'bluesky bsky.app'],
            ['https://www.google.com/', '?utm_source=google&utm_medium=paid-search', 'ads google.com'],
            ...array_map(fn ($medium) => ['', "?utm_medium=$medium", 'ads unknown'], ['PPC', 'Paid+Social', 'fb_ads']),
            ...array_map(fn ($id) => ['https://bing.com/', "?$id=1a", 'ads bing.com'], ['gclid', 'msclkid', 'wbraid']),
            ['https://l.facebook.com/', '?fbclid=1a', 'facebook l.facebook.com'],
            ['https://bing.com/', '?utm_medium=downloads', 'bing bing.com'],
            ['', '?utm_source=weekly&utm_medium=E-Mail', 'email unknown'],
            ['', '?utm_source=Partner-Blog', 'partner-blog unknown'],
            ['', '?a=1&ref=producthunt', 'producthunt unknown'],
            ['', '?href=elsewhere', 'direct unknown'],
            ['https://partner.example/', '?utm_source=partner-blog', 'partner-blog partner.example'],
            ['http://localhost:3000/', '', 'referral other'],
            ['https://google/', '', 'referral other'],
        ];
        $daemon = $this->daemon();
        foreach ($cases as [$referrer, $query, $expected]) {
            $views = $this->site($daemon, hosts: ['https://www.shop.test']);
            $views->recordRequest(self::request("/$query", ['Referer' => $referrer]));
            $this->assertSame($expected, implode(' ', array_slice(self::only($views), 5, 2)), $referrer . $query);
        }
    }

    public function testTheCountryAndTheAddressComeOnlyFromWhereTheSiteSays(): void
    {
        $file = ['countryDatabase' => self::COUNTRIES];
        $headers = ['X-Forwarded-For' => '198.51.100.1, 2001:db8::1', 'CF-IPCountry' => 'DE'];
        $cases = [
            ['unknown', []],
            ['UA', $file],
            ['PL', $file + ['addressHeader' => 'X-Forwarded-For']],
            ['DE', $file + ['countryHeader' => 'CF-IPCountry']],
            ['UA', $file + ['countryHeader' => 'X-Unsure']],
            ['UA', $file + ['countryHeader' => 'X-Country', 'addressHeader' => 'X-Real-IP']],
            ['UA', $file + ['addressHeader' => 'CF-IPCountry']],
        ];
        $daemon = $this->daemon();
        foreach ($cases as [$country, $options]) {
            $views = $this->site($daemon, ...$options);
            $views->recordRequest(self::request(headers: $headers + ['X-Unsure' => 'XX']));
            $this->assertSame($country, self::only($views)['country']);
        }
    }

    public function testAFailureIsReportedAndNeverThrown(): void
    {
        $heard = [];
        $onFailure = function ($failure) use (&$heard) {
            $heard[] = $failure->getMessage();
        };
        $request = self::request();
        $views = $this->site($this->nowhere(), onFailure: $onFailure);
        $this->assertSame(Recorded::Failed, $views->recordRequest($request));
        $views = $this->site($this->daemon(), countryDatabase: __FILE__, onFailure: $onFailure);
        $this->assertSame(Recorded::FirstView, $views->recordRequest($request));
        $this->assertMatchesRegularExpression('/^cannot connect.*\nthe country database/', implode("\n", $heard));

        $log = ini_set('error_log', "{$this->scratch->folder}/errors");
        $fail = fn () => $this->site($this->nowhere())->recordRequest($request);
        array_map($fail, range(1, 20));
        touch(glob("{$this->scratch->folder}/rules/failure-*")[0], time() - 61);
        array_map($fail, range(1, 20));
        $this->assertCount(2, preg_grep('/memcounter: cannot/', $lines = file(ini_set('error_log', $log))));
        $this->assertCount(2, $lines);
    }

    public function testAFailureNamesNoVisitorEvenInItsTrace(): void
    {
        $this->iniSet('zend.exception_ignore_args', '0');
        $this->iniSet('zend.exception_string_param_max_len', '1000');
        $heard = [];
        $onFailure = function ($failure) use (&$heard): void {
            $heard[] = (string) $failure;
        };
        foreach ([$this->nowhere(), $this->daemon()] as $target) {
            $this->site($target, countryDatabase: __FILE__, onFailure: $onFailure)->recordRequest(self::request());
        }
        $this->assertCount(2, $heard);
        $this->assertDoesNotMatchRegularExpression('/Mozilla|203\.0/', implode($heard));
    }

    public function testAReferrersLoginAndIpAddressAreNotStored(): void
    {
        $daemon = $this->daemon();
        $referrers = ['https://ann.lee:pw@example.org/' => 'example.org', 'http://198.51.100.9:8080/' => 'other'];
        foreach ($referrers as $referrer => $stored) {
            $views = $this->site($daemon);
            $views->recordRequest(self::request('/', ['Referer' => $referrer]));
            $views->record('post', 1, ['source' => $referrer]);
            $this->assertSame(['referral', $stored], [self::only($views)['source'], self::only($views)['referrer']]);
        }
    }

    public function testTheCallersArgumentsWin(): void
    {
        $views = self::analytics($this->daemon(), dimensions: [new CustomDimension('campaign', 1, ['mine'])]);
        $request = self::request('/?utm_campaign=theirs');
        $record = fn ($event) => $views->recordRequest($request, 'home', Analytics::NO_ID, ['os' => 'bsd'], '', $event);
        $this->assertSame([Recorded::View, Recorded::Retry], [$record(1), $record(1)]);
        $this->assertSame(['bsd', 'unknown'], [self::only($views)['os'], self::only($views)['campaign']]);
        $this->assertSame(1, $views->total(...self::ALWAYS, type: 'home', id: Analytics::NO_ID)['views']);
    }

    public function testAnAgentIsReadOnceForAllProcessesAndIsNotStored(): void
    {
        $daemon = $this->daemon();
        $folder = "{$this->scratch->folder}/rules";
        $record = fn () => self::analytics($daemon, site: new Site(cacheDirectory: $folder))
            ->recordRequest(self::request(), 'post', 1);
        $record();
        $this->assertNotEmpty(array_map(unlink(...), glob("$folder/*.json")));
        $this->assertSame(2, $daemon->requestsDuring($record));
        $this->assertSame([], glob("$folder/*"));
        $this->assertDoesNotMatchRegularExpression('/Mozilla|203\.0/', $daemon->ask('list *'));
    }

    public function testNoHeaderOrTargetBreaksThePageOrTheReports(): void
    {
        mt_srand(1);
        $pieces = [
            "\0", "\xff", '"', '\\', ';', '=', ',', '/', '%00', '%ff', '?', '#', '-', '.', '*', ' ', 'é', 'https://',
            'www.', 'a.b', '@', ':', '[', '?ref=', '?utm_source=', '&utm_campaign=', 'q=', 'en', '42', 'other',
            str_repeat('x', 700),
        ];
        $text = fn () => implode(array_map(fn () => $pieces[array_rand($pieces)], range(0, mt_rand(0, 6))));
        $options = ['hosts' => ['a.b'], 'countryHeader' => 'Country', 'countryDatabase' => self::COUNTRIES];
        $views = $this->site($this->daemon(), ...$options, addressHeader: 'Referer', pageParameters: ['q']);
        $names = ['REQUEST_URI', 'REMOTE_ADDR', 'HTTP_HOST', 'HTTP_REFERER', 'HTTP_ACCEPT_LANGUAGE', 'HTTP_COUNTRY'];
        $counted = 0;
        for ($n = 0; $n < 300; $n++) {
            $server = array_combine($names, array_map($text, $names));
            $server['HTTP_USER_AGENT'] = self::FIREFOX . ($n % 10 === 0 ? $text() : '');
            $recorded = $views->recordRequest(new Request(server: $server + ['REQUEST_METHOD' => 'GET']));
            $this->assertNotSame(Recorded::Failed, $recorded);
            $counted += (int) ($recorded !== Recorded::Skipped);
        }
        $this->assertGreaterThan(250, $counted);
        foreach ($views->dimensions() as $name) {
            $rows = $views->breakdown($name, ...self::ALWAYS);
            $this->assertSame($counted, array_sum(array_column($rows, 'views')));
            foreach ($rows as $value => $figures) {
                $this->assertSame($figures, $views->total(...self::ALWAYS, dimensions: [$name => new Exactly($value)]));
            }
        }
    }

    public function testMadeUpPathsAreBoundedOnEachShard(): void
    {
        $views = self::analytics((new Cluster($this->scratch, 2))->label()->shards(), pathsPerDay: 3);
        foreach ([...range(1, 40), str_repeat('x', 2000)] as $path) {
            $views->recordRequest(self::request("/$path"));
        }
        $top = array_column($views->top(...self::ALWAYS), 'views', 'id');
        $this->assertSame([7, 35, 41], [count($top), $top['other'], array_sum($top)]);
        $this->assertSame(35, $views->forget('page', 'other'));
    }

    public function testALongPathTakesAPlaceForEachHundredBytes(): void
    {
        $views = self::analytics($this->daemon(), pathsPerDay: 12);
        $paths = array_map(fn ($bytes) => str_pad('/', $bytes, 'x'), [1000, 201, 101, 100]);
        array_map(fn ($path) => $views->recordRequest(self::request($path)), $paths);
        $top = array_column($views->top(...self::ALWAYS), 'views', 'id');
        $this->assertSame(['other' => 2, $paths[2] => 1, $paths[0] => 1], $top);
    }

    /** Each has a history of its own. */
    private function site(object $target, mixed ...$options): Analytics
    {
        $site = new Site(...$options, cacheDirectory: "{$this->scratch->folder}/rules");
        return self::analytics($target, site: $site, root: ++$this->root);
    }

    private static function request(string $target = '/', array $headers = []): ServerRequest
    {
        $headers += ['User-Agent' => self::FIREFOX];
        $server = ['REMOTE_ADDR' => '203.0.113.7'];
        return new ServerRequest('GET', "https://blog.test$target", $headers, serverParams: $server);
    }

    /** The one value that each dimension has. */
    private static function only(Analytics $views): array
    {
        $values = fn ($name) => implode('|', array_keys($views->breakdown($name, ...self::ALWAYS)));
        return array_combine($views->dimensions(), array_map($values, $views->dimensions()));
    }
}
