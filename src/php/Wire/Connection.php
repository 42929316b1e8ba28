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

    private readonly int $timeout;
    private ?Socket $socket = null;
    private int $process = 0;
    private int $token = 0;

    public function __construct(
        public readonly string $address,
        float $timeout,
        protected readonly bool $persistent,
        #[\SensitiveParameter] private readonly ?string $password,
    ) {
        if (preg_match('~^(tcp://(\[[0-9a-f:.]+\]|[\w.-]+):[0-9]{1,5}|unix://[^\0]+)$~iD', $address) !== 1) {
            throw new InvalidArgumentException(
                Syntax::quote($address) . ' is not an address: use tcp://HOST:PORT or unix:///PATH'
            );
        }
        if (!($timeout > 0 && $timeout <= 86400)) {
            throw new InvalidArgumentException("the timeout must be above 0 and at most 86400 seconds, not $timeout");
        }
        if ($password !== null && ($password === '' || strpbrk($password, "\r\n") !== false)) {
            throw new InvalidArgumentException('the password is empty or has a line break: trim it, or pass null');
        }
        $this->timeout = (int) ($timeout * 1e9);
    }

    /**
     * Runs trusted text as one request, and returns the fields of its reply.
     *
     * @param string $route the key by which a proxy picks the shard
     */
    final public function request(string $commands, string $route = ''): string
    {
        $now = \hrtime(true);
        $deadline = $now + $this->timeout;

        // The socket is put back only after a whole exchange, whatever interrupts this one.
        $socket = $this->socket;
        $this->socket = null;
        try {
            if (
                $socket === null || $this->process !== \getmypid() || !$socket->isOpen()
                || ($now - $this->token > self::IDLE && $socket->isClosedByPeer())
            ) {
                $socket?->close();
                $socket = new Socket($this->address, $this->persistent, $deadline);
                $this->process = getmypid();
                $this->logIn($socket, $deadline);
            }
            $this->token = $now > $this->token ? $now : $this->token + 1;
            $fields = $this->exchange($socket, "$this->token;", $commands, $route, $deadline);
        } catch (RequestException $failure) {
            $socket?->close();
            throw $failure;
        }
        $this->socket = $socket;
        return $fields;
    }

    /**
     * @param array<Command> $commands
     * @return array<int|array<int|string, int>|Status|null> under the commands' keys
     */
    final public function batch(array $commands, string $route = ''): array
    {
        $texts = [];
        foreach ($commands as $command) {
            $texts[] = $command instanceof Command
                ? $command->text
                : throw new InvalidArgumentException('a batch holds Command objects, not ' . get_debug_type($command));
        }
        if ($texts === []) {
            return [];
        }
        $fields = explode(';', $this->request(implode(';', $texts), $route));
        if (count($fields) !== count($texts)) {
            throw new RequestException("the reply from $this->address does not have one field a command", true);
        }
        $results = [];
        foreach ($commands as $name => $command) {
            $results[$name] = $command->decode($fields[count($results)]);
        }
        return $results;
    }

    final public function close(): void
    {
        $this->socket?->close();
        $this->socket = null;
    }

    /** @return array<string, mixed> what var_dump() shows, which leaves out the password */
    final public function __debugInfo(): array
    {
        return ['address' => $this->address, 'persistent' => $this->persistent];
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

    private function logIn(Socket $socket, int $deadline): void
    {
        try {
            if ($this->password !== null) {
                $this->authenticate($socket, $this->password, $deadline);
            }
        } catch (RequestException $failure) {
            throw new RequestException($failure->reason, false);
        }
    }
}
