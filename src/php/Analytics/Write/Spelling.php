<?php

declare(strict_types=1);

namespace Memcounter\Analytics\Write;

use Memcounter\Analytics\Layout;
use Memcounter\Analytics\Quotas;
use Memcounter\Analytics\View;

/**
 * Spells the keys and commands of a view under one root. Each command comes after a semicolon.
 * A view has some twenty of them, so the parts that never change are put together once.
 *
 * @internal
 */
final class Spelling
{
    /** @var array<int, string> by section, also of repeats: an increment, up to the levels of Layout::counters() */
    public readonly array $increments;

    private readonly string $events;
    private readonly string $visitors;
    private readonly string $seeType;
    private readonly string $seeSubject;
    private readonly string $seeCountry;
    private readonly string $seeOrigin;
    private readonly string $live;
    private readonly string $setRecorded;

    public function __construct(public readonly int $root)
    {
        $increments = [];
        foreach (Layout::COUNTERS as $section) {
            $twin = $section + Layout::REPEATS;
            $increments[$section] = ";inc $root-$section-";
            $increments[$twin] = ";inc $root-$twin-";
        }
        $this->increments = $increments;
        $this->events = "$root-" . Layout::EVENTS;
        $this->visitors = "$root-" . Layout::VISITORS;
        $this->seeType = ";see $root-" . Layout::TYPE_SKETCHES;
        $this->seeSubject = ";see $root-" . Layout::SUBJECT_SKETCHES;
        $this->seeCountry = ";see $root-" . Layout::COUNTRY_SKETCHES;
        $this->seeOrigin = ";see $root-" . Layout::ORIGIN_SKETCHES;
        $this->live = "$root-" . Layout::LIVE;
        $this->setRecorded = ";set $root-" . Layout::RECORDED_DAYS;
    }

    /** The branch of an event's marker. It has no date above it, since a retry can cross midnight. */
    public function event(View $view): string
    {
        return "$this->events-0-$view->metric-$view->type-$view->id-$view->eventHash";
    }

    public function visitor(View $view): string
    {
        return "$this->visitors-$view->day-$view->id-$view->visitorHash";
    }

    /** The commands that put a view's visitor into the sketches. */
    public function sightings(View $view): string
    {
        $commands = $this->sightingsOfVisitor($view) . $this->sightingsOfView($view);
        if ($view->tick !== 0) {
            $tick = "$this->live-$view->tick";
            $commands .= ";see $tick-$view->metric-$view->type-$view->id $view->member"
                . ";expire $tick " . Layout::LIVE_SECONDS;
        }
        return $commands;
    }

    /** Those of sightings() that are the same for all of a visitor's views of a type on one day. */
    public function sightingsOfVisitor(View $view): string
    {
        $member = (string) $view->member;
        $levels = $view->dimensions;
        return "$this->seeType-$view->day-$levels[2] $member$this->seeCountry-$view->day-$levels[1] $member";
    }

    public function sightingsOfView(View $view): string
    {
        $member = (string) $view->member;
        $levels = $view->dimensions;
        // "KIND/SITE/DOMAIN" becomes "KIND/SITE/"-"DOMAIN", so that a pattern can ask for either.
        $origin = \substr_replace($levels[5], '/"-"', (int) \strrpos($levels[5], '/'), 1);
        return "$this->seeSubject-$view->day-$view->id $member$this->seeOrigin-$view->day-$origin-$levels[6] $member";
    }

    /** The command that marks the view's day as recorded, if a log could have the view too. */
    public function recorded(View $view): string
    {
        return $view->metric === '"views"' ? "$this->setRecorded-$view->date 1" : '';
    }

    /** The commands that count a request by its kind of address. */
    public function network(View $view): string
    {
        $day = "$this->root-" . Layout::QUOTAS . "-$view->date";
        return ";inc $day-" . Layout::NETWORKS . "-$view->network;expire $day " . Quotas::SECONDS;
    }
}
