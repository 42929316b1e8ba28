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
            'source' => 'https://www.google.de/', 'campaign' => 'sale', 'plan' => 'pro',
        ];
        $views->record('post', 1039, $dimensions, 'ann', 'event', self::NOON);
        $views->record('post', 1039, $dimensions, 'ann', at: self::NOON);

        $level = fn ($bytes) => unpack('J', $bytes)[1] & PHP_INT_MAX;
        $mac = fn ($text) => hash_hmac('sha256', $text, 'a secret', true);
        $event = $level(hash('xxh3', 'event', true, ['seed' => $level($mac('seed:'))]));
        $visitor = $level(hash('sha256', substr($mac('visitor:ann'), 16) . '20261024-"post"-1039', true));
        $type = '20261024-"views"-"post"';
        $rest = '"search/google/google.de"-"sale"-""-"pro"-""';
        $counters = [
            "$type-1039-\"uk-UA\"-\"PL\"-\"mobile\"-\"firefox\"-\"android\"-$rest" => 40,
            "$type-1039-15" => 50,
            "$type-\"mobile\"-\"firefox\"-\"android\"" => 60,
            "$type-\"uk-UA\"-\"PL\"" => 62,
            "$type-$rest" => 64,
        ];
        $expected = [
            '9000-0-5-0-"Europe/Kyiv"' => 1,
            '9000-0-5-2-"plan"' => 1,
            "9000-3-0-\"views\"-\"post\"-1039-$event-20261024" => 1,
            "9000-4-$type-1039-$visitor" => 2,
        ];
        foreach ($counters as $levels => $section) {
            $expected += ["9000-$section-$levels" => 2, '9000-' . ($section + 1) . "-$levels" => 1];
        }
        $client = $daemon->client();
        $stored = $client->list('9000-0-5') + $client->list('9000-3..4') + $client->list('9000-8..69');
        $this->assertSame($expected, $stored);

        $client->see(1, $level($mac('visitor:ann')));
        $sketch = $daemon->ask('sketch 1');
        $keys = [70 => '"mobile"', 1039, '"PL"', '"search/google/"-"google.de"-"sale"'];
        foreach ($keys as $section => $levels) {
            $this->assertSame($sketch, $daemon->ask("sketch 9000-$section-$type-$levels"));
        }
    }

    public function testARecordIsOneRequest(): void
    {
        $daemon = $this->daemon();
        $plan = [new CustomDimension('plan', 1, ['pro'])];
        $record = fn (...$who) => self::analytics($daemon, dimensions: $plan)
            ->record('post', 1, ['source' => 'example.org'], ...$who, at: self::NOON);
        $record();
        foreach ([['a', 1], ['a', 2], [null, null]] as [$visitor, $event]) {
            $this->assertSame(1, $daemon->requestsDuring(fn () => $record($visitor, $event)));
        }
    }

    public function testTheSettingsLeaveSumsUsable(): void
    {
        $daemon = $this->daemon();
        self::analytics($daemon)->record('post', 1);
        // Three counters of settings, the day's mark, five of views and five of repeats.
        $this->assertSame('9000=14;14', $daemon->ask('group * 1;sum 9000'));
    }

    public function testACountIsSoManyViewsOfOneVisitor(): void
    {
        $views = self::analytics($this->daemon());
        $record = fn ($event) => $views->record('post', 1, [], 'ann', $event, self::NOON, count: 5);
        $this->assertSame([Recorded::FirstView, Recorded::Retry, Recorded::View], array_map($record, [1, 1, 2]));
        $this->assertSame(self::figures(10, 1), $views->total(self::DAY, self::DAY));
        $this->assertRefused('the count must be from 1', fn () => $views->record('post', count: 0));
    }

    public function testABatchTakesFewRequestsAndIsCheckedFirst(): void
    {
        $daemon = $this->daemon();
        $views = self::analytics($daemon);
        $this->assertRefused('subject id', fn () => $views->recordMany([['post', 1], ['post', 1.5]]));
        $this->assertSame('0', $daemon->ask('count *'));

        $calls = array_map(fn ($n) => ['post', $n % 7, [], $n % 100, $n % 2000, self::NOON], range(0, 2999));
        $this->assertLessThan(100, $daemon->requestsDuring(function () use ($views, $calls, &$results) {
            $results = array_count_values(array_column($views->recordMany($calls), 'name'));
        }));
        $this->assertSame(['FirstView' => 700, 'View' => 2300], $results);
        $this->assertSame(array_fill(0, 3000, Recorded::Retry), $views->recordMany($calls));
        $twice = $views->recordMany([['type' => 'home', 'eventId' => 1], ['type' => 'home', 'eventId' => 1]]);
        $this->assertSame([Recorded::View, Recorded::Retry], $twice);
    }

    public function testABatchThatFailsHalfwaySaysSo(): void
    {
        $daemon = $this->daemon();
        $port = $this->scratch->ports();
        $this->scratch->script('relay', $port, $daemon->address, 'once')->awaitOutput('listening');
        $views = self::analytics(new Client("tcp://127.0.0.1:$port", 30));
        $calls = [...array_fill(0, 1000, ['post', 1]), ['post', 1, [], 'ann']];
        $this->assertMaybeApplied('EIN', fn () => $views->recordMany($calls));
    }

    public function testTheLongestTextsFitInRequests(): void
    {
        $type = str_repeat(';', 100);
        $views = self::analytics($this->daemon(), dimensions: [new CustomDimension('plan', 1, [$type])]);
        $call = fn ($n) => [$type, str_repeat('"', 1023) . $n % 5, ['plan' => $type], 'ann', $n, null, $type];
        $today = $views->today();
        $views->recordMany(array_map($call, range(0, 19)));
        $views->record(...$call(20));
        $top = $views->top($today, $views->today(), metric: $type);
        $this->assertSame([5, 4, 4, 4, 4], array_column($top, 'views'));
        $this->assertSame(5, $views->forget($type, $top[0]['id']));
    }

    public function testDifferentIdentitiesNeverMeet(): void
    {
        $views = self::analytics($this->daemon());
        $subjects = [
            ['post', null], ['post', 0], ['post', 42], ['category', 42], ['post', 997], ['posts', 42], ['a', 1],
            ['Post', 42], ['post', '042'], ['post', 'none'], ['post-1', 2], ['post', '1-2'], ['post', PHP_INT_MAX],
            ['post', '18446744073709551615'], ['post', '42;del 9000'], ['post', '*'],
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
        }
    }

    public function testBadIdentitiesAreRefusedWithTheReason(): void
    {
        $views = self::analytics($this->nowhere());
        $ids = [1.0, 1.5, true, false, '', [], str_repeat('x', 1025)];
        foreach ($ids as $id) {
            $this->assertRefused('a subject id is an integer or a text', fn () => $views->record('post', $id));
        }
        foreach (['', str_repeat('x', 101)] as $name) {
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
        $this->assertSame('0', $daemon->ask('count 9000-3..4'));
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
        preg_match_all('/(?:once|inc) 9000-[34]-\S+|see \S+ \K\d+/', $peer->output(), $hashes);
        $hashes = array_unique(preg_replace('/;.*/', '', $hashes[0]));
        $this->assertCount(6, $hashes, 'an event, a marker and a member for each secret');
    }

    public function testAPartThatWasNotStoredThrows(): void
    {
        $daemon = $this->daemon();
        $views = self::analytics($daemon);
        $views->record('post');
        foreach ([7, 40, 41, 50, 51, 60, 63, 64, 70, 71] as $section) {
            $daemon->ask("del 9000-1..99;set 9000-$section");
            $twice = fn () => [$views->record('post', 1, [], 'ann', 1), $views->record('post', 1, [], 'ann', 2)];
            $this->assertMaybeApplied('was not stored', $twice);
        }
        foreach (['9000-3', '9000-5', '9000'] as $key) {
            $daemon->ask("del 9000;set $key");
            $record = fn () => $views->record('post', 1, ['campaign' => 'sale'], eventId: 1);
            $this->assertNotApplied('other counters use the root 9000', $record);
        }
    }

    public function testRootsKeepHistoriesAndOtherCountersApart(): void
    {
        $daemon = $this->daemon();
        $daemon->ask('set 1-123 5;set 9001 7');
        $other = self::analytics($daemon, root: 7);
        $history = (new History(1))->record($other, 50);
        $views = self::analytics($daemon, timezone: 'UTC');
        $views->record('post', 42, at: strtotime('2026-12-30 12:00 UTC'));
        $this->assertSame(1, $views->prune('2030-01-01'));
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
        $this->assertSame('1', $daemon->ask('count 9000-40'));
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
