<?php

declare(strict_types=1);

namespace Memcounter\Analytics\Http;

use Memcounter\Analytics\Store;
use Memcounter\Dimension\Dimensions;
use Memcounter\Dimension\Vocabulary;
use Memcounter\ImportOptions;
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

    /** @param ?ImportOptions $options those of an import that this is for */
    public function __construct(
        Store $store,
        Dimensions $dimensions,
        private readonly Site $site,
        ?ImportOptions $options = null,
    ) {
        $this->agents = new Agents($store, $site->cacheDirectory, $options->dryRun ?? false);
        $this->countries = $site->countryDatabase === null ? null : new Countries($site->countryDatabase);
        foreach ([...$site->hosts, ...$options->hosts ?? []] as $host) {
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
        $header = $this->site->addressHeader;
        $address = ($header === null ? '' : Address::last($request->header($header)))
            ?: Address::read($request->address);
        $dimensions = $this->audience($agent, $address, $request, isLive: true);
        if ($dimensions === null) {
            return null;
        }
        $tags = \str_contains($request->target, '?') ? Tags::of($request->target) : null;
        $dimensions += $this->origin($request->header('Referer'), $tags, $request->host);
        return [$dimensions, Address::lasting($address) . " $agent", Address::network($address, $request)];
    }

    /**
     * @param ?string $agent null if it is not known
     * @param bool $isLive whether a broken country database is only reported, so that it costs no view
     * @return ?array<string, string> device, browser, os, locale and country; null for a bot
     */
    public function audience(
        #[\SensitiveParameter] ?string $agent,
        #[\SensitiveParameter] string $address,
        ?Request $request,
        bool $isLive = false,
    ): ?array {
        $dimensions = $agent === null ? [] : $this->agents->classify($agent, $request?->clientHints() ?? []);
        if ($dimensions === null) {
            return null;
        }
        $dimensions['locale'] = $request?->header('Accept-Language') ?? '';
        $country = $request?->header($this->site->countryHeader) ?? '';
        try {
            $isKnown = !\in_array($country, self::NO_COUNTRY, true);
            $dimensions['country'] = $isKnown ? $country : $this->countries?->find($address) ?? '';
        } catch (\RuntimeException $failure) {
            $isLive ? $this->site->report($failure) : throw $failure;
        }
        return $dimensions;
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
