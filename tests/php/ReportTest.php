<?php

declare(strict_types=1);

namespace Memcounter\Tests;

use Memcounter\Analytics;
use Memcounter\Recorded;
use Memcounter\RequestException;
use Memcounter\Tests\Support\Daemon;
use Memcounter\Tests\Support\History;
use Memcounter\Tests\Support\TestCase;

final class ReportTest extends TestCase
{
    public function testEveryReportAgreesWithTheModel(): void
    {
        $views = self::analytics($this->daemon());
        (new History(1))->record($views, 1000)->check($views, 80);
    }

    public function testAfterForgettingEveryReportStillAgrees(): void
    {
        $daemon = $this->daemon();
        $views = self::analytics($daemon);
        $history = (new History(2))->record($views, 1500);
        foreach ([['post', 42], ['post', 42], ['42', null], ['post', '*'], ['post', '/blog/привіт']] as $subject) {
            $history->forget($views, ...$subject)->check($views, 3);
        }
        $this->assertSame('0', $daemon->ask('count 9000-*-*-*-"post"-"/blog/привіт"'));
        $history->record($views, 300)->check($views, 10);
    }

    public function testAForgottenSubjectTakesOnlyItsOwnVisitors(): void
    {
        $views = self::analytics($this->daemon());
        $today = $views->today();
        $visit = fn ($type, $id, $from, $to) => $views
            ->recordMany(array_map(fn ($n) => [$type, $id, [], $n], range($from, $to)));
        $visit('post', 1, 1, 5000);
        $reports = fn () => [
            $views->visitors($today, $views->today()), $views->liveVisitors(), $views->types($today, $views->today()),
        ];
        $before = $reports();
        $visit('post', 2, 4001, 8000);
        $visit('tag', 1, 9001, 9010);
        $this->assertEqualsWithDelta(8010, $reports()[0], 240);
        $this->assertSame([4000, 10], [$views->forget('post', 2), $views->forget('tag', 1)]);
        $this->assertSame($before, $reports());
    }

    public function testLiveVisitorsAreThoseOfFiveMinutes(): void
    {
        $daemon = new Daemon($this->scratch, now: self::NOON);
        $views = self::analytics($daemon);
        foreach ([['ann', 1, 0], ['ann', 2, 60], ['bob', 1, 200], ['eve', 1, 320], ['joe', 1, -600]] as $visit) {
            $views->record('post', $visit[1], visitor: $visit[0], at: time() - $visit[2]);
        }
        $this->assertSame([2, 1], [$views->liveVisitors(), $views->liveVisitors('post', 2)]);
        $daemon->setClock(self::NOON + 300);
        $this->assertSame('0', $daemon->ask('count 9000-7'));
    }

    public function testTheTotalsOfAListAreOneRequest(): void
    {
        $daemon = $this->daemon();
        $views = self::analytics($daemon);
        $views->record('post', 'hello', [], 'ann', at: self::NOON, count: 2);
        $views->record('post', 'hello', [], 'ann', at: self::NOON - 900 * 86400);
        $views->record('post', 7, at: self::NOON);
        $ask = function () use ($views, &$totals) {
            $totals = $views->totals('post', ['hello', ...range(1, 19)]);
        };
        $this->assertSame(1, $daemon->requestsDuring($ask));
        $expected = ['hello' => self::figures(3, 2)] + array_fill(1, 19, self::figures(0, 0));
        $this->assertSame(array_replace($expected, [7 => self::figures(1, 0)]), $totals);
        $this->assertCount(5000, $views->totals('post', range(1, 5000)));
        $this->assertSame([], $views->totals('post', []));
    }

