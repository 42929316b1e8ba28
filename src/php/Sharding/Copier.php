<?php

declare(strict_types=1);

namespace Memcounter\Sharding;

use Memcounter\Client;
use Memcounter\Shards;
use Memcounter\Status;
use Memcounter\Wire\Pipeline;
use Memcounter\Wire\Syntax;
use RuntimeException;

/**
 * Copies counters, with their own deadlines and those of their branches, to new shards. The new
 * proxy picks the shard, so its hashing is not repeated here.
 *
 * @internal
 */
final class Copier
{
    /** @var array<string, true> the groups whose total need not be kept: something expires, or sketches were merged */
    public array $changing = [];

    /** @var array<int|string, string> the counters that every shard gets, as first seen */
    private array $copied = [];

    private readonly Pipeline $pipeline;

    /** @var ?array<int, string> the commands whose replies are awaited, while the next page is prepared */
    private ?array $inFlight = null;

    public function __construct(private readonly Shards $target, private readonly Routes $routes)
    {
        $this->pipeline = $target->proxy->pipeline();
    }

    public function copy(Client $daemon): void
    {
        $source = new Source($daemon);
        $anyExpires = $daemon->stats()['deadlines'] > 0;
        foreach ($source->pages() as $pairs) {
            $page = $this->routes->read($pairs);
            // Read again after the deadlines, a counter that has just expired is left out, not kept for good.
            $deadlines = $anyExpires ? $source->deadlines($page->keys) : [];
            $values = $anyExpires ? $source->ask('get', $page->keys) : $page->values;
            $merged = str_contains($pairs, Sketch::MARKER) ? $this->mergeSketches($page, $values) : [];
            $this->store($page, $values, $merged, $deadlines);
        }
        $this->finish();
    }

    /**
     * @param list<string> $values N for a counter that has expired
     * @param array<int, int> $merged by row: the words of sketches that replace those on a new shard
     * @param array<int|string, string> $deadlines commands by key
     */
    private function store(Page $page, array $values, array $merged, array $deadlines): void
    {
        $commands = [];
        foreach ($page->keys as $row => $key) {
            $value = $values[$row];
            $expire = $deadlines[$key] ?? '';
            if ($value === 'N' || $expire !== '' || isset($merged[$row])) {
                $this->changing[$page->group($row)] = true;
            }
            if ($value === 'N') {
                continue;
            }
            if ($page->routes[$row] === '') {
                $this->copyToAll($key, $value, $expire);
            } elseif (isset($merged[$row])) {
                $commands[$row] = "set $key $merged[$row]$expire";
            } else {
                // Adding, not setting, joins a counter that two spellings of its key had split.
                $commands[$row] = "inc $key $value$expire";
            }
        }
        $this->send($page, $commands);
    }

    /**
     * Several old shards may each have a part of one sketch, and its registers must not be added up.
     *
     * @param list<string> $values
     * @return array<int, int> by row: each word that a new shard already has, merged with it
     */
    private function mergeSketches(Page $page, array $values): array
    {
        $reads = [];
        foreach ($page->keys as $row => $key) {
            if (str_contains($key, Sketch::MARKER) && $page->routes[$row] !== '' && $values[$row] !== 'N') {
                $reads[$row] = "get $key";
            }
        }
        $rows = array_keys($reads);
        $merged = [];
        $this->send($page, $reads);
        foreach (explode(';', $this->finish()) as $position => $held) {
            if (is_numeric($held)) {
                $row = $rows[$position];
                $merged[$row] = Sketch::mergeWords((int) $held, (int) $values[$row]);
            }
        }
        return $merged;
    }

    /**
     * Neighbours with the same routing levels share a request, and all requests are sent at once.
     *
     * @param array<int, string> $commands by row
     */
    private function send(Page $page, array $commands): void
    {
        $requests = [];
        $routes = [];
        $last = -1;
        $lastLevels = null;
        foreach ($commands as $row => $text) {
            $levels = $page->routes[$row];
            if ($levels === $lastLevels && \strlen($requests[$last]) + \strlen($text) < Syntax::REQUEST_BYTES) {
                $requests[$last] .= ";$text";
            } else {
                $last++;
                $lastLevels = $levels;
                $requests[$last] = $text;
                $routes[$last] = Syntax::routeOf($levels);
            }
        }
        $this->finish();
        $this->pipeline->send($requests, $routes);
        $this->inFlight = $commands;
    }

    /** @return string the fields of the replies to the commands in flight */
    private function finish(): string
    {
        if ($this->inFlight === null) {
            return '';
        }
        $fields = $this->pipeline->receive();
        self::check($this->inFlight, $fields);
        $this->inFlight = null;
        return $fields;
    }

    private function copyToAll(string $key, string $value, string $expire): void
    {
        if (($this->copied[$key] ??= $value) !== $value) {
            throw new RuntimeException("the old shards disagree on $key, which is to be copied to all");
        }
        $request = "set $key $value$expire";
        foreach ($this->target->daemons as $daemon) {
            self::check([$request], $daemon->connection->request($request));
        }
    }

    /** @param array<string> $requests */
    private static function check(array $requests, string $fields): void
    {
        if (preg_match('/\b(?!N)[A-Z]+/', $fields, $found, PREG_OFFSET_CAPTURE) === 1) {
            [$letters, $offset] = $found[0];
            $command = explode(';', implode(';', $requests))[substr_count($fields, ';', 0, $offset)];
            $reason = Status::tryFrom($letters)?->reason() ?? "it answered $letters";
            throw new RuntimeException("a new shard refused $command: $reason");
        }
    }
}
