<?php

declare(strict_types=1);

namespace Memcounter\Tests\Dashboard;

use Memcounter\Tests\Support\PageTestCase;

/** The periods, their bars, and what they are compared with. */
final class PeriodsTest extends PageTestCase
{
    /** Ten views a day from one visitor, and one so far today. */
    private function countSince(string $first, string $today): void
    {
        $now = strtotime("$today 09:00 UTC");
        $views = [['post', 1, 'visitor' => 'ann', 'at' => $now]];
        for ($day = strtotime("$first 09:00 UTC"); $day < $now; $day += 86400) {
            $views[] = ['post', 1, 'visitor' => 'ann', 'at' => $day, 'count' => 10];
        }
        $this->analytics->recordMany($views);
        $this->setClock($now);
    }

    private function assertViews(array $expected): void
    {
        foreach ($expected as $query => $text) {
            $this->open($query);
            $this->assertSame("Views $text", $this->text('#views'), $query);
        }
    }

    public function testASteadySiteShowsNoRiseOrFall(): void
    {
        $this->countSince('2026-10-25', '2027-01-02');
        $this->assertViews([
            'from=2027-01-01&to=2027-01-31' => '11 0.0% from 10 in 1 Dec 2026 to 10 in 1 Jan 2027',
            'period=this-month' => '11 0.0% from 10 in 1 Dec 2026 to 10 in 1 Jan 2027',
            'period=week' => '61 0.0% from 60 in 20 – 25 Dec 2026 to 60 in 27 Dec 2026 – 1 Jan 2027',
            'from=2026-12-31&to=2027-01-09' => '21 0.0% from 20 in 21 – 22 Dec 2026 to 20 in 31 Dec 2026 – 1 Jan 2027',
            'period=yesterday' => '10 0.0% from 10 in 31 Dec 2026',
            'period=today' => '1 10 in all of 1 Jan 2027',
            'from=2027-01-03&to=2027-01-03' => '0',
            'period=all' => '691',
            'period=year' => '691',
            'from=2026-10-26&to=2026-10-26' => '10', // counting began during the day before
            'from=2026-11-01&to=2026-11-30' => '300',
        ]);
        $this->assertStringEndsWith('since counting began on 25 Oct 2026.', $this->text('#uncompared'));
    }

    public function testAMonthIsComparedWithTheMonthBefore(): void
    {
        $this->countSince('2026-12-01', '2027-03-31');
        $this->assertViews([
            'period=last-month' => '280 −9.7% from 310 in 1 – 31 Jan 2027',
            'period=this-month' => '301 0.0% from 280 in 1 – 28 Feb 2027 to 280 in 1 – 28 Mar 2027',
            'from=2027-01-01&to=2027-01-31' => '310 0.0% from 310 in 1 – 31 Dec 2026',
        ]);
        $this->setClock(strtotime('2027-03-07 09:00 UTC'));
        $this->assertViews(['period=week' => '70 0.0% from 60 in 22 – 27 Feb 2027 to 60 in 1 – 6 Mar 2027']);
        $this->setClock(strtotime('2027-03-01 09:00 UTC'));
        $this->assertViews(['period=this-month' => '10 10 in all of 28 Feb 2027']);
    }

    private function importCsv(string $header, string ...$rows): void
    {
        file_put_contents($file = "{$this->scratch->folder}/history.csv", implode("\n", [$header, ...$rows]));
        $this->analytics->importCsv($file);
    }

    public function testWhatImportedDaysLackIsNotCompared(): void
    {
        $this->countSince('2026-10-14', '2026-10-24');
        $this->importCsv('date,views', ...array_map(fn ($day) => "2026-10-$day,10", ['01', '09', 10, 11, 12, 13]));
        $this->open('period=week');
        $this->assertSame('Unique views 7', $this->text('#unique'));
        $this->assertStringStartsWith('Views 61 0.0% from 60', $this->text('#views'));
        $this->open('from=2026-10-12&to=2026-10-15');
        $this->assertSame('Unique views 2 not counted on 2 of these days', $this->text('#unique'));
        $this->open('from=2026-10-20&to=2026-10-23');
        $this->assertSame('Unique views 4 0.0% from 4 in 16 – 19 Oct 2026', $this->text('#unique'));

        $this->assertViews(['period=week&type=post&id=1' => '61']);
        $this->assertStringContainsString('imported days', $this->text('#uncompared'));
        $this->assertViews([
            'from=2026-10-20&to=2026-10-23&type=post&id=1' => '40 0.0% from 40 in 16 – 19 Oct 2026',
        ]);
    }

