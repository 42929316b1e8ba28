<?php

declare(strict_types=1);

namespace Memcounter\Sharding;

use Memcounter\Status;
use RuntimeException;

/**
 * Copies pages to the new shards, with the deadlines and indexes that their keys and branches have.
 *
 * @internal
 */
final class Copier
{
    /** @var array<int|string, string> by key: what a new shard holds for a counter that several old ones had parts of */
    public array $joined = [];

    /** @var array<int|string, string> the counters that every shard gets, as first seen */
    private array $copied = [];

    /** @var ?\Closure(): array{list<string>, list<string>} awaits the last page, while the next is prepared */
    private ?\Closure $inFlight = null;

    public function __construct(private readonly Target $target)
    {
    }

    /** @param iterable<Page> $pages */
    public function copy(iterable $pages): void
    {
        foreach ($pages as $page) {
            $commands = [];
            foreach ($page->keys as $row => $key) {
                [$kind, $value] = [$page->kind($row), $page->values[$row]];
                $write = $page->routes[$row] === '' && $kind === Kind::Counter
                    ? $this->setting($key, $value)
                    : "{$kind->write()} $key $value";
                $commands[$row] = $write . ($page->marks[$key] ?? '');
            }
            $this->finish();
            $this->inFlight = $this->target->send($page, $commands);
        }
        $this->finish();
    }

    private function setting(string $key, string $value): string
    {
        return ($this->copied[$key] ??= $value) === $value
            ? "put $key $value"
            : throw new RuntimeException("the old shards disagree on $key, which is to be copied to all");
    }

    private function finish(): void
    {
        [$commands, $answers] = $this->inFlight === null ? [[], []] : ($this->inFlight)();
        $this->inFlight = null;
        foreach ($answers as $position => $answer) {
            $command = $commands[$position];
            if (!\is_numeric($answer) && $answer !== 'N') {
                $reason = Status::tryFrom($answer)?->reason() ?? "it answered $answer";
                throw new RuntimeException("a new shard refused $command: $reason");
            }
            if (\str_starts_with($command, 'add ') && !\str_ends_with($command, " $answer")) {
                $key = substr(substr($command, 0, (int) strrpos($command, ' ')), strlen('add '));
                $this->joined[$key] = $answer;
            }
        }
    }
}
