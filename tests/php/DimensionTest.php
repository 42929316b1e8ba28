<?php

declare(strict_types=1);

namespace Memcounter\Tests;

use Memcounter\CustomDimension;
use Memcounter\Dimension\Dimensions;
use Memcounter\Exactly;
use Memcounter\Tests\Support\TestCase;

final class DimensionTest extends TestCase
{
    public static function spellings(): array
    {
        return [
            ['locale', 'unknown', [null, '', 'unknown', ' Unknown ', ' ']],
            ['locale', 'uk', ['UK', 'uk', ' uk ', "uk\r\n", 'uk-ZZ', 'Ukrainian', 'uk,en;q=0.5']],
            ['locale', 'uk-UA', ['uk_UA', 'uk-UA', 'UK-ua', 'uk_UA.UTF-8', 'uk-UA,uk;q=0.9']],
            ['locale', 'fr', ['de;q=0.3,fr;q=0.9', 'de;q=0, fr ; Q=0.1', '*,fr;q=0.5,de;q=0.5']],
            ['locale', 'zh-TW', ['zh-Hant-TW', 'zh_TW']],
            ['locale', 'es', ['es-419']],
            ['locale', 'fil-PH', ['fil-PH']],
            ['locale', 'other', ['qq', 'qq-UA', '*', 'elvish', '<script>', "\xff\xfe", 5, 'other']],
            ['country', 'UA', ['ua', 'UA', ' Ua ', 'Ukraine']],
            ['country', 'US', ['United States', 'USA', 'the united states of america']],
            ['country', 'KN', ['St. Kitts & Nevis', 'Saint Kitts and Nevis']],
            ['country', 'TR', ['Turkey', 'Türkiye']],
            ['country', 'unknown', ['(not set)']],
            ['country', 'GB', ['GB', 'UK']],
            ['country', 'other', ['XX', 'T1', 'Atlantis', 'a', 'd a']],
            ['device', 'mobile', ['Mobile', 'smartphone', 'phone']],
            ['browser', 'safari', ['Safari', 'Mobile Safari']],
            ['browser', 'other', ['Netscape', str_repeat('x', 100_000)]],
            ['os', 'macos', ['macOS', 'Mac OS X']],
            ['source', 'google', ['Google', 'https://www.google.com/search?q=x', 'google.co.uk', 'google.de:80']],
            ['source', 'x', ['x', 'twitter', 'https://t.co/abc', 'https://mobile.twitter.com/']],
            ['source', 'email', ['email', 'https://mail.google.com/mail/', 'android-app://com.google.android.gm']],
            ['source', 'linkedin', ['android-app://com.linkedin.android', 'https://lnkd.in/x']],
            ['source', 'ecosia', ['https://www.ecosia.org/']],
            ['source', 'bluesky', ['https://bsky.app/', 'https://go.bsky.app/']],
            ['source', 'gemini', ['https://gemini.google.com/']],
            ['source', 'yahoo', ['https://uk.search.yahoo.com/', 'https://search.yahoo.co.jp/']],
            ['source', 'wikipedia', ['https://uk.m.wikipedia.org/wiki/X', 'Wikipedia']],
            ['source', 'referral', ['https://blog.example/?google.com', 'notgoogle.com', 'google.com.evil.example']],
            ['source', 'referral', ['https://ann.github.io/', 'https://docs.google.com/x']],
            ['source', 'other', ['ann@example.com', 'javascript:alert(1)', 'a/b', str_repeat('x', 51)]],
            ['source', 'direct', ['(direct)', 'Direct / None', 'Direct Entry']],
            ['source', 'hackernews', ['Hacker News', 'hacker-news', 'news.ycombinator.com']],
            ['source', 'партнер 1', ['Партнер 1', 'ПАРТНЕР 1']],
            ['referrer', 'example.org', ['https://www.Example.org/a?b', 'example.org', 'http://example.org.:8080']],
            ['referrer', 'www.org', ['www.org', 'https://www.www.www.org/']],
            ['referrer', 'other', ['spring sale', 'google', 'other']],
            ['campaign', 'Spring-Sale', [' Spring-Sale', 'spring-sale ']],
            ['campaign', 'Осінь ΟΔΟΣ', ['Осінь ΟΔΟΣ', 'ОСІНЬ οδος', 'осінь οδοσ']],
            ['campaign', str_repeat('Я', 100), [str_repeat('Я', 100), str_repeat('я', 100)]],
            ['campaign', 'for {email}', ['for ann@example.com', 'For bob@example.org']],
            ['campaign', 'other', ["a\nb", "\xff", str_repeat('x', 101)]],
        ];
    }

