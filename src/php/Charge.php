<?php

declare(strict_types=1);

namespace Memcounter;

use InvalidArgumentException;
use Memcounter\Wire\Connection;
use Memcounter\Wire\Decimal;

/**
 * What became of a retry-safe charge.
 *
 * @phpstan-import-type AnyKey from Command
 */
final class Charge
{
    /**
     * @param bool $charged whether the event has been charged, by this call or an earlier one
     * @param bool $repeated whether it was an earlier one
     * @param int|string $left what the budget has now
     */
    public function __construct(
        public readonly bool $charged,
        public readonly bool $repeated,
        public readonly int|string $left,
    ) {
    }

    /**
     * @internal
     * @param AnyKey $key
     * @param AnyKey $event
     */
    public static function request(
        Connection $connection,
        string $route,
        int|string|array $key,
        int|float|string $amount,
        int|string|array $event,
        int|float|string|null $cap,
        int $seconds,
    ): self {
        $amount = self::notNegative($amount);
        $cap = $cap === null ? null : self::notNegative($cap);
        // The guard comes before the marker, so that the write cannot fail once the marker is set.
        $results = $connection->batchOrFail([
            'marker' => Command::get($event),
            'before' => Command::get($key),
            $cap === null
                ? Command::atLeast($key, $amount)
                : Command::below($key, self::justAbove(Decimal::subtract($cap, $amount))),
            Command::once($event, $seconds),
            'after' => Command::add($key, $cap === null ? Decimal::subtract(0, $amount) : $amount),
        ], $route);
        $repeated = $results['marker'] !== null;
        $value = $results['after'] ?? $results['before'] ?? 0;
        $left = $cap === null ? $value : Decimal::subtract($cap, $value);
        return new self($repeated || $results['after'] !== null, $repeated, $left);
    }

    /** The bound for below. No amount is above the largest, so that one stands for itself. */
    private static function justAbove(int|string $amount): int|string
    {
        return $amount === PHP_INT_MAX ? $amount : Decimal::add($amount, Decimal::SMALLEST);
    }

    private static function notNegative(int|float|string $amount): int|string
    {
        $exact = Decimal::of($amount);
        return Decimal::compare($exact, 0) >= 0
            ? $exact
            : throw new InvalidArgumentException("a charge and its cap cannot be negative, as $exact is");
    }
}
