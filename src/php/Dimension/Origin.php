<?php

declare(strict_types=1);

namespace Memcounter\Dimension;

/**
 * Where a visitor came from. The dimensions source and referrer share one level, which is spelled
 * KIND/SITE/DOMAIN, so that a prefix finds a kind or a site. Any part may be empty:
 *
 *     search/google/google.de    search//    referral//example.org    direct//
 *
 * @internal
 */
final class Origin
{
    private const KINDS = ['direct', 'internal', 'referral', 'search', 'social', 'email', 'ads', 'feed', 'ai', 'other'];
    private const ALIASES = [
        'twitter' => 'x', 'organic' => 'search', 'newsletter' => 'email', 'cpc' => 'ads', 'rss' => 'feed',
    ];

    private const HOST
        = '~^(?:[a-z-]+://(?:[^/?#]*@)?+)?((?:[a-z0-9_-]{1,63}\.)+([a-z0-9_-]{1,63}))\.?(?:$|[:/?#])~D';
    private const HOST_MAX = 253;

    public function __construct(
        public readonly string $kind = '',
        public readonly string $site = '',
        public readonly string $domain = '',
    ) {
    }

    /** @param string $plain a trimmed, lower-case name of a source, or a referrer's address */
    public static function of(string $plain): self
    {
        if (preg_match(self::HOST, $plain, $parts) === 1 && strlen($parts[1]) <= self::HOST_MAX) {
            // An IP address may be a person's own.
            if (strspn($parts[2], '0123456789') === strlen($parts[2])) {
                return new self('referral', '', Vocabulary::OTHER);
            }
            $domain = (string) preg_replace('/^(?:www\.(?=.*\.))+/', '', $parts[1]);
            [$kind, $site] = Sites::find($domain);
            return new self($kind, $site, $domain);
        }
        $name = self::ALIASES[$plain] ?? $plain;
        $kind = Sites::kindOf($name);
        return match (true) {
            $name === '' => new self(),
            in_array($name, self::KINDS, true) => new self($name),
            $kind === null => new self(Vocabulary::OTHER),
            default => new self($kind, $kind === $name ? '' : $name),
        };
    }

    /** As of(), for the dimension referrer, in which anything but an address is "other". */
    public static function ofReferrer(string $plain): self
    {
        $origin = self::of($plain);
        return $origin->domain !== '' || $plain === '' ? $origin : new self('referral', '', Vocabulary::OTHER);
    }

    public static function read(string $stored): self
    {
        return new self(...explode('/', $stored, 3));
    }

    public function withDomain(string $domain): self
    {
        return new self($this->kind, $this->site, $domain);
    }

    /** The value of the dimension source; '' if it is unknown. */
    public function source(): string
    {
        return $this->site !== '' ? $this->site : $this->kind;
    }

    /** How the origins of this source start. A kind includes its sites, unless the match is exact. */
    public function prefix(bool $isExact): string
    {
        return $isExact || $this->site !== '' ? "$this->kind/$this->site/" : "$this->kind/";
    }

    public function text(): string
    {
        return "$this->kind/$this->site/$this->domain";
    }
}
