<?php

declare(strict_types=1);

namespace Memcounter\Analytics;

use InvalidArgumentException;
use Memcounter\Dimension\Dimensions;
use Memcounter\Dimension\Origin;
use Memcounter\Dimension\Vocabulary;
use Memcounter\Wire\Syntax;

/**
 * Bounds the values that an outsider can make up. A day admits so many referrers, campaigns and
 * paths, in the order of their coming, and later ones are "other".
 *
 *     ROOT-QUOTAS-DATE-KIND-0-0        how many places are taken
 *     ROOT-QUOTAS-DATE-KIND-1-VALUE    one of them
 *
 * @internal
 */
final class Quotas
{
    private const SECONDS = 48 * 3600;
    private const VALUES_PER_DAY_MAX = 1000;

    private const REFERRERS = 1;
    private const CAMPAIGNS = 2;
    private const PATHS = 3;

    /** A path takes a place for each so many of its bytes, so that long ones cannot take more memory. */
    private const PATH_BYTES = 100;

    private readonly string $section;

    public function __construct(int $root, private readonly int $valuesPerDay, private readonly int $pathsPerDay)
    {
        if ($valuesPerDay < 0 || $valuesPerDay > self::VALUES_PER_DAY_MAX) {
            throw new InvalidArgumentException(
                'valuesPerDay must be from 0 to ' . self::VALUES_PER_DAY_MAX . ", not $valuesPerDay"
            );
        }
        if ($pathsPerDay < 0) {
            throw new InvalidArgumentException("pathsPerDay cannot be $pathsPerDay");
        }
        $this->section = "$root-" . Layout::QUOTAS;
    }

    /** @return array<int, string> by kind: the values of this view that need admission, each as a spelled level */
    public function openValues(View $view): array
    {
        $values = [];
        // The domain is what follows the last slash of "KIND/SITE/DOMAIN".
        $origin = $view->dimensions[Dimensions::ORIGIN];
        if (!\str_ends_with($origin, '/"') && !\str_ends_with($origin, '/other"')) {
            $values[self::REFERRERS] = '"' . \substr($origin, (int) \strrpos($origin, '/') + 1);
        }
        $campaign = $view->dimensions[Dimensions::CAMPAIGN];
        if ($campaign !== Dimensions::UNKNOWN_LEVEL && $campaign !== Dimensions::OTHER_LEVEL) {
            $values[self::CAMPAIGNS] = $campaign;
        }
        if ($view->hasOpenId) {
            $values[self::PATHS] = $view->id;
        }
        return $values;
    }

    /** The key that exists once the value is admitted. */
    public function key(int $date, int $kind, string $value): string
    {
        return "$this->section-$date-$kind-1-$value";
    }

    /**
     * The commands that admit new values, each after a semicolon. They do nothing if another writer
     * has meanwhile admitted one of the values, or has taken the room.
     *
     * @param list<string> $values
     */
    public function admission(int $date, int $kind, array $values): string
    {
        $guards = '';
        $writes = '';
        $places = 0;
        foreach ($values as $value) {
            $key = $this->key($date, $kind, $value);
            $guards .= ";below $key 1";
            $writes .= ";set $key 1";
            $places += $this->places($kind, $value);
        }
        $counter = $this->counter($date, $kind);
        $hasRoom = ";below $counter " . ($this->limit($kind) - $places + 1);
        return "$hasRoom$guards$writes;inc $counter $places;expire $this->section-$date " . self::SECONDS;
    }

    /** How much of the limit a value takes. */
    public function places(int $kind, string $value): int
    {
        if ($kind !== self::PATHS) {
            return 1;
        }
        return (int) ceil(strlen((string) Syntax::readLevel($value)) / self::PATH_BYTES);
    }

    public function counter(int $date, int $kind): string
    {
        return "$this->section-$date-$kind-0-0";
    }

    public function limit(int $kind): int
    {
        return $kind === self::PATHS ? $this->pathsPerDay : $this->valuesPerDay;
    }

    /** Makes the view's value of this kind "other". */
    public function refuse(View $view, int $kind): void
    {
        if ($kind === self::REFERRERS) {
            $origin = Origin::read((string) Syntax::readLevel($view->dimensions[Dimensions::ORIGIN]));
            $view->dimensions[Dimensions::ORIGIN] = Syntax::name($origin->withDomain(Vocabulary::OTHER)->text());
        } elseif ($kind === self::CAMPAIGNS) {
            $view->dimensions[Dimensions::CAMPAIGN] = Dimensions::OTHER_LEVEL;
        } else {
            $view->id = Dimensions::OTHER_LEVEL;
            $view->hasOpenId = false;
        }
    }
}
