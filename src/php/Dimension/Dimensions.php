<?php

declare(strict_types=1);

namespace Memcounter\Dimension;

use InvalidArgumentException;
use Memcounter\CustomDimension;
use Memcounter\Wire\Syntax;

/**
 * Turns dimension values into the nine last levels of a key. A place that no dimension has yet
 * holds 0, so that old keys read as unknown for one that is added later.
 *
 * @internal
 */
final class Dimensions
{
    private const BUILT_IN = ['locale' => 0, 'country' => 1, 'device' => 2, 'browser' => 3, 'os' => 4, 'source' => 5];
    private const ALL_UNKNOWN = [0, 0, 0, 0, 0, 0, 0, 0, 0];

    /** Bounds on what is remembered, since visitors choose the values. */
    private const SEEN_MAX = 2000;
    private const SEEN_LENGTH_MAX = 64;

    /** @var array<string, int> */
    private array $positions = self::BUILT_IN;

    /** @var array<int, Vocabulary> by position */
    private array $vocabularies;

    /** @var array<int, array<int|string, int>> levels by position and value as given */
    private array $seen = [];
    private int $seenCount = 0;

    /** @param list<CustomDimension> $custom */
    public function __construct(array $custom)
    {
        $this->vocabularies = [
            new Locale(),
            new Country(),
            new Table(Table::DEVICES),
            new Table(Table::BROWSERS),
            new Table(Table::SYSTEMS),
            new Source(),
        ];
        foreach ($custom as $dimension) {
            $this->add($dimension);
        }
    }

    /** @param array<string, int|string|null> $values */
    public function levels(array $values): string
    {
        return \implode('-', $this->fill(self::ALL_UNKNOWN, $values));
    }

    /**
     * @param array<string, int|string|null> $values
     * @return list<int|string> the levels of a pattern
     */
    public function filter(array $values): array
    {
        $levels = $this->fill(array_fill(0, count(self::ALL_UNKNOWN), '*'), $values);
        foreach ($values as $name => $value) {
            $position = $this->positions[$name];
            $vocabulary = $this->vocabularies[$position];
            if ($vocabulary instanceof CustomDimension) {
                $levels[$position] = self::level("$value", $vocabulary->everLevel(...));
            }
        }
        return $levels;
    }

    /** The dimension's position among the nine, from 0. */
    public function position(int|string $name): int
    {
        return $this->positions[$name] ?? throw new InvalidArgumentException(
            Syntax::quote("$name") . ' is not a dimension: there are ' . implode(', ', array_keys($this->positions))
        );
    }

    public function label(int $position, int $level): string
    {
        return match ($level) {
            Vocabulary::UNKNOWN => 'unknown',
            Vocabulary::OTHER => 'other',
            default => $this->vocabularies[$position]->label($level) ?? 'other',
        };
    }

    private function add(CustomDimension $dimension): void
    {
        $position = count(self::BUILT_IN) + $dimension->place - 1;
        if (isset($this->positions[$dimension->name])) {
            throw new InvalidArgumentException("there is a dimension named $dimension->name already");
        }
        if (isset($this->vocabularies[$position])) {
            throw new InvalidArgumentException(
                "place $dimension->place is taken, so $dimension->name needs another: 3 fit, in places 1 to 3"
            );
        }
        $this->positions[$dimension->name] = $position;
        $this->vocabularies[$position] = $dimension;
    }

    /**
     * @param list<int|string> $levels
     * @param array<string, mixed> $values
     * @return list<int|string>
     */
    private function fill(array $levels, array $values): array
    {
        foreach ($values as $name => $value) {
            $position = $this->positions[$name] ?? $this->position($name);
            if (!\is_string($value)) {
                $value = $value === null || \is_int($value) ? "$value" : throw new InvalidArgumentException(
                    "the value of $name must be a string, an integer or null, not " . get_debug_type($value)
                );
            }
            $levels[$position] = $this->seen[$position][$value] ?? $this->normalise($position, $value);
        }
        return $levels;
    }

    private function normalise(int $position, string $value): int
    {
        $level = self::level($value, $this->vocabularies[$position]->level(...));
        if (strlen($value) <= self::SEEN_LENGTH_MAX) {
            if (++$this->seenCount % self::SEEN_MAX === 0) {
                $this->seen = [];
            }
            $this->seen[$position][$value] = $level;
        }
        return $level;
    }

    /** @param \Closure(string): int $lookUp */
    private static function level(string $value, \Closure $lookUp): int
    {
        $plain = strtolower(trim($value));
        return match ($plain) {
            '', 'unknown' => Vocabulary::UNKNOWN,
            'other' => Vocabulary::OTHER,
            default => $lookUp($plain),
        };
    }
}
