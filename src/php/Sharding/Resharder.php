<?php

declare(strict_types=1);

namespace Memcounter\Sharding;

use Memcounter\Client;
use Memcounter\Shards;
use RuntimeException;

/**
 * Goes from N shards to M empty ones. The old shards keep their counters, and the new ones get
 * their labels last, so a run that is cut short at any point loses nothing and shows nothing wrong.
 *
 * @internal
 */
final class Resharder
{
    /** How many routing keys the proxy is tried with, for each new shard. */
    private const PROBES = 100;

    /**
     * @param list<Client> $sources
     * @param \Closure(string): void $say tells the operator of a step
     */
    public function __construct(
        private readonly array $sources,
        private readonly Shards $target,
        private readonly Routes $routes,
        private readonly \Closure $say,
    ) {
    }

    public function run(): void
    {
        $single = count($this->sources) === 1 && Label::of($this->sources[0])->count === 0;
        if (!$single) {
            Label::checkSet($this->sources, mayBeClosed: true);
        }
        $this->checkTarget();
        ($this->say)('checking that every key has a route');
        foreach (self::pages($this->sources) as $pairs) {
            $this->routes->check($pairs);
        }

        ($this->say)('closing the old shards');
        if ($single) {
            Label::writeSet($this->sources);
        }
        foreach ($this->sources as $source) {
            Label::of($source)->closed()->write($source);
        }

        $copier = new Copier($this->target, $this->routes);
        foreach ($this->sources as $source) {
            ($this->say)("copying {$source->stats()['counters']} counters from {$source->connection->address}");
            $copier->copy($source);
        }

        ($this->say)('comparing the totals');
        $root = $this->tally($this->sources)->difference($this->tally($this->target->daemons), $copier->changing);
        if ($root !== null) {
            throw new RuntimeException("the old and the new totals of root $root differ: is something still writing?");
        }

        ($this->say)('saving and labelling the new shards');
        foreach ($this->target->daemons as $daemon) {
            $daemon->flush();
        }
        Label::writeSet($this->target->daemons);
    }

    /** The new daemons must be empty, distinct, and just those that the new proxy leads to. */
    private function checkTarget(): void
    {
        $daemons = $this->target->daemons;
        foreach ($daemons as $daemon) {
            if ($daemon->list('*', 1) !== []) {
                throw new RuntimeException("the new shard {$daemon->connection->address} is not empty");
            }
        }
        $mark = random_int(1, PHP_INT_MAX >> 1);
        $reached = [];
        try {
            foreach ($daemons as $position => $daemon) {
                $daemon->set(Label::SET, $mark + $position);
            }
            for ($route = 0; $route < self::PROBES * count($daemons); $route++) {
                $reached[Label::from($this->target->batch($route, Label::reads()))->set - $mark] = true;
            }
        } finally {
            foreach ($daemons as $daemon) {
                $daemon->del(Label::ROOT);
            }
        }
        ksort($reached);
        if (array_keys($reached) !== array_keys($daemons)) {
            throw new RuntimeException('the new proxy does not lead to exactly the new shards that are listed');
        }
    }

    /** @param list<Client> $daemons */
    private function tally(array $daemons): Tally
    {
        $tally = new Tally();
        foreach (self::pages($daemons) as $pairs) {
            $tally->add($this->routes->read($pairs));
        }
        return $tally;
    }

    /**
     * @param list<Client> $daemons
     * @return \Generator<string>
     */
    private static function pages(array $daemons): \Generator
    {
        foreach ($daemons as $daemon) {
            yield from (new Source($daemon))->pages();
        }
    }
}
