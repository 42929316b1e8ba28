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

    /** PHP allocates all the bytes that a read asks for, and most replies are short. */
    private const FIRST_READ = 2048;
    private const LATER_READ = 1 << 18;

    private const TLS_VERSIONS = STREAM_CRYPTO_METHOD_TLSv1_2_CLIENT | STREAM_CRYPTO_METHOD_TLSv1_3_CLIENT;

    /** @var array<string, array{int|false, self}> by address: the process that last took a persistent socket */
    private static array $taken = [];

    /** @var resource */
    private mixed $stream;
    /** @var ?\Closure(): mixed runs once, as soon as the next write is done */
    public ?\Closure $afterWrite = null;

    private string $received = '';
    private readonly bool $isTls;

    public function __construct(private readonly string $address, Settings $settings, int $deadline)
    {
        $persistent = $settings->persistent;
        $this->isTls = Settings::isTls($address);
        // PHP finds a persistent socket by this text, and ignores what follows the port.
        $name = $this->isTls ? 'tcp' . substr($address, 3) . '/' . hash('sha256', serialize($settings->tls)) : $address;

        // PHP would hand a forked child the persistent socket of its parent.
        if ($persistent && isset(self::$taken[$name]) && self::$taken[$name][0] !== getmypid()) {
            self::$taken[$name][1]->close();
        }
        $stream = @stream_socket_client(
            $name,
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
        if ($this->isTls && !array_key_exists('crypto', stream_get_meta_data($stream))) {
            $this->startTls($settings->tls, $deadline);
        }
        $this->limitWait($deadline);
        if ($persistent) {
            self::$taken[$name] = [getmypid(), $this];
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

    /**
     * A failure leaves the end unsent, and a request without its end never runs. The exception is
     * TLS: OpenSSL keeps a record that it could not send, and may yet send it on closing.
     */
    public function write(string $bytes, int $deadline): void
    {
        while (($count = @\fwrite($this->stream, $bytes, self::CHUNK)) !== \strlen($bytes)) {
            if ((!$count && !$this->waitEnded()) || !$this->limitWait($deadline)) {
                $mayArrive = $this->isTls && \strlen($bytes) <= self::CHUNK;
                throw new RequestException("cannot send to $this->address: " . $this->cause($deadline), $mayArrive);
            }
            $bytes = \substr($bytes, (int) $count);
        }
        if (($work = $this->afterWrite) !== null) {
            $this->afterWrite = null;
            $work();
        }
    }

    /** The next line without its LF, or all that comes before another ending. */
    public function readLine(int $deadline, string $ending = "\n"): string
    {
        $received = $this->received;
        $searched = 0;
        while ($received === '' || ($end = \strpos($received, $ending, $searched)) === false) {
            $searched = $received === '' ? 0 : \max(0, \strlen($received) - \strlen($ending));
            $bytes = '';
            // Setting the stream's timeout takes time, so it is changed only when the deadline is near.
            if ($deadline - \hrtime(true) > self::WAIT || $this->limitWait($deadline)) {
                $bytes = (string) @\fread($this->stream, $searched === 0 ? self::FIRST_READ : self::LATER_READ);
            }
            if ($bytes === '' && (!$this->waitEnded() || !$this->limitWait($deadline))) {
                throw new RequestException("no reply from $this->address: " . $this->cause($deadline), true);
            }
            $received .= $bytes;
        }
        $this->received = \substr($received, $end + \strlen($ending));
        return \substr($received, 0, $end);
    }

    /**
     * Shakes hands without blocking, since PHP would give a blocking handshake the whole timeout again.
     *
     * @param array<string, mixed> $options
     */
    private function startTls(#[\SensitiveParameter] array $options, int $deadline): void
    {
        $host = trim((string) parse_url($this->address, PHP_URL_HOST), '[]');
        foreach ($options + ['peer_name' => $host] as $option => $value) {
            stream_context_set_option($this->stream, 'ssl', $option, $value);
        }
        $cause = null;
        set_error_handler(static function (int $level, string $message) use (&$cause): bool {
            $cause = strtr($message, "\n", ' ');
            return true;
        });
        try {
            stream_set_blocking($this->stream, false);
            while (($done = stream_socket_enable_crypto($this->stream, true, self::TLS_VERSIONS)) === 0) {
                [$readable, $none] = [[$this->stream], null];
                if (hrtime(true) >= $deadline) {
                    break;
                }
                stream_select($readable, $none, $none, 0, 1000);
            }
            stream_set_blocking($this->stream, true);
        } finally {
            restore_error_handler();
        }
        if ($done !== true) {
            $this->close();
            $cause ??= $this->cause($deadline);
            throw new RequestException("cannot start TLS with $this->address: $cause", false);
        }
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
