<?php

declare(strict_types=1);

namespace Memcounter\Dimension;

/**
 * Where a visitor came from. The dimensions source and referrer share one level, which is spelled
 * KIND/SITE/DOMAIN, so that a prefix finds a kind or a site. Any part may be empty:
 *
 *     search/google/google.de    search//    referral//example.org    direct//
 *
 * A source that goes by a name of its own, as in a link's utm_source, is the site of a referral:
 *
 *     referral/partner-blog/
 *
 * @internal
 */
final class Origin
{
    private const KINDS = ['direct', 'internal', 'referral', 'search', 'social', 'email', 'ads', 'feed', 'ai', 'other'];
    private const ALIASES = [
        'twitter' => 'x', 'xtwitter' => 'x', 'fb' => 'facebook', 'ig' => 'instagram', 'hn' => 'hackernews',
        'organic' => 'search', 'organicsearch' => 'search', 'searchengines' => 'search',
        'organicsocial' => 'social', 'socialnetworks' => 'social', 'websites' => 'referral',
        'cpc' => 'ads', 'ppc' => 'ads', 'paidsearch' => 'ads', 'paidsocial' => 'ads', 'googleads' => 'ads',
        'directnone' => 'direct', 'directentry' => 'direct',
        'newsletter' => 'email', 'mail' => 'email', 'gmail' => 'email', 'rss' => 'feed', 'atom' => 'feed',
    ];

    /** What people call advertising in a link's utm_medium. */
    private const ADS = '/^paid|(?:^|[-_ ])(?:cp[acmpv]|ppc|sem|ads?|adwords|advertis(?:ing|ement)|display|banners?'
        . '|re(?:targeting|marketing)|sponsored|paid)(?:$|[-_ ])/D';

    private const NAME = '/^[\pL\pN][\pL\pM\pN_ .+&\'()-]{0,49}$/uD';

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
        // "Hacker News", "e-mail" and "(direct)" are known without their signs.
        $bare = str_replace([' ', '-', '_', '(', ')', '/', '.'], '', $plain);
        $name = self::ALIASES[$bare] ?? $bare;
        $kind = Sites::kindOf($name);
        return match (true) {
            $plain === '' => new self(),
            in_array($name, self::KINDS, true) => new self($name),
            $kind !== null => new self($kind, $kind === $name ? '' : $name),
            preg_match(self::NAME, $plain) === 1 => new self('referral', Text::fold($plain)),
            default => new self(Vocabulary::OTHER),
        };
    }

    /** The kind of source that a medium gives, whichever site the link is on; null if that depends on the site. */
    public static function ofMedium(string $plain): ?string
    {
        $kind = preg_match(self::ADS, $plain) === 1 ? 'ads' : self::of($plain)->source();
        return in_array($kind, ['ads', 'email', 'feed'], true) ? $kind : null;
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

    /** Whether the source is a name that anyone can make up. */
    public function isNamed(): bool
    {
        return $this->kind === 'referral' && $this->site !== '';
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
