/*
 * Deadlines, kept apart from the counters so that those without one pay nothing. A branch and a
 * key under it may both have one, so each depth has a tree of its own.
 *
 * Only the deadlines of the next few seconds are also queued by time, so a distant deadline is
 * stored once. A refill is a pass over all the trees, in short steps, that queues those which have
 * drawn near. The queue may list a key too early, or one that has lost its deadline: every entry is
 * checked when its time comes.
 */
#ifndef MCR_STORE_DEADLINES_H
#define MCR_STORE_DEADLINES_H

#include "store/walk.h"

struct mcr_refill {
    unsigned depth; /* of the tree that it is in; 0 if none is under way */
    struct mcr_entry reached;
    int64_t horizon;       /* it queues the deadlines up to this */
    int64_t unqueued_from; /* the earliest that it has passed and left unqueued */
    int64_t rests_until;   /* no other begins before this, unless a deadline has come */
};

/* A cursor that outlasts the key that it was given. */
struct mcr_kept_cursor {
    struct mcr_cursor cursor;
    mcr_level_t levels[MCR_STORAGE_LEVELS_MAX];
};

/* Each deadline is queued at or before its time, or is not before `unqueued_from`. */
struct mcr_deadlines {
    struct mcr_tree by_depth[MCR_STORAGE_LEVELS_MAX]; /* key to time; depth 1 is first */
    struct mcr_tree queue;                            /* keyed by time, depth and levels */
    int64_t unqueued_from;
    int64_t earliest; /* no deadline is before this */
    unsigned deepest; /* no deeper key has ever had a deadline */
    struct mcr_refill refill;
    struct mcr_kept_cursor spare; /* for the last key that was not among the located ones */
    struct mcr_located *located;  /* NULL until a batch needs it, and while there is no deadline */
};

void mcr_deadlines_init(struct mcr_deadlines *deadlines, struct mcr_names *names);
uint64_t mcr_deadlines_count(const struct mcr_deadlines *deadlines);

/* 0 if the key has none. */
int64_t mcr_deadlines_get(struct mcr_deadlines *deadlines, struct mcr_key key);

void mcr_deadlines_set(struct mcr_deadlines *deadlines, struct mcr_key key, int64_t time,
                       int64_t now);
void mcr_deadlines_remove(struct mcr_deadlines *deadlines, struct mcr_key key);

/* Makes it quick to use the deadlines of these keys, in this order. The cursors stay as they are.
 */
void mcr_deadlines_locate(struct mcr_deadlines *deadlines, struct mcr_cursor *const *cursors,
                          unsigned count);

/*
 * Whether `count` keys of one depth under a branch have a deadline, and all of those have come. It
 * answers at once, and so may miss a case: a small branch, or one that once had a later deadline.
 */
bool mcr_deadlines_all_due(struct mcr_deadlines *deadlines, struct mcr_key branch, uint64_t count,
                           int64_t now);

/* Removes a key whose deadline has come. */
typedef void mcr_expirer(void *context, struct mcr_key key);

/* Whether mcr_deadlines_advance has something to do. */
bool mcr_deadlines_have_work(const struct mcr_deadlines *deadlines, int64_t now);

/* Takes a short step through the queue or a refill. It needs no reserved memory. */
void mcr_deadlines_advance(struct mcr_deadlines *deadlines, int64_t now, mcr_expirer *expire,
                           void *context);

#endif
