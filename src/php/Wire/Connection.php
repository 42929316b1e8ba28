<?php

declare(strict_types=1);

namespace Memcounter\Wire;

use InvalidArgumentException;
use Memcounter\Command;
use Memcounter\RequestException;
use Memcounter\Status;

/**
 * Gives each request its own reply or an exception, within the timeout, and sends nothing twice.
 *
 * A request starts with "echo TOKEN", and only a line that starts with that token is its reply.
 * Tokens come from the monotonic clock, so no earlier script on a persistent socket used one.
 *
 * @internal
 */
abstract class Connection
{
    /** Unless the last call began within this many nanoseconds, a system call checks for a lost peer. */
    private const IDLE = 100_000;

    private ?Socket $socket = null;
    private int|false $process = 0;
    private int $token = 0;

    /** @param string $address what messages call the peer, and where open() connects to */
    public function __construct(public readonly string $address, protected readonly Settings $settings)
    {
    }

    /**
     * Runs trusted text as one request, and returns the fields of its reply.
     *
     * @param string $route the key by which a proxy picks the shard
     * @param ?float $timeout seconds for this call, in place of the connection's
     * @param ?\Closure(): mixed $meanwhile short work to do while the daemon runs the request
     */
    final public function request(
        string $commands,
        string $route = '',
        ?float $timeout = null,
        ?\Closure $meanwhile = null,
    ): string {
        $now = \hrtime(true);
        $deadline = $now + ($timeout === null ? $this->settings->timeout : (int) ($timeout * 1e9));

        // The socket is put back only after a whole exchange, whatever interrupts this one.
        $socket = $this->socket;
        $this->socket = null;
        try {
            if (
                $socket === null || $this->process !== \getmypid() || !$socket->isOpen()
                || ($now - $this->token > self::IDLE && $socket->isClosedByPeer())
            ) {
                $socket?->close();
                $socket = $this->open($deadline);
                $this->process = getmypid();
            }
            $this->token = $now > $this->token ? $now : $this->token + 1;
            $socket->afterWrite = $meanwhile;
            $fields = $this->exchange($socket, "$this->token;", $commands, $route, $deadline);
        } catch (RequestException $failure) {
            $socket?->close();
            throw $failure;
        }
        $this->socket = $socket;
        return $fields;
    }

    /**
     * @template K of array-key
     * @template T of int|string|array<mixed>|null
     * @param array<K, Command<T>> $commands
     * @return array<K, T|Status> under the commands' keys
     */
    final public function batch(array $commands, string $route = '', ?float $timeout = null): array
    {
        $texts = [];
        foreach ($commands as $command) {
            if (!$command instanceof Command) {
                throw new InvalidArgumentException('a batch holds Command objects, not ' . get_debug_type($command));
            }
            $texts[] = $command->text;
        }
        if ($texts === []) {
            return [];
        }
        $fields = explode(';', $this->request(implode(';', $texts), $route, $timeout));
        if (count($fields) !== count($texts)) {
            throw new RequestException("the reply from $this->address does not have one field a command", true);
        }
        $results = [];
        foreach ($commands as $name => $command) {
            $results[$name] = $command->decode($fields[count($results)]);
        }
        return $results;
    }

    /**
     * As batch(), but a guard that fails and a command that it skips give null, and any other letter throws.
     *
     * @template K of array-key
     * @template T of int|string|array<mixed>|null
     * @param array<K, Command<T>> $commands in which only a once or a later command can leave a write behind
     * @return array<K, ?T>
     */
    final public function batchOrFail(array $commands, string $route): array
    {
        $values = [];
        $hasWritten = false;
        foreach ($this->batch($commands, $route) as $name => $result) {
            if ($result instanceof Status && $result !== Status::Failed && $result !== Status::Skipped) {
                throw $commands[$name]->failure($result, $hasWritten);
            }
            $values[$name] = $result instanceof Status ? null : $result;
            $hasWritten = $hasWritten || ($result === 1 && str_starts_with($commands[$name]->text, 'once '));
        }
        return $values;
    }

    final public function close(): void
    {
        $this->socket?->close();
        $this->socket = null;
    }

    /** @return array<string, mixed> what var_dump() shows, which leaves out the password */
    final public function __debugInfo(): array
    {
        return ['address' => $this->address, 'persistent' => $this->settings->persistent];
    }

    /** Sends "echo $prefix$commands", and returns what follows $prefix in the reply. */
    abstract protected function exchange(
        Socket $socket,
        string $prefix,
        string $commands,
        string $route,
        int $deadline,
    ): string;

    /** Throws unless the password is accepted. */
    abstract protected function authenticate(
        Socket $socket,
        #[\SensitiveParameter] string $password,
        int $deadline,
    ): void;

    /** Connects and logs in. No request has been sent if it throws. */
    protected function open(int $deadline): Socket
    {
        $socket = new Socket($this->address, $this->settings, $deadline);
        try {
            if ($this->settings->password !== null) {
                $this->authenticate($socket, $this->settings->password, $deadline);
            }
        } catch (RequestException $failure) {
            $socket->close();
            throw new RequestException($failure->reason, false);
        }
        return $socket;
    }
}
