<?php

declare(strict_types=1);

namespace Memcounter\Tests\Dashboard;

use Memcounter\Tests\Support\PageTestCase;

/** The tables: their visitors, their pages and their search. */
final class TablesTest extends PageTestCase
{
    public function testThreePeopleAreThreeUnderEachFilterAndInEachColumn(): void
    {
        $dimensions = [
            'source' => 'https://www.google.com/', 'campaign' => 'Autumn Sale', 'country' => 'UA', 'device' => 'mobile',
            'os' => 'ios',
        ];
        foreach (['ann', 'bob', 'eve'] as $visitor) {
            $this->view(1, $dimensions, visitor: $visitor);
            $this->view(2, $dimensions, daysAgo: 1, visitor: $visitor);
        }
        $this->view(2, visitor: 'tom');
        $rows = [
            'source' => 'Google', 'referrer' => 'google.com', 'campaign' => 'Autumn Sale', 'country' => 'Ukraine',
            'device' => 'Mobile',
        ];
        foreach ($rows as $dimension => $row) {
            $this->open();
            $this->assertSame(['Views', 'Visitors'], $this->browser->texts("#by-$dimension thead [data-figure]"));
            $this->assertSame("$row 6 3", $this->text("#by-$dimension tbody tr:first-child"));
            $this->assertStringEndsWith(' 1 1', $this->text("#by-$dimension tbody tr:last-child"));
            $this->click($row);
            $this->assertSame('3|6|6', $this->text('.totals strong'));
            $this->assertSame('Views|Visitors', $this->text('.key'));
        }
        $this->assertSame('Ukraine 6', $this->text('#by-country tbody tr'));
        $this->click('Ukraine');
        $this->assertSame('Views|Unique views', $this->text('.totals h2'));
        $this->open();
        $this->assertSame('Story number 2 4 4|Story number 1 3 3', $this->text('#subjects tbody tr'));
    }

    public function testOlderDaysSayThatTheyHaveNoVisitorsByDimension(): void
    {
        $this->view(1, ['country' => 'UA'], daysAgo: 2);
        $this->daemon->ask('see 9000-70-20261022-"views"-"post"-0 7'); // as release 2.0.0 kept a visitor
        $this->view(1, ['country' => 'UA'], visitor: 'ann');
        $this->open('period=week');
        $this->assertSame('2', $this->text('#visitors strong'));
        $this->assertSame('Ukraine 2 1', $this->text('#by-country tbody tr'));
        $this->assertSame('These visitors were not counted before 23 Oct 2026.', $this->text('#by-country small'));

        $this->click('Ukraine');
        $this->assertSame('Visitors 1 not counted before 23 Oct 2026', $this->text('#visitors'));
        $this->tabTo('#chart');
        $this->browser->press('Home');
        $this->assertSame('Sun 18 Oct 2026: views 0, visitors not counted', $this->text('#reading'));

        $this->open('from=2026-10-22&to=2026-10-22&where[country]=UA');
        $this->assertSame('Visitors – not counted before 23 Oct 2026', $this->text('#visitors'));
        $this->assertSame('Ukraine 1', $this->text('#by-country tbody tr'));
    }

    public function testEveryTableAddsUpAndEveryRowCanBeReached(): void
    {
        foreach (range(1, 220) as $id) {
            $this->view($id, ['referrer' => "site$id.example", 'plan' => $id % 2 ? 'pro' : 'free'], count: 300 - $id);
        }
        $this->view(null, type: 'home', count: 7);
        $total = 220 * 300 - 220 * 221 / 2 + 7;
        $this->open();
        $this->assertCount(11, $this->sums());
        $this->assertSame([$total], array_values(array_unique($this->sums())));
        $this->assertSame(['Post', 'Home'], $this->browser->texts('#types tbody th'));

        foreach (['subjects' => 'Story number %d', 'by-referrer' => 'site%d.example'] as $table => $label) {
            $this->open();
            $this->browser->follow("//*[@id = '$table']//a[. = 'Show all']");
            $labels = $this->browser->texts('tbody a');
            foreach ([2, 3] as $page) {
                $this->assertSame([$total], $this->sums());
                $this->click('Next');
                array_push($labels, ...$this->browser->texts('tbody a'));
            }
            $this->assertSame([[$total], []], [$this->sums(), $this->browser->texts('[rel=next]')]);
            $this->assertSame(array_map(fn ($id) => sprintf($label, $id), range(1, 220)), array_slice($labels, 0, 220));
        }

        $this->open('table=subjects&page=2');
        $this->assertSame('220 rows, showing 101 to 200', $this->text('#count'));
        $this->assertSame('Earlier rows 24,950 – 0|All the rest 1,797 – 0', $this->text('.rest'));
        $this->assertSame('101 Story number 101 199 0 0', $this->text('tbody tr:nth-child(2)'));
        $this->open('table=subjects&page=77');
        $this->assertSame('220 rows, showing 201 to 220|Of no single page', $this->text('#count, .rest:last-child th'));
    }

    public function testASearchFindsARowByItsNameAndGivesItsPlace(): void
    {
        $views = array_map(fn ($id) => ['post', $id, 'at' => self::NOON, 'count' => 2000 - $id], range(1, 1208));
        $this->analytics->recordMany($views);
        $this->view('/Київ/100%', ['country' => 'UA', 'locale' => 'de-AT'], type: 'page');
        $this->open('table=subjects');
        $this->assertSame('1,209 rows, showing 1 to 100', $this->text('#count'));
        $this->tabTo('[type=search]');
        $this->browser->leaveBy(fn () => $this->browser->press(...[...str_split('1177 STORY'), 'Enter']));
        $this->assertSame('1 found in 1,209 rows|1,177 Story number 1177 823 0 0', $this->text('#count, tbody tr'));

        $found = [
            'subjects&search=кИЇв' => '/Київ/100%', 'subjects&search=0%25' => '/Київ/100%', 'subjects&search=.*' => '',
            'by-country&search=ukr' => 'Ukraine', 'by-locale&search=german' => 'German (Austria)',
        ];
        foreach ($found as $query => $label) {
            $this->open("table=$query");
            $this->assertSame($label, $this->text('tbody th'), $query);
        }
        $this->open('table=subjects&search=story');
        $this->click('Next');
        $this->assertSame('1,208 found in 1,209 rows, showing 101 to 200', $this->text('#count'));
    }

    public function testRemovingAFilterStaysWithTheWholeTable(): void
    {
        $this->view(1, ['country' => 'UA']);
        $this->view(2, ['country' => 'PL']);
        $this->open('table=subjects&where[country]=UA');
        $this->assertStringStartsWith(
            'Views by Page, 25 Sep – 24 Oct 2026, Country: Ukraine',
            $this->browser->evaluate('document.title'),
        );
        $this->click('Country: Ukraine ×');
        $this->assertSame('2 rows', $this->text('#count'));
    }
}
