<?php

declare(strict_types=1);

namespace Memcounter\Wire;

use Memcounter\RequestException;

/**
 * Sends many requests through twemproxy without waiting between them. The proxy reads on while
 * replies wait, so neither side can block the other. After an exception it is of no further use.
 *
 * @internal
 */
final class Pipeline
{
    /** @param int $timeout nanoseconds for each call */
    public function __construct(
        private readonly Socket $socket,
        private readonly string $address,
        private readonly int $timeout,
    ) {
    }

    /**
     * @param array<int, string> $requests trusted text
     * @param array<int, string> $routes the routing key of each
     */
    public function send(array $requests, array $routes): void
    {
        $bytes = '';
        foreach ($requests as $position => $commands) {
            $bytes .= Resp::evalRequest("echo 1;$commands", $routes[$position]);
        }
        // The proxy answers a PING itself, in its turn, so that marks the end even if a shard is down.
        $this->socket->write($bytes . Resp::command('PING'), hrtime(true) + $this->timeout);
    }

    /** @return string the fields of all the replies to one send(), in order and with semicolons between */
    public function receive(): string
    {
        $replies = $this->socket->readLine(hrtime(true) + $this->timeout, "+PONG\r\n");
        if (preg_match('/^(?!\$|1;)[^\r]++/m', $replies, $error) === 1) {
            throw new RequestException("$this->address answered " . Syntax::quote($error[0]), true);
        }
        preg_match_all('/^1;\K[^\r]*+/m', $replies, $fields);
        return implode(';', $fields[0]);
    }
}
