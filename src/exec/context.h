/* What the handlers of one request work with. The scheduler fills it before the request runs. */
#ifndef MCR_EXEC_CONTEXT_H
#define MCR_EXEC_CONTEXT_H

#include "exec/batch.h"
#include "exec/stats.h"

struct mcr_context {
    struct mcr_database *database;
    struct mcr_store *store;
    struct mcr_journal *journal;
    struct mcr_stats *stats;
    int64_t now;            /* the store's time */
    uint64_t deadlines_set; /* since the scheduler last removed expired keys */

    struct mcr_request request;
    int64_t give_up_at;
    struct mcr_command *first_flush;
    struct mcr_command *last_flush;
    uint64_t *pairs; /* room for the answers that are lists */
    uint64_t *pairs_end;
    size_t pairs_left;
};

/* How many leaves a scan may visit between two calls of mcr_context_may_scan. */
#define MCR_LEAVES_PER_CHECK 16

/*
 * A handler asks this before it scans, and again every MCR_LEAVES_PER_CHECK leaves. On false it
 * must change nothing more, and return mcr_stop(command, MCR_TOO_BIG). The call may fork, so no
 * change may be half made at the time.
 */
MCR_CHECKED bool mcr_context_may_scan(struct mcr_context *context);

/*
 * Asks for a child process to work out the reply, from this point of the request on. True in the
 * daemon if a child has taken over: the handler's answer will not be used, but its change must
 * still be made. False in that child, and when there can be none.
 */
MCR_CHECKED bool mcr_context_hand_off(struct mcr_context *context);

#endif
