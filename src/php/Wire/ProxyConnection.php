<?php

declare(strict_types=1);

namespace Memcounter\Wire;

use Memcounter\RequestException;

/**
 * Speaks to twemproxy, which sends each request to the shard of its routing key.
 *
 * @internal
 */
final class ProxyConnection extends EvalConnection
{
    public function __construct(string $address, Settings $settings)
    {
        parent::__construct($settings->check($address), $settings);
    }

    /**
     * Sends many requests without waiting between them, on a socket of their own.
     * The proxy reads on while replies wait, so neither side can block the other.
     *
     * @param array<int, string> $requests trusted text
     * @param array<int, string> $routes the routing key of each
     * @return list<string> the fields of each one's reply, in order
     */
    public function pipeline(array $requests, array $routes): array
    {
        assert(!$this->settings->persistent);
        $bytes = '';
        foreach ($requests as $position => $commands) {
            $bytes .= Resp::evalRequest("echo 1;$commands", $routes[$position]);
        }
        $deadline = hrtime(true) + $this->settings->timeout;
        $socket = $this->open($deadline);
        try {
            $socket->write($bytes . Resp::command('PING'), $deadline);
            $replies = $socket->readLine($deadline, "+PONG\r\n");
        } catch (RequestException $failure) {
            throw new RequestException($failure->reason, true);
        } finally {
            $socket->close();
        }
        if (preg_match_all('/^1;\K[^\r]*+/m', $replies, $fields) !== count($requests)) {
            preg_match('/^(?!\$|1;)[^\r]*+/m', $replies, $error);
            throw new RequestException("$this->address answered " . Syntax::quote($error[0] ?? $replies), true);
        }
        return $fields[0];
    }

    protected function mayHaveLeftovers(): bool
    {
        return $this->settings->persistent;
    }
}
