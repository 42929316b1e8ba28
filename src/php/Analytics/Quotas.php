<?php

declare(strict_types=1);

namespace Memcounter\Analytics;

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

    private const REFERRERS = 1;
    private const CAMPAIGNS = 2;
    private const PATHS = 3;

    /** A path takes a place for each so many of its bytes, so that long ones cannot take more memory. */
    private const PATH_BYTES = 100;

    private readonly string $section;

    public function __construct(int $root, private readonly int $valuesPerDay, private readonly int $pathsPerDay)
    {
        $this->section = "$root-" . Layout::QUOTAS;
    }

    /** @return array<int, string> by kind: the keys of the values of this view that need admission */
    public function needs(View $view): array
    {
        $keys = [];
        $origin = $view->dimensions[Dimensions::ORIGIN];
        if ($origin[-2] !== '/' && !\str_ends_with($origin, '/other"')) {
            $domain = \substr($origin, (int) \strrpos($origin, '/') + 1);
            $keys[self::REFERRERS] = "$this->section-$view->date-" . self::REFERRERS . "-1-\"$domain";
        }
        $campaign = $view->dimensions[Dimensions::CAMPAIGN];
        if ($campaign !== Dimensions::UNKNOWN_LEVEL && $campaign !== Dimensions::OTHER_LEVEL) {
            $keys[self::CAMPAIGNS] = "$this->section-$view->date-" . self::CAMPAIGNS . "-1-$campaign";
        }
        if ($view->hasOpenId) {
            $keys[self::PATHS] = "$this->section-$view->date-" . self::PATHS . "-1-$view->id";
        }
        return $keys;
    }

    /**
     * The guarded commands that admit new values, each after a semicolon.
     *
     * @param list<string> $keys
     */
    public function admission(int $date, int $kind, array $keys): string
    {
        $counter = $this->counter($date, $kind);
        $places = array_sum(array_map(fn (string $key): int => $this->places($kind, $key), $keys));
        return ";below $counter " . ($this->limit($kind) - $places + 1)
            . ';below ' . implode(' 1;below ', $keys) . ' 1;set ' . implode(' 1;set ', $keys) . ' 1'
            . ";inc $counter $places;expire $this->section-$date " . self::SECONDS;
    }

    /** How much of the limit the value of this key takes. */
    public function places(int $kind, string $key): int
    {
        $path = $kind === self::PATHS ? stripcslashes(trim((string) strstr($key, '"'), '"')) : '';
        return max(1, (int) ceil(strlen($path) / self::PATH_BYTES));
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
