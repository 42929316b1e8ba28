<?php

declare(strict_types=1);

namespace Memcounter\Tests\Dashboard;

use Memcounter\Tests\Support\PageTestCase;
use Memcounter\Tests\Support\Process;

/** The page under a finger, a mouse and a keyboard. */
final class GesturesTest extends PageTestCase
{
    private const BAR = '(//*[@data-reading])[%d]';

    public function testTheChartIsReadAndOpenedByKeyboard(): void
    {
        $this->view(1, daysAgo: 1, visitor: 'ann', count: 2);
        $this->open('period=week');
        $this->tabTo('#chart');
        $this->assertSame('Sat 24 Oct 2026: views 0, visitors 0', $this->text('#reading'));
        $this->browser->press('Left');
        $reading = 'Fri 23 Oct 2026: views 2, visitors 1';
        $this->assertSame($reading, $this->text('#reading'));
        $this->assertSame($reading, $this->browser->evaluate('document.activeElement.ariaValueText'));

        $this->enter();
        $this->assertSame([['2026-10-23', '2026-10-23'], 0], [$this->dates(), $this->tabTo('#chart')]);
        $this->tabTo('#numbers summary');
        $this->browser->press('Enter');
        $hours = $this->browser->texts('#numbers tbody tr');
        $this->assertSame([24, '14:00–14:59 0 0', '15:00–15:59 2 1'], [count($hours), $hours[14], $hours[15]]);
    }

    public function testACountryIsAFewKeysAwayAndTheFocusStaysWhereItWas(): void
    {
        foreach (range(1, 12) as $id) {
            $this->view($id, ['referrer' => "site$id.example", 'campaign' => "c$id", 'country' => 'UA']);
        }
        $this->open();
        $this->assertSame(7, $this->tabTo('[href="#by-country"]'));
        $this->browser->press('Enter');
        $this->awaitFocusOn('Ukraine');
        $this->enter();
        $this->assertSame('Country: Ukraine ×', $this->text('.filter'));
        $this->awaitFocusOn('Ukraine');

        $this->open();
        $this->tabTo('#periods [href="?period=week"]');
        $this->enter();
        $this->awaitFocusOn('7 days');

        // The table of pages is gone under this filter.
        $this->tabTo('#subjects tbody a');
        $this->enter();
        $this->awaitFocusOn('Page: Story number 1 ×');

        $this->open('type=post&id=1');
        $this->tabTo('#dates button');
        $this->enter();
        $this->awaitFocusOn('Show');
    }

    public function testATapReadsABarAndASecondTapOrItsLinkOpensIt(): void
    {
        $this->view(1, daysAgo: 4, count: 1234);
        $this->browser->emulate(390);
        $bar = sprintf(self::BAR, 3);
        foreach ([$bar, '//a[. = "Open"]'] as $second) {
            $this->open('period=week');
            $this->browser->tap(sprintf(self::BAR, 5), 'touch');
            $this->browser->tap($bar, 'touch');
            $this->assertSame('Tue 20 Oct 2026: views 1,234, visitors 0', $this->text('#reading'));
            $this->browser->leaveBy(fn () => $this->browser->tap($second, 'touch'));
            $this->assertSame(['2026-10-20', '2026-10-20'], $this->dates());
        }
    }

    public function testASlideOrADragOnlyReadsAndAClickOpens(): void
    {
        $this->open();
        $this->open('period=week');
        $this->browser->evaluate('navigation.addEventListener("navigate", () => window.isLeaving = true)');
        $drags = [
            [sprintf(self::BAR, 1), sprintf(self::BAR, 6), 'touch', 'Fri 23'],
            [sprintf(self::BAR, 6), sprintf(self::BAR, 2), 'touch', 'Mon 19'],
            [sprintf(self::BAR, 2), sprintf(self::BAR, 4), 'mouse', 'Wed 21'],
            ['//*[@id = "views"]/strong', sprintf(self::BAR, 5), 'mouse', 'Thu 22'],
        ];
        foreach ($drags as [$from, $to, $with, $day]) {
            $this->browser->drag($from, $to, $with);
            Process::until($day, fn () => str_starts_with($this->text('#reading'), $day));
            $this->assertNull($this->browser->evaluate('window.isLeaving'));
        }
        $this->browser->leaveBy(fn () => $this->browser->tap(sprintf(self::BAR, 3), 'mouse'));
        $this->assertSame(['2026-10-20', '2026-10-20'], $this->dates());
    }

    private function enter(): void
    {
        $this->browser->leaveBy(fn () => $this->browser->press('Enter'));
    }

    private function awaitFocusOn(string $text): void
    {
        Process::until("the focus on $text", fn () => $this->text(':focus') === $text);
    }
}
