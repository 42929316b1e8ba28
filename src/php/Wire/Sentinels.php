<?php

declare(strict_types=1);

namespace Memcounter\Wire;

use InvalidArgumentException;
use Memcounter\RequestException;

/**
 * Finds the primary: asks one Sentinel after another for its address, and then the node for its role.
 * No request of the caller's has been sent by then, so this alone may be tried again.
 *
 * @internal
 */
final class Sentinels
{
    /** The longest that one silent peer may hold up the search, in nanoseconds. */
    private const PATIENCE = 500_000_000;

    /** Microseconds between rounds, while a failover is under way. */
    private const PAUSE = 50_000;

    /** @var non-empty-list<string> those that failed last are at the end */
    private array $addresses;

    /** Whether the round has met a fault that time may cure. A wrong name or password is none. */
    private bool $mayPass = false;

    /** @param array<string> $addresses */
    public function __construct(
        array $addresses,
        public readonly string $primaryName,
        private readonly Settings $settings,
    ) {
        if ($addresses === []) {
            throw new InvalidArgumentException('the list of Sentinels is empty');
        }
        $this->addresses = array_map($settings->check(...), array_values($addresses));
        if (array_filter($addresses, Settings::isTls(...)) !== []) {
            throw new InvalidArgumentException(
                'Sentinels name a port that has no TLS: give the tls:// address of HAProxy alone, not in a list'
            );
        }
    }

    /** @return Socket logged in, with nothing left on it to read */
    public function connectToPrimary(Settings $primary, int $deadline): Socket
    {
        $reasons = [];
        do {
            $this->mayPass = false;
            foreach ($this->addresses as $sentinel) {
                try {
                    return $this->connect($this->primaryAddress($sentinel, $deadline), $primary, $deadline);
                } catch (RequestException $failure) {
                    $reasons[$failure->reason] = $failure->reason;
                    $this->addresses = [...array_slice($this->addresses, 1), $sentinel];
                }
                if (hrtime(true) >= $deadline) {
                    break;
                }
            }
        } while ($this->mayPass && self::pause($deadline));
        $name = Syntax::quote($this->primaryName);
        throw new RequestException("cannot find the primary $name: " . implode('; ', $reasons), false);
    }

    /** @phpstan-impure */
    private function primaryAddress(string $sentinel, int $deadline): string
    {
        $question = Resp::command('SENTINEL', 'get-master-addr-by-name', $this->primaryName);
        $limit = $this->limit($deadline);
        try {
            $lines = self::ask(new Socket($sentinel, $this->settings, $limit), $this->settings, $question, $limit);
        } catch (RequestException $failure) {
            // PHP's wait for a connection may end up to a millisecond early.
            $this->mayPass = $this->mayPass || hrtime(true) >= $limit - 1_000_000;
            throw $failure;
        }
        if (count($lines) !== 5 || $lines[0] !== '*2') {
            $answer = str_starts_with($lines[0], '-') ? Syntax::quote($lines[0]) : 'that it has none of that name';
            throw new RequestException("$sentinel answered $answer", false);
        }
        [, , $host, , $port] = $lines;
        return str_contains($host, ':') ? "tcp://[$host]:$port" : "tcp://$host:$port";
    }

    /** @phpstan-impure */
    private function connect(string $address, Settings $settings, int $deadline): Socket
    {
        $limit = $this->limit($deadline);
        try {
            $socket = new Socket($address, $settings, $limit);
            $lines = self::ask($socket, $settings, Resp::command('ROLE'), $limit);
        } catch (RequestException $failure) {
            $this->mayPass = true;
            throw $failure;
        }
        if (($lines[2] ?? '') === 'master') {
            return $socket;
        }
        $socket->close();
        $this->mayPass = $this->mayPass || !self::isAboutPassword($lines[0]);
        throw new RequestException("$address answered " . Syntax::quote($lines[2] ?? $lines[0]) . ' to ROLE', false);
    }

    /**
     * Puts the question between two PINGs, which set its answer apart from what an earlier script
     * left on a persistent socket. The socket is closed on an error.
     *
     * @return non-empty-list<string> the lines of the answer, or the one line of an error
     */
    private static function ask(Socket $socket, Settings $settings, string $question, int $deadline): array
    {
        $token = (string) hrtime(true);
        $login = $settings->password === null ? '' : Resp::command('AUTH', $settings->password);
        $ping = Resp::command('PING', $token);
        try {
            $socket->write($login . $ping . $question . $ping, $deadline);
            while (($line = rtrim($socket->readLine($deadline))) !== $token) {
                if (str_starts_with($line, '-')) {
                    $socket->close();
                    return [$line];
                }
            }
            $answer = $socket->readLine($deadline, "\r\n$" . strlen($token) . "\r\n$token\r\n");
        } catch (RequestException $failure) {
            $socket->close();
            throw $failure;
        }
        return explode("\r\n", $answer);
    }

    private static function isAboutPassword(string $error): bool
    {
        return preg_match('/^-(NOAUTH|WRONGPASS)/', $error) === 1;
    }

    /** The deadline of one step, which leaves time for the other Sentinels and for the request. */
    private function limit(int $deadline): int
    {
        $share = intdiv($this->settings->timeout, count($this->addresses) + 1);
        return min($deadline, hrtime(true) + min($share, self::PATIENCE));
    }

    /** @return bool whether there is time for another round */
    private static function pause(int $deadline): bool
    {
        if ($deadline - hrtime(true) <= self::PAUSE * 1000) {
            return false;
        }
        usleep(self::PAUSE);
        return true;
    }
}
