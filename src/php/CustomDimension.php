<?php

declare(strict_types=1);

namespace Memcounter;

use InvalidArgumentException;
use Memcounter\Analytics\Name;
use Memcounter\Dimension\Vocabulary;

/**
 * A dimension of the application's own. A value's level is its packed name, so values can be
 * added, dropped and reordered freely.
 */
final class CustomDimension implements Vocabulary
{
    public const PLACES = 3;
    private const VALUES_MAX = 10_000;

    /** @var array<int|string, int> */
    private array $levels = [];

    /**
     * @param int $place 1 to 3: its place in the keys, which is the name's for good once recorded
     * @param list<int|string> $values any other value counts as "other"
     */
    public function __construct(public readonly string $name, public readonly int $place, array $values)
    {
        Name::toLevel($name, 'dimension name');
        if ($place < 1 || $place > self::PLACES) {
            throw new InvalidArgumentException(
                "there is no place $place for $name: 3 dimensions fit beside the built-in 6, in places 1 to 3"
            );
        }
        if (count($values) > self::VALUES_MAX) {
            throw new InvalidArgumentException("$name has more than " . self::VALUES_MAX . ' values');
        }
        foreach ($values as $value) {
            $value = strtolower(trim((string) $value));
            $this->levels[$value] = self::OTHER + Name::toLevel($value, "value of $name");
        }
    }

    public function level(string $value): int
    {
        return $this->levels[$value] ?? self::OTHER;
    }

    /**
     * The level that a value has whenever it is listed. A filter takes this, to find a dropped value's history.
     *
     * @internal
     */
    public function everLevel(string $value): int
    {
        return self::OTHER + (Name::isValid($value) ? Name::toLevel($value) : 0);
    }

    public function label(int $level): ?string
    {
        return Name::fromLevel($level - self::OTHER);
    }
}
