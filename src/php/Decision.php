<?php

declare(strict_types=1);

namespace Memcounter;

use InvalidArgumentException;
use Memcounter\Wire\Connection;

/**
 * A limiter's answer to one call.
 *
 * @phpstan-import-type AnyKey from Command
 */
final class Decision
{
    /**
     * @param int $remaining the whole tokens that the bucket has now
     * @param int $retryAfter seconds until it will have enough; 0 if the call is allowed
     */
    public function __construct(
        public readonly bool $allowed,
        public readonly int $remaining,
        public readonly int $retryAfter,
    ) {
    }

    /**
     * @internal
     * @param AnyKey $key
     */
    public static function request(
        Connection $connection,
        string $route,
        int|string|array $key,
        int $limit,
        int $seconds,
        int $cost,
    ): self {
        $commands = [Command::ttl($key), Command::rate($key, $limit, $seconds, 0)];
        $commands[] = Command::rate($key, $limit, $seconds, $cost);
        if ($cost > $limit) {
            throw new InvalidArgumentException("a cost of $cost could never pass a limit of $limit");
        }
        [$untilFull, $before, $after] = $connection->batchOrFail($commands, $route);
        if ($after !== null) {
            return new self(true, $after, 0);
        }
        // The bucket has enough as long before it is full as the other tokens take to come back.
        return new self(false, (int) $before, max(1, (int) $untilFull - (int) ($seconds * ($limit - $cost) / $limit)));
    }
}
