<?php

declare(strict_types=1);

namespace Memcounter\Wire;

use Memcounter\RequestException;

/**
 * Sends native requests through twemproxy, as EVAL with a routing key. A native reply is one
 * line, so the Redis replies that carry it can be read line by line too.
 *
 * @internal
 */
final class ProxyConnection extends Connection
{
    protected function exchange(Socket $socket, string $prefix, string $commands, string $route, int $deadline): string
    {
        $socket->write(self::encode('EVAL', "echo $prefix$commands", '1', $route), $deadline);
        while (!\str_starts_with($line = $socket->readLine($deadline), $prefix)) {
            $this->pass($line);
        }
        return \substr($line, \strlen($prefix), -1);
    }

    protected function authenticate(Socket $socket, #[\SensitiveParameter] string $password, int $deadline): void
    {
        $socket->write(self::encode('AUTH', $password), $deadline);
        while (($line = $socket->readLine($deadline)) !== "+OK\r") {
            $this->pass($line);
        }
    }

    private static function encode(#[\SensitiveParameter] string ...$arguments): string
    {
        $bytes = '*' . \count($arguments) . "\r\n";
        foreach ($arguments as $argument) {
            $bytes .= '$' . \strlen($argument) . "\r\n$argument\r\n";
        }
        return $bytes;
    }

    /** Lets a string's length or an earlier script's reply go by, and throws on an error. */
    private function pass(string $line): void
    {
        if (\str_starts_with($line, '$') || ($this->persistent && \preg_match('/^(-[A-Z]|E)/', $line) !== 1)) {
            return;
        }
        // An error has no token, so on a persistent socket it may be an earlier script's.
        $neverRan = preg_match('/^(-NOAUTH|-ERR Connection refused|(-ERR )?E(IN|BC|CS|BS|IS|TL)\b)/', $line) === 1;
        $reason = "the proxy $this->address answered " . Syntax::quote(rtrim($line));
        throw new RequestException($reason, $this->persistent || !$neverRan);
    }
}
