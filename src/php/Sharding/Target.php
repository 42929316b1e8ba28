<?php

declare(strict_types=1);

namespace Memcounter\Sharding;

use Memcounter\Shards;
use Memcounter\Wire\Pipeline;
use Memcounter\Wire\Syntax;

/**
 * Takes commands about the rows of a page to the new shards. The new proxy picks the shard, so its
 * hashing is not repeated here.
 *
 * @internal
 */
final class Target
{
    private readonly Pipeline $pipeline;

    public function __construct(private readonly Shards $shards)
    {
        $this->pipeline = $shards->proxy->pipeline();
    }

    /**
     * @param array<int, string> $commands by row; one row may have several, with semicolons between
     * @return \Closure(): array{list<string>, list<string>} waits for the single commands and their answers.
     *     Call it before the next send. A row that every shard has is there once for each shard.
     */
    public function send(Page $page, array $commands): \Closure
    {
        $forAll = array_intersect_key($commands, array_intersect($page->routes, ['']));
        $routed = array_diff_key($commands, $forAll);
        $this->pipeline->send(...self::requests($page, $routed));
        return function () use ($routed, $forAll): array {
            $sent = array_values($routed);
            $replies = array_filter([$this->pipeline->receive()], static fn (string $fields): bool => $fields !== '');
            foreach ($forAll as $request) {
                foreach ($this->shards->daemons as $daemon) {
                    $sent[] = $request;
                    $replies[] = $daemon->connection->request($request);
                }
            }
            return $sent === [] ? [[], []] : [explode(';', implode(';', $sent)), explode(';', implode(';', $replies))];
        };
    }

    /**
     * Neighbours with the same routing levels share a request.
     *
     * @param array<int, string> $commands by row
     * @return array{array<int, string>, array<int, string>} the requests and their routing keys
     */
    private static function requests(Page $page, array $commands): array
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
        return [$requests, $routes];
    }
}
