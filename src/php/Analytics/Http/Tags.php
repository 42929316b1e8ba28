<?php

declare(strict_types=1);

namespace Memcounter\Analytics\Http;

use Memcounter\Dimension\Origin;
use Memcounter\Dimension\Vocabulary;

/**
 * What the parameters of a link say about where it stands.
 *
 * @internal
 */
final class Tags
{
    private const TAG = '/[?&](?|utm_(source|medium|campaign)|(ref))=([^&#]*)/i';

    /** What advertising networks add to a paid link. Facebook adds its fbclid to every link, paid or not. */
    private const CLICK = '/[?&](?:gclid|gbraid|wbraid|gad_source|gad_campaignid|dclid|msclkid|ttclid|twclid|yclid'
        . '|li_fat_id|rdt_cid|sccid|qclid|epik|tblci|dicbo)=[^&#]/i';

    public function __construct(
        public readonly string $source = '',
        public readonly string $medium = '',
        public readonly string $campaign = '',
    ) {
    }

    /** Null if the target has none. */
    public static function of(string $target): ?self
    {
        preg_match_all(self::TAG, $target, $found);
        $tags = array_combine(array_map(strtolower(...), $found[1]), array_map(urldecode(...), $found[2]));
        if (preg_match(self::CLICK, $target) === 1) {
            $tags['medium'] = 'ads';
        }
        return $tags === []
            ? null
            : new self(($tags['source'] ?? '') ?: $tags['ref'] ?? '', $tags['medium'] ?? '', $tags['campaign'] ?? '');
    }

    /**
     * @param string $domain the referrer's, or ''
     * @return ?string the value of the dimension source; null if the referrer tells better
     */
    public function source(string $domain): ?string
    {
        $source = strtolower(trim($this->source));
        $origin = Origin::of($source);
        $isWeak = in_array($origin->kind, ['', Vocabulary::OTHER], true)
            || ($origin->isNamed() && !in_array(Origin::of($domain)->kind, ['', 'referral'], true));
        return Origin::ofMedium(strtolower(trim($this->medium))) ?? ($isWeak ? null : $source);
    }
}
