<?php

declare(strict_types=1);

namespace Memcounter\Analytics\Http;

use Memcounter\Analytics\Store;
use Memcounter\Dimension\Dimensions;
use Memcounter\Dimension\Vocabulary;
use Memcounter\Site;

/**
 * Works out a view's dimensions from what a request or a line of a log says.
 *
 * @internal
 */
final class Visits
{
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

    /** @return ?array{array<string, string>, string, int} the dimensions, visitor and network; null for a bot */
    public function ofRequest(Request $request): ?array
    {
        $agent = $request->header('User-Agent');
        $software = $this->agents->classify($agent, $request->clientHints());
        if ($software === null) {
            return null;
        }
        $header = $this->site->addressHeader;
        $address = ($header === null ? '' : Address::last($request->header($header)))
            ?: Address::read($request->address);
        $tags = \str_contains($request->target, '?') ? Tags::of($request->target) : null;
        $dimensions = $software + $this->origin($request->header('Referer'), $tags, $request->host);
        $dimensions['locale'] = $request->header('Accept-Language');
        $country = $request->header($this->site->countryHeader);
        try {
            $dimensions['country'] = in_array($country, self::NO_COUNTRY, true) ? $this->country($address) : $country;
        } catch (\RuntimeException $failure) {
            // A broken country database costs no view.
            $this->site->report($failure);
        }
        return [$dimensions, Address::lasting($address) . " $agent", Address::network($address, $request)];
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
    public function origin(string $referrer, ?Tags $tags, string $host): array
    {
        $domain = self::domain($referrer);
        $isInternal = $domain !== '' && (isset($this->own[$domain]) || $domain === self::domain($host));
        $dimensions = match (true) {
            $isInternal => ['source' => 'internal'],
            $domain === '' => ['source' => 'direct'],
            \str_contains($domain, '.') => ['source' => $domain],
            default => ['source' => 'referral', 'referrer' => Vocabulary::OTHER],
        };
        if ($tags !== null) {
            $dimensions['campaign'] = $tags->campaign;
            $tagged = $isInternal ? null : $tags->source($domain);
            if ($tagged !== null) {
                $dimensions = ['source' => $tagged, 'referrer' => $domain] + $dimensions;
            }
        }
        return $this->hidden === [] ? $dimensions : array_diff_key($dimensions, $this->hidden);
    }

    /** Takes an address or a host. A host without a dot, such as localhost, is a domain too. */
    public static function domain(string $address): string
    {
        $host = \preg_match(self::HOST, $address, $parts) === 1 ? $parts[1] : '';
        return \strtolower(\rtrim($host, '.'));
    }
}
