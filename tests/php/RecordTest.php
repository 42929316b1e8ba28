<?php

declare(strict_types=1);

namespace Memcounter\Tests;

use Memcounter\Analytics;
use Memcounter\Client;
use Memcounter\CustomDimension;
use Memcounter\Recorded;
use Memcounter\Tests\Support\Daemon;
use Memcounter\Tests\Support\History;
use Memcounter\Tests\Support\TestCase;

final class RecordTest extends TestCase
{
    public function testTheFirstCallsNeedNoSetUp(): void
    {
        $client = new Client($this->daemon()->address, timeout: 30, persistent: true);
        $views = new Analytics($client, timezone: 'Europe/Kyiv', secret: 'a secret');
        $views->record('post', 42, ['locale' => 'uk'], visitor: 7734, eventId: 'request 1', at: self::NOON);
        $none = self::figures(0, 0);
        $this->assertSame(
            ['2026-10-24' => self::figures(1, 1), '2026-10-25' => $none, '2026-10-26' => $none, '2026-10-27' => $none],
            $views->daily('2026-10-24', '2026-10-27'),
        );

        $today = $views->today();
        $this->assertSame(Recorded::View, $views->record('home'));
        $this->assertSame(self::figures(1, 0), $views->total($today, $views->today(), 'home'));
    }

    /** History outlives versions of the library, so these keys may never change. */
    public function testTheStoredFormat(): void
    {
        $daemon = $this->daemon();
        $views = self::analytics($daemon, dimensions: [new CustomDimension('plan', 2, ['pro'])]);
        $dimensions = [
            'locale' => 'uk-UA', 'country' => 'PL', 'device' => 'mobile', 'browser' => 'firefox', 'os' => 'android',
            'source' => 'google', 'plan' => 'pro',
        ];
        $views->record('post', 1039, $dimensions, 'visitor', 'event', self::NOON);

        [$metric, $type, $plan] = [41695134, 831706, 826927];
        $level = fn ($bytes) => unpack('J', $bytes)[1] & PHP_INT_MAX;
        $mac = fn ($text) => $level(hash_hmac('sha256', $text, 'a secret', true));
        $zone = crc32('europe/kyiv') + 1;
        $slot = "20261024-$metric-$type-42";
        $event = "1-0-$metric-$type-42-1039";
        $this->assertSame([
            '9000-0-1-0' => $zone,
            '9000-0-1-1' => PHP_INT_MAX - $zone,
            '9000-0-2-2-0' => $plan,
            '9000-0-2-2-1' => PHP_INT_MAX - $plan,
            "9000-0-3-$plan-0" => 2,
            "9000-0-3-$plan-1" => PHP_INT_MAX - 2,
            "9000-$event-" . $level(hash('xxh3', 'event', true, ['seed' => $mac('seed:')])) => 1,
            "9000-2-$slot-1039-" . $mac("20261024-$type-42-1039:visitor") => 1,
            "9000-10-$slot-1039-620630-501-3-4-5-10-0-22586-0" => 1,
            "9000-11-$slot-1039-620630-501-3-4-5-10-0-22586-0" => 1,
            "9000-20-$slot-1039" => 1,
            "9000-21-$slot-1039" => 1,
            "9000-30-$slot" => 1,
            "9000-31-$slot" => 1,
        ], $daemon->client()->list('*'));
    }

    public function testEvenTheFirstRecordIsOneRequest(): void
    {
        $daemon = $this->daemon();
        $views = self::analytics($daemon, dimensions: [new CustomDimension('plan', 1, ['pro'])]);
        foreach ([['a', 1], ['a', 1], ['a', 2], [null, null]] as [$visitor, $event]) {
            $this->assertSame(1, $daemon->requestsDuring(fn () => $views->record('post', 1, [], $visitor, $event)));
        }
    }

    public function testDifferentIdentitiesNeverMeet(): void
    {
        $views = self::analytics($this->daemon());
        $subjects = [
            ['post', null], ['post', 0], ['post', 42], ['category', 42], ['post', 997], ['posts', 42], ['a', 1],
            ['aa', 1], ['____________', 1], ['post', PHP_INT_MAX], ['post', '18446744073709551615'],
        ];
        foreach (['views', 'likes'] as $metric) {
            foreach ($subjects as [$type, $id]) {
                $recorded = $views->record($type, $id, [], 'visitor', 'event', self::NOON, $metric);
                $this->assertSame(Recorded::FirstView, $recorded);
            }
        }
        foreach ($subjects as [$type, $id]) {
            $this->assertSame(self::figures(1, 1), $views->total(self::DAY, self::DAY, $type, $id ?? Analytics::NO_ID));
        }
    }

