<?php

declare(strict_types=1);

namespace Memcounter\Tests\Support;

use Memcounter\Analytics;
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
        'source' => ['google', 'direct', 'referral'],
    ];
    private const TYPES = ['post', 'category', 'z9_'];

    /** Several share a slot, and the first is much the busiest. */
    private const IDS = [
        42, 42, 42, 42, null, 0, 1039, 997, 996, 1994, PHP_INT_MAX, '9223372036854775808', '18446744073709551615',
    ];
    private const DAYS = ['2026-12-29', '2026-12-30', '2026-12-31', '2027-01-01', '2027-01-02', '2027-01-03'];

    private array $calls = [];
    private array $views = [];
    private array $seen = [];

    public function __construct(int $seed)
    {
        mt_srand($seed);
    }

    public function record(Analytics $analytics, int $count): self
    {
        for ($i = 0; $i < $count; $i++) {
            $day = self::pick(array_diff(self::DAYS, ['2027-01-02']));
            $call = [
                'type' => self::pick(self::TYPES),
                'id' => mt_rand(0, 2) ? self::pick(self::IDS) : mt_rand(1, 60),
                'dimensions' => array_map(self::pick(...), self::VALUES),
                'visitor' => mt_rand(0, 4) ? mt_rand(1, 6) : null,
                'eventId' => 'event ' . count($this->calls),
                'at' => strtotime("$day 12:00 UTC"),
                'metric' => mt_rand(0, 5) ? 'views' : 'likes',
            ];
            $visit = "$day $call[metric] $call[type] $call[id] $call[visitor]";
            $first = $call['visitor'] !== null && !isset($this->seen[$visit]);
            $this->seen[$visit] = true;
            $this->calls[] = $call;
            $this->views[] = ['day' => $day, 'first' => $first] + $call + $call['dimensions'];
            Assert::assertSame($first ? Recorded::FirstView : Recorded::View, $analytics->record(...$call));
        }
        return $this;
    }

    /** Every event and visitor must still be known. The views that this adds join the model. */
    public function checkMarkers(Analytics $analytics): void
    {
        foreach ($this->calls as $position => $call) {
            Assert::assertSame(Recorded::Retry, $analytics->record(...$call));
            Assert::assertSame(Recorded::View, $analytics->record(...['eventId' => null] + $call));
            $this->views[] = ['first' => false] + $this->views[$position];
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

    private function checkReports(Analytics $analytics, array $days, array $filter): void
    {
        $views = array_filter($this->views, fn ($view) => in_array($view['day'], $days) && self::fits($view, $filter));
        $arguments = ['from' => $days[0], 'to' => end($days)] + $filter;
        $context = json_encode($arguments);

        Assert::assertSame(self::figures($views), $analytics->total(...$arguments), $context);

        $daily = array_replace(array_fill_keys($days, self::figures([])), self::by($views, fn ($view) => $view['day']));
        Assert::assertSame($daily, $analytics->daily(...$arguments), $context);

        foreach (array_keys(self::VALUES) as $dimension) {
            $rows = self::by($views, fn ($view) => $view[$dimension]);
            uksort($rows, fn ($a, $b) => [$rows[$b]['views'], $a] <=> [$rows[$a]['views'], $b]);
            Assert::assertSame($rows, $analytics->breakdown($dimension, ...$arguments), $context);
        }

        if (($filter['id'] ?? null) !== Analytics::NO_ID) {
            foreach (['views' => 4, 'deduplicated' => 25] as $by => $limit) {
                $top = $analytics->top(...$arguments, limit: $limit, by: $by);
                Assert::assertSame(array_slice(self::ranking($views, $by), 0, $limit), $top, $context);
            }
        }
    }

    private static function ranking(array $views, string $by): array
    {
        $subjects = [];
        foreach ($views as $view) {
            if ($view['id'] !== null) {
                $subjects[sprintf('%-12s %020s', $view['type'], $view['id'])][] = $view;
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
        return ['views' => count($views), 'deduplicated' => count(array_filter(array_column($views, 'first')))];
    }

    private static function pick(array $choices): mixed
    {
        return $choices[array_rand($choices)];
    }
}
