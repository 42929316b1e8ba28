<?php

declare(strict_types=1);

namespace Memcounter\Tests\Import;

use Memcounter\Client;
use Memcounter\ImportOptions;
use Memcounter\Overlap;
use Memcounter\RequestException;
use Memcounter\Tests\Support\Cluster;
use Memcounter\Tests\Support\Daemon;
use Memcounter\Tests\Support\ImportTestCase;

/** Each line of a log counts once, and can be taken out again. */
final class LogJobTest extends ImportTestCase
{
    public function testALogCountsOnceHoweverItComesBack(): void
    {
        $daemon = new Daemon($this->scratch, now: self::NOON);
        $views = self::analytics($daemon);
        $lines = self::traffic(900);
        $this->assertSame(500, $views->importLog($this->save(array_slice($lines, 0, 500)))->views);
        $daemon->setClock(self::NOON + 100 * 86400);
        $this->assertSame('0', $daemon->ask('count 9000-4'));

        $rotated = $this->save(gzencode("\xef\xbb\xbf" . implode("\r\n", $lines)));
        $this->assertSame('400 views added, 500 lines imported before', (string) $views->importLog($rotated));
        $daemon->setClock(self::NOON + 200 * 86400);
        $views = self::analytics($daemon, secret: 'another');
        foreach ([900, 777, 500, 301, 1] as $length) {
            $this->assertSame(0, $views->importLog($this->save(array_slice($lines, 0, $length)))->views);
        }
        $this->assertSame(900, $views->total(...self::DAYS)['views']);

        $views->prune(self::DAY);
        $this->assertSame(300, $views->importLog($rotated)->views);
    }

    public function testServersWhoseLogsBeginAlikeAllCountAlsoAsTheyGrow(): void
    {
        $views = self::analytics($this->daemon());
        $checks = array_fill(0, 30, self::line('/up', '10.0.0.1', '23/Oct/2026:00:00:00 +0000', agent: 'kube-probe/1'));
        $logs = array_map(fn ($seed) => [...$checks, ...self::traffic(300, $seed)], [1, 2, 3]);
        $lengths = [0, 0, 0];
        foreach (range(1, 25) as $_) {
            $server = mt_rand(0, 2);
            $lengths[$server] = min(330, $lengths[$server] + mt_rand(1, 70));
            $views->importLog($this->save(array_slice($logs[$server], 0, $lengths[$server])));
            $expected = array_sum(array_map(fn ($length) => max(0, $length - 30), $lengths));
            $this->assertSame($expected, $views->total(...self::DAYS)['views']);
        }
    }

    public function testADayThatWasRecordedOrCameFromCsvIsNeverDoubledUnasked(): void
    {
        $daemon = $this->daemon();
        $views = self::analytics($daemon);
        $daily = fn () => array_column($views->daily(...self::DAYS), 'views');
        $views->record('page', '/1', at: self::NOON);
        $views->importCsv($this->save(['date,views', '20261025,5']));
        $file = $this->save(self::traffic(30));
        $this->assertImportRefused('6 views on 2 days from 2026-10-24', fn () => $views->importLog($file));
        $dry = $views->importLog($file, options: new ImportOptions(dryRun: true));
        $this->assertStringContainsString('would be refused', $dry->notes[0]);
        $this->assertSame([0, 1, 5], $daily());

        $skipping = $this->tool($daemon, 'import-log', '--skip', $file)->succeed();
        $this->assertStringContainsString('10 views added, 20 lines skipped', $skipping);
        $this->assertImportRefused('--add', fn () => $views->importLog($file));
        $this->assertSame([10, 1, 5], $daily());
        $views->importLog($file, options: new ImportOptions(overlap: Overlap::Add));
        $this->assertSame([0, [10, 11, 15]], [$views->importLog($file)->views, $daily()]);
    }

