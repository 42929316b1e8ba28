<?php

declare(strict_types=1);

namespace Memcounter\Dimension;

/**
 * A language and, if it has one, a country: the level is the language's plus 1000 times the
 * country's. Of a list, such as Accept-Language, the first counts. Scripts and variants do not.
 *
 * @internal
 */
final class Locale implements Vocabulary
{
    private const TAG = '/^([a-z]{2,3})(?:[-_][a-z]{4})?(?:[-_]([a-z]{2}))?(?:$|[-_.@,; ])/D';
    private const PER_COUNTRY = 1000;

    /** ISO 639-1. */
    private const LANGUAGES = '
        aa ab ae af ak am an ar as av ay az ba be bg bh bi bm bn bo br bs ca ce ch co cr cs cu cv cy da
        de dv dz ee el en eo es et eu fa ff fi fj fo fr fy ga gd gl gn gu gv ha he hi ho hr ht hu hy hz
        ia id ie ig ii ik io is it iu ja jv ka kg ki kj kk kl km kn ko kr ks ku kv kw ky la lb lg li ln
        lo lt lu lv mg mh mi mk ml mn mr ms mt my na nb nd ne ng nl nn no nr nv ny oc oj om or os pa pi
        pl ps pt qu rm rn ro ru rw sa sc sd se sg si sk sl sm sn so sq sr ss st su sv sw ta te tg th ti
        tk tl tn to tr ts tt tw ty ug uk ur uz ve vi vo wa wo xh yi yo za zh zu';

    private const THREE_LETTER_LANGUAGES = [
        'fil' => 800, 'yue' => 801, 'ceb' => 802, 'ckb' => 803, 'haw' => 804, 'kok' => 805, 'ast' => 806,
        'gsw' => 807, 'crh' => 808, 'kab' => 809,
    ];

    public function level(string $value): int
    {
        if (preg_match(self::TAG, $value, $tag) !== 1) {
            return self::OTHER;
        }
        $language = self::THREE_LETTER_LANGUAGES[$tag[1]] ?? LetterPair::level($tag[1], self::LANGUAGES);
        $country = isset($tag[2]) ? (new Country())->level($tag[2]) : self::OTHER;
        return $language === self::OTHER || $country === self::OTHER
            ? $language
            : $language + self::PER_COUNTRY * $country;
    }

    public function label(int $level): ?string
    {
        $language = $level % self::PER_COUNTRY;
        $country = intdiv($level, self::PER_COUNTRY);
        $name = $language < min(self::THREE_LETTER_LANGUAGES)
            ? LetterPair::letters($language)
            : array_search($language, self::THREE_LETTER_LANGUAGES, true);
        if ($name === false) {
            return null;
        }
        return $country === 0 ? $name : "$name-" . (new Country())->label($country);
    }
}
