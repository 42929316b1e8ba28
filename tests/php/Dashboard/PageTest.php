<?php

declare(strict_types=1);

namespace Memcounter\Tests\Dashboard;

use Memcounter\Tests\Support\PageTestCase;
use Memcounter\Tests\Support\Process;

/** The page as a whole: its filters, its looks and its messages. */
final class PageTest extends PageTestCase
{
    public function testAClickFiltersByExactlyItsRowAndTheFilterHasItsName(): void
    {
        $this->view(1, ['locale' => 'en', 'country' => 'PL'], count: 2);
        $this->view(1, ['locale' => 'en-GB', 'country' => 'PL'], count: 4);
        $this->view(1, ['locale' => 'en', 'country' => 'UA'], count: 8);
        $this->view(2, ['locale' => 'en', 'country' => 'PL'], count: 16);
        $this->open();
        foreach (['Poland' => '22', 'Story number 1' => '6', 'English' => '2'] as $row => $views) {
            $this->click($row);
            $this->assertSame($views, $this->text('#views strong'));
        }
        $filters = ['Page: Story number 1 ×', 'Country: Poland ×', 'Language: English ×'];
        $this->assertSame($filters, $this->browser->texts('.filter'));

        $this->assertSame(
            'Views, 25 Sep – 24 Oct 2026, Page: Story number 1, Country: Poland, Language: English · Statistics',
            $this->browser->evaluate('document.title'),
        );

        $this->click('7 days');
        $this->click('Show');
        $this->assertSame($filters, $this->browser->texts('.filter'));
        $this->click('Country: Poland ×');
        $this->assertSame('10', $this->text('#views strong'));
    }

    public function testOtherMetricsHaveTheirOwnPage(): void
    {
        $this->view(1, count: 5);
        $this->view(2, metric: 'downloads', count: 3);
        $this->open();
        $this->click('Downloads');
        $this->assertSame(['Story number 2 3 0'], $this->browser->texts('#subjects tbody tr'));
        $this->click('Views');
        $this->assertSame('5', $this->text('#views strong'));
    }

    public function testBackShowsTheDatesOfTheFigures(): void
    {
        $this->view(1);
        $this->view(1, daysAgo: 20);
        $this->open();
        $this->browser->evaluate('document.forms[0].from.value = "2026-10-20"');
        $this->click('Show');
        $this->assertSame([['2026-10-20', self::DAY], '1'], [$this->dates(), $this->text('#views strong')]);
        $this->browser->back();
        $this->assertSame([['2026-09-25', self::DAY], '2'], [$this->dates(), $this->text('#views strong')]);
    }

    public function testTodayMovesOnAtMidnight(): void
    {
        $midnight = self::NOON + 9 * 3600;
        $this->view(1, count: 5);
        $this->view(1, at: $midnight);
        $this->setClock($midnight - 1);
        $this->open();
        $this->click('Today');
        $this->assertSame([[self::DAY, self::DAY], '5'], [$this->dates(), $this->text('#views strong')]);

        $this->setClock($midnight);
        $this->click('Today'); // the link is from before midnight
        $this->assertSame(['2026-10-25', '2026-10-25'], $this->dates());
        $this->assertSame('Views 1 5 in all of 24 Oct 2026', $this->text('#views'));
    }