    public function testEqualIdentitiesAlwaysMeet(): void
    {
        $views = self::analytics($this->daemon());
        foreach ([0, 7, 1039, PHP_INT_MAX] as $id) {
            $this->assertSame(Recorded::FirstView, $views->record('post', $id, visitor: 5, at: self::NOON));
            $this->assertSame(Recorded::View, $views->record('post', "$id", visitor: '5', at: self::NOON));
            $this->assertSame(Recorded::View, $views->record('post', "00$id", visitor: 5, at: self::NOON));
        }
    }

    public function testBadIdentitiesAreRefusedWithTheReason(): void
    {
        $views = self::analytics($this->nowhere());
        $ids = [-1, '-1', 1.0, 1.5, true, false, '', 'abc', '4 2', '42;del 9000', '18446744073709551616', [], 'none'];
        foreach ($ids as $id) {
            $this->assertRefused('a subject id is an unsigned integer', fn () => $views->record('post', $id));
        }
        foreach (['', 'Post', 'thirteen_long', 'blog-post', "post\n"] as $name) {
            $this->assertRefused('cannot be a subject type', fn () => $views->record($name));
            $this->assertRefused('cannot be a metric', fn () => $views->record('post', metric: $name));
        }
        $this->assertRefused('is it seconds', fn () => $views->record('post', at: self::NOON * 1000));
        $this->assertRefused('secret is empty', fn () => self::analytics($this->nowhere(), secret: ''));
        $this->assertRefused('root', fn () => self::analytics($this->nowhere(), root: -1));
    }

    /** PHP's own functions fail with false, which a caller without strict types would pass on as 0. */
    public function testFalseIsNoVisitorEventOrTime(): void
    {
        $views = self::analytics($this->daemon());
        $loosely = fn (...$arguments) => (new \ReflectionMethod($views, 'record'))->invokeArgs($views, $arguments);
        foreach ([1, 2] as $_) {
            $this->assertSame(Recorded::View, $loosely('post', visitor: false, eventId: false));
        }
        $this->assertRefused('the time is false', fn () => $loosely('post', at: strtotime('no date')));
    }

    public function testADeduplicatedViewBelongsToTheFirstDimensions(): void
    {
        $views = self::analytics($this->daemon());
        $views->record('post', 1, ['locale' => 'uk'], 'ann', at: self::NOON);
        $views->record('post', 1, ['locale' => 'en'], 'ann', at: self::NOON);
        $views->record('post', 1, ['locale' => 'en'], at: self::NOON);
        $views->record('post', 1, ['locale' => 'en'], '', '', self::NOON);
        $views->record('post', 1, ['locale' => 'en'], '', '', self::NOON);
        $this->assertSame(
            ['en' => self::figures(4, 0), 'uk' => self::figures(1, 1)],
            $views->breakdown('locale', self::DAY, self::DAY),
        );
        $this->assertSame(Recorded::FirstView, $views->record('post', 1, [], 'ann', at: self::NOON + 86400));
    }

    public function testARetryCountsOnceAlsoAcrossMidnight(): void
    {
        $views = self::analytics($this->daemon());
        $midnight = strtotime('2026-10-25 00:00 Europe/Kyiv');
        $this->assertSame(Recorded::FirstView, $views->record('post', 1, [], 'ann', 'event', $midnight - 1));
        $this->assertSame(Recorded::Retry, $views->record('post', 1, ['os' => 'ios'], 'bob', 'event', $midnight));
        $this->assertSame(
            ['2026-10-24' => self::figures(1, 1), '2026-10-25' => self::figures(0, 0)],
            $views->daily('2026-10-24', '2026-10-25'),
        );
    }

