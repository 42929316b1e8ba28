<?php

declare(strict_types=1);

namespace Memcounter\Tests;

use Memcounter\Analytics;
use Memcounter\Recorded;
use Memcounter\Site;
use Memcounter\Tests\Support\Browser;
use Memcounter\Tests\Support\Cluster;
use Memcounter\Tests\Support\Daemon;
use Memcounter\Tests\Support\TestCase;
use Nyholm\Psr7\ServerRequest;

/** Several applications, or one that changes, under one root. */
final class ApplicationsTest extends TestCase
{
    private const REFUSAL = 'holds the statistics of another application';

    private object $target;
    private array $heard = [];

    protected function setUp(): void
    {
        parent::setUp();
        $this->target = new Daemon($this->scratch, now: self::NOON);
    }

    public function testASecondApplicationCanNeitherRecordNorRead(): void
    {
        $this->target = (new Cluster($this->scratch, 3))->label()->shards();
        [$shop, $blog] = [$this->application('shop'), $this->application('blog')];
        $this->assertSame(Recorded::FirstView, self::visit($shop, 'shop.test'));
        foreach (range(1, 10) as $page) {
            $this->assertSame(Recorded::Failed, self::visit($blog, "blog.test/$page"));
        }
        $this->assertStringContainsString(self::REFUSAL . ' (shop.test)', $this->heard[0]);
        $this->assertNotApplied(self::REFUSAL, fn () => self::views($blog));
        $this->assertNotApplied(self::REFUSAL, fn () => $blog->record('post', 1));
        $this->assertNotApplied(self::REFUSAL, fn () => $blog->prune('2999-01-01'));
        $this->assertNotApplied(self::REFUSAL, fn () => self::views($this->application('wiki', 'wiki.test')));
        $this->assertSame([1, []], [self::views($shop), $shop->warnings()]);
    }

    public function testTwoApplicationsOnOneDevelopersMachineAreToldApart(): void
    {
        self::visit($this->application('shop', 'localhost'), 'localhost:8000');
        $this->assertSame(Recorded::Failed, self::visit($this->application('blog', 'localhost'), 'localhost:8001'));
    }

    public function testTheSecretAndTheDomainMayChangeOneAtATime(): void
    {
        $steps = [['one', 'a.test'], ['two', 'www.a.test'], ['two', 'b.test'], ['three', 'B.test:443']];
        foreach ($steps as $day => [$secret, $host]) {
            $this->target->setClock(self::NOON + $day * 86400);
            $site = $this->application($secret);
            self::visit($site, $host);
            $this->assertSame([$day + 1, []], [self::views($site), $site->warnings()]);
        }
        $this->assertSame([], $this->heard);
    }

    public function testAfterBothHaveChangedTheOwnerClaimsTheHistory(): void
    {
        [$old, $new] = [$this->application('old'), $this->application('new')];
        self::visit($old, 'old.test');
        self::visit($new, 'new.test');
        $new->claim();
        $this->assertSame(Recorded::Failed, self::visit($old, 'old.test'));
        $this->assertSame(Recorded::FirstView, self::visit($new, 'new.test'));
        $this->assertSame(2, self::views($new));
    }

    public function testWhatCannotBeToldFromAChangeIsLetInWithAWarning(): void
    {
        $shop = $this->application('shop');
        self::visit($shop, 'shop.test');
        self::visit($this->application('shop'), 'staging.test');
        $this->assertStringContainsString('shop.test, staging.test', implode($shop->warnings()));
        $this->application('blog')->record('post', 1);
        $this->assertStringContainsString('different secrets', implode($shop->warnings()));
        $this->assertCount(2, $this->heard);

        // As soon as the guest names its host, it is known for what it is.
        $this->assertSame(Recorded::Failed, self::visit($this->application('blog'), 'blog.test'));
        $this->assertNotApplied(self::REFUSAL, fn () => $this->application('blog')->record('post', 1));
    }

    public function testMadeUpHostsAreBounded(): void
    {
        $site = $this->application('shop');
        array_map(fn ($n) => self::visit($site, "$n.test"), range(1, 150));
        $this->assertSame([150, '100'], [self::views($site), $this->target->ask('count 9000-0-4')]);
    }

    private function application(string $secret, string ...$hosts): Analytics
    {
        $site = new Site($hosts, onFailure: fn ($failure) => $this->heard[] = $failure->getMessage());
        return self::analytics($this->target, secret: $secret, site: $site);
    }

    private static function visit(Analytics $site, string $address): Recorded
    {
        $headers = ['User-Agent' => Browser::AGENT];
        $server = ['REMOTE_ADDR' => '203.0.113.7'];
        return $site->recordRequest(new ServerRequest('GET', "https://$address", $headers, serverParams: $server));
    }

    private static function views(Analytics $site): int
    {
        return $site->total('2000-01-01', '2999-12-31')['views'];
    }
}
