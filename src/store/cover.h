/*
 * Which stored counters the pending removals cover. A covered counter is gone as far as anybody can
 * tell: scans pass over it, and it is purged before its key is used.
 *
 * A removal covers the matches that existed when it began. So a matching counter that is created
 * later is spared: `store->spared` maps its key to the number of the newest removal that must leave
 * it alone. Every key in that tree is a counter.
 *
 * What a removal with a limit covers depends on all the matches before it, so nothing else may
 * remove any of them. Fixing its limit finds the last key that it covers, and lifts that rule.
 */
#ifndef MCR_STORE_COVER_H
#define MCR_STORE_COVER_H

#include "store/internal.h"

/* Call for each new counter while removals are pending. */
void mcr_cover_spare(struct mcr_store *store, struct mcr_key key);

/* Call for counters that have been removed, given in key order. */
void mcr_cover_forget(struct mcr_store *store, const struct mcr_entry *gone, unsigned count);

/* False if a counter is not covered. True if it is, or if only a limit keeps it from that. */
bool mcr_cover_is_possible(struct mcr_store *store, struct mcr_key key);

/* Keeps a pending removal to the matches that it covers. */
struct mcr_filter mcr_cover_filter(struct mcr_pending *pending);

/*
 * Whether the counters at and under a key may be removed ahead of the pending removals. If a limit
 * is in the way and the caller `cannot_wait`, this fixes it, which takes as long as a count.
 */
MCR_CHECKED bool mcr_cover_allows_removal(struct mcr_store *store, struct mcr_key key,
                                          bool cannot_wait);

/* As mcr_walk over the counters, but without the covered ones. It ignores `leave_node`. */
bool mcr_cover_walk(struct mcr_store *store, const struct mcr_walk *walk);

enum mcr_finding {
    MCR_FOUND,
    MCR_FOUND_NONE,
    MCR_GAVE_UP /* the effort did not suffice */
};

/* Looks for a counter at or under a key that is not covered. If there is none, all may go. */
enum mcr_finding mcr_cover_find_survivor(struct mcr_store *store, struct mcr_key key,
                                         struct mcr_effort *effort, struct mcr_entry *survivor);

#endif
