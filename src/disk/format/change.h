/*
 * A "change" in a journal. It starts with a number: 8 times a depth d, plus its kind.
 *
 *   0  set       d numbers, the key; a signed number, the counter's new value
 *   1  remove    d numbers, the lowest level that matches at each depth; d more, the highest;
 *                a number, how many of the matches went, in key order. The deadlines of all
 *                that is gone go too
 *   2  deadline  d numbers, the key; a number, its deadline in ms since 1970, or 0 for none
 *   3  expiry    (d is 0) a number, a time: whatever has a deadline up to then is removed
 *
 * An expiry precedes the first change after a deadline has passed, so replay reads no clock.
 */
#ifndef MCR_DISK_FORMAT_CHANGE_H
#define MCR_DISK_FORMAT_CHANGE_H

#include "disk/format/number.h"
#include "store/key.h"

enum mcr_change_kind {
    MCR_CHANGE_SET,
    MCR_CHANGE_REMOVE,
    MCR_CHANGE_DEADLINE,
    MCR_CHANGE_EXPIRY
};

struct mcr_change {
    enum mcr_change_kind kind;
    struct mcr_pattern keys; /* a key is its low levels */
    uint64_t number;         /* for a set, the value in zigzag form */
};

/* The most bytes that a change of that depth takes. */
MCR_INLINE size_t mcr_change_size_max(size_t depth)
{
    return MCR_NUMBER_MAX * (2 * depth + 2);
}

MCR_INLINE char *mcr_change_encode(char *to, struct mcr_change change)
{
    to = mcr_number_put(to, 8 * change.keys.depth + change.kind);
    for (unsigned i = 0; i < change.keys.depth; i++)
        to = mcr_number_put(to, change.keys.low[i]);
    for (unsigned i = 0; change.kind == MCR_CHANGE_REMOVE && i < change.keys.depth; i++)
        to = mcr_number_put(to, change.keys.high[i]);
    return mcr_number_put(to, change.number);
}

/* `levels` receives the key or pattern, and has room for two keys. */
MCR_CHECKED MCR_INLINE enum mcr_decoding
mcr_change_decode(struct mcr_source *source, struct mcr_change *change, mcr_level_t *levels)
{
    uint64_t tag = mcr_number_get(source);
    uint64_t depth = tag / 8;
    if (tag % 8 > MCR_CHANGE_EXPIRY || (depth == 0) != (tag % 8 == MCR_CHANGE_EXPIRY))
        return MCR_MALFORMED;
    if (depth > MCR_STORAGE_LEVELS_MAX)
        return MCR_TOO_DEEP;
    change->kind = (enum mcr_change_kind)(tag % 8);
    size_t high_at = change->kind == MCR_CHANGE_REMOVE ? depth : 0;
    for (size_t i = 0; i < high_at + depth; i++)
        levels[i] = mcr_number_get(source);
    for (size_t i = 0; i < high_at; i++)
        if (levels[i] > levels[high_at + i])
            return MCR_MALFORMED;
    change->keys = (struct mcr_pattern){levels, levels + high_at, (unsigned)depth};
    change->number = mcr_number_get(source);
    return mcr_source_overrun(source) ? MCR_MALFORMED : MCR_DECODED;
}

#endif
