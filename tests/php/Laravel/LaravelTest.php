<?php

declare(strict_types=1);

namespace Memcounter\Tests\Laravel;

use Memcounter\Analytics;
use Memcounter\CustomDimension;
use Memcounter\Tests\Support\Browser;
use Memcounter\Tests\Support\Daemon;
use Memcounter\Tests\Support\Http;
use Memcounter\Tests\Support\LaravelApplication;
use Memcounter\Tests\Support\Process;
use Memcounter\Tests\Support\Scratch;
use Memcounter\Tests\Support\TestCase;

/** One real application for all the tests, each with its own daemon and web server. */
final class LaravelTest extends TestCase
{
    private const POST = 'App\Models\Post';
    private const EVER = ['2000-01-01', '2099-12-31'];

    private static Scratch $home;
    private static LaravelApplication $app;
    private Daemon $daemon;
    private Analytics $analytics;
    private array $environment;
    private string $site;

    public static function setUpBeforeClass(): void
    {
        self::$home = new Scratch();
        self::$app = new LaravelApplication(self::$home);
    }

    public static function tearDownAfterClass(): void
    {
        self::$home->clear();
    }

    protected function setUp(): void
    {
        parent::setUp();
        $this->daemon = $this->daemon();
        $plan = new CustomDimension('plan', 1, ['free', 'pro']);
        $this->analytics = self::analytics($this->daemon, dimensions: [$plan]);
        $this->environment = [
            'MEMCOUNTER_ADDRESS' => $this->daemon->address,
            'MEMCOUNTER_TIMEZONE' => 'Europe/Kyiv',
            'MEMCOUNTER_TIMEOUT' => '30',
            'MEMCOUNTER_SECRET' => 'a secret',
            'MEMCOUNTER_COUNTRY_HEADER' => 'CF-IPCountry',
        ];
        file_put_contents(self::$app->folder . '/storage/logs/laravel.log', '');
        $this->serve();
    }

    public function testPagesAreCountedByPathOrModelWithTheirDimensions(): void
    {
        $this->get('/about?utm_campaign=spring-sale&token=private', [
            'Referer' => 'https://www.google.com/', 'Accept-Language' => 'de;q=0.3,fr;q=0.9', 'CF-IPCountry' => 'PL',
        ]);
        $this->get('/inertia', ['X-Requested-With' => 'XMLHttpRequest']);
        array_map($this->get(...), ['/posts/soup', '/read/soup', '/users/2/posts/2', '/twice', '/unchanged']);

        $this->assertEquals(
            ['/about' => 1, '/inertia' => 1, '/twice' => 1, '/unchanged' => 1, 1 => 2, 2 => 1],
            $this->viewsById(),
        );
        $views = fn (...$filters) => $this->analytics->total(...self::EVER, ...$filters)['views'];
        $dimensions = ['source' => 'google', 'locale' => 'fr', 'country' => 'PL', 'campaign' => 'spring-sale'];
        $this->assertSame(1, $views('page', '/about', $dimensions + ['browser' => 'chrome']));
        $this->assertSame(1, $views(self::POST, 1, ['plan' => 'pro']));
        $this->assertSame('', $this->log());
    }

    public function testASecretInAPathIsNotStoredLiveOrFromALog(): void
    {
        preg_match('~^Location: http://[^/]+(.+)~m', $this->get('/unsubscribe-link')->head, $signed);
        $paths = [
            '/invitations/abc', '/passwort/abc', $signed[1], '/join/abc', '/prices/pl',
            '/prices/' . sha1(''), '/posts/soup/edit', '/p/2/bread',
        ];
        $ids = [
            '/invitations/{token}', '/passwort/{zeichen}', '/unsubscribe/{who}', '/join/{user}', '/prices/pl',
            '/prices/{country_code}', '/posts/soup/edit', 2,
        ];
        array_map($this->get(...), $paths);
        $this->assertEquals(array_fill_keys($ids, 1), $this->viewsById());
        $this->artisan('memcounter:import', $this->accessLog($paths))->succeed();
        $this->assertEquals(array_fill_keys($ids, 2), $this->viewsById());
        $this->assertStringContainsString('a proxy', $this->artisan('memcounter:status')->succeed());
    }

