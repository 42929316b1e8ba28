<?php

declare(strict_types=1);

namespace Memcounter\Analytics\Write;

use Memcounter\Analytics\Replies;
use Memcounter\Analytics\Store;
use Memcounter\Analytics\View;
use Memcounter\Command;
use Memcounter\Recorded;
use Memcounter\RequestException;
use Memcounter\Wire\Connection;

/**
 * Writes any number of views to one daemon, in batches that fit a request. It also does what a
 * view may need first: it stores the settings, and admits new values.
 *
 * @internal
 */
final class BatchWriter
{
    private const VIEWS_MAX = 500;
    private const ADMITTED_MAX = 100_000;

    /** A batch is planned again only if another writer took one of its markers in between. */
    private const ATTEMPTS = 100;

    /** Whether any batch has been applied. */
    public bool $hasWritten = false;

    private readonly string $head;
    private readonly int $headCount;

    /** How many views the next batch gets, going by the length of the last. */
    private int $size = 100;
    private bool $isPrepared = false;
    private ?OldLayout $oldLayout = null;

    /** @var array<string, bool> by the key of a value: whether it is admitted */
    private array $admitted = [];

    public function __construct(
        private readonly Store $store,
        private readonly Connection $connection,
        private readonly string $route,
    ) {
        $guards = $store->deployment->guards();
        $this->head = implode(';', $guards);
        $this->headCount = count($guards);
    }

    /**
     * @param array<int, View> $views
     * @return array<int, Recorded> under the views' keys
     */
    public function write(array $views): array
    {
        if (!$this->isPrepared) {
            $this->prepare();
        }
        $old = [];
        foreach ($this->oldLayout === null ? [] : $views as $position => $view) {
            if (($result = $this->oldLayout?->record($view)) !== null) {
                $old[$position] = $result;
                $this->hasWritten = true;
                unset($views[$position]);
            }
        }
        $this->admit($views);
        $results = [];
        $positions = array_keys($views);
        $views = array_values($views);
        while (count($results) < count($views)) {
            array_push($results, ...$this->writeBatch(array_slice($views, count($results), $this->size)));
        }
        return $old + array_combine($positions, $results);
    }

    /** While layout 1 may have markers, the fingerprint is withheld, so that every view comes this way. */
    private function prepare(): void
    {
        $settings = $this->store->settings;
        if ($this->read(";get $settings->accepted") !== ['1']) {
            $settings->store($this->connection, $this->route);
            $this->oldLayout = OldLayout::ifAny($this->store, $this->connection, $this->route);
            if ($this->oldLayout === null) {
                $this->connection->batch([Command::set($settings->accepted, 1)], $this->route);
            }
        }
        $this->isPrepared = true;
    }

    /** @param array<View> $views */
    private function admit(array $views): void
    {
        if (count($this->admitted) > self::ADMITTED_MAX) {
            $this->admitted = [];
        }
        $quotas = $this->store->quotas;
        $doubtful = [];
        $unknown = [];
        foreach ($views as $position => $view) {
            foreach ($quotas->needs($view) as $kind => $key) {
                $isAdmitted = $this->admitted[$key] ?? null;
                if ($isAdmitted !== true) {
                    $doubtful[$position][$kind] = $key;
                }
                if ($isAdmitted === null) {
                    $unknown[$view->date][$kind][$key] = $key;
                }
            }
        }
        foreach ($unknown as $date => $kinds) {
            foreach ($kinds as $kind => $keys) {
                // Each key is sent twice.
                $size = intdiv(Replies::REQUEST_BYTES, 2 * (max(array_map(strlen(...), $keys)) + 10));
                foreach (array_chunk($keys, max(1, $size)) as $chunk) {
                    $this->askForAdmission($date, $kind, $chunk);
                }
            }
        }
        foreach ($doubtful as $position => $keys) {
            foreach ($keys as $kind => $key) {
                if (!$this->admitted[$key]) {
                    $quotas->refuse($views[$position], $kind);
                }
            }
        }
    }

    /**
     * Admits as many of the values as there is room for, provided that no other writer has meanwhile.
     *
     * @param list<string> $keys
     */
    private function askForAdmission(int $date, int $kind, array $keys): void
    {
        $quotas = $this->store->quotas;
        $counter = $quotas->counter($date, $kind);
        do {
            $answers = $this->read(";get $counter;get " . implode(';get ', $keys));
            $room = $quotas->limit($kind) - (int) array_shift($answers);
            $new = [];
            foreach ($keys as $position => $key) {
                $places = $quotas->places($kind, $key);
                if ($answers[$position] === 'N' && $places <= $room) {
                    $new[] = $key;
                    $room -= $places;
                }
                $this->admitted[$key] = $answers[$position] !== 'N' || end($new) === $key;
            }
            $stop = $new === [] ? null : Replies::firstLetter($this->send($quotas->admission($date, $kind, $new)));
        } while ($stop !== null && $stop[1] === 'F');
        if ($stop !== null) {
            throw Replies::foreign($this->store->root);
        }
    }

    /**
     * @param list<View> $views
     * @return list<Recorded> none if they are too many for one request
     */
    private function writeBatch(array $views): array
    {
        for ($attempt = 0; $attempt < self::ATTEMPTS; $attempt++) {
            $batch = new Batch($this->store->root, $views);
            $reads = $batch->reads();
            if (strlen($reads) > Replies::REQUEST_BYTES && count($views) > 1) {
                $this->size = intdiv(count($views), 2);
                return [];
            }
            $commands = $batch->plan($this->read($reads), $this->oldLayout?->limits($views) ?? []);
            $fitting = intdiv(count($views) * Replies::REQUEST_BYTES * 9, max(1, strlen($commands)) * 10);
            $this->size = max(1, min(self::VIEWS_MAX, $fitting));
            if (strlen($commands) > Replies::REQUEST_BYTES && count($views) > 1) {
                return [];
            }
            $stop = $commands === '' ? null : Replies::firstLetter($this->send($commands));
            if ($stop === null) {
                $this->hasWritten = $this->hasWritten || $commands !== '';
                return array_values($batch->results);
            }
            if ($stop[0] >= $this->headCount + $batch->guardCount) {
                throw Replies::notStored($this->store->root, $stop[1]);
            }
        }
        throw ($stop[1] ?? '') === 'I'
            ? Replies::foreign($this->store->root)
            : new RequestException('other writers keep taking the markers of these views: try again', false);
    }

    /** @return list<string> the answers */
    private function read(string $commands): array
    {
        try {
            return $commands === '' ? [] : array_slice(explode(';', $this->send($commands)), $this->headCount);
        } catch (RequestException $failure) {
            throw $failure->mayHaveBeenApplied ? new RequestException($failure->reason, false) : $failure;
        }
    }

    /** Sends the commands behind the guards of the deployment, and throws if those fail. */
    private function send(string $commands): string
    {
        $reply = $this->connection->request($this->head . $commands, $this->route);
        if ((Replies::firstLetter($reply)[0] ?? $this->headCount) < $this->headCount) {
            $this->store->deployment->checkWriter($this->route);
            $this->store->deployment->check();
            throw new RequestException("the shard label behind {$this->connection->address} has just changed", false);
        }
        return $reply;
    }
}