    /** @dataProvider spellings */
    public function testSpellingsOfOneValueMeet(string $dimension, string $label, array $spellings): void
    {
        $views = self::analytics($this->daemon());
        foreach ($spellings as $value) {
            $views->record('post', 1, [$dimension => $value], at: self::NOON);
        }
        $figures = self::figures(count($spellings), 0);
        $this->assertSame([$label => $figures], $views->breakdown($dimension, self::DAY, self::DAY));
        $this->assertSame($figures, $views->total(self::DAY, self::DAY, dimensions: [$dimension => $label]));
    }

    public function testAFilterIncludesWhatItsValueCovers(): void
    {
        $views = self::analytics($this->daemon());
        $counts = [
            'https://google.com/' => 1, 'google.de' => 2, 'bing.com' => 4, 'https://www.ecosia.org/' => 8,
            'search' => 16, 'https://bsky.app/' => 32, 'https://example.org/a' => 64, 'https://example.com/' => 128,
            'https://github.com/' => 256,
        ];
        foreach ($counts as $source => $count) {
            $views->record('post', 1, ['source' => $source], at: self::NOON, count: $count);
        }
        foreach (['en' => 1, 'en-GB' => 2, 'fi' => 4, 'fil' => 8] as $locale => $count) {
            $views->record('tag', 1, ['locale' => $locale], at: self::NOON, count: $count);
        }
        $total = fn ($type, $filter) => $views->total(self::DAY, self::DAY, $type, dimensions: $filter)['views'];
        $sources = ['search', new Exactly('search'), 'google', 'social', 'referral', 'https://example.org/', 'a.test'];
        $totals = array_map(fn ($source) => $total('post', ['source' => $source]), $sources);
        $this->assertSame([31, 16, 3, 32, 192, 64, 0], $totals);
        $this->assertSame(2, $total('post', ['referrer' => 'google.de']));
        $locales = ['en', new Exactly('en'), 'en-GB', 'fi'];
        $this->assertSame([3, 1, 2, 4], array_map(fn ($locale) => $total('tag', ['locale' => $locale]), $locales));
    }

    public function testCustomValuesAreAnyTextAndComeBackAsListed(): void
    {
        $listed = ['spring-sale', 'Pro Plus', 'App\Models', '0', '007', 'безплатно'];
        $views = self::analytics($this->daemon(), dimensions: [new CustomDimension('campaign', 1, $listed)]);
        foreach ($listed as $position => $value) {
            $views->record('post', 1, ['campaign' => strtoupper($value)], at: self::NOON, count: 10 - $position);
        }
        $rows = $views->breakdown('campaign', self::DAY, self::DAY);
        $this->assertSame($listed, array_map(strval(...), array_keys($rows)));
    }

    public function testTheCaseOfACustomValueIsIgnoredInAnyAlphabet(): void
    {
        $views = self::analytics($this->daemon(), dimensions: [new CustomDimension('city', 1, ['Київ', 'Évry', 7])]);
        foreach (['Київ', 'КИЇВ', 'київ', 'éVRY', 'Ки.в', "\xd0"] as $city) {
            $views->record('post', 1, ['city' => $city], at: self::NOON);
        }
        $rows = array_map(current(...), $views->breakdown('city', self::DAY, self::DAY));
        $this->assertSame(['Київ' => 3, 'other' => 2, 'Évry' => 1], $rows);
        $this->assertSame(3, $views->total(self::DAY, self::DAY, dimensions: ['city' => 'кИЇВ'])['views']);
    }

