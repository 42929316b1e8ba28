<?php

declare(strict_types=1);

namespace Memcounter\Analytics;

use InvalidArgumentException;
use Memcounter\Dimension\Dimensions;
use Memcounter\Dimension\Origin;
use Memcounter\Dimension\Vocabulary;
use Memcounter\Wire\Syntax;

/**
 * Bounds the values that an outsider can make up: referrers, named sources, campaigns and paths.
 *
 * Up to its limit, a day admits a value at first sight. Beyond that a value has to come twice, and
 * twice as often again for each further tenth of the limit. Until then it is "other". So the places
 * grow with the logarithm of a flood, and none can shut out what is popular. The subdomains of one
 * domain have a small limit of their own, under the same rule.
 *
 *     ROOT-QUOTAS-DATE-KIND-0-0         how many places are taken
 *     ROOT-QUOTAS-DATE-KIND-1-VALUE     one of them
 *     ROOT-QUOTAS-DATE-KIND-2-DOMAIN    how many of them one domain has
 *     ROOT-QUOTAS-DATE-KIND-3-CELL      a count-min sketch of the values that wait
 *
 * @internal
 */
final class Quotas
{
    public const SECONDS = 48 * 3600;

    public const REFERRERS = 1;
    public const CAMPAIGNS = 2;
    public const PATHS = 3;
    public const SOURCES = 4;

    private const VALUES_PER_DAY_MAX = 1000;
    private const SUBDOMAINS = 20;
    private const DOMAIN = '/[^."]+\.(?:(?:com?|org|net|ac|gov|edu)\.[a-z]{2}|[^.]+)"$/D';

    /** In each of the sketch's two rows. */
    private const CELLS = 1 << 15;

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
        [$kind, $site, $domain] = \explode('/', $view->dimensions[Dimensions::ORIGIN]);
        if ($domain !== '"' && $domain !== 'other"') {
            $values[self::REFERRERS] = "\"$domain";
        }
        if ($site !== '' && $kind === '"referral') {
            $values[self::SOURCES] = "\"$site/\"";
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

    /** The branch that expires. */
    public function day(int $date): string
    {
        return "$this->section-$date";
    }

    /** The key that exists once the value is admitted. */
    public function key(int|string $date, int $kind, string $value): string
    {
        return "$this->section-$date-$kind-1-$value";
    }

    /** @return array<string, int> the limit of each counter of places that a value adds to, by its key */
    public function limits(int $date, int $kind, string $value): array
    {
        $limits = ["$this->section-$date-$kind-0-0" => $this->limit($kind)];
        if ($kind === self::REFERRERS && preg_match(self::DOMAIN, $value, $domain) === 1) {
            $limits["$this->section-$date-$kind-2-\"$domain[0]"] = self::SUBDOMAINS;
        }
        return $limits;
    }

    public function limit(int $kind): int
    {
        return $kind === self::PATHS ? $this->pathsPerDay : $this->valuesPerDay;
    }

    /** How much of a limit a value takes. */
    public function places(int $kind, string $value): int
    {
        if ($kind !== self::PATHS) {
            return 1;
        }
        return (int) ceil(strlen((string) Syntax::readLevel($value)) / self::PATH_BYTES);
    }

    /** How many views a value needs, if its admission brings the places to so many. */
    public static function price(int $places, int $limit): int
    {
        return match (true) {
            $places <= $limit => 1,
            $limit === 0 => PHP_INT_MAX,
            default => 2 << min(60, intdiv($places - $limit - 1, max(1, intdiv($limit, 10)))),
        };
    }

    /**
     * @param int $hash a keyed one of the value, so that nobody can pick values that share cells
     * @return array{string, string} the counters of which the lesser has the views of a value that waits
     */
    public function cells(int $date, int $kind, int $hash): array
    {
        $row = "$this->section-$date-$kind-3-";
        return [$row . $hash % self::CELLS, $row . (self::CELLS + ($hash >> 32) % self::CELLS)];
    }

    /** Makes the view's value of this kind "other". A named source becomes a plain referral. */
    public function refuse(View $view, int $kind): void
    {
        if ($kind === self::CAMPAIGNS) {
            $view->dimensions[Dimensions::CAMPAIGN] = Dimensions::OTHER_LEVEL;
        } elseif ($kind === self::PATHS) {
            $view->id = Dimensions::OTHER_LEVEL;
            $view->hasOpenId = false;
        } else {
            $origin = Origin::read((string) Syntax::readLevel($view->dimensions[Dimensions::ORIGIN]));
            $origin = $kind === self::SOURCES
                ? new Origin($origin->kind, '', $origin->domain)
                : new Origin($origin->kind, $origin->site, Vocabulary::OTHER);
            $view->dimensions[Dimensions::ORIGIN] = Syntax::name($origin->text());
        }
    }
}
