<?php

declare(strict_types=1);

namespace Memcounter\Wire;

use InvalidArgumentException;

/**
 * How to connect, checked once.
 *
 * @internal
 */
final class Settings
{
    private const ADDRESS = '~^((tcp|tls)://(\[[0-9a-f:.]+\]|[\w.-]+):(?<port>[0-9]{1,5})|unix://[^\0]+)$~iD';

    /** In nanoseconds, for a whole call. */
    public readonly int $timeout;

    /** @param array<string, mixed> $tls PHP's SSL context options */
    public function __construct(
        float $seconds,
        public readonly bool $persistent,
        #[\SensitiveParameter] public readonly ?string $password,
        #[\SensitiveParameter] public readonly array $tls = [],
    ) {
        if (!($seconds > 0 && $seconds <= 86400)) {
            throw new InvalidArgumentException("the timeout must be above 0 and at most 86400 seconds, not $seconds");
        }
        if ($password !== null && ($password === '' || strpbrk($password, "\r\n") !== false)) {
            throw new InvalidArgumentException('the password is empty or has a line break: trim it, or pass null');
        }
        $this->timeout = (int) ($seconds * 1e9);
    }

    public static function isTls(string $address): bool
    {
        return strncasecmp($address, 'tls:', 4) === 0;
    }

    /** @return string the address, if these settings can be used with it */
    public function check(string $address): string
    {
        // PHP would take a port above 65535 modulo 65536.
        if (preg_match(self::ADDRESS, $address, $parts) !== 1 || (int) ($parts['port'] ?? 0) > 65535) {
            throw new InvalidArgumentException(
                Syntax::quote($address) . ' is not an address: use tcp://HOST:PORT, tls://HOST:PORT or unix:///PATH'
            );
        }
        if ($this->tls !== [] && !self::isTls($address)) {
            throw new InvalidArgumentException("TLS options are given, but $address is not a tls:// address");
        }
        return $address;
    }

    /** @return array<string, mixed> what var_dump() shows, which leaves out the secrets */
    public function __debugInfo(): array
    {
        return ['timeout' => $this->timeout, 'persistent' => $this->persistent];
    }
}
