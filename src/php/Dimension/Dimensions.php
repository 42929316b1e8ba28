<?php

declare(strict_types=1);

namespace Memcounter\Dimension;

use InvalidArgumentException;
use Memcounter\CustomDimension;
use Memcounter\Exactly;
use Memcounter\Level;
use Memcounter\Wire\Syntax;

/**
 * Turns dimension values into the ten last levels of a key, and back. An unknown value is the empty
 * name, as is a place that no dimension has yet, so old keys read as unknown for one that is added later.
 *
 * @internal
 */
final class Dimensions
{
    public const LOCALE = 0;
    public const ORIGIN = 5;
    public const CAMPAIGN = 6;
    public const COUNT = 10;

    /** The referrer has no level of its own: it is the last part of the origin. */
    public const REFERRER = self::COUNT;

    public const UNKNOWN_LEVEL = '""';
    public const OTHER_LEVEL = '"other"';
    private const UNKNOWN_ORIGIN = '"//"';
    private const ALL_UNKNOWN = ['""', '""', '""', '""', '""', self::UNKNOWN_ORIGIN, '""', '""', '""', '""'];

    private const BUILT_IN = [
        'locale' => self::LOCALE, 'country' => 1, 'device' => 2, 'browser' => 3, 'os' => 4, 'source' => self::ORIGIN,
        'referrer' => self::REFERRER, 'campaign' => self::CAMPAIGN,
    ];

    /** Bounds on what is remembered, since visitors choose the values. */
    private const SEEN_MAX = 10_000;
    private const SEEN_LENGTH_MAX = 200;

    /** @var array<int|string, int> */
    private array $positions = self::BUILT_IN;

    /** @var array<int, CustomDimension> by position */
    private array $custom = [];

    /** @var array<int, array<int|string, string>> levels by position and value as given */
    private array $seen = [];
    private int $seenCount = 0;

    /** @param list<CustomDimension> $custom */
    public function __construct(array $custom)
    {
        foreach ($custom as $dimension) {
            $this->add($dimension);
        }
    }

    /** @return list<string> */
    public function names(): array
    {
        return array_map(strval(...), array_keys($this->positions));
    }

    public function isCustom(string $name): bool
    {
        return isset($this->custom[$this->position($name)]);
    }

    /** The dimension's position among the ten levels, from 0; or REFERRER. */
    public function position(int|string $name): int
    {
        return $this->positions[$name] ?? throw new InvalidArgumentException(
            Syntax::quote("$name") . ' is not a dimension: there are ' . implode(', ', $this->names())
        );
    }

    /**
     * @param array<mixed> $values by name
     * @return array<int, string> the ten levels
     */
    public function levels(array $values): array
    {
        $levels = self::ALL_UNKNOWN;
        foreach ($values as $name => $value) {
            $position = $this->positions[$name] ?? $this->position($name);
            if (!\is_string($value)) {
                $value = self::text($name, $value);
            }
            $levels[$position] = $this->seen[$position][$value] ?? $this->normalise($position, $value);
        }
        if (isset($levels[self::REFERRER])) {
            $levels[self::ORIGIN] = self::join($levels[self::ORIGIN], \array_pop($levels));
        }
        return $levels;
    }

    /**
     * @param array<mixed> $values by name
     * @return array{array<int, string>, ?string, ?string} a pattern's levels by position; the referrer's domain;
     *     and the campaign, if release 2.0.0 may have stored it in other cases too
     */
    public function filter(array $values): array
    {
        $levels = [];
        $domain = null;
        foreach ($values as $name => $value) {
            $position = $this->position($name);
            $isExact = $value instanceof Exactly;
            $plain = self::plain(self::text($name, $isExact ? $value->value : $value));
            if ($position === self::REFERRER) {
                $domain = Origin::ofReferrer($plain)->domain;
            } elseif ($position === self::ORIGIN) {
                $origin = Origin::of($plain);
                $levels[$position] = Level::prefix($origin->prefix($isExact))->text;
                // An address that is of no well-known site stands for its own domain alone.
                if ($origin->site === '' && $origin->domain !== '') {
                    $domain ??= $origin->domain;
                }
            } else {
                $levels[$position] = $this->pattern($position, $plain, $isExact);
            }
        }
        $campaign = (string) Syntax::readLevel($levels[self::CAMPAIGN] ?? self::UNKNOWN_LEVEL);
        return [$levels, $domain, preg_match('/[\x80-\xff]/', $campaign) === 1 ? $campaign : null];
    }

