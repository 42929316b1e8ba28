<?php

declare(strict_types=1);

namespace Memcounter\Sharding;

use Memcounter\Wire\Decimal;
use RuntimeException;

/**
 * Reads every value, deadline and index of the old shards back through the new proxy, as a client
 * would find it.
 *
 * @internal
 */
final class Comparer
{
    /**
     * @param list<Source> $sources
     * @param array<int|string, string> $joined as the Copier has them
     */
    public function __construct(
        private readonly array $sources,
        private readonly Target $target,
        private readonly array $joined,
    ) {
    }

    /** @return int how many counters were compared */
    public function compare(Routes $routes): int
    {
        $count = 0;
        foreach ($this->sources as $source) {
            $started = hrtime(true);
            foreach ($source->pages($routes) as $page) {
                $this->comparePage($source, $page, $started);
                $count += count($page->keys);
                $started = hrtime(true);
            }
        }
        return $count;
    }

    /** @param int $started when the old shard was first asked about the page */
    private function comparePage(Source $source, Page $page, int $started): void
    {
        $reads = [];
        $expected = [];
        foreach ($page->keys as $row => $key) {
            $reads[$row] = "{$page->kind($row)->read()} $key";
            $expected[$reads[$row]] = $page->values[$row];
            foreach (array_slice(explode(';', $page->marks[$key] ?? ''), 1) as $mark) {
                [$verb, $rest] = explode(' ', $mark, 2);
                $end = (int) strrpos($rest, ' ');
                $read = ($verb === 'expire' ? 'ttl ' : 'indexed ') . substr($rest, 0, $end);
                $reads[$row] .= ";$read";
                $expected[$read] = substr($rest, $end + 1);
            }
        }
        [$commands, $answers] = $this->target->send($page, $reads)();
        $secondsPassed = intdiv(hrtime(true) - $started, 1_000_000_000) + 2;
        $key = '';
        foreach ($commands as $position => $read) {
            [$verb, $subject] = \explode(' ', $read, 2);
            $key = $verb === 'ttl' || $verb === 'indexed' ? $key : $subject;
            [$answer, $wanted] = [self::value($answers[$position]), $expected[$read]];
            $agrees = $answer === $wanted || (is_numeric($answer) && match ($verb) {
                'ttl' => (int) $answer + $secondsPassed >= (int) $wanted,
                'indexed' => false,
                // The rest allow for a key that lay on several old shards.
                'list' => Sketch::mergeWords((int) $answer, (int) $wanted) === (int) $answer,
                'buckets' => in_array($answer, $this->parts($verb, $key), true),
                default => $answer === ($this->joined[$key] ?? null)
                    || $answer === (string) array_reduce($this->parts($verb, $key), Decimal::add(...), 0),
            });
            // A key may have expired by now, but never earlier on a new shard than on its old one.
            if (!$agrees && $source->ask('count', [$key]) !== ['0']) {
                throw new RuntimeException("$read is $wanted on the old shards, but $answer on the new");
            }
        }
    }

    /** @return array<string> a key's value on each old shard that has it */
    private function parts(string $command, string $key): array
    {
        $part = static fn (Source $source): string => self::value($source->ask($command, [$key])[0]);
        return array_diff(array_map($part, $this->sources), ['N']);
    }

    private static function value(string $answer): string
    {
        return \explode('=', $answer)[1] ?? $answer;
    }
}
