<?php

declare(strict_types=1);

namespace Memcounter\Analytics\Write;

use Memcounter\Analytics\Layout;
use Memcounter\Analytics\View;

/**
 * Adds up what several views bring to each counter, so that a request has each only once.
 *
 * @internal
 */
final class Amounts
{
    /** @var array<int, array<string, int>> by section and further levels */
    private array $amounts = [];

    /** @param int $repeats how many of the view's count are not deduplicated */
    public function add(View $view, int $repeats): void
    {
        $amounts = &$this->amounts;
        $count = $view->count;
        foreach (Layout::counters($view) as $section => $levels) {
            $amounts[$section][$levels] = ($amounts[$section][$levels] ?? 0) + $count;
            if ($repeats > 0) {
                $twin = $section + Layout::REPEATS;
                $amounts[$twin][$levels] = ($amounts[$twin][$levels] ?? 0) + $repeats;
            }
        }
    }

    /** The increments, each after a semicolon. */
    public function commands(int $root): string
    {
        $commands = '';
        foreach ($this->amounts as $section => $amounts) {
            $increment = ";inc $root-$section-";
            foreach ($amounts as $levels => $amount) {
                $commands .= $amount === 1 ? $increment . $levels : "$increment$levels $amount";
            }
        }
        return $commands;
    }
}