    public function testAMissingEntryIsUnknown(): void
    {
        $views = self::analytics($this->daemon());
        $views->record('post', 1, at: self::NOON);
        $views->record('post', 1, ['os' => 'ios'], at: self::NOON);
        $this->assertSame(self::figures(1, 0), $views->total(self::DAY, self::DAY, dimensions: ['os' => null]));
    }

    public function testVisitorsCannotMakeUpValues(): void
    {
        $daemon = $this->daemon();
        $views = self::analytics($daemon, dimensions: [new CustomDimension('plan', 1, ['pro'])], valuesPerDay: 3);
        $names = ['locale', 'country', 'device', 'browser', 'os', 'plan'];
        for ($i = 0; $i < 300; $i++) {
            $made = array_fill_keys($names, "v$i") + ['source' => "https://site$i.example/$i", 'campaign' => "c$i"];
            $views->record('post', 1, $made, at: self::NOON);
        }
        $views->record('post', 1, ['source' => 'https://site1.example/'], at: self::NOON);
        $views->record('post', 1, ['source' => 'https://bing.com/'], at: self::NOON);
        $views->record('post', 1, ['source' => 'https://site9.example/'], at: self::NOON + 86400);

        $rows = fn ($name) => array_map(current(...), $views->breakdown($name, self::DAY, '2026-10-25'));
        $this->assertSame(
            ['other' => 298, 'site1.example' => 2, 'site0.example' => 1, 'site2.example' => 1, 'site9.example' => 1],
            $rows('referrer'),
        );
        $this->assertSame(['other' => 297, 'unknown' => 3, 'c0' => 1, 'c1' => 1, 'c2' => 1], $rows('campaign'));
        $this->assertSame(['referral' => 302, 'bing' => 1], $rows('source'));
        $this->assertLessThan(100, (int) $daemon->ask('count 9000-6..999'));
    }

    public function testEveryCodeIsKept(): void
    {
        $dimensions = new Dimensions([]);
        $found = ['locale' => 0, 'country' => 0];
        foreach (array_keys($found) as $position => $name) {
            for ($code = 'aa'; $code !== 'aaa'; $code++) {
                $label = $dimensions->levels([$name => $code])[$position];
                $found[$name] += (int) (strtolower($label) === "\"$code\"");
            }
        }
        $this->assertSame(['locale' => 184, 'country' => 250], $found);
    }

    public function testBadDimensionsAreRefused(): void
    {
        $views = self::analytics($this->nowhere());
        $this->assertRefused('"lang" is not a dimension', fn () => $views->record('post', 1, ['lang' => null]));
        $this->assertRefused('"0" is not a dimension', fn () => $views->record('post', 1, ['uk']));
        $this->assertRefused('not array', fn () => $views->record('post', 1, ['locale' => ['uk']]));
        $this->assertRefused('is not a dimension', fn () => $views->breakdown('lang', self::DAY, self::DAY));
        $this->assertRefused('is not a dimension', fn () => $views->total(self::DAY, self::DAY, dimensions: ['uk']));
        $this->assertRefused('cannot be a value of plan', fn () => new CustomDimension('plan', 1, [' ']));
    }

    public function testThreeCustomDimensionsFitAndNoMore(): void
    {
        $three = array_map(fn ($place) => new CustomDimension("own$place", $place, [2026]), [1, 2, 3]);
        $views = self::analytics($this->daemon(), dimensions: $three);
        $views->record('post', 1, ['own3' => 2026], at: self::NOON);
        $this->assertSame([2026 => self::figures(1, 0)], $views->breakdown('own3', self::DAY, self::DAY));

        $with = fn ($more) => self::analytics($this->nowhere(), dimensions: [...$three, $more]);
        $this->assertRefused('3 dimensions fit', fn () => $with(new CustomDimension('own4', 4, [])));
        $this->assertRefused('place 3 is taken', fn () => $with(new CustomDimension('own4', 3, [])));
        $this->assertRefused('named os already', fn () => $with(new CustomDimension('os', 3, [])));
    }

