<?php

declare(strict_types=1);

namespace Memcounter\Tests;

use Memcounter\Tests\Support\Browser;
use Memcounter\Tests\Support\Http;
use Memcounter\Tests\Support\Process;
use Memcounter\Tests\Support\Scratch;
use Memcounter\Tests\Support\TestCase;

/** With SCREENSHOT=FILE in the environment, this also saves the picture that the docs show. */
final class ExampleSiteTest extends TestCase
{
    public function testAVisitShowsInTheStatistics(): void
    {
        [$site] = $this->start(['MEMCOUNTER_TIMEOUT' => '30']);
        $browser = Browser::shared();

        $browser->open("$site/?utm_campaign=visit");
        $browser->follow('//a[. = "Pickles in three days"]');
        $browser->open("$site/posts/6");
        new Http("$site/posts/6", ['User-Agent' => 'Googlebot/2.1']);
        new Http("$site/posts/6", ['Sec-Purpose' => 'prefetch']);

        $browser->follow('//a[. = "statistics"]');
        $this->assertMatchesRegularExpression('/^[1-9]\d* visitors? in the last 5/', $browser->texts('#live')[0]);
        $this->assertCount(9, $browser->texts('#subjects tbody a'));
        if ($file = getenv('SCREENSHOT')) {
            // It is about this machine's own address.
            $browser->evaluate('document.querySelector(".warning")?.remove()');
            file_put_contents($file, $browser->screenshot());
        }

        // No made-up view is from Chrome on Linux.
        $browser->follow('//a[. = "Linux"]');
        $browser->follow('//a[. = "Chrome"]');
        $this->assertSame(['Pickles in three days', 'Home'], $browser->texts('#subjects tbody a'));
        $this->assertSame(['3'], $browser->texts('#views strong'));
        $this->assertSame(['Ukrainian (Ukraine)'], $browser->texts('#by-locale tbody a'));
        $this->assertSame(['Direct', 'This site'], $browser->texts('#by-source tbody a'));
        $this->assertSame(['None', 'visit'], $browser->texts('#by-campaign tbody a'));
        $this->assertSame([], $browser->errors());
    }

    public function testAHungDaemonShowsOnlyInTheLog(): void
    {
        [$site, $example] = $this->start([]);
        $browser = Browser::shared();
        $daemon = (int) file_get_contents(glob("{$this->scratch->folder}/*/*.pid")[0]);
        posix_kill($daemon, SIGSTOP);
        try {
            $browser->open("$site/posts/1");
            $this->assertSame(['Sourdough without a schedule'], $browser->texts('h1'));
            Process::until('the log', fn () => str_contains($example->output(), 'timed out'));
        } finally {
            posix_kill($daemon, SIGCONT);
        }
    }

    private function start(array $environment): array
    {
        $port = $this->scratch->ports();
        $environment += ['TMPDIR' => $this->scratch->folder];
        $example = $this->scratch->start([Scratch::SOURCE . '/doc/examples/site/run', $port], $environment);
        return ["http://127.0.0.1:$port", $example->awaitOutput('Statistics:')];
    }
}
