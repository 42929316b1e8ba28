<?php

declare(strict_types=1);

namespace Memcounter\Dimension;

use Memcounter\EnglishNames;

/**
 * The two-letter codes of ISO 3166-1, and XK for Kosovo. It also takes their English names.
 *
 * @internal
 */
final class Country implements Vocabulary
{
    private const CODES = '
        ad ae af ag ai al am ao aq ar as at au aw ax az ba bb bd be bf bg bh bi bj bl bm bn bo bq br bs
        bt bv bw by bz ca cc cd cf cg ch ci ck cl cm cn co cr cu cv cw cx cy cz de dj dk dm do dz ec ee
        eg eh er es et fi fj fk fm fo fr ga gb gd ge gf gg gh gi gl gm gn gp gq gr gs gt gu gw gy hk hm
        hn hr ht hu id ie il im in io iq ir is it je jm jo jp ke kg kh ki km kn kp kr kw ky kz la lb lc
        li lk lr ls lt lu lv ly ma mc md me mf mg mh mk ml mm mn mo mp mq mr ms mt mu mv mw mx my mz na
        nc ne nf ng ni nl no np nr nu nz om pa pe pf pg ph pk pl pm pn pr ps pt pw py qa re ro rs ru rw
        sa sb sc sd se sg sh si sj sk sl sm sn so sr ss st sv sx sy sz tc td tf tg th tj tk tl tm tn to
        tr tt tv tw tz ua ug um us uy uz va vc ve vg vi vn vu wf ws xk ye yt za zm zw';

    /** Names beside those of EnglishNames, as bare() gives them. */
    private const ALIASES = [
        'usa' => 'US', 'unitedstatesofamerica' => 'US', 'greatbritain' => 'GB', 'trkiye' => 'TR', 'turkiye' => 'TR',
        'czechrepublic' => 'CZ', 'russianfederation' => 'RU', 'republicofkorea' => 'KR', 'koreasouth' => 'KR',
        'ivorycoast' => 'CI', 'cotedivoire' => 'CI', 'myanmar' => 'MM', 'palestine' => 'PS', 'macau' => 'MO',
        'hongkongsarchina' => 'HK', 'macaosarchina' => 'MO', 'macedonia' => 'MK', 'swaziland' => 'SZ',
        'caboverde' => 'CV', 'democraticrepublicofcongo' => 'CD', 'republicofcongo' => 'CG', 'uae' => 'AE',
    ];

    /** @var array<string, string> codes by bare name */
    private static array $named = [];

    public function value(string $plain): string
    {
        if (strlen($plain) > 2) {
            self::$named = self::$named ?: array_flip(array_map(self::bare(...), EnglishNames::COUNTRIES));
            return self::$named[self::bare($plain)] ?? self::ALIASES[self::bare($plain)] ?? self::OTHER;
        }
        $code = $plain === 'uk' ? 'gb' : $plain;
        $isKnown = preg_match('/^[a-z]{2}$/D', $code) === 1 && str_contains(self::CODES, $code);
        return $isKnown ? strtoupper($code) : self::OTHER;
    }

    /** The same for "St. Kitts & Nevis" and "Saint Kitts and Nevis". */
    private static function bare(string $name): string
    {
        return (string) preg_replace(['/\bsaint\b/', '/\b(?:and|the)\b|[^a-z]/'], ['st', ''], strtolower($name));
    }
}
