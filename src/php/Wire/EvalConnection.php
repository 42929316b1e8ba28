<?php

declare(strict_types=1);

namespace Memcounter\Wire;

use Memcounter\RequestException;

/**
 * Sends native requests to a Redis port, as EVAL. A native reply is one line, so the Redis
 * replies that carry it can be read line by line too.
 *
 * @internal
 */
abstract class EvalConnection extends Connection
{
    /** The errors that show that a request did not run. */
    private const REFUSAL = '/^(-(NOAUTH|NOPERM|READONLY|OOM|MISCONF|LOADING|MASTERDOWN|NOREPLICAS)\b'
        . '|-ERR Connection refused|-ERR a routing key|(-ERR )?E(IN|RO|BC|CS|BS|IS|TL)\b)/';

    /** Whether an earlier script's replies may still arrive. */
    abstract protected function mayHaveLeftovers(): bool;

    protected function exchange(Socket $socket, string $prefix, string $commands, string $route, int $deadline): string
    {
        $socket->write(Resp::evalRequest("echo $prefix$commands", $route), $deadline);
        while (!\str_starts_with($line = $socket->readLine($deadline), $prefix)) {
            $this->pass($line);
        }
        return \substr($line, \strlen($prefix), -1);
    }

    protected function authenticate(Socket $socket, #[\SensitiveParameter] string $password, int $deadline): void
    {
        $socket->write(Resp::command('AUTH', $password), $deadline);
        while (($line = $socket->readLine($deadline)) !== "+OK\r") {
            $this->pass($line);
        }
    }

    /** Lets a string's length or an earlier script's reply go by, and throws on an error. */
    private function pass(string $line): void
    {
        if (\str_starts_with($line, '$') || ($this->mayHaveLeftovers() && \preg_match('/^(-[A-Z]|E)/', $line) !== 1)) {
            return;
        }
        // An error has no token, so it may be an earlier script's.
        $neverRan = !$this->mayHaveLeftovers() && preg_match(self::REFUSAL, $line) === 1;
        throw new RequestException("$this->address answered " . Syntax::quote(rtrim($line)), !$neverRan);
    }
}
