/* What store.c and expiry.c share. */
#ifndef MCR_STORE_INTERNAL_H
#define MCR_STORE_INTERNAL_H

#include "store/deadlines.h"
#include "store/store.h"

/* Every key with a deadline is a counter or a branch. */
struct mcr_store {
    struct mcr_tree counters;
    int64_t now;
    int64_t expiry_to_report;
    uint64_t expired;
    struct mcr_deadlines deadlines;
    unsigned trees_swept; /* by the compaction in progress */
    struct mcr_sweep sweep;
};

/* The pattern for the keys of that depth which lie above, at or under the matches of another. */
MCR_INLINE struct mcr_pattern mcr_pattern_at_depth(struct mcr_pattern pattern, unsigned depth)
{
    pattern.depth = MIN(pattern.depth, depth);
    return pattern;
}

#endif
