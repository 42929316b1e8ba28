<?php

declare(strict_types=1);

namespace Memcounter\Analytics;

use InvalidArgumentException;
use Memcounter\Wire\Syntax;

/**
 * The stored format, which doc/analytics.md explains. Nothing here may ever change.
 *
 *     ROOT-SECTION-DATE-METRIC-TYPE-SLOT-ID-DIMENSION...
 *
 * TYPE and SLOT pick the shard. Each section of views is followed by its deduplicated twin.
 *
 * @internal
 */
final class Layout
{
    public const SETTINGS = 0;

    /** Markers, which end in ID-HASH. An event's DATE is 0, since a retry can cross midnight. */
    public const EVENTS = 1;
    public const VISITORS = 2;

    /** Aggregates have every level. The totals of subjects end at ID, and those of slots at SLOT. */
    public const AGGREGATES = 10;
    public const SUBJECT_TOTALS = 20;
    public const SLOT_TOTALS = 30;
    public const SECTIONS = [self::AGGREGATES, self::SUBJECT_TOTALS, self::SLOT_TOTALS];
    public const DEDUPLICATED = 1;

    public const DATE_DEPTH = 3;
    public const TYPE_DEPTH = 5;
    public const SLOT_DEPTH = 6;
    public const ID_DEPTH = 7;

    /** A subject's slot is its id modulo this prime, which is itself the slot for no id. */
    public const SLOTS = 997;

    /** @return string the levels SLOT-ID */
    public static function subject(mixed $id): string
    {
        if (\is_int($id) && $id >= 0) {
            return $id % self::SLOTS . "-$id";
        }
        if ($id === null) {
            return self::SLOTS . '-0';
        }
        if (!is_string($id) || !Syntax::isLevel($id)) {
            $given = is_string($id) ? Syntax::quote($id) : (is_int($id) ? $id : 'a ' . get_debug_type($id));
            throw new InvalidArgumentException(
                'a subject id is an unsigned integer up to ' . Syntax::LEVEL_MAX . ", or its digits, not $given"
            );
        }
        $slot = ((int) substr($id, 0, -1) % self::SLOTS * 10 + (int) $id[-1]) % self::SLOTS;
        return "$slot-" . (ltrim($id, '0') ?: '0');
    }
}