    public function testImportedDaysAreComparedByWhatTheyHave(): void
    {
        $this->view(1, ['country' => 'UA', 'device' => 'mobile'], daysAgo: 1, visitor: 'ann', count: 4);
        $this->importCsv('date,type,id,country,views,deduplicated', '20261001,post,1,UA,2,1', '20261022,post,1,UA,2,1');
        $this->assertViews([
            'period=yesterday&where[device]=mobile' => '4',
            'period=yesterday&where[country]=UA' => '4 +100.0% from 2 in 22 Oct 2026',
        ]);
        $this->assertSame('Unique views 1 0.0% from 1 in 22 Oct 2026', $this->text('#unique'));
    }

    public function testTodayIsNotSetBesideWhatYesterdayLacks(): void
    {
        $this->view(1, visitor: 'ann');
        $this->importCsv('date,views', '20261023,5');
        $this->assertViews(['period=today&type=post' => '1', 'period=today' => '1 5 in all of 23 Oct 2026']);
        $this->assertSame('Unique views 1', $this->text('#unique'));
    }

    public function testAnImportHidesOnlyTheVisitorsOfItsOwnMetricAndType(): void
    {
        $this->countSince('2026-10-14', '2026-10-24');
        $this->importCsv('date,type,metric,views', '20261022,post,likes,5', '20261012,video,views,5');
        $expected = [
            'period=all' => 'Visitors 1 not counted before 13 Oct 2026',
            'period=all&type=post' => 'Visitors 1',
            'period=all&metric=likes' => 'Visitors 0 not counted before 23 Oct 2026',
        ];
        foreach ($expected as $query => $text) {
            $this->open($query);
            $this->assertSame($text, $this->text('#visitors'), $query);
        }
        $this->assertSame('2026-10-23', $this->analytics->visitorsKnownFrom());

        $this->daemon->ask('set 9000-0-7-20261023 1'); // as release 2.0.0 marked a day, whatever the metric
        $this->assertSame('2026-10-24', $this->analytics->visitorsKnownFrom(metric: 'views', type: 'post'));
    }

    public function testRealChangesShowInEveryFigure(): void
    {
        $this->view(1, daysAgo: 30);
        $this->view(1, daysAgo: 1, visitor: 'ann', count: 2);
        $this->view(2, daysAgo: 6, visitor: 'ann');
        foreach (['ann', 'bob'] as $visitor) {
            $this->view(1, daysAgo: 8, visitor: $visitor);
        }
        $this->view(1, visitor: 'eve');
        $this->open('period=week');
        $this->assertSame([
            'Visitors 2 −50.0% from 2 in 11 – 16 Oct 2026 to 1 in 18 – 23 Oct 2026',
            'Views 4 +50.0% from 2 in 11 – 16 Oct 2026 to 3 in 18 – 23 Oct 2026',
            'Unique views 3 0.0% from 2 in 11 – 16 Oct 2026 to 2 in 18 – 23 Oct 2026',
        ], $this->browser->texts('.totals > div'));
        $this->assertSame([], $this->browser->errors());
    }

    public function testTwelveMonthsAreTwelveBarsWithVisitorsDrawnToScale(): void
    {
        $this->view(1, count: 150, visitor: 'ann');
        foreach ([350 => 'ann', 349 => 'ann', 348 => 'bob'] as $daysAgo => $visitor) {
            $this->view(1, daysAgo: $daysAgo, visitor: $visitor, count: 25);
        }
        $this->open('period=year');
        $this->assertSame('1 Nov 2025 – 24 Oct 2026, by month', $this->text('#reading'));
        $this->assertSame(['150', '100', '50', '0'], $this->browser->texts('.scale span'));
        $heights = $this->browser->evaluate('[...document.querySelectorAll("rect.views")]
            .map(bar => bar.getBBox().height / bar.ownerSVGElement.clientHeight)');
        $this->assertEqualsWithDelta([0.5, ...array_fill(0, 10, 0), 1], $heights, 0.01);
        $this->tabTo('#chart');
        $this->browser->press('Home');
        $this->assertSame('1 – 30 Nov 2025: views 75, visitors 2', $this->text('#reading'));
    }

    public function testAColourMeansOneThingInEveryChart(): void
    {
        $this->view(1, visitor: 'ann');
        foreach (['light', 'dark'] as $scheme) {
            $this->browser->emulate(1240, $scheme);
            $meanings = [];
            foreach (['period=today', 'period=week', 'period=year', 'where[os]=unknown'] as $query) {
                $this->open($query);
                $colours = $this->browser->evaluate('[...document.querySelectorAll(".key")].map((key, index) => [
                    key.innerText,
                    getComputedStyle(key, "::before").backgroundColor,
                    getComputedStyle(document.querySelectorAll("g rect")[index + 1]).fill,
                ])');
                foreach ($colours as [$name, $ofKey, $ofBar]) {
                    $this->assertSame([$ofKey, $name], [$ofBar, $meanings[$ofBar] ??= $name]);
                }
            }
            $this->assertEqualsCanonicalizing(['Views', 'Visitors', 'Unique views'], array_values($meanings));
        }
    }
}