    public function testTotalsAreOfExactlyTheGivenSubjectsInTheirOrder(): void
    {
        $views = self::analytics($this->daemon());
        $ids = [...range(0, 40), PHP_INT_MAX - 1, PHP_INT_MAX, '18446744073709551615', '-5', '042', '1..9', 'a'];
        foreach ($ids as $n => $id) {
            $views->record('post', $id, visitor: 'ann', at: self::NOON, count: $n + 1);
        }
        mt_srand(1);
        for ($round = 0; $round < 50; $round++) {
            $chosen = array_map(fn () => array_rand($ids), range(0, mt_rand(0, 12)));
            $expected = [];
            foreach ($chosen as $n) {
                $expected[$ids[$n]] = self::figures($n + 1, 1);
            }
            $asked = [...array_map(fn ($n) => $ids[$n], $chosen), 41];
            $this->assertSame($expected + [41 => self::figures(0, 0)], $views->totals('post', $asked));
        }
    }

    public function testWhatAHistoryHas(): void
    {
        $views = self::analytics($this->daemon());
        $this->assertNull($views->firstDay());
        $views->record('post', at: self::NOON);
        $views->record('2026', at: self::NOON + 86400);
        $views->record('tag', at: self::NOON - 86400, metric: 'likes');
        $this->assertSame([self::DAY, '2026-10-23'], [$views->firstDay(), $views->firstDay('likes')]);
        $this->assertSame(['2026', 'post'], $views->types('2026-10-01', '2026-10-31'));
        $this->assertSame(['likes', 'views'], $views->metrics('2026-10-01', '2026-10-31'));
        $this->assertNull($views->visitorsKnownFrom());
    }

    public function testAnInstantStandsForItsDayInTheZone(): void
    {
        $views = self::analytics($this->daemon());
        $views->record('post', 1, at: self::NOON);
        $early = new \DateTime('2026-10-23 21:00 UTC');
        $this->assertSame([self::DAY => self::figures(1, 0)], $views->daily($early, $early));
        $this->assertSame(self::figures(1, 0), $views->hourly($early)[15]);
        $this->assertSame([0, 1], [$views->prune($early), $views->prune($early->modify('+24 hours'))]);
    }

    public function testEverySubjectAndValueCanBeReached(): void
    {
        $views = self::analytics($this->daemon());
        // The more views a subject has, the fewer of them are deduplicated.
        $calls = [];
        foreach (range(1, 1500) as $id) {
            $calls[] = ['post', $id, ['campaign' => 'c' . $id % 9], null, null, self::NOON, 'views', 3000 - $id];
            foreach ($id > 1497 ? ['ann', 'bob'] : ['ann'] as $visitor) {
                $calls[] = ['post', $id, [], $visitor, null, self::NOON];
            }
        }
        $views->recordMany($calls);
        $all = $views->top(self::DAY, self::DAY, limit: 2000);
        $this->assertSame([1500, 1503], [count($all), array_sum(array_column($all, 'deduplicated'))]);
        $this->assertSame(array_slice($all, 1490), $views->top(self::DAY, self::DAY, limit: 20, offset: 1490));
        $ids = array_column($views->top(self::DAY, self::DAY, limit: 5, by: 'deduplicated'), 'id');
        $this->assertSame([1498, 1499, 1500, 1, 2], $ids);

        $rows = $views->breakdown('campaign', self::DAY, self::DAY);
        $page = $views->breakdown('campaign', self::DAY, self::DAY, limit: 3, offset: 8);
        $this->assertSame(array_slice($rows, 8), $page);
    }

    public function testABreakdownMayHaveMoreRowsThanOneReply(): void
    {
        $daemon = $this->daemon();
        $views = self::analytics($daemon);
        $views->record('post', at: self::NOON);
        foreach (range(0, 119) as $day) {
            $key = '9000-64-' . gmdate('Ymd', self::NOON + $day * 86400) . '-"views"-"post"-"//"';
            foreach (array_chunk(range($day * 1000, $day * 1000 + 999), 500) as $campaigns) {
                $daemon->ask(implode(';', array_map(fn ($n) => "inc $key-$n-0-0-0", $campaigns)));
            }
        }
        $this->assertCount(120_001, $views->breakdown('campaign', self::DAY, '2027-12-31'));
    }