    public function testNothingSpillsOnASmallPhone(): void
    {
        $long = '/' . str_repeat('unbreakable', 12);
        $this->view($long, ['campaign' => str_repeat('w', 60), 'country' => 'GS'], type: 'page', count: 123_456_789);
        $this->view(1, daysAgo: 40, count: 3);
        $this->browser->emulate(320);
        $queries = ['', 'period=today', 'period=year', 'table=subjects', "type=page&id=$long", "from=$long"];
        foreach ($queries as $query) {
            $this->open($query);
            $this->browser->evaluate('document.querySelector("details")?.toggleAttribute("open")');
            $spilling = $this->browser->evaluate('[...document.querySelectorAll("body *")].filter(element => {
                const box = element.getBoundingClientRect();
                const room = (element.parentElement.closest(".card") ?? document.body).getBoundingClientRect();
                return box.width > 0 && (box.right > room.right || box.left < room.left);
            }).map(element => element.outerHTML.slice(0, 100))');
            $this->assertSame([[], 320], [$spilling, $this->browser->evaluate('document.body.scrollWidth')], $query);
        }
    }

    public function testTextIsLegibleInBothColourSchemes(): void
    {
        $this->view(1, visitor: 'ann');
        $this->view(1, daysAgo: 40, count: 3);
        $backgrounds = [];
        foreach (['light', 'dark'] as $scheme) {
            $this->browser->emulate(1240, $scheme);
            $this->open('type=post');
            [$backgrounds[$scheme], $contrast] = $this->browser->evaluate('(() => {
                const luminance = colour => colour.match(/[\d.]+/g).slice(0, 3)
                    .map(part => ((part / 255 + 0.055) / 1.055) ** 2.4)
                    .reduce((sum, part, index) => sum + part * [0.2126, 0.7152, 0.0722][index], 0.05);
                const behind = element => getComputedStyle(element).backgroundColor.startsWith("rgba")
                    ? behind(element.parentElement) : luminance(getComputedStyle(element).backgroundColor);
                const ratios = [...document.querySelectorAll("body :not(script)")]
                    .filter(element => element.textContent.trim())
                    .map(element => luminance(getComputedStyle(element).color) / behind(element));
                return [behind(document.body), Math.min(...ratios.map(ratio => Math.max(ratio, 1 / ratio)))];
            })()');
            $this->assertGreaterThan(4.5, $contrast, $scheme);
        }
        $this->assertTrue($backgrounds['dark'] < 0.1 && $backgrounds['light'] > 0.9);
    }

    public function testVisitorsTextStaysTextAndNothingElseIsLoaded(): void
    {
        $markup = '"><img id=made src=//elsewhere.example/x><script>window.ran = 1</script>';
        $this->view($markup, ['campaign' => $markup], type: 'echo');
        $this->view("/caf\xe9", type: $markup);
        $this->view(1, metric: $markup);
        $check = function () {
            $this->assertNull($this->browser->evaluate('document.getElementById("made") ?? window.ran'));
            $loaded = $this->browser->evaluate('performance.getEntriesByType("resource").map(entry => entry.name)');
            $this->assertSame([], preg_grep('/&live=1$/', $loaded, PREG_GREP_INVERT));
        };
        $this->open();
        $this->assertEqualsCanonicalizing([$markup, "/caf\u{FFFD}"], $this->browser->texts('#subjects tbody a'));
        $check();
        $this->click("/caf\u{FFFD}");
        $this->assertSame('1', $this->text('#views strong'));
        $this->assertSame([], $this->browser->errors());

        $queries = [['type' => 'echo', 'id' => $markup], ['where' => ['campaign' => $markup]], ['metric' => $markup]];
        $slips = [['from' => $markup], ['table' => $markup], ['period' => $markup], ['where' => ['os' => $markup]]];
        foreach ([...$queries, ...$slips, ['table' => 'subjects', 'search' => $markup]] as $query) {
            $this->open(http_build_query($query));
            $this->assertStringContainsString($markup, $this->text('body'));
            $check();
        }
    }

    public function testASlipInADateKeepsTheFormAndTheFilters(): void
    {
        $this->view(1, ['country' => 'UA'], daysAgo: 3);
        $this->open('where[country]=UA');
        $this->browser->evaluate('document.forms[0].from.value = "0026-10-20"');
        $this->click('Show');
        $this->assertSame([['2026-10-20', self::DAY], '1'], [$this->dates(), $this->text('#views strong')]);

        $this->browser->evaluate('document.forms[0].from.value = "0202-10-22"');
        $this->click('Show');
        $this->assertStringContainsString('“0202-10-22” is not a date.', $this->text('[role=alert]'));
        $this->assertSame([['0202-10-22', self::DAY], ''], [$this->dates(), $this->text('#views')]);
        $this->browser->evaluate('document.forms[0].from.value = "2026-10-22"');
        $this->click('Show');
        $this->assertSame(['Country: Ukraine ×', '0'], [$this->text('.filter'), $this->text('#views strong')]);
    }

    public function testATypedFilterShowsWhatItNamesOrNothing(): void
    {
        $this->view(1, ['country' => 'UA', 'os' => 'macos'], count: 2);
        $this->view(1, ['country' => 'nowhere', 'os' => 'plan 9'], count: 5);
        $shown = [
            'country]=Ukraine' => 'Country: Ukraine ×|2', 'country]=ua' => 'Country: Ukraine ×|2',
            'os]=Mac OS X' => 'System: macOS ×|2', 'country]=Other' => 'Country: Other ×|5',
        ];
        foreach ($shown as $filter => $text) {
            $this->open("where[$filter");
            $this->assertSame($text, $this->text('.filter, #views strong'));
        }
        foreach (['country', 'os', 'device', 'browser', 'locale', 'referrer'] as $dimension) {
            $this->open("where[$dimension]=Atlantis&type=post");
            $this->assertStringContainsString('has no value “Atlantis”.', $this->text('[role=alert]'));
            $this->assertSame('Kind of page: Post ×', $this->text('.filter, #views'));
        }
        $this->click('Go on without it');
        $this->assertSame('Kind of page: Post ×|7', $this->text('.filter, #views strong'));
    }

    public function testTheLiveCountKeepsUpAndTellsOfAnOutage(): void
    {
        $this->open();
        $this->assertSame('0 visitors in the last 5 minutes', $this->text('#live'));
        $this->daemon->ask('see 9000-7-' . intdiv(self::NOON, 10) . '-"views"-"post"-1 7');
        Process::until('a new count', fn () => $this->text('#live') === '1 visitor in the last 5 minutes');

        $this->daemon->process->stop();
        $this->browser->evaluate('document.dispatchEvent(new Event("visibilitychange"))');
        Process::until('the outage', fn () => $this->text('#live') === 'Views are not being counted');
        $this->assertStringNotContainsString('memcounter dashboard', $this->server->output());
    }

    public function testMessagesAreForTheSitesOwner(): void
    {
        $this->open();
        $this->assertSame('Nothing was counted in this period.', $this->text('#empty'));

        $this->open('from=2026-10-24&to=2026-10-01');
        $this->assertSame(['2026-10-01', self::DAY], $this->dates());

        $this->open('table=none');
        $this->assertStringContainsString('There is no table called “none”.', $this->text('[role=alert]'));
        $this->click('Show the last 30 days');
        $this->assertSame(['2026-09-25', self::DAY], $this->dates());

        $this->serve(['TIMEOUT' => '0.2']);
        $this->daemon->process->freeze();
        $this->open();
        $this->assertStringStartsWith(
            'The statistics are not answering Views are not being counted',
            $this->text('[role=alert]'),
        );
        $this->assertStringNotContainsString('tcp://', $this->text('body'));
        $this->assertMatchesRegularExpression('/memcounter dashboard: .*timed out/', $this->server->output());
    }

    public function testAHistoryOfRelease1AsksForItsUpgradeAndThenSaysWhatItLacks(): void
    {
        $this->daemon->restartOn(__DIR__ . '/../layout1/single.dat');
        $this->open();
        $this->assertSame('The stored statistics need an upgrade', $this->text('[role=alert] h2'));

        $this->analytics->migrate();
        $this->open('period=today');
        $views = $this->analytics->total(self::DAY, self::DAY)['views'];
        $this->assertGreaterThan(0, $views);
        $this->assertSame(number_format($views), $this->text('#views strong'));
        $this->assertSame('Visitors – not counted before 25 Oct 2026', $this->text('#visitors'));
        $this->assertSame('24 Oct 2026, by day', $this->text('#reading'));

        $this->view(1, daysAgo: -1, visitor: 'ann');
        $this->open('from=2026-10-24&to=2026-10-25');
        $this->assertSame('Visitors 1 not counted before 25 Oct 2026', $this->text('#visitors'));
    }
}
