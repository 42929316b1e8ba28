<?php

declare(strict_types=1);

namespace Memcounter\Tests;

use Memcounter\Analytics;
use Memcounter\CustomDimension;
use Memcounter\ImportOptions;
use Memcounter\Overlap;
use Memcounter\Site;
use Memcounter\Tests\Support\Daemon;
use Memcounter\Tests\Support\ImportTestCase;

/** On the history in layout2/, which release 2.0.0 wrote. */
final class LayoutTwoTest extends ImportTestCase
{
    private const LOG = __DIR__ . '/layout2/access.log';

    private Daemon $daemon;
    private Analytics $views;

    protected function setUp(): void
    {
        parent::setUp();
        $this->daemon = $this->daemon();
        $this->daemon->restartOn(__DIR__ . '/layout2/single.dat');
        $plan = new CustomDimension('plan', 1, ['Pro']);
        $this->views = self::analytics($this->daemon, dimensions: [$plan], site: new Site(['blog.test']));
    }

    public function testEveryReportIsAsItWasAndTheImportedFilesAreKnown(): void
    {
        $this->assertReports();
        $this->assertSame(0, $this->views->importLog(self::LOG)->views);
        $this->assertSame(0, $this->views->importCsv(self::CSV)->views);
        $this->assertReports();
    }

    public function testTheCasesOfACampaignThatWereStoredApartAreOne(): void
    {
        $this->views->record('post', 1, ['campaign' => 'ОСІНЬ'], at: self::NOON, metric: 'likes');
        $rows = $this->views->breakdown('campaign', ...self::DAYS, metric: 'likes');
        $this->assertSame([self::figures(3, 0)], array_values($rows));
        $filter = ['dimensions' => ['campaign' => 'оСінь'], 'metric' => 'likes'];
        $this->assertSame(3, $this->views->total(...self::DAYS, ...$filter)['views']);
    }

    public function testItsImportsCanBeUndone(): void
    {
        $undo = new ImportOptions(undo: true);
        $this->assertSame(51, $this->views->importLog(self::LOG, options: $undo)->views);
        $this->assertSame('0', $this->daemon->ask('count 9000-40..99-20261022'));
        $this->assertSame(1242, $this->views->importCsv(self::CSV, options: $undo)->views);
        $this->assertSame(120, $this->views->total('2026-10-01', '2026-10-31')['views']);
        $this->views->importLog(self::LOG);
        $this->views->importCsv(self::CSV, options: new ImportOptions(overlap: Overlap::Add));
        $this->assertReports();
    }

    public function testTheFirstApplicationToRecordKeepsIt(): void
    {
        $this->views->record('home', metric: 'new');
        $shop = self::analytics($this->daemon, secret: 'another', site: new Site(['shop.test']));
        $this->assertNotApplied('another application (blog.test)', fn () => $shop->firstDay());
        $this->assertReports();
    }

    public function testAProcessOfThatReleaseWhichGoesOnRecordingIsNoticed(): void
    {
        $fingerprint = array_key_first($this->daemon->client()->list('9000-0-4'));
        $this->views->record('home');
        $this->assertSame([], $this->views->warnings());
        // That is what it does before a view, if the key is missing.
        $this->daemon->ask("set $fingerprint 1");
        $this->assertStringContainsString('by release 2.0.0', implode($this->views->warnings()));
    }

    private function assertReports(): void
    {
        foreach (file(__DIR__ . '/layout2/reports.jsonl') as $line) {
            [$method, $arguments, $answer] = json_decode($line, true);
            $this->assertSame($answer, $this->views->$method(...$arguments), $method . json_encode($arguments));
        }
    }
}
