<?php

declare(strict_types=1);

namespace Example;

use InvalidArgumentException;
use Memcounter\RequestException;

const PERIODS = ['Today' => 1, '7 days' => 7, '30 days' => 30];

const BREAKDOWNS = [
    'source' => 'Traffic source', 'country' => 'Country', 'locale' => 'Locale',
    'device' => 'Device', 'browser' => 'Browser', 'os' => 'Operating system',
];

function showStatistics(): void
{
    $views = analytics();
    $query = array_filter($_GET, static fn (mixed $value): bool => is_string($value) && $value !== '');
    $filter = array_intersect_key($query, BREAKDOWNS + ['from' => 1, 'to' => 1, 'post' => 1])
        + ['from' => $views->today(29), 'to' => $views->today()];
    $dimensions = array_intersect_key($filter, BREAKDOWNS);
    $arguments = [$filter['from'], $filter['to'], 'post', $filter['post'] ?? null, $dimensions];

    $report = $error = null;
    try {
        $report = [
            'comparison' => $views->compare(...$arguments),
            'daily' => $views->daily(...$arguments),
            'top' => $views->top(...$arguments),
            'breakdowns' => array_map(
                static fn (string $dimension): array => $views->breakdown($dimension, ...$arguments),
                array_combine(array_keys(BREAKDOWNS), array_keys(BREAKDOWNS)),
            ),
        ];
    } catch (InvalidArgumentException | RequestException $failure) {
        http_response_code($failure instanceof RequestException ? 503 : 400);
        $error = $failure->getMessage();
    }
    $periods = array_map(
        static fn (int $days): array => ['from' => $views->today($days - 1), 'to' => $views->today()],
        PERIODS,
    );
    render('statistics', 'Statistics', compact('filter', 'periods', 'report', 'error'));
}

/** @param array<string, int|string|null> $filter */
function statisticsUrl(array $filter): string
{
    return '/stats?' . http_build_query($filter);
}

function change(int $now, int $before): string
{
    return $before === 0 ? 'against' : sprintf('%+.1f%% on', ($now - $before) / $before * 100);
}
