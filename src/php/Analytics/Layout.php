<?php

declare(strict_types=1);

namespace Memcounter\Analytics;

/**
 * Key layout 2, which doc/analytics.md explains. Stored history depends on every number here.
 *
 *     ROOT-SECTION-DATE-METRIC-TYPE-ID-DIMENSION...
 *
 * TYPE and ID pick the shard. The sections 1, 2 and 10 to 31 are those of layout 1.
 *
 * @internal
 */
final class Layout
{
    /** Under section 0, of which resharding gives every shard a copy. */
    public const ACCEPTED = '0-4';
    public const SETTINGS = '0-5';
    public const PROGRESS = '0-6';
    public const DAYS_WITHOUT_VISITORS = '0-7';

    /** What expires. */
    public const EVENTS = 3;
    public const VISITORS = 4;
    public const QUOTAS = 5;
    public const AGENTS = 6;
    public const LIVE = 7;

    /** Counters of views. An aggregate ends in the ten dimensions, and a subject's total in the hour. */
    public const AGGREGATES = 40;
    public const SUBJECTS = 50;

    /** Totals without an ID, each by a few dimensions: their positions by section. The first is the smallest. */
    public const SUMMARIES = [60 => [2, 3, 4], 62 => [0, 1], 64 => [5, 6, 7, 8, 9]];

    /**
     * Added to a section of views, it gives the twin that counts those of them that are not
     * deduplicated. Most views are first ones, so this twin is much the smaller of the two.
     */
    public const REPEATS = 1;

    /** Sketches of visitors. That of a type has a part, 0 or 1, in place of the ID. */
    public const TYPE_SKETCHES = 70;
    public const SUBJECT_SKETCHES = 71;

    public const DATE_DEPTH = 3;
    public const METRIC_DEPTH = 4;
    public const TYPE_DEPTH = 5;
    public const ID_DEPTH = 6;
    public const HOUR_DEPTH = 7;

    public const NO_ID = '""';
    public const NO_HOUR = 24;

    public const EVENT_SECONDS = 24 * 3600;
    public const VISITOR_SECONDS = 48 * 3600;

    /** In LIVE the time stands in place of the DATE, counted in ticks. */
    public const TICK_SECONDS = 10;
    public const LIVE_SECONDS = 300;

    /** @return array<int, string> by section: the levels that follow it, in each counter that a view adds to */
    public static function counters(View $view): array
    {
        $type = "$view->date-$view->metric-$view->type";
        $levels = $view->dimensions;
        $audience = "$levels[0]-$levels[1]";
        $software = "$levels[2]-$levels[3]-$levels[4]";
        $rest = "$levels[5]-$levels[6]-$levels[7]-$levels[8]-$levels[9]";
        return [
            self::AGGREGATES => "$type-$view->id-$audience-$software-$rest",
            self::SUBJECTS => "$type-$view->id-$view->hour",
            60 => "$type-$software",
            62 => "$type-$audience",
            64 => "$type-$rest",
        ];
    }

    /** The branch of an event's marker. It has no date above it, since a retry can cross midnight. */
    public static function event(int $root, View $view): string
    {
        return "$root-" . self::EVENTS . "-0-$view->metric-$view->type-$view->id-$view->eventHash";
    }

    public static function visitor(int $root, View $view): string
    {
        return "$root-" . self::VISITORS . "-$view->date-$view->metric-$view->type-$view->id-$view->visitorHash";
    }

    /** The commands that put a view's visitor into the sketches, each after a semicolon. */
    public static function sightings(int $root, View $view): string
    {
        $see = ";see $root-";
        $day = "-$view->date-$view->metric-$view->type-";
        $member = " $view->member";
        $commands = $see . self::TYPE_SKETCHES . "{$day}0$member$see" . self::SUBJECT_SKETCHES . "$day$view->id$member";
        if ($view->tick !== 0) {
            $tick = "$root-" . self::LIVE . "-$view->tick";
            $commands .= ";see $tick-$view->metric-$view->type-$view->id$member;expire $tick " . self::LIVE_SECONDS;
        }
        return $commands;
    }
}
