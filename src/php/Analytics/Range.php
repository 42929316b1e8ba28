<?php

declare(strict_types=1);

namespace Memcounter\Analytics;

/**
 * An inclusive range of levels. Its ends are unsigned, so they are held with the top bit flipped:
 * that way PHP's signed integers order them rightly.
 *
 * @internal
 */
final class Range
{
    private function __construct(private readonly int $low, private readonly int $high)
    {
    }

    public static function any(): self
    {
        return new self(PHP_INT_MIN, PHP_INT_MAX);
    }

    public static function between(int $low, int $high): self
    {
        return new self($low ^ PHP_INT_MIN, $high ^ PHP_INT_MIN);
    }

    /** @return ?array{self, self} null if it is a single level */
    public function halves(): ?array
    {
        if ($this->low === $this->high) {
            return null;
        }
        $middle = ($this->low >> 1) + ($this->high >> 1) + ($this->low & $this->high & 1);
        return [new self($this->low, $middle), new self($middle + 1, $this->high)];
    }

    public function __toString(): string
    {
        return $this->low === PHP_INT_MIN && $this->high === PHP_INT_MAX
            ? '*'
            : sprintf('%u..%u', $this->low ^ PHP_INT_MIN, $this->high ^ PHP_INT_MIN);
    }
}
