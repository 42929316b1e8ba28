<?php

declare(strict_types=1);

namespace Memcounter\Analytics\Upkeep;

use Memcounter\Analytics\Import\Job\Job;
use Memcounter\Analytics\Import\Job\Jobs;
use Memcounter\Analytics\Import\Job\JobWriter;
use Memcounter\Analytics\Import\Tally;
use Memcounter\Analytics\Layout;
use Memcounter\Analytics\LayoutOne;
use Memcounter\Analytics\Period;
use Memcounter\Analytics\Replies;
use Memcounter\Analytics\Store;
use Memcounter\Analytics\View;
use Memcounter\Client;
use Memcounter\Command;
use Memcounter\Dimension\Dimensions;
use Memcounter\Dimension\Origin;
use Memcounter\Sharding\Label;
use Memcounter\Wire\Syntax;

/**
 * Moves a history from layout 1 to layout 2. It first closes layout 1, which then cannot change.
 * Each shard's day is imported as a job, and deleted after that, so a run can stop anywhere.
 *
 * @internal
 */
final class Migration
{
    /** Where the levels of a key are, counted from 0. */
    private const DATE = 2;
    private const METRIC = 3;
    private const TYPE = 4;
    private const SLOT = 5;
    private const ID = 6;
    private const DIMENSIONS = 7;

    /** @var array<int, array<int|string, string>> the new levels by their place in the key, and the old level */
    private array $levels = [];

    /** @param \Closure(string): mixed $progress */
    public function __construct(private readonly Store $store, private readonly \Closure $progress)
    {
    }

    /** @return int how many aggregates it went through */
    public function run(): int
    {
        $this->store->deployment->check();
        $this->close();
        $moved = 0;
        foreach ($this->store->deployment->daemons as $daemon) {
            $name = Syntax::name('layout 1 of shard ' . Label::of($daemon)->index);
            while (($key = array_key_first($daemon->list("{$this->store->root}-" . LayoutOne::VIEWS, 1))) !== null) {
                $date = explode('-', "$key")[self::DATE];
                $moved += $this->moveDay($daemon, (new Jobs($this->store))->open((int) $date, $name));
                ($this->progress)(Period::format($date) . " of {$daemon->connection->address}: $moved aggregates");
            }
        }
        return $moved;
    }

    /** Every shard's settings are checked and carried over before any is closed. */
    private function close(): void
    {
        $daemons = $this->store->deployment->daemons;
        $zone = fn (Client $daemon): bool => $daemon->get(LayoutOne::zoneKey($this->store->root)) !== null;
        if (array_filter(array_map($zone, $daemons)) === []) {
            return;
        }
        foreach ($daemons as $daemon) {
            $this->store->settings->store($this->store->deployment, $daemon->connection, '0');
        }
        foreach ($daemons as $daemon) {
            Replies::numbers($daemon->batch(LayoutOne::close($this->store->root)));
        }
    }

    private function moveDay(Client $daemon, Job $job): int
    {
        $writer = new JobWriter($this->store, new Tally($this->store->quotas, new Dimensions([])));
        $writer->begin($job);
        $branch = fn (int $section): string => "{$this->store->root}-$section-$job->date";
        $skip = strlen($branch(LayoutOne::VIEWS));
        // The deduplicated are some of the same keys, in the same order.
        $deduplicated = $daemon->iterate($branch(LayoutOne::DEDUPLICATED));
        foreach ($daemon->iterate($branch(LayoutOne::VIEWS)) as $key => $count) {
            $view = $this->convert(explode('-', $key), (int) $count);
            if ($deduplicated->valid() && substr($deduplicated->key(), $skip) === substr($key, $skip)) {
                $view->deduplicated = (int) $deduplicated->current();
                $deduplicated->next();
            }
            $job->lines++;
            $writer->add($view, $job);
        }
        $writer->finish();
        $deletions = array_map(static fn (int $section) => Command::del($branch($section)), LayoutOne::SECTIONS);
        Replies::numbers($daemon->connection->batch($deletions, '0', $this->store->reportTimeout));
        return $job->lines;
    }

    /** @param list<string> $old the levels of an aggregate's key */
    private function convert(array $old, int $count): View
    {
        $dimensions = [];
        foreach (array_slice($old, self::DIMENSIONS, preserve_keys: true) as $place => $level) {
            $dimensions[] = $this->levels[$place][$level] ??= self::dimension($place - self::DIMENSIONS, (int) $level);
        }
        array_splice($dimensions, Dimensions::CAMPAIGN, 0, [Dimensions::UNKNOWN_LEVEL]);
        return new View(
            (int) $old[self::DATE],
            Layout::NO_HOUR,
            $this->levels[self::METRIC][$old[self::METRIC]] ??= self::name($old[self::METRIC]),
            $this->levels[self::TYPE][$old[self::TYPE]] ??= self::name($old[self::TYPE]),
            (int) $old[self::SLOT] === LayoutOne::SLOTS ? Layout::NO_ID : $old[self::ID],
            $dimensions,
            $count,
        );
    }

    private static function name(string $level): string
    {
        return Syntax::level(LayoutOne::unpack((int) $level));
    }

    private static function dimension(int $position, int $level): string
    {
        $value = LayoutOne::value($position, $level);
        return Syntax::level($position === Dimensions::ORIGIN ? Origin::of($value)->text() : $value);
    }
}
