<?php

declare(strict_types=1);

namespace Memcounter\Sharding;

use Memcounter\Client;
use Memcounter\Command;
use Memcounter\Status;
use Memcounter\Wire\Syntax;

/**
 * Answers uniques over several daemons. Estimates do not add up, so it merges the sketches themselves.
 *
 * @internal
 */
final class Uniques
{
    /** @param list<Client> $daemons */
    public function __construct(private readonly array $daemons)
    {
    }

    public function total(string $pattern): int
    {
        return $this->estimates([Command::sketch($pattern)])[0];
    }

    /** @return array<int|string, int> estimates by level, in the order of group */
    public function byLevel(string $pattern, int $depth): array
    {
        $estimates = [];
        $shared = [];
        foreach ($this->daemons as $daemon) {
            $own = $daemon->uniques($pattern, $depth);
            $shared += array_intersect_key($own, $estimates);
            $estimates += $own;
        }

        // A level that only one daemon has is estimated already.
        $levels = array_pad(Syntax::split($pattern), $depth, '*');
        $reads = [];
        foreach (array_keys($shared) as $level) {
            $levels[$depth - 1] = Syntax::level($level);
            $reads[$level] = Command::sketch(implode('-', $levels));
        }
        foreach (self::requests($reads) as $request) {
            foreach ($this->estimates($request) as $level => $estimate) {
                $estimates[$level] = $estimate;
            }
        }
        return Syntax::inGroupOrder($estimates);
    }

    /**
     * @param array<Command<array<int, int>>> $reads
     * @return array<int> under the same keys
     */
    private function estimates(array $reads): array
    {
        $merged = [];
        foreach ($this->daemons as $daemon) {
            foreach ($daemon->batch($reads) as $name => $sketch) {
                if ($sketch instanceof Status) {
                    throw $reads[$name]->failure($sketch);
                }
                $merged[$name] = Sketch::merge($merged[$name] ?? [], $sketch);
            }
        }
        return array_map(Sketch::estimate(...), $merged);
    }

    /**
     * @param array<Command<array<int, int>>> $reads
     * @return list<array<Command<array<int, int>>>> as many at a time as a request and its reply can hold
     */
    private static function requests(array $reads): array
    {
        $longest = max([1, ...array_map(static fn (Command $read): int => strlen($read->text), array_values($reads))]);
        $size = min(intdiv(Syntax::LIMIT_MAX, Sketch::WORDS), intdiv(Syntax::REQUEST_BYTES, $longest + 1));
        return array_chunk($reads, max(1, $size), true);
    }
}
