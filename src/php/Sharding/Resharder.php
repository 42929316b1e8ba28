<?php

declare(strict_types=1);

namespace Memcounter\Sharding;

use Memcounter\Client;
use Memcounter\Shards;
use RuntimeException;

/**
 * Goes from N shards to M empty ones. The old shards are frozen with their counters, and the new ones
 * get their labels last, so a run that is cut short at any point loses nothing and shows nothing wrong.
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
        $this->checkSources();
        $this->checkTarget();
        $sources = Source::set($this->sources);
        ($this->say)('checking that every key has a route');
        foreach ($sources as $source) {
            foreach ($source->lists() as $pairs) {
                $this->routes->check($pairs);
            }
        }

        ($this->say)('closing the old shards: they refuse every write until "memcounter-shards reopen"');
        Label::closeSet($this->sources);

        $target = new Target($this->target);
        $copier = new Copier($target);
        foreach ($sources as $source) {
            $daemon = $source->daemon;
            ($this->say)("copying {$daemon->stats()['counters']} counters from {$daemon->connection->address}");
            $copier->copy($source->pages($this->routes));
        }

        ($this->say)('saving the new shards');
        foreach ($this->target->daemons as $daemon) {
            $daemon->flush();
        }

        ($this->say)('comparing the old shards with the new');
        $count = (new Comparer($sources, $target, $copier->joined))->compare($this->routes);
        foreach ($this->sources as $source) {
            if ($source->stats()['frozen'] !== 1) {
                throw new RuntimeException("{$source->connection->address} was reopened during the copy");
            }
        }

        ($this->say)("$count counters agree; labelling the new shards");
        Label::writeSet($this->target->daemons);
    }

    /** The old daemons must be a whole set, or one that never was a shard, and read keys as the new ones do. */
    private function checkSources(): void
    {
        $rule = null;
        foreach ([...$this->sources, ...$this->target->daemons] as $daemon) {
            $address = $daemon->connection->address;
            $stats = $daemon->stats();
            if (!isset($stats['frozen'])) {
                throw new RuntimeException("$address is older than this tool: upgrade it first");
            }
            if ($stats['redis_numeric_keys'] !== ($rule ??= $stats['redis_numeric_keys'])) {
                throw new RuntimeException(
                    "start $address with --redis-numeric-keys " . ($rule === 1 ? 'on' : 'off')
                    . ', as the first old shard has it, or Redis clients would not find their keys'
                );
            }
        }
        if (count($this->sources) > 1 || Label::of($this->sources[0])->count !== 0) {
            Label::checkSet($this->sources, mayBeClosed: true);
        }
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
}
