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
    public const APPLICATIONS = '0-4';
    public const SETTINGS = '0-5';
    public const PROGRESS = '0-6';
    public const JOBS = '0-8';

    /** By date, for all metrics: it was migrated, or release 2.0.0 took CSV. Today FROM_CSV tells the latter. */
    public const DAYS_WITHOUT_VISITORS = '0-7';

    /** By date: the site has recorded the metric "views", so a log would most likely double it. */
    public const RECORDED_DAYS = '0-9';

    /** The sections whose keys expire. */
    public const EVENTS = 3;
    public const VISITORS = 4;
    public const QUOTAS = 5;
    public const AGENTS = 6;
    public const LIVE = 7;

    /** Under a day of QUOTAS: its requests by their kind of address. */
    public const NETWORKS = '0-0';

    /** Which lines of an imported log were repeats, and how each campaign was first typed. */
    public const REPEATED_LINES = 8;
    public const SPELLINGS = 100;

    /** Counters of views. An aggregate ends in the ten dimensions, and a subject's total in the hour. */
    public const AGGREGATES = 40;
    public const SUBJECTS = 50;

    /** The part of each aggregate that came from CSV, so that another file can replace it. */
    public const FROM_CSV = 42;

    /** Summaries are totals without an ID: by device, browser and os; by locale and country; and by the others. */
    public const BY_SOFTWARE = 60;
    public const BY_AUDIENCE = 62;
    public const BY_REST = 64;

    /** The positions of each summary's dimensions. The first summary is the smallest. */
    public const SUMMARIES = [
        self::BY_SOFTWARE => [2, 3, 4],
        self::BY_AUDIENCE => [0, 1],
        self::BY_REST => [5, 6, 7, 8, 9],
    ];

    /**
     * Added to a section of views, it gives the twin that counts those of them that are not
     * deduplicated. Most views are first ones, so this twin is much the smaller of the two.
     */
    public const REPEATS = 1;

    /** Sketches of visitors. Those of a type are by device; releases before 3.0.0 wrote 0 or 1 in its place. */
    public const TYPE_SKETCHES = 70;
    public const SUBJECT_SKETCHES = 71;
    public const COUNTRY_SKETCHES = 72;
    public const ORIGIN_SKETCHES = 73;

    /** The sketches of a type, and the positions of their dimensions. The referrer (10) has a level of its own here. */
    public const SKETCHES = [
        self::TYPE_SKETCHES => [2],
        self::COUNTRY_SKETCHES => [1],
        self::ORIGIN_SKETCHES => [5, 10, 6],
    ];

    /** Every section that a view adds to. */
    public const COUNTERS = [self::AGGREGATES, self::SUBJECTS, self::BY_SOFTWARE, self::BY_AUDIENCE, self::BY_REST];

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
        $day = $view->day;
        $levels = $view->dimensions;
        $audience = "$levels[0]-$levels[1]";
        $software = "$levels[2]-$levels[3]-$levels[4]";
        $rest = "$levels[5]-$levels[6]-$levels[7]-$levels[8]-$levels[9]";
        return [
            self::AGGREGATES => "$day-$view->id-$audience-$software-$rest",
            self::SUBJECTS => "$day-$view->id-$view->hour",
            self::BY_SOFTWARE => "$day-$software",
            self::BY_AUDIENCE => "$day-$audience",
            self::BY_REST => "$day-$rest",
        ];
    }
}
