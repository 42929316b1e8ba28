/*
 * The two kinds of file, format version 3. The parts are specified beside their code: header.h,
 * frame.h, number.h, group.h, change.h and boot_clock.h.
 *
 * The data file is a header, then frames with the salt 0. A frame's mark is the generation's id
 * plus the number of keys and names in the frames before it, modulo 2^64. Its payload is a number,
 * then:
 *
 *   4  the position in the stream, if the store has been replicated (not in version 1): a number,
 *      the offset, then the record. It is the first frame
 *   5  the skew, unless it is 0 (not in version 1): a signed number, as in change.h
 *   6  the store's flags (from version 3 on): a number, as in change.h
 *   8  the boot clock, if there are deadlines (from version 3 on)
 *   3  names, before all counters (not in version 1). Each such frame has a number, how many names
 *      the file has, and then for each of its own names a number, the id less the one before it
 *      in the frame (or less 0), and a text
 *   0  groups of counters, which ascend through the whole file
 *   1  groups of deadlines, after all counters: each value is a time in ms since 1970
 *   7  groups of marked branches, after all counters (from version 3 on): each value is an order,
 *      as in change.h
 *   2  nothing; this is the last frame, and the file ends with it
 *
 * Keys whose deadline is not after the header's time have expired.
 *
 * A journal holds the changes since the data file of its generation, and up to the next journal:
 *
 *      0  a header
 *    256  zeros, or a frame with the boot clock, which is rewritten when that changes
 *    512  the sync frame: it has no payload, and is rewritten after syncs for its mark
 *   1024  frames whose payloads are changes, each frame a whole number of requests
 *         zeros, where space is reserved
 *
 * The payloads of all journals, end to end, are the store's stream, and an offset counts its bytes.
 * A payload that starts with the number 6 has no changes: the rest of it is the store's new record,
 * which replication/wire/history.h specifies.
 *
 * Its salt is the store id plus 2^40 times the generation. Each mark says that the journal was
 * synced up to that offset; above 0, it also says that the journal before was synced whole. What
 * lies past the greatest mark is the tail, where a power cut may leave anything.
 *
 * Versions 1 and 2 differ only where the parts say so. They are read, and never written or appended
 * to.
 */
#ifndef MCR_DISK_FORMAT_LAYOUT_H
#define MCR_DISK_FORMAT_LAYOUT_H

#include "disk/format/header.h"
#include "disk/format/number.h"

enum mcr_section {
    MCR_SECTION_COUNTERS,
    MCR_SECTION_DEADLINES,
    MCR_SECTION_END,
    MCR_SECTION_NAMES,
    MCR_SECTION_POSITION,
    MCR_SECTION_SKEW,
    MCR_SECTION_FLAGS,
    MCR_SECTION_ORDERS,
    MCR_SECTION_BOOT_CLOCK
};

#define MCR_RECORD_TAG 6
#define MCR_RECORD_MAX 8192

/* If a journal's payload is a record, moves past its tag. */
MCR_INLINE bool mcr_take_record_tag(struct mcr_source *payload)
{
    struct mcr_source rest = *payload;
    if (rest.at >= rest.end || mcr_number_get(&rest) != MCR_RECORD_TAG)
        return false;
    *payload = rest;
    return true;
}

#define MCR_JOURNAL_CLOCK_FRAME 256
#define MCR_JOURNAL_SYNC_FRAME 512
#define MCR_JOURNAL_START 1024

MCR_INLINE uint64_t mcr_journal_salt(struct mcr_lineage lineage)
{
    return lineage.store_id + (lineage.generation << 40);
}

#endif