    public function testASecretOnAnotherDomainOrUnderAFolderIsNotImported(): void
    {
        $paths = ['/welcome/abc', '/news/soup', '/guides/abc', '/hook/abc', '/guides/leave/ann', '/notes/soup'];
        $this->artisan('memcounter:import', $log = $this->accessLog($paths))->succeed();
        $ids = ['/welcome/{token}', 1, '/guides/{secret}', '/guides/leave/{who}', '/notes/soup'];
        $this->assertEquals(array_fill_keys($ids, 1), $this->viewsById());
        $this->artisan('memcounter:import', '--undo', $log)->succeed();

        // A server logs its own name, whichever of its aliases was asked for.
        file_put_contents($log, array_map(fn ($line) => "example.org:443 $line", file($log)));
        $this->artisan('memcounter:import', $log)->succeed();
        $this->assertEquals(array_fill_keys([2 => '/guides/abc'] + $ids, 1), $this->viewsById());
        $this->artisan('memcounter:import', '--undo', $log)->succeed();

        $this->environment['APP_URL'] = 'https://example.org/app/';
        $this->environment['APP_ROUTES_CACHE'] = "{$this->scratch->folder}/routes.php";
        $this->artisan('route:cache')->succeed();
        $urls = ['/app/invitations/a', 'example.org/app/guides/b', 'accounts.example.org/app/guides/c', '/welcome/d'];
        $rows = array_map(fn ($url) => "20261001,$url,1\n", $urls);
        file_put_contents($csv = "{$this->scratch->folder}/pages.csv", ["date,page,views\n", ...$rows]);
        $this->artisan('memcounter:import', '--host=example.org', '--host=accounts.example.org', $csv)->succeed();
        $ids = ['/invitations/{token}', '/app/guides/b', '/guides/{secret}', '/welcome/{token}'];
        $this->assertEquals(array_fill_keys($ids, 1), $this->viewsById());
    }

    public function testAnotherApplicationIsRefusedUntilItClaimsTheHistory(): void
    {
        $this->get('/about');
        $this->environment = ['MEMCOUNTER_SECRET' => 'new', 'APP_URL' => 'https://new.test'] + $this->environment;
        $this->assertFails('another application', 'memcounter:status');
        $this->artisan('memcounter:claim')->succeed();
        $this->artisan('memcounter:status')->succeed();
    }

    public function testOnlyPagesThatSomeoneSeesAreCounted(): void
    {
        $statuses = [
            '/posts/none' => 404, '/broken' => 500, '/moved' => 302, '/feed' => 200, '/posts' => 200,
            '/reset-password/abc' => 200, '/read/draft' => 200, '/memcounter' => 403,
        ];
        foreach ($statuses as $path => $status) {
            $this->assertSame($status, $this->get($path)->status, $path);
        }
        $unseen = [
            ['Sec-Purpose' => 'prefetch;prerender'], ['Purpose' => 'prefetch'],
            ['X-Requested-With' => 'XMLHttpRequest'],
            ['User-Agent' => 'facebookexternalhit/1.1'], ['User-Agent' => 'WhatsApp/2.23.20.0 A'],
            ['User-Agent' => 'Slackbot-LinkExpanding 1.0 (+https://api.slack.com/robots)'],
            ['User-Agent' => 'Mozilla/5.0 (compatible; Googlebot/2.1; +http://www.google.com/bot.html)'],
        ];
        foreach ($unseen as $headers) {
            $this->assertSame(200, $this->get('/about', $headers)->status);
        }
        $this->get('/inertia', ['X-Inertia-Partial-Component' => 'Posts']);
        $this->assertSame(200, (new Http("$this->site/about", method: 'HEAD'))->status);
        foreach ([['APP_ENV', 'testing'], ['MEMCOUNTER_RECORD', 'false'], ['MEMCOUNTER_RECORD', 'off']] as $setting) {
            $this->serve([$setting[0] => $setting[1]]);
            $this->assertSame(200, $this->get('/about')->status);
        }
        $this->assertSame([], $this->viewsById());
        $this->assertSame('', $this->log());
    }

    public function testThePageIsSentBeforeTheViewIsRecorded(): void
    {
        $this->daemon->process->freeze();
        $asBrowser = stream_context_create(['http' => ['user_agent' => Browser::AGENT]]);
        $stream = fopen("$this->site/about", 'r', context: $asBrowser);
        $this->assertSame('<p>About us', stream_get_line($stream, 100, '</p>'));
        $this->daemon->process->thaw();
        Process::until('the view', fn () => $this->viewsById() === ['/about' => 1]);
        $this->assertSame('', $this->log());
    }

