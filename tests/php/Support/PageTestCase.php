<?php

declare(strict_types=1);

namespace Memcounter\Tests\Support;

/** The dashboard in a real browser. */
abstract class PageTestCase extends DashboardTestCase
{
    protected Browser $browser;

    protected function setUp(): void
    {
        parent::setUp();
        $this->browser = Browser::shared();
    }

    protected function open(string $query = ''): void
    {
        $this->browser->open("$this->url?$query");
    }

    protected function click(string $text): void
    {
        $this->browser->follow("(//a | //button)[normalize-space() = '$text']");
    }

    /** Returns how many presses it took. */
    protected function tabTo(string $selector): int
    {
        for ($presses = 0; !$this->browser->evaluate('document.activeElement.matches(arguments[0])', $selector);) {
            $this->assertLessThan(60, $presses++, "Tab does not reach $selector");
            $this->browser->press('Tab');
        }
        return $presses;
    }

    protected function text(string $selector): string
    {
        return implode('|', $this->browser->texts($selector));
    }

    protected function dates(): array
    {
        return $this->browser->evaluate('[document.forms[0].from.value, document.forms[0].to.value]');
    }

    /** The sum of the views in each table. */
    protected function sums(): array
    {
        return $this->browser->evaluate('[...document.querySelectorAll("section[id] tbody")].map(body =>
            [...body.rows].reduce((sum, row) => sum +
                Number(row.querySelector("[data-figure=views]").textContent.replaceAll(",", "")), 0))');
    }
}