    public function testSourcesAndReferrersShareOneScan(): void
    {
        $daemon = $this->daemon();
        $views = self::analytics($daemon);
        $views->record('post', 1, ['source' => 'https://www.google.de/', 'device' => 'mobile'], at: self::NOON);
        $reports = $views->select(self::DAY, self::DAY, dimensions: ['device' => 'mobile']);
        $this->assertSame(['google' => self::figures(1, 0)], $reports->breakdown('source', null, 0));
        $this->assertSame(0, $daemon->requestsDuring(
            fn () => $this->assertSame(['google.de' => self::figures(1, 0)], $reports->breakdown('referrer', null, 0)),
        ));
    }

    public function testPreparedBreakdownsShareOneRequest(): void
    {
        $daemon = $this->daemon();
        $views = self::analytics($daemon);
        $views->record('post', 1, ['country' => 'UA', 'device' => 'mobile', 'os' => 'ios'], at: self::NOON);
        $views->record('post', 2, ['country' => 'PL', 'device' => 'desktop', 'os' => 'linux'], at: self::NOON);
        $reports = $views->select(self::DAY, self::DAY, dimensions: ['device' => 'mobile']);
        $reports->total();
        $this->assertSame(2, $daemon->requestsDuring(function () use ($reports): void {
            $reports->prepareBreakdowns(['country', 'os']);
            $this->assertSame(['post'], $reports->types());
            $this->assertSame(['ios' => self::figures(1, 0)], $reports->breakdown('os', null, 0));
            $this->assertSame(['UA' => self::figures(1, 0)], $reports->breakdown('country', null, 0));
        })); // the other is for the types
    }

    public function testAHungDaemonIsNoticedWithinTheClientsTimeout(): void
    {
        $daemon = $this->daemon();
        $views = self::analytics($daemon->client(timeout: 0.05), reportTimeout: 86400);
        $daemon->process->freeze();
        $failure = $this->thrown(RequestException::class, fn () => $views->breakdown('os', self::DAY, self::DAY));
        $this->assertStringContainsString('timed out', $failure->getMessage());
        $daemon->process->thaw();
    }

    public function testViewsCountAgainAfterTheirDayWasPruned(): void
    {
        $views = self::analytics($this->daemon());
        $record = fn ($day) => $views->record('post', 1, [], 'ann', "event $day", self::NOON + $day * 86400);
        array_map($record, [0, 1]);
        $views->prune('2026-10-25');
        $this->assertSame([0, 1], array_values($views->dailyVisitors(self::DAY, '2026-10-25')));
        $this->assertSame([Recorded::FirstView, Recorded::Retry], array_map($record, [0, 1]));
        $this->assertSame(self::figures(2, 2), $views->total(self::DAY, '2026-10-25'));
    }

    public function testASteadySubjectOutranksEachDaysWinner(): void
    {
        $views = self::analytics($this->daemon());
        for ($day = 0; $day < 5; $day++) {
            foreach ([100, 200 + $day, 200 + $day] as $id) {
                $views->record('post', $id, at: self::NOON + $day * 86400);
            }
        }
        $this->assertSame(
            [['type' => 'post', 'id' => 100] + self::figures(5, 0)],
            $views->top('2026-10-01', '2026-10-31', limit: 1),
        );
    }

    public function testAPeriodStandsBesideAsManyDaysBeforeIt(): void
    {
        $views = self::analytics($this->daemon());
        foreach (['02-26' => 1, '02-27' => 2, '02-29' => 4, '03-01' => 8, '03-03' => 16, '03-04' => 32] as $day => $n) {
            for ($visitor = 0; $visitor < $n; $visitor++) {
                $views->record('post', 1, ['os' => 'ios'], $visitor % 3, at: strtotime("2024-$day 12:00 UTC"));
                $views->record('post', 1, ['os' => 'linux'], at: strtotime("2024-$day 12:00 UTC"));
            }
        }
        $this->assertSame([
            'current' => ['from' => '2024-03-01', 'to' => '2024-03-03'] + self::figures(24, 6),
            'previous' => ['from' => '2024-02-27', 'to' => '2024-02-29'] + self::figures(6, 5),
        ], $views->compare('2024-03-01', '2024-03-03', 'post', 1, ['os' => 'ios']));
        $this->assertSame(126, $views->compare('1000-01-01', '9999-12-31')['current']['views']);
    }

