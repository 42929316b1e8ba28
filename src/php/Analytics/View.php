<?php

declare(strict_types=1);

namespace Memcounter\Analytics;

use Memcounter\Analytics\Import\Job\Job;
use Memcounter\Wire\Syntax;

/**
 * A view, or several alike, that is ready to be written. Its levels are spelled as in a request.
 *
 * @internal
 */
final class View
{
    /** The caller's texts, or '' for none. They are never sent. */
    public string $visitor = '';
    public string $event = '';

    /** The visitor in a sketch and in a marker, and the event in a marker. */
    public int $member = 0;
    public int $visitorHash = 0;
    public int $eventHash = 0;

    /** Its place among the live visitors, or 0 if it is not recent. */
    public int $tick = 0;

    /** Whether the id is a path that a visitor chose, so that a day may have only so many. */
    public bool $hasOpenId = false;

    /** @var array<mixed> values by dimension as they were given, at least the campaign */
    public array $given = [];

    /** For a request: the host that it named, and its kind of address as Address::network() gives it. */
    public string $host = '';
    public ?int $network = null;

    /** How many of them are deduplicated, where there is no visitor to decide it. */
    public int $deduplicated = 0;

    /** For an import: its job, and its place in that job, from 1. */
    public ?Job $job = null;
    public int $ordinal = 0;
    public bool $isFromCsv = false;

    /** The levels DATE-METRIC-TYPE, which nearly every key has after its section. */
    public readonly string $day;

    /** @param array<int, string> $dimensions */
    public function __construct(
        public readonly int $date,
        public int $hour,
        public readonly string $metric,
        public readonly string $type,
        public string $id,
        public array $dimensions,
        public int $count,
    ) {
        $this->day = "$date-$metric-$type";
    }

    public function route(): string
    {
        return Syntax::routeOf("$this->type-$this->id");
    }
}
