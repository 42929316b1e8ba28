<?php

declare(strict_types=1);

namespace Memcounter;

use InvalidArgumentException;
use Memcounter\Dimension\Text;
use Memcounter\Dimension\Vocabulary;

/** A dimension of the application's own. Values are stored as text, so they can be added, dropped and reordered. */
final class CustomDimension implements Vocabulary
{
    public const PLACES = 3;
    private const VALUES_MAX = 10_000;

    /** @var array<int|string, string> each value as it was listed, by its lower-case form */
    private array $spellings = [];

    /**
     * @param int $place 1 to 3: its place in the keys, which is the name's for good once recorded
     * @param list<int|string> $values any other value counts as "other"
     */
    public function __construct(public readonly string $name, public readonly int $place, array $values)
    {
        Text::check($name, 'dimension name');
        if ($place < 1 || $place > self::PLACES) {
            throw new InvalidArgumentException(
                "there is no place $place for $name: 3 dimensions fit beside the built-in ones, in places 1 to 3"
            );
        }
        if (count($values) > self::VALUES_MAX) {
            throw new InvalidArgumentException("$name has more than " . self::VALUES_MAX . ' values');
        }
        foreach ($values as $value) {
            $value = Text::check(trim((string) $value), "value of $name");
            $this->spellings[strtolower($value)] = $value;
        }
    }

    /** @internal */
    public function value(string $plain): string
    {
        return $this->find($plain) ?? self::OTHER;
    }

    /**
     * @internal
     * @return ?string how a trimmed, lower-case value is stored; null if it is not listed
     */
    public function find(string $plain): ?string
    {
        if (isset($this->spellings[$plain])) {
            return $plain;
        }
        // strtolower() knows only ASCII. PCRE knows the case of all letters, and is in every PHP.
        if (strlen($plain) > 2 * Text::BYTES_MAX || preg_match('/[^\x00-\x7f]/u', $plain) !== 1) {
            return null;
        }
        $listed = preg_grep('/^' . preg_quote($plain, '/') . '$/iuD', array_keys($this->spellings));
        return $listed ? (string) reset($listed) : null;
    }

    /** @internal */
    public function label(string $stored): string
    {
        return $stored === self::OTHER ? $stored : $this->spellings[$stored] ?? $stored;
    }
}
