<?php

declare(strict_types=1);

namespace Memcounter\Tests\Support;

use Memcounter\Analytics;
use Memcounter\Exactly;
use Memcounter\Recorded;
use PHPUnit\Framework\Assert;

/** Seeded views, and the plainest possible model of what the reports must say about them. */
final class History
{
    private const VALUES = [
        'locale' => ['uk', 'uk-UA', 'en-US', 'unknown'],
        'country' => ['UA', 'PL', 'other', 'unknown'],
        'device' => ['mobile', 'desktop'],
        'browser' => ['chrome', 'firefox', 'unknown'],
        'os' => ['linux', 'ios'],
        'source' => ['google', 'search', 'direct', 'referral'],
        'referrer' => ['example.org', 'google.de', 'unknown'],
        'campaign' => ['spring-sale', '2026', 'a "b";c', 'unknown'],
    ];
    private const TYPES = ['post', 'App\Models\BlogPost', '42'];

    /** The first is much the busiest. */
    private const IDS = [
        42, 42, 42, 42, null, 0, PHP_INT_MAX, '18446744073709551615', '18446744073709551616', '042', '-5', '*', 'none',
        '/blog/привіт', "\0\xff\";=,\n", 'other',
    ];
    private const DAYS = ['2026-12-29', '2026-12-30', '2026-12-31', '2027-01-01', '2027-01-02', '2027-01-03'];

    private array $calls = [];
    private array $views = [];
    private array $seen = [];
    private int $events = 0;

    public function __construct(int $seed)
    {
        mt_srand($seed);
    }

    /** Most views go one by one, and the others in batches. */
    public function record(Analytics $analytics, int $count): self
    {
        while ($count > 0) {
            $size = min($count, mt_rand(0, 30) ? 1 : mt_rand(2, 40));
            [$calls, $expected] = [[], []];
            for (; count($calls) < $size; $count--) {
                [$calls[], $expected[]] = $this->invent();
            }
            $results = $size === 1 ? [$analytics->record(...$calls[0])] : $analytics->recordMany($calls);
            Assert::assertSame($expected, $results);
        }
        return $this;
    }

    public function forget(Analytics $analytics, string $type, int|string|null $id): self
    {
        $goes = fn ($view) => $view['type'] === $type && $view['id'] === $id;
        $views = array_sum(array_column(array_filter($this->views, $goes), 'count'));
        Assert::assertSame($views, $analytics->forget($type, $id ?? Analytics::NO_ID));
        $this->views = array_filter($this->views, fn ($view) => !$goes($view));
        $this->calls = array_filter($this->calls, fn ($call) => !$goes($call[0]));
        $this->seen = array_filter($this->seen, fn ($call) => !$goes($call));
        return $this;
    }

    /** Every event and visitor must still be known. The views that this adds join the model. */
    public function checkMarkers(Analytics $analytics): void
    {
        foreach ($this->calls as [$call, $view]) {
            Assert::assertSame(Recorded::Retry, $analytics->record(...$call));
            Assert::assertSame(Recorded::View, $analytics->record(...['eventId' => null] + $call));
            $this->views[] = ['first' => false] + $view;
        }
    }

    /** Compares every report, under no filter and under random ones. */
    public function check(Analytics $analytics, int $rounds = 12): void
    {
        $this->checkReports($analytics, self::DAYS, []);
        for ($round = 0; $round < $rounds; $round++) {
            $filter = array_filter([
                'type' => $type = mt_rand(0, 2) ? self::pick(self::TYPES) : null,
                'id' => $type && mt_rand(0, 1) ? self::pick(self::IDS) ?? Analytics::NO_ID : null,
                'dimensions' => array_map(self::pick(...), array_filter(self::VALUES, fn () => mt_rand(0, 5) === 0)),
                'metric' => mt_rand(0, 4) ? null : 'likes',
            ], fn ($value) => $value !== null);
            $this->checkReports($analytics, array_slice(self::DAYS, mt_rand(0, 3), mt_rand(1, 4)), $filter);
        }
    }

    private function invent(): array
    {
        $day = self::pick(array_diff(self::DAYS, ['2027-01-02']));
        $hour = self::pick([0, 14, 23]);
        $call = [
            'type' => self::pick(self::TYPES),
            'id' => mt_rand(0, 2) ? self::pick(self::IDS) : mt_rand(1, 60),
            'dimensions' => array_map(self::pick(...), self::VALUES),
            'visitor' => mt_rand(0, 4) ? mt_rand(1, 6) : null,
            'eventId' => 'event ' . $this->events++,
            'at' => strtotime("$day $hour:30 Europe/Kyiv"),
            'metric' => mt_rand(0, 5) ? 'views' : 'likes',
            'count' => mt_rand(0, 9) ? 1 : 3,
        ];
        $visit = "$day $call[metric] $call[type] $call[id] $call[visitor]";
        $first = $call['visitor'] !== null && !isset($this->seen[$visit]);
        $this->seen[$visit] = $call;
        $this->views[] = $view = ['day' => $day, 'hour' => $hour, 'first' => $first] + $call + $call['dimensions'];
        $this->calls[] = [$call, $view];
        return [$call, $first ? Recorded::FirstView : Recorded::View];
    }

