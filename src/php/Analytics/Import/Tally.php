<?php

declare(strict_types=1);

namespace Memcounter\Analytics\Import;

use Memcounter\Analytics\Period;
use Memcounter\Analytics\Quotas;
use Memcounter\Analytics\View;
use Memcounter\Dimension\Dimensions;
use Memcounter\Imported;
use Memcounter\ImportOptions;
use Memcounter\Wire\Syntax;

/**
 * Counts what becomes of a file's lines.
 *
 * @internal
 */
final class Tally
{
    private const VALUES_MAX = 1000;
    private const DAYS_MAX = 3;
    private const OPEN = [
        Quotas::REFERRERS => 'referrer', Quotas::CAMPAIGNS => 'campaign', Quotas::PATHS => 'path',
        Quotas::SOURCES => 'source',
    ];

    /** @var array<int, int> views by date */
    public array $days = [];
    public int $known = 0;

    /** @var array<string, true> */
    private array $notes = [];

    /** @var array<string, int> */
    private array $reasons = [];
    private int $unreadable = 0;
    private ?int $firstUnreadable = null;

    /** @var array<string, array<int|string, int>> */
    private array $other = [];

    /** @var array<int, array<string, int>> by date and key: what the quotas of a day would hold */
    private array $places = [];

    public function __construct(private readonly Quotas $quotas, private readonly Dimensions $dimensions)
    {
    }

    public function skip(string $reason): void
    {
        $this->reasons[$reason] = ($this->reasons[$reason] ?? 0) + 1;
    }

    public function unreadable(int $line): void
    {
        $this->unreadable++;
        $this->firstUnreadable ??= $line;
    }

    public function note(string $sentence): void
    {
        $this->notes[$sentence] = true;
    }

    /** Counts a view of a dry run, and finds what in it would be "other" on a day that has nothing yet. */
    public function preview(View $view): void
    {
        $this->days[$view->date] = ($this->days[$view->date] ?? 0) + $view->count;
        $this->findOthers($view);
        if (!isset($this->places[$view->date]) && count($this->places) === self::DAYS_MAX) {
            unset($this->places[array_key_first($this->places)]);
        }
        foreach ($this->quotas->openValues($view) as $kind => $value) {
            if (!$this->admits($view, $kind, $value)) {
                $this->addOther(self::OPEN[$kind], rtrim((string) Syntax::readLevel($value), '/'), $view->count);
            }
        }
    }

    /** Counts the values of a view that are outside their dimension's set. */
    public function findOthers(View $view): void
    {
        foreach ($this->dimensions->others($view->dimensions) as $name) {
            $this->addOther($name, $view->given[$name] ?? '', $view->count);
        }
    }

    public function result(ImportOptions $options): Imported
    {
        ksort($this->days);
        arsort($this->reasons);
        array_walk($this->other, static fn (array &$values): bool => arsort($values));
        return new Imported(
            array_sum($this->days),
            $this->known,
            array_sum($this->reasons),
            $this->unreadable,
            $this->firstUnreadable,
            array_combine(array_map(Period::format(...), array_keys($this->days)), $this->days),
            $this->reasons,
            $options->undo ? [] : $this->other,
            array_keys($this->notes),
            $options,
        );
    }

    private function admits(View $view, int $kind, string $value): bool
    {
        $day = &$this->places[$view->date];
        $key = "$kind-$value";
        if (isset($day[$key])) {
            return true;
        }
        $limits = $this->quotas->limits($view->date, $kind, $value);
        $places = $this->quotas->places($kind, $value);
        // As in the daemon, a flood of values that wait takes only so much memory.
        $cell = 'waiting ' . crc32($key) % (1 << 18);
        foreach ($limits as $counter => $limit) {
            if (($day[$cell] ?? 0) + $view->count < Quotas::price(($day[$counter] ?? 0) + $places, $limit)) {
                $day[$cell] = ($day[$cell] ?? 0) + $view->count;
                return false;
            }
        }
        foreach ([$key, ...array_keys($limits)] as $counter) {
            $day[$counter] = ($day[$counter] ?? 0) + $places;
        }
        return true;
    }

    private function addOther(string $dimension, string $value, int $views): void
    {
        $hasRoom = isset($this->other[$dimension][$value]) || count($this->other[$dimension] ?? []) < self::VALUES_MAX;
        $value = $hasRoom ? $value : '';
        $this->other[$dimension][$value] = ($this->other[$dimension][$value] ?? 0) + $views;
    }
}
