<?php

declare(strict_types=1);

namespace Memcounter\Sharding;

use Memcounter\Client;
use Memcounter\Wire\Syntax;
use RuntimeException;

/**
 * Reads all of an old shard in bulk. Keys stay the text that the daemon gave, so they need no check.
 *
 * @internal
 */
final class Source
{
    /** Counters. Longer pages are slower, since twemproxy takes a 16 KB buffer for each request in flight. */
    private const PAGE = 1000;

    /** With many more in a request, the daemon would fork to answer it. */
    private const COUNTS_PER_REQUEST = 100;

    /** Every root but the label's: the numbers, then the names. */
    private const ROOTS = [Label::OTHER_ROOTS, '""*'];

    private const LAST_LEVEL = '/-(?:[0-9]++|"[^"]*+")$/D';

    /** @param list<self> $others the rest of the old set */
    private function __construct(public readonly Client $daemon, private readonly array $others = [])
    {
    }

    /**
     * @param list<Client> $daemons
     * @return list<self>
     */
    public static function set(array $daemons): array
    {
        $alone = array_map(static fn (Client $daemon): self => new self($daemon), $daemons);
        $sources = [];
        foreach ($daemons as $position => $daemon) {
            $sources[] = new self($daemon, array_values(array_diff_key($alone, [$position => true])));
        }
        return $sources;
    }

    /**
     * @param string $command list, or buckets
     * @return \Generator<string, string> its answers, none of them empty, by their requests
     */
    public function lists(string $command = 'list'): \Generator
    {
        foreach (self::ROOTS as $pattern) {
            $request = $first = "$command $pattern " . self::PAGE;
            while (($pairs = $this->pairs($request)) !== '') {
                yield $request => $pairs;
                $comma = strrpos($pairs, ',');
                $request = "$first " . strstr($comma === false ? $pairs : substr($pairs, $comma + 1), '=', true);
            }
        }
    }

    /** @return \Generator<Page> */
    public function pages(Routes $routes): \Generator
    {
        ['deadlines' => $deadlines, 'indexes' => $indexes] = $this->daemon->stats();
        foreach (['list' => false, 'buckets' => true] as $command => $hasBuckets) {
            foreach ($this->lists($command) as $request => $pairs) {
                $page = $routes->read($pairs);
                $keys = $page->keys;
                $marks = $deadlines + $indexes > 0 ? $this->marks($keys, $deadlines > 0, $indexes > 0) : [];
                // A key that expired before its deadline was read is left out, not kept for good.
                if ($deadlines > 0 && ($again = $this->pairs($request)) !== $pairs) {
                    $keys = array_intersect($keys, (array) preg_replace('/=.*/s', '', explode(',', $again)));
                }
                // A list shows a bucket as a 0.
                $zeros = $this->ask('get', array_intersect_key($keys, array_intersect($page->values, ['0'])));
                $keys = array_diff_key($keys, array_intersect($zeros, ['N']));
                yield new Page($keys, $page->values, $page->routes, $marks, $hasBuckets);
            }
        }
    }

    /**
     * @param array<int, string> $keys
     * @return array<int, string> the command's answer for each, in the same rows
     */
    public function ask(string $command, array $keys): array
    {
        if ($keys === []) {
            return [];
        }
        // A key from a reply has no semicolon, so the text can be cut at any.
        $text = "$command " . implode(";$command ", $keys) . ';';
        $replies = '';
        for ($start = 0; $start < strlen($text); $start = $end + 1) {
            $end = strrpos(substr($text, $start, Syntax::REQUEST_BYTES), ';')
                ?: throw new RuntimeException('a key is too long to copy: ' . Syntax::quote(substr($text, $start)));
            $end += $start;
            $replies .= $this->daemon->connection->request(substr($text, $start, $end - $start + 1));
        }
        return array_combine(array_keys($keys), explode(';', substr($replies, 0, -1)));
    }

    private function pairs(string $request): string
    {
        $pairs = $this->daemon->connection->request($request);
        if ($pairs !== 'N' && !str_contains($pairs, '=')) {
            $address = $this->daemon->connection->address;
            throw new RuntimeException("$address answered a list with " . Syntax::quote($pairs));
        }
        return $pairs === 'N' ? '' : $pairs;
    }

    /**
     * @param array<int, string> $keys
     * @return array<int|string, string> as Page has them
     */
    private function marks(array $keys, bool $anyExpires, bool $anyIndexed, bool $areBranches = false): array
    {
        $parents = preg_filter(self::LAST_LEVEL, '', $keys);
        $inherited = $parents === [] ? [] : $this->marks(array_unique($parents), $anyExpires, $anyIndexed, true);
        $lifetimes = $anyExpires ? $this->lifetimes($keys, $areBranches) : [];
        $kinds = $anyIndexed && $areBranches ? array_diff($this->ask('indexed', $keys), ['N']) : [];
        $marks = [];
        foreach ($keys as $row => $key) {
            $marks[$key] = (isset($parents[$row]) ? $inherited[$parents[$row]] : '')
                . (isset($lifetimes[$row]) ? ";expire $key $lifetimes[$row]" : '')
                . (isset($kinds[$row]) ? ";index $key $kinds[$row]" : '');
        }
        return $marks;
    }

    /**
     * Several shards may have parts of a branch, each with its own deadline. So that nothing expires
     * early, the latest holds for all, and none if any part has none.
     *
     * @param array<int, string> $keys
     * @return array<int, int> seconds, in the rows of the keys that expire
     */
    private function lifetimes(array $keys, bool $areBranches): array
    {
        $lifetimes = array_map(intval(...), array_diff($this->ask('ttl', $keys), ['N']));
        foreach ($this->others as $other) {
            $theirs = $other->ask('ttl', array_intersect_key($keys, $lifetimes));
            foreach (array_diff($theirs, ['N']) as $row => $seconds) {
                $lifetimes[$row] = max($lifetimes[$row], (int) $seconds);
            }
            $without = array_intersect_key($keys, array_intersect($theirs, ['N']));
            $lifetimes = array_diff_key($lifetimes, $other->existing($without, $areBranches));
        }
        return $lifetimes;
    }

    /**
     * @param array<int, string> $keys
     * @return array<int, string> something in the rows of those that the daemon has
     */
    private function existing(array $keys, bool $areBranches): array
    {
        if (!$areBranches) {
            return array_diff($this->ask('get', $keys), ['N']);
        }
        $counts = [];
        foreach (array_chunk($keys, self::COUNTS_PER_REQUEST, true) as $some) {
            $counts += $this->ask('count', $some);
        }
        return array_diff($counts, ['0']);
    }
}
