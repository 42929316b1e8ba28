<?php

declare(strict_types=1);

namespace Memcounter\Tests;

use Memcounter\Analytics;
use Memcounter\Tests\Support\History;
use Memcounter\Tests\Support\TestCase;

final class ReportTest extends TestCase
{
    public static function sliceSizes(): array
    {
        return ['whole' => [200_000], 'in slices' => [100], 'in the smallest slices' => [7]];
    }

    /** @dataProvider sliceSizes */
    public function testEveryReportAgreesWithTheModel(int $sliceSize): void
    {
        $views = self::analytics($this->daemon(), sliceSize: $sliceSize);
        (new History($sliceSize))->record($views, 1000)->check($views, $sliceSize < 100 ? 8 : 40);
    }

    public function testALargeScanIsManyRequests(): void
    {
        $daemon = $this->daemon();
        $views = self::analytics($daemon, sliceSize: 10);
        // One subject on many days, and many subjects of one slot on one day.
        for ($n = 0; $n < 300; $n++) {
            $views->record('post', 1, at: self::NOON + $n * 86400);
            $views->record('tag', $n * 997, at: self::NOON);
        }
        foreach (['post', 'tag'] as $type) {
            $filter = [self::DAY, '2027-12-31', $type, null, ['os' => null]];
            $this->assertGreaterThan(60, $daemon->requestsDuring(fn () => $views->total(...$filter)));
            $this->assertGreaterThan(60, $daemon->requestsDuring(fn () => $views->top(...$filter)));
        }
    }

    public function testASteadySubjectOutranksEachDaysWinner(): void
    {
        $views = self::analytics($this->daemon(), sliceSize: 2);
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
        $old = (int) $daemon->ask('count 9000-10-0..20261231');
        $kept = $daemon->ask('list 9000-0..2;list 9000-10..31-20270101..20270103');

        $this->assertGreaterThan(100, $old);
        $this->assertSame($old, $views->prune('2027-01-01'));
        $this->assertSame($kept, $daemon->ask('list 9000-0..2;list 9000-10..31'));
        $this->assertSame(0, $views->prune('2027-01-01'));
    }

    public function testPruningPassesOverKeysThatAreNotItsOwn(): void
    {
        $daemon = $this->daemon();
        $views = self::analytics($daemon);
        $views->record('post', at: self::NOON);
        $daemon->ask('set 9000-15-20200101 5');
        $this->assertSame(1, $views->prune('2030-01-01'));
        $this->assertSame('9000-15-20200101=5', $daemon->ask('list 9000-10..31'));
    }

    public function testATotalThatDoesNotFitIsAnError(): void
    {
        $daemon = $this->daemon();
        $views = self::analytics($daemon);
        $views->record('post', 1, at: self::NOON);
        $views->record('post', 2, at: self::NOON);
        $client = $daemon->client();
        $client->set(array_key_first($client->list('9000-30')), PHP_INT_MAX);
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
        $this->assertRefused('unsigned integer', fn () => $views->total(self::DAY, self::DAY, 'post', '1..5'));
        $this->assertRefused('from 1 to 1000', fn () => $views->top(self::DAY, self::DAY, limit: 0));
        $this->assertRefused('views or deduplicated', fn () => $views->top(self::DAY, self::DAY, by: 'likes'));
        $this->assertRefused('no subject', fn () => $views->top(self::DAY, self::DAY, 'post', Analytics::NO_ID));
    }
}
