<?php

declare(strict_types=1);

namespace Memcounter\Analytics;

/**
 * Turns the text of a visitor or an event into levels of 63 bits, by way of the secret.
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

    /** Fills in a view's hashes. */
    public function identify(View $view): void
    {
        if ($view->visitor !== '') {
            $this->markVisitor($view, $this->ofVisitor($view->visitor));
        }
        if ($view->event !== '') {
            // An event id names no person, so a quick hash will do. Its seed does not give the secret away.
            $this->eventOptions ??= ['seed' => $this->keyed('seed:')];
            $view->eventHash = self::level(\hash('xxh3', $view->event, true, $this->eventOptions));
        }
    }

    public function ofVisitor(#[\SensitiveParameter] string $visitor): string
    {
        return $this->mac("visitor:$visitor");
    }

    /**
     * A sketch needs the same member on every day, but keeps few of its bits. A marker is kept whole,
     * so it differs by day and subject, and comes from the half of the MAC that is never sent.
     */
    public function markVisitor(View $view, #[\SensitiveParameter] string $mac): void
    {
        $view->member = self::level($mac);
        $scoped = \substr($mac, 16) . "$view->date-$view->type-$view->id";
        $view->visitorHash = self::level(\hash('sha256', $scoped, true));
    }

    public function keyed(#[\SensitiveParameter] string $text): int
    {
        return self::level($this->mac($text));
    }

    private function mac(#[\SensitiveParameter] string $text): string
    {
        $mac = \hash_copy($this->mac);
        \hash_update($mac, $text);
        return \hash_final($mac, true);
    }

    private static function level(string $hash): int
    {
        /** @var array{1: int} $words */
        $words = \unpack('J', $hash);
        return $words[1] & \PHP_INT_MAX;
    }
}