    public function testADayThatGetsOtherViewsAfterALogsIsNotDoubledEither(): void
    {
        $daemon = $this->daemon();
        $lines = array_map(fn ($n) => self::line("/$n"), range(1, 4));
        [$morning, $whole, $another] = array_map($this->save(...), [[$lines[0]], $lines, [$lines[3]]]);
        $add = new ImportOptions(overlap: Overlap::Add);
        $others = [
            1 => fn ($views, $metric) => $views->record('page', '/1', at: self::NOON, metric: $metric),
            fn ($views, $metric) => $views->recordMany([['page', '/2', 'at' => self::NOON, 'metric' => $metric]]),
            fn ($views, $metric) => $views->importCsv($this->save("date,metric,views\n20261024,$metric,1"), null, $add),
        ];
        foreach ($others as $root => $other) {
            $views = self::analytics($daemon, root: $root);
            $views->importLog($morning);
            $other($views, 'likes');
            $this->assertSame(1, $views->importLog($this->save([self::line('/9')]))->views);

            $other($views, 'views');
            $this->assertSame(0, $views->importLog($morning)->views);
            foreach ([$whole, $another] as $file) {
                $this->assertImportRefused('3 views on 2026-10-24', fn () => $views->importLog($file));
            }
            $this->assertSame(0, $views->importLog($whole, options: new ImportOptions(overlap: Overlap::Skip))->views);
            $this->assertSame(3, $views->importLog($whole, options: $add)->views);
            $this->assertSame(0, $views->importLog($whole)->views);

            $views->prune('2026-10-25');
            $this->assertSame([1, 3], [$views->importLog($morning)->views, $views->importLog($whole)->views]);
        }
    }

    public function testALogThatEndsWithinALineIsKnownOnceItIsWhole(): void
    {
        $daemon = $this->daemon();
        $root = 1;
        $common = array_map(fn ($line) => strstr($line, ' "-"', true), [self::line('/a'), self::line('/b')]);
        $w3c = ['#Fields: date time cs-uri-stem time-taken', '2026-10-24 12:00:00 /a 15', '2026-10-24 12:00:01 /b 312'];
        foreach ([$common, $w3c, [self::line('/a'), self::line('/b')]] as $lines) {
            foreach (range(1, 6) as $missing) {
                $views = self::analytics($daemon, root: $root++);
                $views->importLog($this->save(substr(implode("\n", $lines), 0, -$missing)));
                $views->importLog($this->save($lines));
                $this->assertSame(['/a' => 1, '/b' => 1], self::pages($views), "$lines[1] less $missing");
            }
        }
    }

    public function testAnImportThatFailsOnOneShardIsFinishedByTheNext(): void
    {
        $cluster = (new Cluster($this->scratch, 3))->label();
        $file = $this->save(self::traffic(9000));
        [$one, $two, $three] = $cluster->addresses();
        $relay = $this->relay($two, 'expire 9000-5-20261025');
        $broken = self::analytics($cluster->shards(daemons: [$one, $relay, $three]));
        $this->thrown(RequestException::class, fn () => $broken->importLog($file));

        $views = self::analytics($cluster->shards());
        $imported = $views->importLog($file);
        $this->assertGreaterThan(0, min($imported->known, $imported->views));
        $alone = self::analytics($this->daemon());
        $alone->importLog($file);
        $this->assertSame(self::reports($alone), self::reports($views));
        $this->assertSame($alone->dailyVisitors(...self::DAYS), $views->dailyVisitors(...self::DAYS));

        $forgotten = $views->forget('page', '/7');
        $new = new Cluster($this->scratch, 2);
        $new->reshardFrom($cluster->list(), '--route', '9000=5-6', '--copy', '9000-0')->succeed();
        $views = self::analytics($new->shards());
        $this->assertSame($forgotten, $views->importLog($file)->views);
        $this->assertSame(9000, $views->importLog($file, options: new ImportOptions(undo: true))->views);
        $this->assertSame(['0', '0'], array_map(fn ($daemon) => $daemon->ask('count 9000-7..999'), $new->daemons));
    }

