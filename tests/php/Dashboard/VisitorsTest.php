<?php

declare(strict_types=1);

namespace Memcounter\Tests\Dashboard;

use Memcounter\Analytics;
use Memcounter\Exactly;
use Memcounter\Tests\Support\Cluster;
use Memcounter\Tests\Support\TestCase;

/** Visitors by dimension, as the library reports them. Sketches of so few are exact. */
final class VisitorsTest extends TestCase
{
    private const DAYS = ['2026-10-22', '2026-10-23', '2026-10-24'];
    private const VALUES = [
        'source' => ['google', 'search', 'direct', 'ads', 'partner-blog'],
        'referrer' => ['google.de', 'example.org', 'unknown'],
        'campaign' => ['spring', '2026', 'весна', 'unknown'],
        'country' => ['UA', 'PL', 'other', 'unknown'],
        'device' => ['mobile', 'desktop', 'unknown'],
    ];

    public function testEveryValueAgreesWithACountOfItsPeople(): void
    {
        foreach ([$this->daemon(), (new Cluster($this->scratch, 2))->label()->shards()] as $target) {
            $analytics = self::analytics($target);
            mt_srand(1);
            $pick = fn (array $values) => $values[array_rand($values)];
            $views = [];
            for ($count = 0; $count < 80; $count++) {
                $views[] = [
                    'type' => $pick(['post', 'page']), 'id' => mt_rand(1, 2), 'visitor' => mt_rand(1, 15),
                    'dimensions' => array_map($pick, self::VALUES), 'at' => strtotime($pick(self::DAYS) . ' 12:00 UTC'),
                ];
            }
            $analytics->recordMany(array_slice($views, 20));
            array_map(fn ($view) => $analytics->record(...$view), array_slice($views, 0, 20));

            $this->check($analytics, $views, ['source' => 'ads', 'referrer' => 'google.de', 'campaign' => 'spring']);
            foreach (self::VALUES as $dimension => $values) {
                array_map(fn ($value) => $this->check($analytics, $views, [$dimension => $value]), $values);
            }
        }
    }

    public function testForgettingASubjectTakesOutThoseWhoSawNothingElse(): void
    {
        $analytics = self::analytics($this->daemon());
        $dimensions = ['country' => 'UA', 'device' => 'mobile', 'source' => 'google'];
        foreach (range(1, 40) as $visitor) {
            $analytics->record('page', '/spam', $dimensions, $visitor, at: self::NOON);
        }
        foreach ([1, 2, 100] as $visitor) {
            $analytics->record('page', '/', $dimensions, $visitor, at: self::NOON);
        }
        $analytics->forget('page', '/spam');
        foreach ([[], ...array_chunk($dimensions, 1, preserve_keys: true)] as $filter) {
            $this->assertSame(3, $analytics->visitors(self::DAY, self::DAY, dimensions: $filter));
        }
        $this->assertNull($analytics->visitorsKnownFrom(byDimension: true));
    }

    public function testTheDaysOfRelease2HaveNone(): void
    {
        $daemon = $this->daemon();
        $analytics = self::analytics($daemon);
        $analytics->record('post', 1, visitor: 'ann', at: self::NOON);
        foreach ([20240229 => '2024-03-01', 20251231 => '2026-01-01', 20261024 => '2026-10-25'] as $last => $next) {
            $daemon->ask("see 9000-70-$last-\"views\"-\"post\"-" . $last % 2 . ' 7');
            $this->assertSame([null, $next], [$analytics->visitorsKnownFrom(), $analytics->visitorsKnownFrom(true)]);
        }
        $this->assertSame(2, $analytics->visitors(self::DAY, self::DAY));
    }

    public function testWhatIsNotKeptIsRefused(): void
    {
        $analytics = self::analytics($this->nowhere());
        $filters = [
            ['dimensions' => ['os' => 'ios']],
            ['dimensions' => ['country' => 'UA', 'device' => 'mobile']],
            ['type' => 'post', 'id' => 1, 'dimensions' => ['country' => 'UA']],
        ];
        foreach ($filters as $filter) {
            $this->assertRefused('at a time', fn () => $analytics->visitors(self::DAY, self::DAY, ...$filter));
            $this->assertRefused('at a time', fn () => $analytics->dailyVisitors(self::DAY, self::DAY, ...$filter));
        }
    }

    private function check(Analytics $analytics, array $views, array $filter): void
    {
        $views = array_filter($views, fn ($view) => array_diff_assoc($filter, $view['dimensions']) === []);
        $people = fn (callable $fits) => count(array_unique(array_column(array_filter($views, $fits), 'visitor')));
        $arguments = [self::DAYS[0], self::DAY, 'dimensions' => array_map(fn ($one) => new Exactly($one), $filter)];
        $this->assertSame(
            [
                $people(fn () => true),
                $people(fn ($view) => $view['type'] === 'post'),
                array_map(fn ($day) => $people(fn ($view) => gmdate('Y-m-d', $view['at']) === $day), self::DAYS),
            ],
            [
                $analytics->visitors(...$arguments),
                $analytics->visitors(...$arguments, type: 'post'),
                array_values($analytics->dailyVisitors(...$arguments)),
            ],
            json_encode($filter),
        );
    }
}
