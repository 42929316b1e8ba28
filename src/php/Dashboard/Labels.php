<?php

declare(strict_types=1);

namespace Memcounter\Dashboard;

use Closure;
use Memcounter\EnglishNames;
use Throwable;

/**
 * The words that the page has for figures, subjects, dimensions and their values.
 *
 * @internal
 */
final class Labels
{
    /** In the order of the page. A site's own dimensions follow. */
    public const DIMENSIONS = [
        'source' => 'Source',
        'referrer' => 'Referring site',
        'campaign' => 'Campaign',
        'country' => 'Country',
        'locale' => 'Language',
        'device' => 'Device',
        'browser' => 'Browser',
        'os' => 'System',
    ];

    /** The values that take more than a first capital. */
    private const SPELLINGS = [
        'bsd' => 'BSD', 'chromeos' => 'ChromeOS', 'duckduckgo' => 'DuckDuckGo', 'github' => 'GitHub',
        'harmonyos' => 'HarmonyOS', 'ie' => 'Internet Explorer', 'ios' => 'iOS', 'ipados' => 'iPadOS',
        'linkedin' => 'LinkedIn', 'macos' => 'macOS', 'tiktok' => 'TikTok', 'tv' => 'TV', 'uc' => 'UC Browser',
        'youtube' => 'YouTube', 'chatgpt' => 'ChatGPT', 'whatsapp' => 'WhatsApp', 'hackernews' => 'Hacker News',
        'ai' => 'AI', 'internal' => 'This site', 'referral' => 'Other sites',
    ];

    /** So that a site's query for titles stays within any database's limit on parameters. */
    private const IDS_A_CALL = 500;

    /**
     * @param ?Closure(string, list<int|string>): array<int|string, ?string> $titles
     * @param Closure(Throwable): mixed $onFailure
     */
    public function __construct(private readonly ?Closure $titles, private readonly Closure $onFailure)
    {
    }

    public static function dimension(string $name): string
    {
        return self::DIMENSIONS[$name] ?? ucfirst($name);
    }

    /** @return array<string, string> the names of the figures, by the property of a row or a bar that has each */
    public static function figures(string $metric, bool $withVisitors = true): array
    {
        return ['views' => ucfirst($metric)]
            + ($withVisitors ? ['visitors' => 'Visitors'] : [])
            + ['deduplicated' => "Unique $metric"];
    }

    public static function value(string $dimension, string $value): string
    {
        return match (true) {
            $value === 'unknown' && in_array($dimension, ['referrer', 'campaign'], true) => 'None',
            $value === 'unknown', $value === 'other' => ucfirst($value),
            $dimension === 'country' => EnglishNames::COUNTRIES[$value] ?? $value,
            $dimension === 'locale' => self::locale(...explode('-', $value, 2)),
            in_array($dimension, ['source', 'device', 'browser', 'os'], true)
                => self::SPELLINGS[$value] ?? ucfirst($value),
            default => $value,
        };
    }

    public static function liveCount(int $visitors): string
    {
        return number_format($visitors) . ($visitors === 1 ? ' visitor' : ' visitors') . ' in the last 5 minutes';
    }

    /** @return list<array{string, string, string}> each filter's name, its value, and a link without it */
    public function filters(Query $query): array
    {
        $filters = [];
        if ($query->type !== null) {
            $filters[] = [
                Table::heading($query->id === null ? Table::TYPES : Table::SUBJECTS),
                $query->id === null
                    ? self::type($query->type)
                    : $this->subjects($query->type, [$query->id])[$query->id],
                $query->urlHere(['type' => null, 'id' => null]),
            ];
        }
        foreach ($query->where as $dimension => $value) {
            $without = $query->urlHere(['where' => [$dimension => null]]);
            $filters[] = [self::dimension("$dimension"), self::value("$dimension", $value), $without];
        }
        return $filters;
    }

    /** Such as "Country: Ukraine, Search: soup"; '' if there are none. */
    public function describeFilters(Query $query): string
    {
        $search = $query->search === null ? [] : [['Search', $query->search]];
        $describe = static fn (array $filter): string => "$filter[0]: $filter[1]";
        return implode(', ', array_map($describe, [...$this->filters($query), ...$search]));
    }

    /** "BlogPost" for App\Models\BlogPost, and "Post" for post. */
    public static function type(string $type): string
    {
        return ucfirst((string) preg_replace('/^.*\\\\(?=.)/', '', $type));
    }

    /**
     * @param list<int|string> $ids
     * @return array<int|string, string> by id: the site's title, or else the path, or else the type and the id
     */
    public function subjects(string $type, array $ids): array
    {
        $titles = $this->titlesOf($type, $ids);
        $labels = [];
        foreach ($ids as $id) {
            $title = trim((string) ($titles[$id] ?? ''));
            $labels[$id] = match (true) {
                $title !== '' => $title,
                str_starts_with("$id", '/') => "$id",
                default => self::type($type) . " $id",
            };
        }
        return $labels;
    }

    private static function locale(string $language, ?string $country = null): string
    {
        return (EnglishNames::LANGUAGES[$language] ?? $language)
            . ($country === null ? '' : ' (' . self::value('country', $country) . ')');
    }

    /**
     * The figures are worth showing even when the site's database is down.
     *
     * @param list<int|string> $ids
     * @return array<int|string, ?string>
     */
    private function titlesOf(string $type, array $ids): array
    {
        $titles = [];
        try {
            foreach (array_chunk($ids, self::IDS_A_CALL) as $some) {
                $titles += $this->titles?->__invoke($type, $some) ?? [];
            }
        } catch (Throwable $failure) {
            ($this->onFailure)($failure);
        }
        return $titles;
    }
}
