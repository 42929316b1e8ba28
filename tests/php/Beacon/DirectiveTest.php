<?php

declare(strict_types=1);

namespace Memcounter\Tests\Beacon;

use Memcounter\Analytics;
use Memcounter\CustomDimension;
use Memcounter\Tests\Support\Browser;
use Memcounter\Tests\Support\Http;
use Memcounter\Tests\Support\LaravelApplication;
use Memcounter\Tests\Support\Process;
use Memcounter\Tests\Support\Scratch;
use Memcounter\Tests\Support\TestCase;

/** A real Laravel application that has both the middleware and the directive. Its post "soup" has the id 1. */
final class DirectiveTest extends TestCase
{
    private const EVER = ['2000-01-01', '2099-12-31'];
    private const LIBRARIES = [
        'turbo' => '@hotwired/turbo/dist/turbo.es2017-umd.js',
        'htmx2' => 'htmx2/dist/htmx.js',
        'htmx4' => 'htmx4/dist/htmx.js',
    ];

    private static Scratch $home;
    private static LaravelApplication $app;
    private Analytics $analytics;
    private string $site;

    public static function setUpBeforeClass(): void
    {
        self::$home = new Scratch();
        self::$home->start([__DIR__ . '/install'])->succeed();
        self::$app = new LaravelApplication(self::$home);
        self::$app->replace('config/memcounter.php', "'events' => []", "'events' => ['ping']");
        $folder = self::$app->folder;
        file_put_contents("$folder/routes/web.php", "require '" . __DIR__ . "/routes.php';", FILE_APPEND);
        foreach (self::LIBRARIES as $name => $file) {
            copy(__DIR__ . "/node_modules/$file", "$folder/public/$name.js");
        }
    }

    public static function tearDownAfterClass(): void
    {
        self::$home->clear();
    }

    protected function setUp(): void
    {
        parent::setUp();
        $daemon = $this->daemon();
        preg_match('/^APP_KEY=(.*)/m', file_get_contents(self::$app->folder . '/.env'), $key);
        $plan = new CustomDimension('plan', 1, ['free', 'pro']);
        $this->analytics = self::analytics($daemon, timezone: 'UTC', secret: $key[1], dimensions: [$plan]);
        $port = $this->scratch->ports();
        $this->site = "http://127.0.0.1:$port";
        $this->scratch->start(
            [PHP_BINARY, '-d', 'opcache.enable_cli=1', '-S', "127.0.0.1:$port", '-t', self::$app->folder . '/public'],
            ['MEMCOUNTER_ADDRESS' => $daemon->address, 'MEMCOUNTER_TIMEOUT' => '30'],
        )->awaitPort($port);
    }

    public function testTurboCountsEachPageOnceAndAsTheMiddlewareWould(): void
    {
        $this->visit('turbo', ['bound/soup', 'named/draft', 'named/soup', 'secret/abc', 'bare']);
        $this->assertEquals(['/s/home' => 1, 1 => 2, '/s/secret/{token}' => 1, '/s/bare' => 1], $this->views());
        $this->assertSame([1 => 1], $this->views(dimensions: ['plan' => 'pro']));
    }

    public function testAPageThatHtmxFetchesCountsOnceByItsRoute(): void
    {
        foreach ([1 => 'htmx2', 2 => 'htmx4'] as $views => $library) {
            $this->visit($library, ['bound/soup', 'secret/abc']);
            $this->assertEquals(array_fill_keys(['/s/home', 1, '/s/secret/{token}'], $views), $this->views());
            $this->assertSame(0, Browser::shared()->evaluate('document.getElementsByName("memcounter").length'));
        }
    }

    public function testTheMiddlewareLeavesAPageWithTheScriptAloneAlsoFromTheApplicationsCache(): void
    {
        foreach (['cached', 'cached', 'home', 'bare'] as $path) {
            $this->assertSame(200, (new Http("$this->site/s/$path"))->status);
        }
        $this->assertSame(['/s/bare' => 1], $this->views());
        $this->assertStringNotContainsStringIgnoringCase('cookie', (new Http("$this->site/memcounter/script"))->head);
    }

    public function testANoteHoldsOnlyForItsOwnPageAndUnchanged(): void
    {
        preg_match('/name="memcounter" content="([^"]*)"/', (new Http("$this->site/s/named/soup"))->body, $meta);
        $note = html_entity_decode($meta[1]);
        $reports = [['named/soup?a=b', $note], ['home', $note], ['named/soup', str_replace('"id":1', '"id":2', $note)]];
        foreach ($reports as [$path, $note]) {
            $body = json_encode(['url' => "$this->site/s/$path", 'note' => $note]);
            $post = ['method' => 'POST', 'header' => 'Content-Type: text/plain', 'content' => $body];
            $context = stream_context_create(['http' => $post + ['user_agent' => Browser::AGENT]]);
            file_get_contents("$this->site/memcounter/script", context: $context);
        }
        $this->assertEquals([1 => 1, '/s/home' => 1, '/s/named/soup' => 1], $this->views());
    }

    /** Follows links without loading another document, and returns when all is reported. */
    private function visit(string $library, array $paths): void
    {
        $browser = Browser::shared();
        $browser->open("$this->site/s/home?with=$library");
        $browser->evaluate('window.isSameDocument = true');
        foreach ($paths as $path) {
            $browser->evaluate('document.querySelector("h1").id = "left"');
            $browser->click("//a[. = '$path']");
            Process::until($path, fn () => $browser->evaluate('!document.querySelector("#left, [aria-busy]")'));
            $browser->evaluate('memcounter.push("unlisted")'); // so that it does not wait to report the page
        }
        $pings = $this->views(metric: 'ping');
        $browser->evaluate('memcounter.push("ping")');
        Process::until('the event', fn () => $this->views(metric: 'ping') !== $pings);
        $this->assertTrue($browser->evaluate('window.isSameDocument'));
    }

    private function views(mixed ...$filters): array
    {
        return array_column($this->analytics->top(...self::EVER, ...$filters), 'views', 'id');
    }
}
