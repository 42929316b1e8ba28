<?php

declare(strict_types=1);

namespace Memcounter\Analytics\Import;

use Memcounter\Analytics\Layout;
use Memcounter\Analytics\Period;
use Memcounter\Analytics\Report\Reader;
use Memcounter\Analytics\Store;
use Memcounter\Command;
use Memcounter\ImportException;

/**
 * Finds the views that a file could double, and tells the owner of them.
 *
 * @internal
 */
final class Overlaps
{
    public const SKIPPED = 'days that have views';

    private readonly Reader $reader;

    public function __construct(Store $store, private readonly Tally $tally, private readonly bool $isDryRun)
    {
        $this->reader = new Reader($store);
    }

    /** @param string $metric a spelled level */
    public function views(int $date, string $metric): int
    {
        $pattern = "{$this->reader->root}-" . Layout::BY_SOFTWARE . "-$date-$metric";
        return array_sum($this->reader->merged(Command::group($pattern, 1)));
    }

    /** Whether the site has recorded views on that day, or it has some from CSV or release 1.0.0, without an hour. */
    public function hasUnloggedViews(int $date): bool
    {
        $root = $this->reader->root;
        $has = fn (string $pattern): bool => $this->reader->merged(Command::list("$root-$pattern", 1)) !== [];
        return $has(Layout::RECORDED_DAYS . "-$date")
            || $has(Layout::SUBJECTS . "-$date-\"views\"-*-*-" . Layout::NO_HOUR);
    }

    /**
     * Throws if there are any such days. A dry run only says that it would.
     *
     * @param array<int, int> $days views by date
     * @param string $options those beside --add and --skip, as a part of the sentence that offers them
     */
    public function refuse(string $path, array $days, string $options = ''): void
    {
        if ($days === []) {
            return;
        }
        $complaint = 'The history already has ' . self::describe($days) . ', which this file could double.'
            . " Give $options--add to add to them, or --skip to leave them out";
        if (!$this->isDryRun) {
            throw new ImportException("$path: $complaint. Nothing was imported");
        }
        $this->tally->note("As it is, this import would be refused. $complaint.");
    }

    /** @param array<int, int> $days views by date */
    public function noteSkipped(array $days): void
    {
        if ($days !== []) {
            $this->tally->note('Left as they are: ' . self::describe($days) . '. Give --add to add to them.');
        }
    }

    /** @param non-empty-array<int, int> $days views by date */
    private static function describe(array $days): string
    {
        [$first, $last] = [Period::format(min(array_keys($days))), Period::format(max(array_keys($days)))];
        $when = count($days) === 1 ? $first : count($days) . " days from $first to $last";
        return array_sum($days) . " views on $when";
    }
}
