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

    /** @var resource */
    private mixed $stream;
    private string $received = '';

    public function __construct(private readonly string $address, bool $persistent, int $deadline)
    {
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
        $this->waitUntil($deadline);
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
            if (!$count || !$this->waitUntil($deadline)) {
                throw new RequestException("cannot send to $this->address: " . $this->cause($deadline), false);
            }
            $bytes = \substr($bytes, $count);
        }
    }

    /** The next line, without its LF. */
    public function readLine(int $deadline): string
    {
        $received = $this->received;
        $searched = 0;
        while ($received === '' || ($end = \strpos($received, "\n", $searched)) === false) {
            $searched = \strlen($received);
            $bytes = $this->waitUntil($deadline) ? @\fread($this->stream, $searched > 0 ? 1 << 18 : 2048) : '';
            if ($bytes === '' || $bytes === false) {
                throw new RequestException("no reply from $this->address: " . $this->cause($deadline), true);
            }
            $received .= $bytes;
        }
        $this->received = \substr($received, $end + 1);
        return \substr($received, 0, $end);
    }

    /** Bounds the next wait. False if no time is left. */
    private function waitUntil(int $deadline): bool
    {
        $left = $deadline - \hrtime(true);
        return $left > 0 && \stream_set_timeout($this->stream, 0, \intdiv($left, 1000));
    }

    private function cause(int $deadline): string
    {
        $late = hrtime(true) >= $deadline || stream_get_meta_data($this->stream)['timed_out'];
        return $late ? 'timed out' : 'the connection was closed';
    }
}
