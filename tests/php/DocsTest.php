<?php

declare(strict_types=1);

namespace Memcounter\Tests;

use Memcounter\Tests\Support\Cluster;
use Memcounter\Tests\Support\Scratch;
use Memcounter\Tests\Support\TestCase;

/** Runs the PHP of a page from top to bottom. A line's comment that is a value must be its value. */
final class DocsTest extends TestCase
{
    public function testTheClientsPage(): void
    {
        $daemon = $this->daemon();
        $printed = $this->runPage('php', ['tcp://127.0.0.1:11711' => $daemon->address]);
        $this->assertSame("/blog/hello on 20261025: 5\n", $printed);
        $this->assertSame('1', $daemon->ask('get "charged"-17'));
    }

    public function testTheAnalyticsPage(): void
    {
        $daemon = $this->daemon();
        // Pruning by the real date would one day take the page's views.
        $this->runPage('analytics', ['tcp://127.0.0.1:11711' => $daemon->address, 'today(730)' => 'today(73000)']);
        preg_match("/^echo '(.*)'/m", file_get_contents(Scratch::SOURCE . '/doc/analytics.md'), $request);
        $this->assertSame('20261024=1;2', $daemon->ask($request[1]));
    }

    public function testTheShardingPage(): void
    {
        $cluster = (new Cluster($this->scratch, 3))->label();
        $addresses = array_map(fn ($port) => "tcp://127.0.0.1:$port", range(11720, 11723));
        $this->runPage('sharding', array_combine($addresses, [$cluster->proxy, ...$cluster->addresses()]));
        $this->assertSame(1, self::analytics($cluster->shards())->total('2000-01-01', '9999-12-31')['views']);
    }

    private function runPage(string $name, array $changes): string
    {
        $page = preg_replace('/^## Laravel$.*?^## /ms', '', file_get_contents(Scratch::SOURCE . "/doc/$name.md"));
        preg_match_all('/^```php\n(.*?)^```/ms', $page, $blocks);
        $code = strtr(implode($blocks[1]), $changes + ['timeout: 0.2' => 'timeout: 30']);
        $claim = '~^(\$.*); +// (\[.*|\d+|null|false|true|\'.*\')$~m';
        $code = preg_replace($claim, 'assert(($1) === $2);', $code, count: $claims);
        $this->assertGreaterThan(0, $claims);

        $autoload = var_export(Scratch::SOURCE . '/src/php/autoload.php', true);
        $script = "require $autoload; \$secret = 'a secret'; $code";
        return $this->scratch->start([PHP_BINARY, '-d', 'zend.assertions=1', '-r', $script])->succeed();
    }
}
