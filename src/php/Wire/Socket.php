<?php

declare(strict_types=1);

namespace Memcounter\Wire;

use Memcounter\RequestException;

/**
 * A stream of lines. Every wait ends at a deadline, in the nanoseconds of hrtime().
 *
 * @internal
 */
final class Socket
{
    /** PHP restarts its timeout whenever a write makes progress, so no write may be long. */
    private const CHUNK = 8192;

    /** A handled signal restarts it too, so no wait may be longer than this many nanoseconds. */
    private const WAIT = 10_000_000;

    /** @var array<string, array{int, self}> by address: the process that last took a persistent socket */
    private static array $taken = [];

    /** @var resource */
    private mixed $stream;
    private string $received = '';

    public function __construct(private readonly string $address, bool $persistent, int $deadline)
    {
        // PHP would hand a forked child the persistent socket of its parent.
        if ($persistent && isset(self::$taken[$address]) && self::$taken[$address][0] !== getmypid()) {
            self::$taken[$address][1]->close();
        }
        $stream = @stream_socket_client(
            $address,
            $code,
            $message,
            max(0, $deadline - hrtime(true)) / 1e9,
            STREAM_CLIENT_CONNECT | ($persistent ? STREAM_CLIENT_PERSISTENT : 0),
            stream_context_create(['socket' => ['tcp_nodelay' => true]]),
        );
        if ($stream === false) {
            throw new RequestException("cannot connect to $address: $message", false);
        }
        stream_set_read_buffer($stream, 0);
        $this->stream = $stream;
        $this->limitWait($deadline);
        if ($persistent) {
            self::$taken[$address] = [getmypid(), $this];
        }
    }

    /** Whether it is open here, where another client may share it. Costs no system call. */
    public function isOpen(): bool
    {
        return \is_resource($this->stream);
    }

    public function isClosedByPeer(): bool
    {
        return feof($this->stream);
    }

    public function close(): void
    {
        if ($this->isOpen()) {
            fclose($this->stream);
        }
    }

    /** A failure leaves the end unsent, and a request without its end never runs. */
    public function write(string $bytes, int $deadline): void
    {
        while (($count = @\fwrite($this->stream, $bytes, self::CHUNK)) !== \strlen($bytes)) {
            if ((!$count && !$this->waitEnded()) || !$this->limitWait($deadline)) {
                throw new RequestException("cannot send to $this->address: " . $this->cause($deadline), false);
            }
            $bytes = \substr($bytes, (int) $count);
        }
    }

    /** The next line, without its LF. */
    public function readLine(int $deadline): string
    {
        $received = $this->received;
        $searched = 0;
        while ($received === '' || ($end = \strpos($received, "\n", $searched)) === false) {
            $searched = \strlen($received);
            $bytes = $deadline - \hrtime(true) > self::WAIT || $this->limitWait($deadline)
                ? (string) @\fread($this->stream, $searched > 0 ? 1 << 18 : 2048)
                : '';
            if ($bytes === '' && !($this->waitEnded() && $this->limitWait($deadline))) {
                throw new RequestException("no reply from $this->address: " . $this->cause($deadline), true);
            }
            $received .= $bytes;
        }
        $this->received = \substr($received, $end + 1);
        return \substr($received, 0, $end);
    }

    /** Bounds the waits that follow, in the whole milliseconds that PHP counts. False if no time is left. */
    private function limitWait(int $deadline): bool
    {
        $left = $deadline - hrtime(true);
        stream_set_timeout($this->stream, 0, max(1000, intdiv(min($left, self::WAIT), 1000)));
        return $left > 0;
    }

    /** Whether a wait has run out since limitWait(). If not, a read or write that failed lost the peer. */
    private function waitEnded(): bool
    {
        return stream_get_meta_data($this->stream)['timed_out'];
    }

    private function cause(int $deadline): string
    {
        return hrtime(true) >= $deadline ? 'timed out' : 'the connection was closed';
    }
}