    public function testNoFailureBreaksAPageOrFloodsTheLog(): void
    {
        $this->assertSame('Mistyped', $this->get('/mistyped')->body);
        $this->assertStringContainsString('paln', $this->log());

        $this->serve(['MEMCOUNTER_TIMEZONE' => 'Mars/Olympus']);
        $this->assertSame('Soup, read  times', $this->get('/posts/soup')->body);
        $this->assertStringContainsString('Mars/Olympus', $this->log());

        $this->serve(['MEMCOUNTER_TIMEOUT' => '0.2']);
        $this->daemon->process->freeze();
        $timeouts = fn () => preg_match_all('/ERROR: .*timed out/', $this->log());
        $this->assertSame('[null,null,null,null]', $this->get('/one-by-one')->body);
        $this->assertSame(1, $timeouts());
        $this->assertSame('<p>About us</p>', $this->get('/about')->body);
        $this->assertSame(1, $timeouts());
        $this->assertStringNotContainsString('RequestException', $this->log());
        $this->assertSame('{"latest":[null,null,null,null],"popular":[]}', $this->get('/posts')->body);
    }

    public function testModelsKnowTheirViews(): void
    {
        foreach ([2 => 20, 3 => 30, 4 => 40, 99 => 99] as $id => $count) {
            $this->analytics->record(self::POST, $id, count: $count);
        }
        $this->analytics->record(self::POST, 1, at: time() - 20 * 86400, count: 500, visitor: 'ann');

        $this->assertSame('{"latest":[40,30,20,500],"popular":["Pickles","Bread"]}', $this->get('/posts')->body);
        $this->assertSame('[3]', $this->get('/either')->body);
        $this->assertSame('[1,0]', $this->get('/visitors/1')->body);
        $this->assertSame(1, $this->daemon->requestsDuring(
            fn () => $this->assertSame('[500,20]', $this->get('/paged')->body),
        ));
        $this->assertSame('Bread, read 20 times', $this->get('/posts/bread')->body);
        $this->assertSame('[21,true,21,0]', $this->get('/forget/2')->body);
        $this->assertSame('', $this->log());
    }

    public function testTheDashboardIsBehindTheGate(): void
    {
        $this->get('/posts/pickles');
        $this->analytics->record('page', '/padded ');
        $browser = Browser::shared();
        foreach (['/memcounter', '/sign-in/2', '/memcounter?export=subjects'] as $path) {
            $browser->open($this->site . $path);
            $this->assertSame(['These statistics are private'], $browser->texts('h2'));
        }
        $browser->errors();

        $browser->open("$this->site/sign-in/1");
        $this->assertSame(['Laravel statistics', '2'], $browser->texts('h1, #views strong'));
        $browser->follow('//a[. = "Pickles"]');
        $this->assertSame(['Page: Pickles ×', '1'], $browser->texts('.filter, #views strong'));
        $browser->back();
        $browser->follow('//a[. = "/padded "]');
        $this->assertSame(['1'], $browser->texts('#views strong'));
        $this->assertSame([], $browser->errors());
        $this->assertCount(2, $this->viewsById());

        $provider = 'app/Providers/AppServiceProvider.php';
        self::$app->replace($provider, 'viewMemcounter', 'anotherGate');
        $browser->open("$this->site/memcounter");
        $status = $this->artisan('memcounter:status')->succeed();
        self::$app->replace($provider, 'anotherGate', 'viewMemcounter');
        $this->assertSame(['These statistics are private'], $browser->texts('h2'));
        $this->assertStringContainsString('closed until you define the gate viewMemcounter', $status);
    }

    public function testItWorksWithCachedConfigurationAndRoutes(): void
    {
        $this->environment += ['MEMCOUNTER_PATH' => 'admin/statistics'];
        $this->environment += ['APP_CONFIG_CACHE' => "{$this->scratch->folder}/config.php"];
        $this->environment += ['APP_ROUTES_CACHE' => "{$this->scratch->folder}/routes.php"];
        $this->artisan('config:cache')->succeed();
        $this->artisan('route:cache')->succeed();
        $this->serve(['MEMCOUNTER_ADDRESS' => 'ignored, as the configuration is cached']);
        $this->get('/posts/soup');
        $this->assertSame([1 => 1], $this->viewsById());
        $this->assertSame([403, 404], [$this->get('/admin/statistics')->status, $this->get('/memcounter')->status]);
    }

