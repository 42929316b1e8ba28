<?php

declare(strict_types=1);

namespace Memcounter\Analytics\Api;

use DateTimeInterface;
use Memcounter\Analytics\Import\AccessLog;
use Memcounter\Analytics\Import\CsvFile;
use Memcounter\Analytics\Import\JobWriter;
use Memcounter\Analytics\Import\LoggedViews;
use Memcounter\Analytics\Replies;
use Memcounter\Analytics\Upkeep\Eraser;
use Memcounter\Analytics\Upkeep\Health;
use Memcounter\Analytics\Upkeep\Migration;
use Memcounter\Analytics\Views;
use Memcounter\ConfigurationException;
use Memcounter\Imported;
use Memcounter\ImportException;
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
     * @return int how many views went, of all metrics
     */
    public function forget(string $type, mixed $id): int
    {
        $levels = [$this->views->name($type, 'subject type'), Views::id($id === self::NO_ID ? null : $id)];
        $eraser = new Eraser($this->store);
        return self::inSteps(static fn (): int => $eraser->forget(...$levels));
    }

    /**
     * Imports an access log in the combined format, plain or gzipped. Lines that were imported before do not count.
     *
     * @param ?\Closure(string): (array<mixed>|bool|null) $subject gives a path's type and id; null if it is no
     *     page, or true to treat it as usual
     * @param ?\Closure(string): mixed $progress hears a line of text now and then
     * @throws ImportException
     */
    public function importLog(string $path, ?\Closure $subject = null, ?\Closure $progress = null): Imported
    {
        $subject ??= static fn (): bool => true;
        $views = new LoggedViews($this->store->hasher, $this->dimensions, $this->views, $this->visits(), $subject);
        $log = new AccessLog(new JobWriter($this->store), $this->calendar, $views);
        return self::inSteps(static fn (): Imported => $log->import($path, $progress ?? self::quiet(...)));
    }

    /**
     * Imports daily aggregates. Days that were imported before with the same rows do not count.
     *
     * @param ?\Closure(string): mixed $progress
     * @throws ImportException
     */
    public function importCsv(string $path, ?\Closure $progress = null): Imported
    {
        $file = new CsvFile($path, $this->views, $this->dimensions);
        $writer = new JobWriter($this->store);
        return self::inSteps(static fn (): Imported => $file->import($writer, $progress ?? self::quiet(...)));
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
