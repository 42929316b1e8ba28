<?php

declare(strict_types=1);

namespace Memcounter\Tests\Beacon;

use Memcounter\Analytics;
use Memcounter\Tests\Support\Browser;
use Memcounter\Tests\Support\Http;
use Memcounter\Tests\Support\Process;
use Memcounter\Tests\Support\Scratch;
use Memcounter\Tests\Support\TestCase;

/** A real browser, on a site behind HAProxy's cache. The drop-in file counts for it on another host. */
final class ScriptTest extends TestCase
{
    private const EVER = ['2000-01-01', '2099-12-31'];
    private const PASSWORD = 'correct horse battery';

    private Browser $browser;
    private Analytics $analytics;
    private Process $origin;
    private Process $php;
    private int $port;
    private string $site;

    protected function setUp(): void
    {
        parent::setUp();
        $this->scratch->start([__DIR__ . '/install'])->succeed();
        $daemon = $this->daemon();
        $this->analytics = self::analytics($daemon, timezone: 'UTC');
        $this->port = $port = $this->scratch->ports();
        $this->site = 'http://site.test:' . ($port + 2);

        $this->dropIn($daemon->address, self::PASSWORD);
        $serve = fn (int $port, string ...$what)
            => [PHP_BINARY, '-d', 'log_errors=1', '-S', "127.0.0.1:$port", ...$what];
        $this->php = $this->scratch->start($serve($port), ['TMPDIR' => $this->scratch->folder])->awaitPort($port);
        $script = ['SCRIPT' => "http://stats.test:$port/stats.php?script"];
        $this->origin = $this->scratch->start($serve($port + 1, __DIR__ . '/site.php'), $script)->awaitPort($port + 1);
        file_put_contents("{$this->scratch->folder}/cache.cfg", sprintf('
            cache pages
                total-max-size 4
                max-age 600
            listen site
                mode http
                timeout connect 60s
                timeout client 60s
                timeout server 60s
                bind 127.0.0.1:%d
                http-request cache-use pages
                http-response cache-store pages
                server origin 127.0.0.1:%d' . "\n", $port + 2, $port + 1));
        $this->scratch->start(['haproxy', '-f', 'cache.cfg'])->awaitPort($port + 2);
        $this->browser = Browser::shared();
    }

    public function testEveryViewOfACachedPageCountsAndLeavesNothingInTheBrowser(): void
    {
        foreach (range(1, 5) as $views) {
            $this->browser->devTools('Network.clearBrowserCache');
            $this->browser->open('about:blank');
            $this->browser->open("$this->site/plain/a");
            $this->assertCounted(['/plain/a' => $views]);
        }
        $this->assertSame(1, substr_count($this->origin->output(), 'made /plain/a'));
        $this->assertSame(1, $this->analytics->visitors(...self::EVER));
        $this->assertSame([], $this->browser->devTools('Storage.getCookies')['cookies']);
        $this->assertSame(0, $this->browser->evaluate('localStorage.length + sessionStorage.length'));
        $this->assertSame([], $this->browser->errors());
    }

    public function testItReportsTheReferrerAndTheCampaignOfTheSitesOwnPagesAlone(): void
    {
        $this->browser->open(str_replace('site.test', 'blog.test', "$this->site/plain/a"));
        $this->php->awaitOutput("its page is on none of the site's hosts");
        $this->browser->leaveBy(fn () => $this->browser->evaluate(
            'location.assign(arguments[0])',
            "$this->site/private/кава?utm_campaign=Autumn+Sale&token=secret#part",
        ));
        $this->assertCounted(['/private/кава' => 1]);
        $filter = ['referrer' => 'blog.test', 'campaign' => 'Autumn Sale', 'locale' => 'uk-UA', 'browser' => 'chrome'];
        $this->assertSame(1, $this->analytics->total(...self::EVER, dimensions: $filter)['views']);

        $this->browser->open("$this->site/plain/missing");
        $this->assertCounted(['/private/кава' => 1]);
    }

    public function testTheHistoryApiCountsEachPageOnce(): void
    {
        $this->browser->open("$this->site/app/a?utm_source=newsletter");
        $this->browser->evaluate('void [
            history.replaceState(null, "", "a"),
            history.pushState(null, "", "a#anchor"),
            history.pushState(null, "", "b"),
            history.pushState(null, "", "old-name"),
            history.replaceState(null, "", "c"),
        ]');
        $this->assertCounted(['/app/a' => 1, '/app/b' => 1, '/app/c' => 1]);
        $this->browser->evaluate('history.replaceState(null, "", "c?search=so")');
        $this->browser->back();
        // Nothing but its own timer makes the script report this one.
        Process::until('the view', fn () => $this->views()['/app/b'] === 2);
        $this->assertCounted(['/app/a' => 1, '/app/b' => 2, '/app/c' => 1]);
        $this->assertSame(['internal', 'email'], array_keys($this->analytics->breakdown('source', ...self::EVER)));
    }

    public function testTurboAndHtmxCountEachPageOnce(): void
    {
        $counted = [];
        foreach (['turbo', 'htmx2', 'htmx4'] as $library) {
            $this->browser->open("$this->site/$library/a");
            $this->browser->evaluate('window.isSameDocument = true');
            foreach (['b' => 'b', 'moved' => 'c'] as $link => $page) {
                $this->browser->click("//a[. = '$link']");
                Process::until("$library's $page", fn () => isset($this->views()["/$library/$page"]));
            }
            $this->browser->back();
            Process::until("$library's Back", fn () => $this->views()["/$library/b"] > 1);
            $this->assertCounted($counted += ["/$library/a" => 1, "/$library/b" => 2, "/$library/c" => 1]);
            $this->assertTrue($this->browser->evaluate('window.isSameDocument'));
        }
    }

    public function testAPageThatBackRestoresCountsAgain(): void
    {
        $this->browser->open("$this->site/plain/a");
        $this->assertCounted(['/plain/a' => 1]);
        $this->browser->evaluate('window.isRestored = true');
        $this->browser->follow('//a[. = "b"]');
        $this->browser->back();
        $this->assertTrue($this->browser->evaluate('window.isRestored'));
        $this->assertCounted(['/plain/a' => 2, '/plain/b' => 1]);
    }

    /** A browser prerenders only where the connection is secure, as one to 127.0.0.1 is. */
    public function testAPrerenderedPageCountsOnlyWhenItIsShown(): void
    {
        $this->browser->open(str_replace('site.test', '127.0.0.1', "$this->site/plain/a"));
        $this->browser->evaluate('void document.head.append(Object.assign(document.createElement("script"), {
            type: "speculationrules",
            textContent: JSON.stringify({ prerender: [{ urls: ["b"] }] }),
        }))');
        $this->origin->awaitOutput('made /plain/prerendered');
        $this->assertCounted(['/plain/a' => 1]);

        $this->browser->follow('//a[. = "b"]');
        $this->assertGreaterThan(0, $this->browser->evaluate('performance.getEntries()[0].activationStart'));
        $this->assertCounted(['/plain/a' => 1, '/plain/b' => 1]);
    }

