<?php

declare(strict_types=1);

namespace Memcounter\Analytics\Http;

use Memcounter\Analytics\Store;
use Memcounter\Dimension\Dimensions;
use Memcounter\Dimension\Origin;
use Memcounter\Dimension\Vocabulary;
use Memcounter\Site;
use Memcounter\Wire\Syntax;

/**
 * Works out a view's dimensions from what a request or a line of a log says.
 *
 * @internal
 */
final class Visits
{
    /** The kinds of source that a link's utm_medium gives, whichever site the link is on. */
    private const MEDIA = ['ads', 'email', 'feed'];

    /** Cloudflare sends XX when it does not know. */
    private const NO_COUNTRY = ['', 'XX'];

    private const HOST = '~^(?:[a-z-]+://(?:[^/?#]*@)?)?(?:www\.)?([^/:?#]*)~i';

    private readonly Agents $agents;
    private readonly ?Countries $countries;

    /** @var array<string, true> the site's own domains */
    private array $own = [];

    /** @var array<string, true> the built-in dimensions whose names custom ones have taken */
    private array $hidden = [];

    public function __construct(Store $store, Dimensions $dimensions, private readonly Site $site)
    {
        $this->agents = new Agents($store, $site->cacheDirectory);
        $this->countries = $site->countryDatabase === null ? null : new Countries($site->countryDatabase);
        foreach ($site->hosts as $host) {
            $this->own[self::domain($host)] = true;
        }
        foreach (array_filter(['referrer', 'campaign'], $dimensions->isCustom(...)) as $name) {
            $this->hidden[$name] = true;
        }
    }

    /** The path of a request's target, decoded. One that cannot be a subject's id is "other". */
    public static function path(string $target): string
    {
        $path = \substr($target, 0, \strcspn($target, '?#'));
        if (!\str_starts_with($path, '/')) {
            $path = parse_url($path, PHP_URL_PATH) ?: '/';
        }
        $decoded = \rawurldecode($path);
        $path = $decoded === $path || preg_match('/^\P{Cc}*$/uD', $decoded) === 1 ? $decoded : $path;
        return \strlen($path) <= Syntax::NAME_MAX ? $path : Vocabulary::OTHER;
    }

    /**
     * @param \Closure(\Throwable): mixed $onFailure hears of a broken country database, which costs no view
     * @return ?array{array<string, string>, string} the dimensions and the visitor; null if it is no view
     */
    public function ofRequest(Request $request, \Closure $onFailure): ?array
    {
        $agent = $request->header('User-Agent');
        $software = $request->isForShowing() ? $this->software($agent) : null;
        if ($software === null) {
            return null;
        }
        // A visitor can put anything into such a header, but the proxy adds the true address last.
        $forwarded = explode(',', $request->header($this->site->addressHeader));
        $address = trim(end($forwarded)) ?: $request->address;
        $dimensions = $software + $this->origin($request->header('Referer'), $request->target, $request->host);
        $dimensions['locale'] = $request->header('Accept-Language');
        $country = $request->header($this->site->countryHeader);
        try {
            $dimensions['country'] = in_array($country, self::NO_COUNTRY, true) ? $this->country($address) : $country;
        } catch (\RuntimeException $failure) {
            $onFailure($failure);
        }
        return [$dimensions, "$address $agent"];
    }

    /** @return ?array<string, string> device, browser and os; null for a bot */
    public function software(#[\SensitiveParameter] string $agent): ?array
    {
        return $this->agents->classify($agent);
    }

    public function country(#[\SensitiveParameter] string $address): string
    {
        return $this->countries?->find($address) ?? '';
    }

    /** @return array<string, string> source, referrer and campaign, as far as they are known */
    public function origin(string $referrer, string $target, string $host): array
    {
        $domain = self::domain($referrer);
        $isInternal = $domain !== '' && (isset($this->own[$domain]) || $domain === self::domain($host));
        $dimensions = match (true) {
            $isInternal => ['source' => 'internal'],
            $domain === '' => ['source' => 'direct'],
            \str_contains($domain, '.') => ['source' => $domain],
            default => ['source' => 'referral', 'referrer' => Vocabulary::OTHER],
        };
        if (\stripos($target, 'utm_') !== false) {
            $tags = self::tags($target);
            $dimensions['campaign'] = $tags['campaign'] ?? '';
            $tagged = $isInternal ? null : self::taggedSource($tags);
            if ($tagged !== null) {
                $dimensions = ['source' => $tagged, 'referrer' => $domain] + $dimensions;
            }
        }
        return $this->hidden === [] ? $dimensions : array_diff_key($dimensions, $this->hidden);
    }

    /** Takes an address or a host. A host without a dot, such as localhost, is a domain too. */
    private static function domain(string $address): string
    {
        $host = \preg_match(self::HOST, $address, $parts) === 1 ? $parts[1] : '';
        return \strtolower(\rtrim($host, '.'));
    }

    /** @return array<string, string> the UTM parameters, by what follows "utm_" */
    private static function tags(string $target): array
    {
        preg_match_all('/[?&]utm_(source|medium|campaign)=([^&#]*)/i', $target, $found);
        return array_combine(array_map(strtolower(...), $found[1]), array_map(urldecode(...), $found[2]));
    }

    /** @param array<string, string> $tags */
    private static function taggedSource(array $tags): ?string
    {
        $medium = Origin::of(strtolower(trim($tags['medium'] ?? '')));
        if ($medium->domain === '' && in_array($medium->kind, self::MEDIA, true)) {
            return $medium->kind;
        }
        $source = strtolower(trim($tags['source'] ?? ''));
        return in_array(Origin::of($source)->kind, ['', Vocabulary::OTHER], true) ? null : $source;
    }
}