    public function testALogIsImportedAsTheMiddlewareWouldHaveCountedIt(): void
    {
        $paths = ['/posts/soup', '/posts/soup?a=b', '/posts/gone', '/about', '/old', '/download/anns?signature=1'];
        $log = $this->accessLog([...$paths, '/verify-email/abc', '/memcounter', '/up', '/build/app.css']);
        $expected = [1 => 2, '/posts/gone' => 1, '/about' => 1, '/old' => 1, '/download/{file}' => 1];
        foreach (['once', 'twice'] as $run) {
            $this->artisan('memcounter:import', $log)->succeed();
            $this->assertEquals($expected, $this->viewsById(), $run);
        }
        $csv = "{$this->scratch->folder}/HISTORY.CSV";
        file_put_contents($csv, "date,type,id,views\n2026-10-01,page,/old,10\n");
        $this->artisan('memcounter:import', $csv)->succeed();
        $this->assertSame(11, $this->viewsById()['/old']);
        file_put_contents($csv, "date,page,views\n2026-10-01,/posts/soup,5\n2026-10-01,/invitations/abc,1\n");
        $this->assertFails('--replace', 'memcounter:import', $csv);
        $dryRun = $this->artisan('memcounter:import', '--dry-run', '--replace', $csv)->succeed();
        $this->assertStringContainsString('2026-10-01: 6 views', $dryRun);
        $this->artisan('memcounter:import', '--replace', $csv)->succeed();
        $this->artisan('memcounter:import', '--undo', $log)->succeed();
        $this->assertSame([1 => 5, '/invitations/{token}' => 1], $this->viewsById());
        $this->assertFails('missing.log', 'memcounter:import', 'missing.log');
    }

    public function testTheOtherCommands(): void
    {
        $this->analytics->record('page', '/old-offer', count: 3);
        $this->analytics->record('page', '/recent', at: time() - 5 * 86400);
        $this->analytics->record('page', '/ancient', at: time() - 50 * 86400);
        $status = $this->artisan('memcounter:status')->succeed();
        $this->assertMatchesRegularExpression('~Europe/Kyiv.*Dashboard \.* http://\S+/memcounter~s', $status);
        $this->assertStringContainsString('migrated: 0', $this->artisan('memcounter:migrate')->succeed());
        $this->assertStringContainsString('memcounter:prune 730', $this->artisan('schedule:list')->succeed());

        $this->environment['APP_ENV'] = 'production';
        $this->assertFails('cancelled', 'memcounter:prune', '30');
        $this->assertFails('cancelled', 'memcounter:forget', 'page', '/old-offer');
        $this->assertFails('a whole number', 'memcounter:prune', '0', '--force');
        $this->assertCount(3, $this->viewsById());
        $this->artisan('memcounter:prune', '30', '--force')->succeed();
        $forgotten = $this->artisan('memcounter:forget', 'page', '/old-', '--prefix', '--force')->succeed();
        $this->assertStringContainsString('Views removed: 3', $forgotten);
        $this->assertSame(['/recent' => 1], $this->viewsById());

        $this->daemon->kill();
        $this->assertFails($this->daemon->address, 'memcounter:status');
        $this->environment['MEMCOUNTER_ROOT'] = 'blog';
        $this->assertFails('must be a number', 'memcounter:status');
    }

    private function accessLog(array $paths): string
    {
        $log = "{$this->scratch->folder}/access.log";
        $line = '192.0.2.1 - - [24/Oct/2026:12:00:00 +0000] "GET %s HTTP/1.1" 200 9 "-" "' . Browser::AGENT . "\"\n";
        file_put_contents($log, array_map(fn ($path) => sprintf($line, $path), $paths));
        return $log;
    }

    private function serve(array $environment = []): void
    {
        $port = $this->scratch->ports();
        $this->site = "http://127.0.0.1:$port";
        $public = self::$app->folder . '/public';
        $command = [PHP_BINARY, '-d', 'opcache.revalidate_freq=0', '-S', "127.0.0.1:$port", '-t', $public];
        $this->scratch->start($command, $environment + $this->environment)->awaitPort($port);
    }

    /** PHP's server closes the connection only when the script ends, so the view has been recorded by then. */
    private function get(string $path, array $headers = []): Http
    {
        return new Http($this->site . $path, $headers);
    }

    private function artisan(string ...$arguments): Process
    {
        return self::$app->artisan($arguments, $this->environment);
    }

    private function assertFails(string $reason, string ...$arguments): void
    {
        $command = $this->artisan(...$arguments);
        $this->assertSame(1, $command->wait());
        $this->assertStringContainsString($reason, $command->output());
        $this->assertStringNotContainsString('.php', $command->output());
    }

    private function viewsById(): array
    {
        return array_column($this->analytics->top(...self::EVER, limit: 100), 'views', 'id');
    }

    private function log(): string
    {
        return file_get_contents(self::$app->folder . '/storage/logs/laravel.log');
    }
}
