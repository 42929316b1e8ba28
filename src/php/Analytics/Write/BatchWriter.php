<?php

declare(strict_types=1);

namespace Memcounter\Analytics\Write;

use Memcounter\Analytics\Replies;
use Memcounter\Analytics\Store;
use Memcounter\Analytics\View;
use Memcounter\Recorded;
use Memcounter\RequestException;
use Memcounter\Wire\Connection;

/**
 * Writes any number of views to one daemon, in batches that fit a request. It also does what a
 * view may need first: it stores the settings, and has new values admitted.
 *
 * @internal
 */
final class BatchWriter
{
    private const VIEWS_MAX = 500;

    /** What a batch aims at. The rest of a request is for views that are longer than the last ones were. */
    private const BATCH_BYTES = 54_000;

    /** A batch is planned again only if another writer took one of its markers in between. */
    private const ATTEMPTS = 100;

    /** Whether any view has been written. */
    public bool $hasWritten = false;

    private readonly Channel $channel;
    private readonly Admissions $admissions;
    private readonly Spelling $spelling;

    /** How many views the next batch gets. */
    private int $size = 100;

    public function __construct(private readonly Store $store, Connection $connection, string $route)
    {
        $this->channel = new Channel($store->deployment, $connection, $route);
        $this->admissions = new Admissions($store, $this->channel);
        $this->spelling = new Spelling($store->root);
    }

    /**
     * @param array<int, View> $views
     * @return array<int, Recorded> under the views' keys
     */
    public function write(array $views): array
    {
        $this->channel->register($this->store->settings, current($views)->host ?? '');
        $this->admissions->apply($views);

        $queue = array_values($views);
        $written = [];
        while (count($written) < count($queue)) {
            array_push($written, ...$this->writeBatch(array_slice($queue, count($written), $this->size)));
        }
        return array_combine(array_keys($views), $written);
    }

    /**
     * @param list<View> $views
     * @return list<Recorded> none if they are too many for one request; the size is then smaller
     */
    private function writeBatch(array $views): array
    {
        for ($attempt = 0; $attempt < self::ATTEMPTS; $attempt++) {
            $batch = new Batch($this->spelling, $views);
            $reads = $batch->reads();
            if (strlen($reads) > Replies::REQUEST_BYTES && count($views) > 1) {
                $this->size = intdiv(count($views), 2);
                return [];
            }
            $commands = $batch->plan($this->channel->read($reads));
            $fitting = intdiv(count($views) * self::BATCH_BYTES, max(1, strlen($commands)));
            $this->size = max(1, min(self::VIEWS_MAX, $fitting));
            if (strlen($commands) > Replies::REQUEST_BYTES && count($views) > 1) {
                return [];
            }
            $stop = $this->channel->write($commands);
            if ($stop === null) {
                $this->hasWritten = $this->hasWritten || $commands !== '';
                return array_values($batch->results);
            }
            if ($stop[0] >= $batch->guardCount) {
                throw Replies::notStored($this->store->root, $stop[1]);
            }
        }
        throw ($stop[1] ?? '') === 'I'
            ? Replies::foreign($this->store->root)
            : new RequestException('other writers keep taking the markers of these views: try again', false);
    }
}