    public function testMarkersLiveFromTheTimeOfRecording(): void
    {
        $now = 1_800_000_000;
        $daemon = new Daemon($this->scratch, now: $now);
        $views = self::analytics($daemon);
        $backfill = fn ($event) => $views->record('post', 1, [], 'ann', $event, strtotime('2001-02-03 12:00 UTC'));
        $this->assertSame(Recorded::FirstView, $backfill('event'));

        $daemon->setClock($now + 24 * 3600 - 1);
        $this->assertSame(Recorded::Retry, $backfill('event'));
        $daemon->setClock($now + 24 * 3600);
        $this->assertSame(Recorded::View, $backfill('event'));
        $daemon->setClock($now + 48 * 3600 - 1);
        $this->assertSame(Recorded::View, $backfill(null));

        $daemon->setClock($now + 48 * 3600);
        $this->assertSame('0', $daemon->ask('count 9000-1..2'));
        $this->assertSame(self::figures(3, 1), $views->total('2001-02-03', '2001-02-03'));
    }

    public function testOnlyAKeyedHashOfAVisitorIsSent(): void
    {
        $port = $this->scratch->ports();
        $peer = $this->scratch->script('peer', $port, 'hangs up')->awaitOutput('listening');
        foreach (['one secret', 'another secret'] as $secret) {
            $views = self::analytics(new Client("tcp://127.0.0.1:$port", 30), secret: $secret);
            $record = fn () => $views->record('post', 1, [], '203.0.113.7', 99887766, self::NOON);
            $this->assertMaybeApplied('closed', $record);
        }
        $this->assertDoesNotMatchRegularExpression('/203\.0|99887766|secret/', $peer->output());
        preg_match_all('/once \S+/', $peer->output(), $markers);
        $this->assertCount(4, array_unique($markers[0]));
    }

    public function testAPartThatWasNotStoredThrows(): void
    {
        $daemon = $this->daemon();
        $views = self::analytics($daemon);
        foreach ([1, 2, 10, 11, 20, 21, 30, 31] as $section) {
            $daemon->ask("del 9000;set 9000-$section");
            $this->assertMaybeApplied('was not stored', fn () => $views->record('post', 1, [], 'ann', 'event'));
        }
        $daemon->ask('del 9000;set 9000');
        $this->assertNotApplied('other counters use the root 9000', fn () => $views->record('post'));
    }

    public function testRootsKeepHistoriesAndOtherCountersApart(): void
    {
        $daemon = $this->daemon();
        $daemon->ask('set 1-123 5;set 9001 7');
        $other = self::analytics($daemon, root: 7, timezone: 'UTC');
        $history = (new History(1))->record($other, 50);
        self::analytics($daemon)->record('post', 42, at: strtotime('2026-12-30 12:00 UTC'));
        $this->assertSame(1, self::analytics($daemon)->prune('2030-01-01'));
        $history->check($other, 1);
        $this->assertSame('5', $daemon->ask('get 1-123'));
    }

    public static function crowds(): array
    {
        return [
            'one visitor' => ['ann', '%d', ['FirstView' => 1, 'View' => 19], 20, 1],
            'one event' => ['ann', 'event', ['FirstView' => 1, 'Retry' => 19], 1, 1],
            'many visitors' => ['%d', '%d', ['FirstView' => 20], 20, 20],
        ];
    }

    /** @dataProvider crowds */
    public function testTwentyProcessesRecordTheFirstViewAtOnce(
        string $visitor,
        string $event,
        array $outcomes,
        int ...$figures,
    ): void {
        $daemon = $this->daemon();
        flock($lock = fopen($gate = "{$this->scratch->folder}/gate", 'w'), LOCK_EX);
        $start = fn ($n) => $this->scratch
            ->script('first-view', $daemon->address, $gate, sprintf($visitor, $n), sprintf($event, $n));
        $processes = array_map($start, range(1, 20));
        array_map(fn ($process) => $process->awaitOutput("ready\n"), $processes);
        flock($lock, LOCK_UN);

        $printed = array_map(fn ($process) => substr($process->succeed(), strlen("ready\n")), $processes);
        $this->assertEquals($outcomes, array_count_values($printed));
        $rows = self::analytics($daemon)->breakdown('locale', self::DAY, self::DAY);
        $this->assertSame(['uk' => self::figures(...$figures)], $rows);
        $this->assertSame('1', $daemon->ask('count 9000-10'));
    }

    public function testHistoryAndMarkersOutliveAKill(): void
    {
        $daemon = $this->daemon();
        $views = self::analytics($daemon);
        $history = (new History(2))->record($views, 300);
        $daemon->restart();
        $history->check($views, 3);
        $history->checkMarkers($views);
        $this->assertNotApplied('Europe/Kyiv', fn () => self::analytics($daemon, timezone: 'UTC')->record('post'));
    }
}