    public function testAfterReshardingADayIsStillKnownToBeRecorded(): void
    {
        $cluster = (new Cluster($this->scratch, 3))->label();
        $views = self::analytics($cluster->shards());
        $views->importLog($this->save([self::line('/a')]));
        $views->record('page', '/b', at: self::NOON);
        $new = new Cluster($this->scratch, 2);
        $new->reshardFrom($cluster->list(), '--route', '9000=5-6', '--copy', '9000-0')->succeed();
        $log = $this->save([self::line('/b')]);
        $this->assertImportRefused('could double', fn () => self::analytics($new->shards())->importLog($log));
    }

    public function testCommandsAtOnceImportEachLineOnce(): void
    {
        $daemon = $this->daemon();
        $first = self::line('/', time: '23/Oct/2026:00:00:00 +0000', status: 404);
        $files = array_map(fn ($seed) => $this->save([$first, ...self::traffic(3000, $seed)]), [1, 2]);
        $runs = array_map(fn ($file) => $this->tool($daemon, 'import-log', $file), [...$files, ...$files]);
        $added = array_map(fn ($run) => (int) substr($run->succeed(), strlen("$files[0]: ")), $runs);
        $this->assertSame(6000, array_sum($added));
        $alone = self::analytics($daemon, root: 1);
        array_map($alone->importLog(...), $files);
        $this->assertSame($alone->daily(...self::DAYS), self::analytics($daemon)->daily(...self::DAYS));
    }

    public function testARunThatChoseNoSubjectsCanBeRepeatedWithTheRightOnes(): void
    {
        $views = self::analytics($this->daemon());
        $file = $this->save(self::traffic(30));
        foreach (['post', [], [7, 1]] as $mistake) {
            $this->assertRefused('must be [$type, $id]', fn () => $views->importLog($file, fn () => $mistake));
        }
        $this->assertSame(30, $views->importLog($file, fn () => null)->skipped);
        $this->assertSame('30 views added', (string) $views->importLog($file));
    }

    public function testOnlyWhatWasForgottenCountsAgain(): void
    {
        $daemon = $this->daemon();
        $views = self::analytics($daemon);
        $views->importLog($file = $this->save(self::traffic(900)));
        $whole = [self::reports($views), $views->dailyVisitors(...self::DAYS)];
        foreach (['once', 'twice'] as $_) {
            $forgotten = $views->forget('page', '/1', prefix: true);
            $this->assertCount(29, self::pages($views));
            $this->assertStringNotContainsString('"/1', $daemon->ask('list *'));
            $this->assertSame([$forgotten, 0], [$views->importLog($file)->views, $views->importLog($file)->views]);
            $this->assertSame($whole, [self::reports($views), $views->dailyVisitors(...self::DAYS)]);
        }
        $this->assertRefused('a prefix is a text', fn () => $views->forget('page', '', prefix: true));
    }

    public function testForgettingTakesOutTheVisitorsWhoSawNothingElse(): void
    {
        $views = self::analytics($this->daemon());
        $visit = fn ($n) => ['post', $n % 3, ['country' => 'PL'], $n, null, self::NOON];
        $views->recordMany(array_map($visit, range(1, 9000)));
        $views->forget('post', 0);
        $remaining = self::analytics($this->daemon());
        $remaining->recordMany(array_filter(array_map($visit, range(1, 9000)), fn ($call) => $call[1] !== 0));
        $this->assertSame($remaining->visitors(...self::DAYS), $views->visitors(...self::DAYS));
    }

    public function testADryRunChangesNothingAndTellsWhatWouldHappen(): void
    {
        $daemon = $this->daemon();
        $views = self::analytics($daemon, valuesPerDay: 2);
        $lines = array_map(fn ($n) => self::line('/', referrer: "https://site$n.example/"), [1, 2, 3]);
        $file = $this->save([...$lines, self::line('/a.css'), self::line('/', time: '25/Oct/2026:12:00:00 +0000')]);
        $dry = $views->importLog($file, options: new ImportOptions(dryRun: true));
        $this->assertSame('0', $daemon->ask('count *'));
        $this->assertSame('4 views would be added, 1 lines skipped', "$dry");
        $this->assertSame([
            '2026-10-24: 3 views', '2026-10-25: 1 views', 'Skipped: 1 lines (files, feeds and calls of scripts)',
            'As "other": the referrer of 1 views, such as "site3.example"',
        ], $dry->details());
        $this->assertSame($dry->days, $views->importLog($file)->days);

        $stored = $daemon->ask('list *');
        $this->assertSame(4, $views->importLog($file, options: new ImportOptions(dryRun: true, undo: true))->views);
        $more = $views->importLog($this->save([self::line('/b')]), options: new ImportOptions(dryRun: true));
        $this->assertStringContainsString('2026-10-24 has 3 views already', $more->notes[0]);
        $this->assertSame($stored, $daemon->ask('list *'));
    }

