<?php

declare(strict_types=1);

namespace Memcounter\Dimension;

use Memcounter\EnglishNames;

/**
 * A language and, if it has one, a country, as in uk-UA. Scripts and variants do not count.
 * It also takes a language's English name.
 *
 * @internal
 */
final class Locale implements Vocabulary
{
    private const TAG = '/^([a-z]{2,3})(?:[-_][a-z]{4})?(?:[-_]([a-z]{2}))?(?:$|[-_.@,; ])/D';

    /** ISO 639-1. */
    private const LANGUAGES = '
        aa ab ae af ak am an ar as av ay az ba be bg bh bi bm bn bo br bs ca ce ch co cr cs cu cv cy da
        de dv dz ee el en eo es et eu fa ff fi fj fo fr fy ga gd gl gn gu gv ha he hi ho hr ht hu hy hz
        ia id ie ig ii ik io is it iu ja jv ka kg ki kj kk kl km kn ko kr ks ku kv kw ky la lb lg li ln
        lo lt lu lv mg mh mi mk ml mn mr ms mt my na nb nd ne ng nl nn no nr nv ny oc oj om or os pa pi
        pl ps pt qu rm rn ro ru rw sa sc sd se sg si sk sl sm sn so sq sr ss st su sv sw ta te tg th ti
        tk tl tn to tr ts tt tw ty ug uk ur uz ve vi vo wa wo xh yi yo za zh zu';

    private const THREE_LETTER_LANGUAGES = ['ast', 'ceb', 'ckb', 'crh', 'fil', 'gsw', 'haw', 'kab', 'kok', 'yue'];

    public function value(string $plain): string
    {
        if (preg_match(self::TAG, self::preferred($plain), $tag) !== 1) {
            return array_search(ucwords($plain), EnglishNames::LANGUAGES, true) ?: self::OTHER;
        }
        $language = $tag[1];
        $isKnown = strlen($language) === 2
            ? str_contains(self::LANGUAGES, $language)
            : in_array($language, self::THREE_LETTER_LANGUAGES, true);
        if (!$isKnown) {
            return self::OTHER;
        }
        $country = (new Country())->value($tag[2] ?? '');
        return $country === self::OTHER ? $language : "$language-$country";
    }

    /** Of a list such as Accept-Language, the first entry that has the greatest weight. */
    private static function preferred(string $list): string
    {
        $best = '';
        $bestWeight = 0.0;
        foreach (explode(',', $list) as $entry) {
            $weight = preg_match('/;\s*q\s*=\s*([0-9.]+)/', $entry, $given) === 1 ? (float) $given[1] : 1.0;
            $entry = trim($entry);
            if ($weight > $bestWeight && $entry !== '' && $entry[0] !== '*') {
                [$best, $bestWeight] = [$entry, $weight];
            }
        }
        return $best;
    }
}