    public function testAnEmptyHistory(): void
    {
        $daemon = $this->daemon();
        $views = self::analytics($daemon);
        $this->assertSame(self::figures(0, 0), $views->total(self::DAY, self::DAY));
        $this->assertSame([], $views->breakdown('os', self::DAY, self::DAY));
        $this->assertSame([], $views->top(self::DAY, self::DAY));
        $this->assertSame(0, $views->prune(self::DAY));
        $this->assertSame('0', $daemon->ask('count *'));
    }

    public function testPruningRemovesWholeDaysAndNothingElse(): void
    {
        $daemon = $this->daemon();
        $views = self::analytics($daemon);
        (new History(3))->record($views, 400);
        $old = (int) $daemon->ask('count 9000-40-0..20261231');
        $kept = $daemon->ask('list 9000-0-0..8;list 9000-0-9-20270101..20270103;list 9000-4..99-20270101..20270103');

        $this->assertGreaterThan(100, $old);
        $this->assertSame($old, $views->prune('2027-01-01'));
        $this->assertSame($kept, $daemon->ask('list 9000-0-0..8;list 9000-0-9;list 9000-4..99'));
        $this->assertSame(0, $views->prune('2027-01-01'));
    }

    public function testPruningPassesOverKeysThatAreNotItsOwn(): void
    {
        $daemon = $this->daemon();
        $views = self::analytics($daemon);
        $views->record('post', at: self::NOON);
        $daemon->ask('set 9000-45-20200101 5');
        $this->assertSame(1, $views->prune('2030-01-01'));
        $this->assertSame('9000-45-20200101=5', $daemon->ask('list 9000-4..99'));
    }

    public function testATotalThatDoesNotFitIsAnError(): void
    {
        $daemon = $this->daemon();
        $views = self::analytics($daemon);
        $views->record('post', 1, at: self::NOON);
        $views->record('post', 2, ['os' => 'ios'], at: self::NOON);
        $client = $daemon->client();
        $client->set(array_key_first($client->list('9000-60')), PHP_INT_MAX);
        $this->assertNotApplied('does not fit', fn () => $views->total(self::DAY, self::DAY));
    }

    public function testBadQuestionsAreRefused(): void
    {
        $views = self::analytics($this->nowhere());
        foreach (['2026-02-30', '2026-1-5', '24.10.2026', 'today', '', "2026-10-24\n", '2026-10-24 10:00'] as $date) {
            $this->assertRefused('is not a date', fn () => $views->daily($date, '2027-01-01'));
            $this->assertRefused('is not a date', fn () => $views->prune($date));
        }
        $this->assertRefused('ends before it starts', fn () => $views->total('2026-10-25', self::DAY));
        $this->assertRefused('at most 36600 days', fn () => $views->daily('1000-01-01', self::DAY));
        $this->assertRefused('needs the subject type', fn () => $views->total(self::DAY, self::DAY, id: 1));
        $this->assertRefused('a subject id is', fn () => $views->total(self::DAY, self::DAY, 'post', 1.5));
        $this->assertRefused('a limit starts at 1', fn () => $views->top(self::DAY, self::DAY, limit: 0));
        $this->assertRefused('at most 100000', fn () => $views->top(self::DAY, self::DAY, offset: 99_991));
        $this->assertRefused('views or deduplicated', fn () => $views->top(self::DAY, self::DAY, by: 'likes'));
        $this->assertRefused('no subject', fn () => $views->top(self::DAY, self::DAY, 'post', Analytics::NO_ID));
    }
}
