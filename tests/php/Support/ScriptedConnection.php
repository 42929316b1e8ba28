<?php

declare(strict_types=1);

namespace Memcounter\Tests\Support;

use Memcounter\Wire\Connection;
use Memcounter\Wire\Settings;
use Memcounter\Wire\Socket;

/** A connection whose replies come from a function of the request. Its socket leads to a listener that is silent. */
final class ScriptedConnection extends Connection
{
    private mixed $listener;

    public function __construct(string $socketFile, private \Closure $answer)
    {
        $this->listener = stream_socket_server("unix://$socketFile");
        parent::__construct("unix://$socketFile", new Settings(30, false, null, []));
    }

    protected function exchange(Socket $socket, string $prefix, string $commands, string $route, int $deadline): string
    {
        return ($this->answer)($commands);
    }

    protected function authenticate(Socket $socket, string $password, int $deadline): void
    {
    }
}
