<?php

declare(strict_types=1);

namespace Memcounter\Tests\Dashboard;

use Memcounter\Tests\Support\Browser;
use Memcounter\Tests\Support\DashboardTestCase;

/** The dashboard in a real browser. */
final class PageTest extends DashboardTestCase
{
    private Browser $browser;

    protected function setUp(): void
    {
        parent::setUp();
        $this->browser = Browser::shared();
    }

    public function testTotalsStandBesideThePreviousPeriod(): void
    {
        $this->view(1, visitor: 'ann');
        $this->view(1, visitor: 'ann');
        $this->view(2, daysAgo: 6, visitor: 'ann');
        foreach (['ann', 'bob'] as $visitor) {
            $this->view(1, daysAgo: 7, visitor: $visitor);
        }
        $this->open('period=week');
        $this->assertSame(
            ['Visitors 1 −50.0% from 2', 'Views 3 +50.0% from 2', 'Unique views 2 2 before'],
            $this->browser->texts('.totals > div'),
        );
        $this->assertStringContainsString('compared with 11 Oct – 17 Oct 2026', $this->text('footer'));

        $this->click('All time');
        $this->assertSame(['Visitors 2', 'Views 5', 'Unique views 4'], $this->browser->texts('.totals > div'));
        $this->assertSame(['2026-10-17', self::DAY], $this->dates());
        $this->assertSame([], $this->browser->errors());
    }

