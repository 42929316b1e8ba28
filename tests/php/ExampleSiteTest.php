<?php

declare(strict_types=1);

namespace Memcounter\Tests;

use Memcounter\Tests\Support\Browser;
use Memcounter\Tests\Support\Scratch;
use Memcounter\Tests\Support\TestCase;

/** With SCREENSHOT=FILE in the environment, this also saves the picture that the docs show. */
final class ExampleSiteTest extends TestCase
{
    private string $site;
    private ?Browser $browser = null;

    protected function setUp(): void
    {
        parent::setUp();
        $port = $this->scratch->ports();
        $this->site = "http://127.0.0.1:$port";
        $this->scratch->start([Scratch::SOURCE . '/doc/examples/site/run', $port])->awaitOutput('Statistics:');
        $this->browser = new Browser($this->scratch);
    }

    protected function tearDown(): void
    {
        $this->browser?->quit();
        parent::tearDown();
    }

    public function testAVisitShowsInTheStatistics(): void
    {
        $browser = $this->browser;
        $browser->open("$this->site/");
        $browser->follow('//a[. = "Pickles in three days"]');
        $browser->open("$this->site/posts/6");
        $browser->open("$this->site/posts/6?preview");
        $this->fetch('/posts/6', 'User-Agent: Googlebot/2.1');
        $this->fetch('/posts/6', "User-Agent: Mozilla/5.0\r\nSec-Purpose: prefetch");

        // A week rather than today, which may end while the test runs; the made-up views differ in these.
        $browser->open("$this->site/stats?os=linux&browser=chrome");
        $browser->follow('//a[. = "7 days"]');
        $this->assertSame(['2'], $browser->texts('#views strong'));
        $this->assertStringStartsWith('Pickles in three days 2 ', $browser->texts('#by-post tbody tr')[0]);
        $this->assertSame(['uk-UA'], $browser->texts('#by-locale tbody a'));
        $this->assertSame(['direct', 'internal'], $browser->texts('#by-source tbody a'));
        $this->assertCount(7, $this->chart()['labels']);
        $this->assertSame(2, array_sum($this->chart()['Views']));

        // The bot and the prefetch would be here.
        $browser->open("$this->site/stats?browser=unknown");
        $this->assertSame(['0'], $browser->texts('#views strong'));
        $this->assertSame([], $browser->errors());
    }

    public function testThePagesFiguresAgreeUnderEachFilter(): void
    {
        $browser = $this->browser;
        $browser->open("$this->site/stats");
        if ($file = getenv('SCREENSHOT')) {
            file_put_contents($file, $browser->screenshot());
        }
        $all = $this->checkFigures(30);
        $this->assertMatchesRegularExpression('/^\+[0-9.]+% on [0-9,]+ from /', $browser->texts('#views small')[0]);

        $browser->follow('//*[@id = "by-country"]//a[contains(., "PL")]');
        $inPoland = $this->checkFigures(30);
        $browser->follow('//*[@id = "by-post"]//a');
        $this->assertSame(['post: 5 ×', 'country: PL ×'], $browser->texts('.filter'));
        $this->assertTrue($all > $inPoland && $inPoland > $this->checkFigures(30));

        $browser->evaluate('document.forms[0].from.value = arguments[0]', $this->chart()['labels'][20]);
        $browser->follow('//button');
        $this->assertGreaterThan(0, $this->checkFigures(10));

        $before = (new \DateTime('now', new \DateTimeZone('Europe/Kyiv')))->format('Y-m-d');
        $browser->open("$this->site/stats");
        $browser->follow('//a[. = "Today"]');
        $after = (new \DateTime('now', new \DateTimeZone('Europe/Kyiv')))->format('Y-m-d');
        $this->assertContains($this->chart()['labels'], [[$before], [$after]]);
        $this->assertSame([], $browser->errors());
    }

    public function testTextFromVisitorsStaysText(): void
    {
        $markup = '"><img id=made src=x><script>window.ran = 1</script>';
        $headers = ['User-Agent', 'Referer', 'Accept-Language', 'CF-IPCountry'];
        $this->fetch('/posts/1', implode("\r\n", array_map(fn ($name) => "$name: $markup", $headers)));

        foreach (['locale' => '.filter', 'post' => '[role=alert]', 'from' => '[role=alert]'] as $name => $selector) {
            $this->browser->open("$this->site/stats?" . http_build_query([$name => $markup]));
            $this->assertStringContainsString('<img id=made src=x><script>', $this->browser->texts($selector)[0]);
            $this->assertNull($this->browser->evaluate('document.getElementById("made") ?? window.ran'));
        }
        $this->browser->open("$this->site/stats?locale=other&os[]=x");
        $this->assertSame(['other'], $this->browser->texts('#by-source tbody a'));
    }

    /** The headline, the chart and a breakdown must add up to the same. Returns the views. */
    private function checkFigures(int $days): int
    {
        $numbers = fn ($selector) => array_map(intval(...), str_replace(',', '', $this->browser->texts($selector)));
        $chart = $this->chart();
        $this->assertCount($days, $chart['labels']);
        $this->assertSame($numbers('#views strong'), [array_sum($chart['Views'])]);
        $this->assertSame($numbers('#deduplicated strong'), [array_sum($chart['Deduplicated views'])]);
        $this->assertSame(array_sum($chart['Views']), array_sum($numbers('#by-device td:nth-child(2)')));
        return array_sum($chart['Views']);
    }

    private function chart(): array
    {
        $data = 'Chart.getChart("daily").data';
        return ['labels' => $this->browser->evaluate("$data.labels")]
            + $this->browser->evaluate("Object.fromEntries($data.datasets.map(set => [set.label, set.data]))");
    }

    private function fetch(string $path, string $headers): void
    {
        file_get_contents($this->site . $path, context: stream_context_create(['http' => ['header' => $headers]]));
    }
}