    private function checkReports(Analytics $analytics, array $days, array $filter): void
    {
        $views = array_filter($this->views, fn ($view) => in_array($view['day'], $days) && self::fits($view, $filter));
        $arguments = ['from' => $days[0], 'to' => end($days)] + $filter;
        $context = var_export($arguments, true);
        $arguments['dimensions'] = array_map(fn ($value) => new Exactly($value), $filter['dimensions'] ?? []);

        Assert::assertSame(self::figures($views), $analytics->total(...$arguments), $context);

        $daily = array_replace(array_fill_keys($days, self::figures([])), self::by($views, fn ($view) => $view['day']));
        Assert::assertSame($daily, $analytics->daily(...$arguments), $context);

        foreach (array_keys(self::VALUES) as $dimension) {
            $rows = self::by($views, fn ($view) => $view[$dimension]);
            uksort($rows, fn ($a, $b) => $rows[$b]['views'] <=> $rows[$a]['views'] ?: strcmp("$a", "$b"));
            Assert::assertSame($rows, $analytics->breakdown($dimension, ...$arguments), $context);
        }

        if (($filter['id'] ?? null) !== Analytics::NO_ID) {
            foreach (['views' => 4, 'deduplicated' => 25] as $by => $limit) {
                $offset = mt_rand(0, 1) * mt_rand(1, 9);
                $top = $analytics->top(...$arguments, limit: $limit, by: $by, offset: $offset);
                Assert::assertSame(array_slice(self::ranking($views, $by), $offset, $limit), $top, $context);
            }
        }
        if ($arguments['dimensions'] === []) {
            self::checkVisits($analytics, $days, array_diff_key($filter, ['dimensions' => 0]), $views);
        }
    }

    /** Sketches of so few visitors are exact. */
    private static function checkVisits(Analytics $analytics, array $days, array $filter, array $views): void
    {
        $visitors = fn ($views) => count(array_unique(array_filter(array_column($views, 'visitor'))));
        $ofDay = fn ($day) => array_filter($views, fn ($view) => $view['day'] === $day);
        Assert::assertSame($visitors($views), $analytics->visitors($days[0], end($days), ...$filter));
        Assert::assertSame(
            array_combine($days, array_map($visitors, array_map($ofDay, $days))),
            $analytics->dailyVisitors($days[0], end($days), ...$filter),
        );
        $hours = self::by($ofDay($days[0]), fn ($view) => $view['hour']);
        Assert::assertSame(
            array_replace(array_fill(0, 24, self::figures([])), $hours),
            $analytics->hourly($days[0], ...$filter),
        );
    }

    private static function ranking(array $views, string $by): array
    {
        $subjects = [];
        foreach ($views as $view) {
            if ($view['id'] !== null) {
                $isNumber = is_int($view['id']) || $view['id'] === '18446744073709551615';
                $subjects[sprintf($isNumber ? '%-30s a%020s' : '%-30s b%s', $view['type'], $view['id'])][] = $view;
            }
        }
        ksort($subjects, SORT_STRING);
        $row = fn ($own) => ['type' => $own[0]['type'], 'id' => $own[0]['id']] + self::figures($own);
        $rows = array_map($row, $subjects);
        usort($rows, fn ($a, $b) => $b[$by] <=> $a[$by]);
        return array_values(array_filter($rows, fn ($row) => $row[$by] > 0));
    }

    private static function fits(array $view, array $filter): bool
    {
        $wanted = ($filter['dimensions'] ?? []) + $filter + ['metric' => 'views'];
        unset($wanted['dimensions']);
        $view['id'] ??= Analytics::NO_ID;
        return array_filter($wanted, fn ($value, $name) => $view[$name] !== $value, ARRAY_FILTER_USE_BOTH) === [];
    }

    private static function by(array $views, callable $key): array
    {
        $groups = [];
        foreach ($views as $view) {
            $groups[$key($view)][] = $view;
        }
        return array_map(self::figures(...), $groups);
    }

    private static function figures(array $views): array
    {
        return [
            'views' => array_sum(array_column($views, 'count')),
            'deduplicated' => array_sum(array_column($views, 'first')),
        ];
    }

    private static function pick(array $choices): mixed
    {
        return $choices[array_rand($choices)];
    }
}