    public function testEveryTableAddsUpAndEveryRowCanBeReached(): void
    {
        foreach (range(1, 120) as $id) {
            $this->view($id, ['referrer' => "site$id.example", 'plan' => $id % 2 ? 'pro' : 'free'], count: 200 - $id);
        }
        $this->view(null, type: 'home', count: 7);
        $total = 120 * 200 - 120 * 121 / 2 + 7;
        $this->open();
        $this->assertCount(11, $this->sums());
        $this->assertSame([$total], array_values(array_unique($this->sums())));
        $this->assertSame(['Post', 'Home'], $this->browser->texts('#types tbody th'));

        $tables = ['subjects' => 'Story number %d', 'by-referrer' => 'site%d.example'];
        foreach ($tables as $table => $label) {
            $this->open();
            $this->browser->follow("//*[@id = '$table']//a[. = 'Show all']");
            $labels = $this->browser->texts('tbody a');
            $this->assertSame([$total], $this->sums());
            $this->click('Next');
            $this->assertSame([$total], $this->sums());
            $this->assertSame([], $this->browser->texts('[rel=next]'));
            $this->assertSame(
                array_map(fn ($id) => sprintf($label, $id), range(1, 120)),
                array_slice([...$labels, ...$this->browser->texts('tbody a')], 0, 120),
            );
        }
    }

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
        $this->assertSame('Views 1 5 in all of yesterday', $this->text('#views'));
    }

    public function testTheChartIsReadAndOpenedByKeyboard(): void
    {
        $this->view(1, daysAgo: 1, visitor: 'ann');
        $this->view(1, daysAgo: 1, visitor: 'ann');
        $this->open('period=week');
        $this->tabTo('#chart');
        $this->assertSame('Sat 24 Oct 2026: views 0, visitors 0', $this->text('#reading'));
        $this->browser->press('Left');
        $reading = 'Fri 23 Oct 2026: views 2, visitors 1';
        $this->assertSame($reading, $this->text('#reading'));
        $this->assertSame($reading, $this->browser->evaluate('document.activeElement.ariaValueText'));

        $this->browser->leaveBy(fn () => $this->browser->press('Enter'));
        $this->assertSame('23 Oct 2026, by hour', $this->text('#reading'));
        $this->tabTo('#numbers summary');
        $this->browser->press('Enter');
        $hours = $this->browser->texts('#numbers tbody tr');
        $this->assertSame([24, '14:00–14:59 0 0', '15:00–15:59 2 1'], [count($hours), $hours[14], $hours[15]]);

        $this->tabTo('#subjects tbody a');
        $this->browser->leaveBy(fn () => $this->browser->press('Enter'));
        $this->assertSame('Page: Story number 1 ×', $this->text('.filter'));
    }

    public function testATapReadsABarAndAClickOpensIt(): void
    {
        $this->view(1, daysAgo: 4, count: 1234);
        $this->open('period=week');
        $this->browser->tap('(//*[@data-reading])[3]', 'touch');
        $this->assertSame('Tue 20 Oct 2026: views 1,234, visitors 0', $this->text('#reading'));
        $this->browser->leaveBy(fn () => $this->browser->tap('(//*[@data-reading])[3]', 'mouse'));
        $this->assertSame(['2026-10-20', '2026-10-20'], $this->dates());
    }

    public function testBarsAreDrawnToScaleAndYearsGoByMonth(): void
    {
        $this->view(1, count: 150);
        $this->view(1, daysAgo: 500, count: 50);
        $this->view(1, daysAgo: 499, count: 25);
        $this->open('period=all');
        $this->assertSame('11 Jun 2025 – 24 Oct 2026, by month', $this->text('#reading'));
        $this->assertSame(['150', '100', '50', '0'], $this->browser->texts('.scale span'));
        $heights = $this->browser->evaluate('[...document.querySelectorAll("rect.views")]
            .map(bar => bar.getBBox().height / bar.ownerSVGElement.clientHeight)');
        $this->assertEqualsWithDelta([0.5, ...array_fill(0, 15, 0), 1], $heights, 0.01);
    }

    public function testNothingSpillsOnASmallPhone(): void
    {
        $long = '/' . str_repeat('unbreakable', 12);
        $this->view($long, ['campaign' => str_repeat('w', 60), 'country' => 'GS'], type: 'page', count: 123_456_789);
        $this->view(1, daysAgo: 40, count: 3);
        $this->browser->emulate(320);
        foreach (['', 'period=today', 'period=year', 'table=subjects', "type=page&id=$long", "from=$long"] as $query) {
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
            $this->assertSame([], $this->browser->evaluate('performance.getEntriesByType("resource")'));
        };
        $this->open();
        $this->assertEqualsCanonicalizing([$markup, "/caf\u{FFFD}"], $this->browser->texts('#subjects tbody a'));
        $check();
        $this->click("/caf\u{FFFD}");
        $this->assertSame('1', $this->text('#views strong'));
        $this->assertSame([], $this->browser->errors());

        $queries = [['type' => 'echo', 'id' => $markup], ['where' => ['campaign' => $markup]], ['metric' => $markup]];
        foreach ([...$queries, ['from' => $markup], ['table' => $markup], ['period' => $markup]] as $query) {
            $this->open(http_build_query($query));
            $this->assertStringContainsString($markup, $this->text('body'));
            $check();
        }
    }

    public function testMessagesAreForTheSitesOwner(): void
    {
        $this->open();
        $this->assertSame('Nothing was counted in this period.', $this->text('#empty'));

        $this->open('from=2026-10-24&to=2026-10-01');
        $this->assertSame(['2026-10-01', self::DAY], $this->dates());

        $this->open('from=2026-02-30');
        $this->assertStringContainsString('“2026-02-30” is not a date.', $this->text('[role=alert]'));
        $this->click('Show the last 30 days');
        $this->assertSame(['2026-09-25', self::DAY], $this->dates());

        $this->serve(['TIMEOUT' => '0.2']);
        $this->daemon->process->freeze();
        $this->open();
        $this->assertStringStartsWith('The statistics are not answering Reload', $this->text('[role=alert]'));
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

    private function open(string $query = ''): void
    {
        $this->browser->open("$this->url?$query");
    }

    private function click(string $text): void
    {
        $this->browser->follow("(//a | //button)[normalize-space() = '$text']");
    }

    private function tabTo(string $selector): void
    {
        for ($presses = 0; !$this->browser->evaluate('document.activeElement.matches(arguments[0])', $selector);) {
            $this->assertLessThan(60, $presses++, "Tab does not reach $selector");
            $this->browser->press('Tab');
        }
    }

    private function text(string $selector): string
    {
        return implode('|', $this->browser->texts($selector));
    }

    private function dates(): array
    {
        return $this->browser->evaluate('[document.forms[0].from.value, document.forms[0].to.value]');
    }

    /** The sum of the views in each table. */
    private function sums(): array
    {
        return $this->browser->evaluate('[...document.querySelectorAll("section[id] tbody")].map(body =>
            [...body.rows].reduce((sum, row) => sum + Number(row.cells[1].textContent.replaceAll(",", "")), 0))');
    }
}
