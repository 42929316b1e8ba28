<?php

declare(strict_types=1);

namespace Memcounter\Wire;

use Memcounter\RequestException;

/**
 * Speaks to a daemon's own port or socket.
 *
 * @internal
 */
final class NativeConnection extends Connection
{
    public function __construct(string $address, Settings $settings)
    {
        parent::__construct($settings->check($address), $settings);
    }

    protected function exchange(Socket $socket, string $prefix, string $commands, string $route, int $deadline): string
    {
        $socket->write("echo $prefix$commands\n", $deadline);
        while (!\str_starts_with($line = $socket->readLine($deadline), $prefix)) {
            if (!$this->settings->persistent || $line === 'EAU') {
                throw $this->refusal($line);
            }
            if (self::isError($line)) {
                return $this->attributeError($socket, $prefix, $line, $deadline);
            }
        }
        return \substr($line, \strlen($prefix));
    }

    protected function authenticate(Socket $socket, #[\SensitiveParameter] string $password, int $deadline): void
    {
        $socket->write("auth $password\n", $deadline);
        while (($line = $socket->readLine($deadline)) !== '1') {
            if (!$this->settings->persistent || self::isError($line)) {
                throw $this->refusal($line);
            }
        }
    }

    /**
     * An error has no token, so on a persistent socket it may be an earlier script's. It is this
     * request's only if the reply to a further echo comes before any with the request's token.
     */
    private function attributeError(Socket $socket, string $prefix, string $error, int $deadline): string
    {
        $fields = null;
        $token = rtrim($prefix, ';'); // unlike the reply to a ping
        try {
            $socket->write("echo $token\n", $deadline);
            while (($line = $socket->readLine($deadline)) !== $token) {
                if (str_starts_with($line, $prefix)) {
                    $fields = substr($line, strlen($prefix));
                } elseif (self::isError($line)) {
                    $error = $line;
                }
            }
        } catch (RequestException $failure) {
            throw new RequestException("$failure->reason, after the error " . Syntax::quote($error), true);
        }
        return $fields ?? throw $this->refusal($error);
    }

    private static function isError(string $line): bool
    {
        return preg_match('/^E(AU|IN|RO|(BC|CS|BS|IS|TL) [0-9]+)$/D', $line) === 1;
    }

    private function refusal(string $line): RequestException
    {
        $cause = match (true) {
            !self::isError($line) => 'that is no reply to this request; is this the native port of memcounter?',
            $line === 'EAU' => 'the password is wrong or missing',
            $line === 'EIN' => 'it is out of memory, disk space, connections or replicas; its log says which',
            $line === 'ERO' => 'it is a replica or has been closed by resharding, or the password only reads',
            str_starts_with($line, 'ETL') => 'the request is too long; split the batch',
            default => 'it cannot parse the request',
        };
        $reason = "$this->address answered " . Syntax::quote($line) . ": $cause";
        return new RequestException($reason, !self::isError($line));
    }
}
