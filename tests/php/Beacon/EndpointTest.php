<?php

declare(strict_types=1);

namespace Memcounter\Tests\Beacon;

use Memcounter\Analytics;
use Memcounter\Beacon;
use Memcounter\Dashboard\Response;
use Memcounter\Site;
use Memcounter\Tests\Support\Browser;
use Memcounter\Tests\Support\Daemon;
use Memcounter\Tests\Support\TestCase;
use Nyholm\Psr7\ServerRequest;

/** What the endpoint takes, and what it refuses. */
final class EndpointTest extends TestCase
{
    private const EVER = ['2000-01-01', '2099-12-31'];

    private Daemon $daemon;
    private Analytics $analytics;
    private array $log = [];

    protected function setUp(): void
    {
        parent::setUp();
        $this->daemon = $this->daemon();
        $this->analytics = self::analytics($this->daemon, site: new Site(
            hosts: ['example.org'],
            countryHeader: 'CF-IPCountry',
            onFailure: fn ($failure) => $this->log[] = $failure->getMessage(),
            except: ['/private/*'],
            pageParameters: ['p'],
        ));
    }

    public function testAReportCountsAsTheRequestForItsPageWould(): void
    {
        $pages = [
            'https://example.org/?p=7&token=x&utm_medium=ppc', 'https://WWW.Example.org:8443/to/ann@example.com#part',
            'http://stats.example/caf%C3%A9', 'https://example.org/private/x',
        ];
        $headers = ['CF-IPCountry' => 'UA', 'Accept-Language' => 'uk'];
        $referrer = 'https://www.google.com/';
        $direct = self::analytics($this->daemon, root: 9001, site: $this->analytics->site());
        foreach ($pages as $url) {
            $this->assertSame(204, $this->post(compact('url', 'referrer'), $headers)->status);
            $direct->recordRequest(self::request('GET', $url, $headers + ['Referer' => $referrer]));
        }
        $this->post(['url' => $pages[0]], ['User-Agent' => 'Googlebot/2.1']);

        $this->assertSame(3, $this->analytics->total(...self::EVER)['views']);
        $aggregates = fn (int $root) => str_replace("$root-", '', $this->daemon->ask("list $root-40"));
        $this->assertSame($aggregates(9001), $aggregates(9000));
        $this->assertSame([], $this->log);
    }

    public function testAllElseIsRefusedAndLoggedAndCostsTheDaemonNothing(): void
    {
        $own = ['url' => 'https://example.org/'];
        $refused = [
            [403, ['url' => 'https://example.org.evil.example/']],
            [403, ['url' => 'https://example.org@evil.example/']],
            [403, ['url' => 'https://shop.example.org/']],
            [403, $own, ['Origin' => 'https://evil.example']],
            [403, $own, ['Origin' => 'null']],
            [400, $own + ['event' => 'Signup']],
            [400, $own + ['event' => '']],
            [400, $own + ['referrer' => ['https://a.example/']]],
            [400, ['url' => 'file:///home/ann/saved.html']],
            [400, ['url' => "https://example.org/\r\n;inc 1"]],
            [400, ['url' => 7]],
            [400, []],
            [400, "{\"url\": \"https://example.org/\xff\"}"],
            [400, 'url=https://example.org/'],
            [413, $own + ['referrer' => str_repeat('x', 16_384)]],
        ];
        $requests = $this->daemon->requestsDuring(function () use ($refused) {
            foreach ($refused as $case) {
                $this->assertSame($case[0], $this->post(...array_slice($case, 1))->status, var_export($case, true));
            }
        });
        $this->assertSame([0, count($refused)], [$requests, count($this->log)]);
        $this->assertSame([], preg_grep('/evil|example/', $this->log));
    }

    public function testAnyTextOfAVisitorStaysAPathOrAValue(): void
    {
        $pieces = ['"', ';inc 1', '%0A', '%00', '%ff', '\\', '*', '..', '-', '?', '&', 'utm_campaign=', 'p=', 'é', '/'];
        $pieces[] = str_repeat('x', 1100);
        mt_srand(1);
        $text = fn () => implode(array_map(fn () => $pieces[array_rand($pieces)], range(1, 5)));
        for ($round = 0; $round < 200; $round++) {
            $url = 'https://example.org/' . str_replace(' ', '%20', $text());
            $this->assertSame(204, $this->post(['url' => $url, 'referrer' => $text(), 'note' => $text()])->status);
        }
        $this->assertSame(200, $this->analytics->total(...self::EVER)['views']);
        $this->assertSame('1', $this->daemon->ask('distinct * 1'));
    }

    public function testASiteNamesItsOwnSubjects(): void
    {
        $subject = fn (string $target, string $note) => $target === '/draft' ? null : ['type' => 'post', 'id' => $note];
        $beacon = new Beacon($this->analytics, subject: $subject);
        foreach (['/soup', '/draft'] as $path) {
            $body = json_encode(['url' => "https://example.org$path", 'note' => '42']);
            $beacon->respond(self::request('POST', 'https://example.org/count'), $body);
        }
        $this->assertSame([['type' => 'post', 'id' => 42] + self::figures(1, 1)], $this->analytics->top(...self::EVER));
    }

    public function testTheScriptIsSmallAndNeedsNoDaemon(): void
    {
        $this->daemon->kill();
        $script = (new Beacon($this->analytics))->respond(self::request('GET', 'https://stats.example/count'), '');
        $this->assertSame('public, max-age=86400', $script->headers['Cache-Control']);
        $this->assertLessThan(1600, strlen($script->body));
        $this->assertLessThan(1024, strlen(gzencode($script->body)));
        $this->assertSame([503, 1], [$this->post(['url' => 'https://example.org/'])->status, count($this->log)]);
    }

    private function post(array|string $body, array $headers = []): Response
    {
        $request = self::request('POST', 'https://stats.example/count', $headers);
        $beacon = new Beacon($this->analytics, ['signup']);
        return $beacon->respond($request, is_array($body) ? json_encode($body) : $body);
    }

    private static function request(string $method, string $url, array $headers = []): ServerRequest
    {
        $headers += ['User-Agent' => Browser::AGENT];
        return new ServerRequest($method, $url, $headers, serverParams: ['REMOTE_ADDR' => '198.51.100.7']);
    }
}