    public function testListedEventsCountForTheirPageAlsoBeforeTheScriptHasLoaded(): void
    {
        $this->browser->open("$this->site/plain/thanks");
        $this->browser->evaluate('["signup", "made-up"].forEach((name) => memcounter.push(name))');
        $this->php->awaitOutput('its event is not listed');
        $this->assertCounted(['/plain/thanks' => 1]);
        $this->assertSame(['/plain/thanks' => 2], $this->views('signup'));
        $this->assertSame(['ping', 'signup', 'views'], $this->analytics->metrics(...self::EVER));
    }

    public function testTheOwnerLeavesABrowserOutAndLetsItInAgain(): void
    {
        $answer = function (bool $agrees) {
            $this->browser->evaluate('void setTimeout(() => location.hash = "memcounter")');
            $this->browser->confirm($agrees);
        };
        $this->browser->open("$this->site/plain/a");
        $this->assertCounted(['/plain/a' => 1]);
        $answer(true);
        $this->browser->follow('//a[. = "b"]');
        $answer(false);
        $this->browser->follow('//a[. = "a"]');
        $this->assertCounted(['/plain/a' => 2]);
    }

    public function testTheDashboardIsBehindThePassword(): void
    {
        $this->browser->open("$this->site/plain/a");
        $this->assertCounted(['/plain/a' => 1]);
        $get = fn (string $password, string $query = '') => new Http(
            "http://127.0.0.1:$this->port/stats.php?$query",
            ['Authorization' => 'Basic ' . base64_encode("owner:$password")],
        );
        $this->assertStringContainsString('/plain/a', $get(self::PASSWORD)->body);
        foreach (['', 'export=subjects', 'live=1'] as $query) {
            $this->assertSame([401, 401], [$get('', $query)->status, $get('wrong', $query)->status]);
        }
        $this->assertStringContainsString('WWW-Authenticate: Basic', $get('')->head);

        $this->dropIn('tcp://127.0.0.1:1', '', 'open.php');
        $this->assertSame(403, (new Http("http://127.0.0.1:$this->port/open.php"))->status);
    }

    private function dropIn(string $address, string $password, string $name = 'stats.php'): void
    {
        file_put_contents("{$this->scratch->folder}/$name", strtr(
            file_get_contents(Scratch::SOURCE . '/src/php/Beacon/stats.php'),
            [
                '/opt/memcounter' => Scratch::SOURCE,
                "tcp://127.0.0.1:11711', timeout: 0.2" => "$address', timeout: 30",
                "secret: ''" => "secret: 'a secret'",
                "password: ''" => "password: '$password'",
                'hosts: []' => "hosts: ['site.test', '127.0.0.1']",
                'events: []' => "events: ['signup', 'ping']",
            ],
        ));
    }

    private function views(string $metric = 'views'): array
    {
        return array_column($this->analytics->top(...self::EVER, metric: $metric, limit: 100), 'views', 'id');
    }

    /** An event goes after all that the page has to report, so that a view too many would show. */
    private function assertCounted(array $views): void
    {
        $pings = array_sum($this->views('ping'));
        Process::until('the views', fn () => array_sum($this->views()) >= array_sum($views));
        $this->browser->evaluate('memcounter.push("ping")');
        Process::until('the event', fn () => array_sum($this->views('ping')) > $pings);
        $this->assertEquals($views, $this->views());
    }
}