    /**
     * @param array<int, string> $levels
     * @return list<string> the names of the dimensions that are "other" in them
     */
    public function others(array $levels): array
    {
        $names = [];
        foreach (str_contains(implode($levels), Vocabulary::OTHER) ? $this->positions : [] as $name => $position) {
            $stored = (string) Syntax::readLevel($levels[$position] ?? $levels[self::ORIGIN]);
            if ($this->label($position, $stored) === Vocabulary::OTHER) {
                $names[] = "$name";
            }
        }
        return $names;
    }

    /** What a report calls the text of a level. */
    public function label(int $position, string $stored): string
    {
        $value = match ($position) {
            self::ORIGIN => Origin::read($stored)->source(),
            self::REFERRER => Origin::read($stored)->domain,
            default => isset($this->custom[$position]) ? $this->custom[$position]->label($stored) : $stored,
        };
        return $value === '' ? 'unknown' : $value;
    }

    /** A custom dimension may take the name of the referrer or the campaign, which it then hides. */
    private function add(CustomDimension $dimension): void
    {
        $position = self::CAMPAIGN + $dimension->place;
        $taken = $this->positions[$dimension->name] ?? null;
        if (!in_array($taken, [null, self::REFERRER, self::CAMPAIGN], true)) {
            throw new InvalidArgumentException("there is a dimension named $dimension->name already");
        }
        if (isset($this->custom[$position])) {
            throw new InvalidArgumentException(
                "place $dimension->place is taken, so $dimension->name needs another: 3 fit, in places 1 to 3"
            );
        }
        $this->positions[$dimension->name] = $position;
        $this->custom[$position] = $dimension;
    }

    private function normalise(int $position, string $value): string
    {
        $level = Syntax::level($this->stored($position, self::plain($value)));
        if (strlen($value) <= self::SEEN_LENGTH_MAX) {
            if (++$this->seenCount % self::SEEN_MAX === 0) {
                $this->seen = [];
            }
            $this->seen[$position][$value] = $level;
        }
        return $level;
    }

    private function stored(int $position, string $plain): string
    {
        return match (true) {
            $position === self::ORIGIN => Origin::of($plain)->text(),
            $position === self::REFERRER => Origin::ofReferrer($plain)->text(),
            $plain === '' => '',
            default => $this->vocabulary($position)->value($plain),
        };
    }

    private function vocabulary(int $position): Vocabulary
    {
        return match ($position) {
            self::LOCALE => new Locale(),
            self::BUILT_IN['country'] => new Country(),
            self::BUILT_IN['device'] => new Table(Table::DEVICES),
            self::BUILT_IN['browser'] => new Table(Table::BROWSERS),
            self::BUILT_IN['os'] => new Table(Table::SYSTEMS),
            self::CAMPAIGN => new Campaign(),
            default => $this->custom[$position],
        };
    }

    private function pattern(int $position, string $plain, bool $isExact): string
    {
        if (isset($this->custom[$position]) && strlen($plain) <= Text::BYTES_MAX) {
            // A custom value is looked for even if it is not listed, since it may have been once.
            $listed = $isExact ? null : $this->custom[$position]->find($plain);
            return Syntax::level($listed ?? $plain);
        }
        $stored = $this->stored($position, $plain);
        $isLanguage = $position === self::LOCALE && !$isExact && preg_match('/^[a-z]{2,3}$/D', $stored) === 1;
        return $isLanguage ? Level::between($stored, "$stored-ZZ")->text : Syntax::level($stored);
    }

    /** Takes two spelled origins. The source stands if it is known, and takes the referrer's domain if that is. */
    private static function join(string $source, string $referrer): string
    {
        return match (self::UNKNOWN_ORIGIN) {
            $source => $referrer,
            $referrer => $source,
            default => \substr($source, 0, (int) \strrpos($source, '/')) . \strrchr($referrer, '/'),
        };
    }

    private static function text(int|string $name, mixed $value): string
    {
        if ($value === null || \is_int($value) || \is_string($value)) {
            return "$value";
        }
        throw new InvalidArgumentException(
            "the value of $name must be a string, an integer or null, not " . get_debug_type($value)
        );
    }

    private static function plain(string $value): string
    {
        $plain = strtolower(trim($value));
        return \in_array($plain, ['unknown', '(not set)', '(none)'], true) ? '' : $plain;
    }
}
