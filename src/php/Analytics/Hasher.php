<?php

declare(strict_types=1);

namespace Memcounter\Analytics;

/**
 * Turns the text of a visitor or an event into a level of 63 bits, by way of the secret.
 *
 * @internal
 */
final class Hasher
{
    /** Keyed once and then copied, which saves a round of the hash on each use. */
    private readonly \HashContext $mac;

    /** @var ?array{seed: int} */
    private ?array $eventOptions = null;

    public function __construct(#[\SensitiveParameter] string $secret)
    {
        $this->mac = hash_init('sha256', HASH_HMAC, $secret);
    }

    /** @param string $scope the day and the subject, so that nothing links a visitor's visits */
    public function visitor(string $scope, #[\SensitiveParameter] string $visitor): int
    {
        $mac = \hash_copy($this->mac);
        \hash_update($mac, "$scope:$visitor");
        return \unpack('J', \hash_final($mac, true))[1] & \PHP_INT_MAX;
    }

    /** An event id names no person, so a quick hash will do. Its seed does not give the secret away. */
    public function event(string $event): int
    {
        $this->eventOptions ??= ['seed' => $this->visitor('seed', '')];
        return \unpack('J', \hash('xxh3', $event, true, $this->eventOptions))[1] & \PHP_INT_MAX;
    }
}
