<?php

declare(strict_types=1);

namespace Memcounter\Analytics\Api;

use DateTimeInterface;
use InvalidArgumentException;
use Memcounter\Analytics\Import\Importer;
use Memcounter\Analytics\Replies;
use Memcounter\Analytics\Upkeep\Eraser;
use Memcounter\Analytics\Upkeep\Health;
use Memcounter\Analytics\Upkeep\Migration;
use Memcounter\Analytics\Views;
use Memcounter\ConfigurationException;
use Memcounter\Imported;
use Memcounter\ImportException;
use Memcounter\ImportOptions;
use Memcounter\Level;
use Memcounter\RequestException;

/** The methods of Analytics that remove, import or move history. Each takes many requests, and is safe to run again. */
trait Upkeep
{
    /**
     * Removes every day before the given one, of all metrics.
     *
     * @return int how many aggregates went
     */
    public function prune(string|DateTimeInterface $before): int
    {
        $date = $this->calendar->period($before, $before)->bounds()[0];
        $eraser = new Eraser($this->store);
        return self::inSteps(static fn (): int => $eraser->prune($date));
    }

    /**
     * Removes one subject from every report, as if it had never been viewed.
     *
     * @param int|string|\Stringable $id
     * @param bool $prefix whether to remove every subject whose id is a text that starts so
     * @return int how many views went, of all metrics
     */
    public function forget(string $type, mixed $id, bool $prefix = false): int
    {
        if ($prefix && (!is_string($id) || $id === '')) {
            throw new InvalidArgumentException('a prefix is a text that is not empty');
        }
        $level = $prefix ? Level::prefix("$id")->text : Views::id($id === self::NO_ID ? null : $id);
        $type = $this->views->name($type, 'subject type');
        $eraser = new Eraser($this->store);
        return self::inSteps(static fn (): int => $eraser->forget($type, $level));
    }

    /**
     * Imports an access log, plain or gzipped. Lines that were imported before do not count.
     *
     * @param ?\Closure(string, bool, string): (array<mixed>|bool|null) $subject takes a path, whether its query has
     *     a signature, and its host or ''. It gives the type and the id; null if it is no page, or true to treat it
     *     as usual
     * @param ?\Closure(string): mixed $progress hears a line of text now and then
     * @throws ImportException
     */
    public function importLog(
        string $path,
        ?\Closure $subject = null,
        ?\Closure $progress = null,
        ImportOptions $options = new ImportOptions(),
    ): Imported {
        $importer = $this->importer($options, $subject, $progress);
        return self::inSteps(fn (): Imported => $importer->log($path, $this->calendar));
    }

    /**
     * Imports daily aggregates. Days that were imported before with the same rows do not count.
     *
     * @param ?\Closure(string): mixed $progress
     * @param ?\Closure(string, bool, string): (array<mixed>|bool|null) $subject as for a log, for the rows of pages
     * @throws ImportException
     */
    public function importCsv(
        string $path,
        ?\Closure $progress = null,
        ImportOptions $options = new ImportOptions(),
        ?\Closure $subject = null,
    ): Imported {
        $importer = $this->importer($options, $subject, $progress);
        return self::inSteps(static fn (): Imported => $importer->csv($path));
    }

    /**
     * Moves a history that release 1.0.0 wrote into today's layout. After a failure, call it again.
     *
     * @param ?\Closure(string): mixed $progress
     * @return int how many aggregates it moved
     */
    public function migrate(?\Closure $progress = null): int
    {
        return self::inSteps((new Migration($this->store, $progress ?? self::quiet(...)))->run(...));
    }

    /** @return list<string> sentences on what looks wrong with the set-up, such as a proxy that hides the visitors */
    public function warnings(): array
    {
        $date = fn (int $daysAgo): int => (int) str_replace('-', '', $this->today($daysAgo));
        return (new Health($this->store))->warnings([$date(0), $date(1)]);
    }

    /** Makes the history this application's, after both its secret and its domain have changed. */
    public function claim(): void
    {
        $settings = $this->store->settings;
        $this->store->deployment->check();
        foreach ($this->store->deployment->daemons as $daemon) {
            $stored = Replies::pairs($daemon->batch([$settings->read()])[0]);
            Replies::numbers($daemon->batch($settings->applications($stored)->claim()));
        }
    }

    private function importer(ImportOptions $options, ?\Closure $subject, ?\Closure $progress): Importer
    {
        return new Importer($this->store, $this->dimensions, $this->views, $this->site, $options, $subject, $progress);
    }

    /**
     * Runs work of many requests. When one fails, those before it stand.
     *
     * @template T
     * @param \Closure(): T $work
     * @return T
     */
    private static function inSteps(\Closure $work): mixed
    {
        try {
            return $work();
        } catch (RequestException $failure) {
            throw $failure instanceof ConfigurationException
                ? $failure
                : new RequestException("$failure->reason; run it again for the rest", true);
        }
    }

    private static function quiet(string $progress): void
    {
    }
}