    public function testAnUndoLeavesWhatWasThereBeforeAlsoMuchLater(): void
    {
        $daemon = new Daemon($this->scratch, now: self::NOON);
        $views = self::analytics($daemon);
        $undo = fn ($file) => $views->importLog($file, options: new ImportOptions(undo: true));
        [$one, $two] = array_map(fn ($seed) => $this->save(self::traffic(900, $seed)), [1, 2]);
        $views->importLog($one);
        $views->record('page', '/live', ['browser' => 'firefox'], 'ann', at: self::NOON);
        $before = self::reports($views);
        $this->assertSame('0 views removed, 900 lines that are not imported', (string) $undo($two));
        foreach ([0, 0, 10 * 86400] as $wait) {
            $views->importLog($two, options: new ImportOptions(overlap: Overlap::Add));
            $after ??= self::reports($views);
            $this->assertSame($after, self::reports($views));
            $daemon->setClock(self::NOON + $wait);
            $this->assertSame('900 views removed', (string) $undone = $undo($two));
            $this->assertSame($before, self::reports($views));
        }
        $this->assertStringContainsString('cannot take back', $undone->notes[0]);
        $this->assertImportRefused('undo the longer', fn () => $undo($this->save(array_slice(file($one), 0, 99))));

        $undo($one);
        $this->assertSame([['/live' => 1], 1], [self::pages($views), $views->visitors(...self::DAYS)]);
    }

    public function testAnUndoFindsWhatTheDayHadNoRoomFor(): void
    {
        $daemon = $this->daemon();
        $views = self::analytics($daemon, valuesPerDay: 1, pathsPerDay: 5);
        $views->record('home', at: self::NOON);
        $before = self::reports($views);
        $line = fn ($n) => self::line("/$n?utm_campaign=c$n&ref=r$n", referrer: "https://site$n.example/");
        $file = $this->save(array_map($line, [...range(1, 20), 1, 2, 2]));
        $views->importLog($file, options: new ImportOptions(overlap: Overlap::Add));
        $this->assertSame(15, self::pages($views)['other']);
        $this->assertSame(23, $views->importLog($file, options: new ImportOptions(undo: true))->views);
        $this->assertSame($before, self::reports($views));
    }

    public function testAnInterruptedUndoIsFinishedByTheNext(): void
    {
        $daemon = $this->daemon();
        $views = self::analytics($daemon);
        $views->importLog($this->save(self::traffic(300, 1)));
        $before = self::reports($views);
        $views->importLog($file = $this->save(self::traffic(300, 2)));
        $onTheLastDay = 'dec 9000-62-20261025-"views"-"page"-""-""';
        $broken = self::analytics(new Client($this->relay($daemon->address, $onTheLastDay), 30));
        $undo = new ImportOptions(undo: true);
        $this->thrown(RequestException::class, fn () => $broken->importLog($file, options: $undo));
        $this->assertImportRefused('with --undo first', fn () => $views->importLog($file));
        $this->assertLessThan(300, $views->importLog($file, options: $undo)->views);
        $this->assertSame($before, self::reports($views));
    }

    /** The address of a way to the daemon that refuses every request with this text. */
    private function relay(string $address, string $text): string
    {
        $port = $this->scratch->ports();
        $this->scratch->script('relay', $port, $address, $text)->awaitOutput('listening');
        return "tcp://127.0.0.1:$port";
    }
}
