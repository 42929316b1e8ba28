/* What the handlers of one request work with. The scheduler fills it before the request runs. */
#ifndef MCR_EXEC_CONTEXT_H
#define MCR_EXEC_CONTEXT_H

#include "base/arena.h"
#include "exec/batch.h"
#include "exec/stats.h"
#include "exec/undo.h"

/* Where a request runs. That decides what happens when it scans for long. */
enum mcr_place {
    MCR_IN_DAEMON, /* to its end, or to the limit on scanned counters */
    MCR_MAY_MOVE,  /* it only reads, and is in the daemon for a millisecond at most */
    MCR_MOVING,    /* that has passed: its scans give up, and a child starts it again */
    MCR_IN_CHILD   /* for two minutes at most */
};

/* It is new for each request. */
struct mcr_run_state {
    enum mcr_place place;
    int64_t started;     /* on the steady clock; 0 if it is too small to be timed */
    int64_t cpu_started; /* in a child */
    uint64_t scan_end;   /* in the daemon: how far mcr_store_scanned may go */
};

struct mcr_context {
    struct mcr_database *database;
    struct mcr_store *store;
    struct mcr_journal *journal;
    struct mcr_stats *stats;
    size_t max_memory;       /* 0 for no limit */
    int64_t now;             /* the store's time */
    bool borrows_time;       /* from a primary, so only that may remove what is due by then */
    int64_t journalled_time; /* the last that the journal was given */
    uint64_t deadlines_set;  /* since the scheduler last removed expired keys */

    struct mcr_request request;
    struct mcr_run_state run;
    struct mcr_growth reserved; /* by the last admission */
    struct mcr_undo undo;
    struct mcr_command *first_flush;
    struct mcr_command *last_flush;
    uint64_t *pairs; /* room for the answers that are lists */
    uint64_t *pairs_end;
    size_t pairs_left;
    struct mcr_arena pair_names;
};

/* A `scan_end` that is never reached. */
#define MCR_NO_SCAN_END (UINT64_MAX / 2)

/* How many leaves a scan may visit between two calls of mcr_context_may_scan. */
#define MCR_LEAVES_PER_CHECK 16

/* How many counters a request in the daemon may scan, if it began now. */
uint64_t mcr_context_scan_limit(const struct mcr_context *context);

/* Leaves out of that limit whatever has been scanned beyond this count of the store's. */
void mcr_context_discount_scans(struct mcr_context *context, uint64_t since);

/*
 * A handler asks this before it scans, and again every MCR_LEAVES_PER_CHECK leaves. On false it
 * must change nothing more, and return mcr_stop(command, MCR_TOO_BIG).
 */
MCR_CHECKED bool mcr_context_may_scan(struct mcr_context *context);

/* The same, for a scan that is about to hold that many groups. */
MCR_CHECKED bool mcr_context_may_hold_groups(struct mcr_context *context, size_t count);

/* For the scheduler, when the commands have run: leaves a long reply to a child too. */
void mcr_context_weigh_reply(struct mcr_context *context);

/* Applies a change and journals it. Handlers go through writes.h. */
MCR_INLINE void mcr_context_change(struct mcr_context *context, struct mcr_change *change,
                                   struct mcr_cursor *cursor)
{
    mcr_change_apply(context->store, change, cursor);
    if (change->kind != MCR_CHANGE_REMOVE || change->number > 0)
        mcr_journal_add(context->journal, *change);
}

#endif
