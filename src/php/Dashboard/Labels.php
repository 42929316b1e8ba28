<?php

declare(strict_types=1);

namespace Memcounter\Dashboard;

use Closure;
use Throwable;

/**
 * The words that the page has for subjects, dimensions and their values.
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

    public static function value(string $dimension, string $value): Label
    {
        return match (true) {
            $value === 'unknown' && in_array($dimension, ['referrer', 'campaign'], true) => new Label('None'),
            $value === 'unknown', $value === 'other' => new Label(ucfirst($value)),
            $dimension === 'country' && preg_match('/^[A-Z]{2}$/D', $value) === 1 => new Label($value, 'region'),
            $dimension === 'locale' && preg_match('/^[a-z]{2,3}(-[A-Z]{2})?$/D', $value) === 1
                => new Label($value, 'language'),
            in_array($dimension, ['source', 'device', 'browser', 'os'], true)
                => new Label(self::SPELLINGS[$value] ?? ucfirst($value)),
            default => new Label($value),
        };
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
