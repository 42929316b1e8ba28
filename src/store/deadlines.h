/*
 * Deadlines, kept apart from the counters so that those without one pay nothing. A branch and a
 * key under it may both have one, so each depth has a tree of its own.
 */
#ifndef MCR_STORE_DEADLINES_H
#define MCR_STORE_DEADLINES_H

#include "store/walk.h"

struct mcr_deadlines {
    struct mcr_tree by_depth[MCR_STORAGE_LEVELS_MAX]; /* key to time; depth 1 is first */
    struct mcr_tree queue; /* keyed by time, depth and levels; may still list removed deadlines */
    int64_t earliest;      /* no deadline is before this */
    unsigned deepest;      /* no deeper key has ever had a deadline */
};

void mcr_deadlines_init(struct mcr_deadlines *deadlines, struct mcr_names *names);

/* 0 if the key has none. */
int64_t mcr_deadlines_get(struct mcr_deadlines *deadlines, struct mcr_key key);

void mcr_deadlines_set(struct mcr_deadlines *deadlines, struct mcr_key key, int64_t time);
void mcr_deadlines_remove(struct mcr_deadlines *deadlines, struct mcr_key key);

/*
 * Whether `count` keys of one depth under a branch have a deadline, and all of those have come. It
 * answers at once, and so may miss a case: a small branch, or one that once had a later deadline.
 */
bool mcr_deadlines_all_due(struct mcr_deadlines *deadlines, struct mcr_key branch, uint64_t count,
                           int64_t now);

/*
 * Looks at the head of the queue. True if `*due` is then a key whose deadline has come; false
 * if it only brought `earliest` up to date, or dropped a removed deadline.
 */
bool mcr_deadlines_due(struct mcr_deadlines *deadlines, int64_t now, struct mcr_entry *due);

#endif