    public function testADimensionCanBeAddedInTheMiddleOfADay(): void
    {
        $daemon = $this->daemon();
        $old = self::analytics($daemon);
        $new = self::analytics($daemon, dimensions: [new CustomDimension('plan', 1, ['free', 'pro'])]);
        $old->record('post', 1, ['locale' => 'uk'], 'ann', 1, self::NOON);
        $new->record('post', 1, ['locale' => 'uk', 'plan' => 'PRO'], 'ann', 2, self::NOON);
        $new->record('post', 1, ['locale' => 'uk', 'plan' => 'pro'], 'bob', 3, self::NOON);
        $new->record('post', 1, ['locale' => 'uk'], 'bob', 4, self::NOON);
        $old->record('post', 1, ['locale' => 'uk'], 'bob', 5, self::NOON);

        $this->assertSame(
            ['unknown' => self::figures(3, 1), 'pro' => self::figures(2, 1)],
            $new->breakdown('plan', self::DAY, self::DAY),
        );
        foreach ([$old, $new] as $views) {
            $this->assertSame(['uk' => self::figures(5, 2)], $views->breakdown('locale', self::DAY, self::DAY));
            $this->assertSame([self::DAY => self::figures(5, 2)], $views->daily(self::DAY, self::DAY));
        }
    }

    public function testReorderingAndExtendingChangesNoMeaning(): void
    {
        $daemon = $this->daemon();
        $theme = new CustomDimension('theme', 2, ['dark']);
        $before = self::analytics($daemon, dimensions: [new CustomDimension('plan', 1, ['free', 'pro']), $theme]);
        $after = self::analytics($daemon, dimensions: [$theme, new CustomDimension('plan', 1, ['team', 'pro'])]);
        $before->record('post', 1, ['plan' => 'free'], at: self::NOON);
        $before->record('post', 1, ['plan' => 'pro'], at: self::NOON);
        $after->record('post', 1, ['plan' => 'pro'], at: self::NOON);
        $after->record('post', 1, ['plan' => 'team'], at: self::NOON);
        $this->assertSame(
            ['pro' => self::figures(2, 0), 'free' => self::figures(1, 0), 'team' => self::figures(1, 0)],
            $after->breakdown('plan', self::DAY, self::DAY),
        );

        // A dropped value is recorded as other from now on, but a filter still finds its history.
        foreach (['free', 'gold', 'not a name'] as $plan) {
            $after->record('post', 1, ['plan' => $plan], at: self::NOON);
        }
        $total = fn ($plan) => $after->total(self::DAY, self::DAY, dimensions: ['plan' => $plan])['views'];
        $this->assertSame([1, 0, 3, 0], array_map($total, [' Free', 'gold', 'other', 'unknown']));
    }

    public function testAPlaceAndItsNameBelongTogetherForGood(): void
    {
        $daemon = $this->daemon();
        $with = fn ($name, $place) => self::analytics($daemon, dimensions: [new CustomDimension($name, $place, [])]);
        $with('plan', 2)->record('post');
        $stored = $daemon->ask('list *');
        $clashes = [
            ['ab', 2, 'place 2 belongs to the dimension plan'], ['theme', 2, 'place 2 belongs to the dimension plan'],
            ['plan', 1, 'plan has place 2, not 1'], ['plan', 3, 'plan has place 2, not 3'],
        ];
        foreach ($clashes as [$name, $place, $reason]) {
            $this->assertNotApplied($reason, fn () => $with($name, $place)->record('post'));
            $this->assertNotApplied($reason, fn () => $with($name, $place)->total(self::DAY, self::DAY));
        }
        $this->assertSame($stored, $daemon->ask('list *'));
    }
}
