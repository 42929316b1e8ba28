/* Decides when requests run, and what the time between them goes to. No sockets and no text. */
#ifndef MCR_EXEC_SCHEDULER_H
#define MCR_EXEC_SCHEDULER_H

#include "exec/batch.h"
#include "exec/stats.h"

enum mcr_verdict {
    MCR_RAN,
    MCR_RAN_FLUSH, /* its reply must wait until the database has stopped flushing */
    MCR_REFUSED,   /* nothing ran; the cause is logged */
    MCR_MUST_WAIT  /* nothing ran; try again when mcr_scheduler_may_retry says so */
};

struct mcr_scheduler;

/* NULL if there is no memory. `max_memory` is 0 for no limit. */
MCR_CHECKED struct mcr_scheduler *mcr_scheduler_new(struct mcr_database *database,
                                                    struct mcr_stats *stats, size_t max_memory);
void mcr_scheduler_free(struct mcr_scheduler *scheduler);

/* Sets the time at which the next requests run. */
void mcr_scheduler_read_clock(struct mcr_scheduler *scheduler);

/* A turn is what one client may use of a loop pass. */
void mcr_scheduler_begin_turn(struct mcr_scheduler *scheduler);
bool mcr_scheduler_turn_is_over(struct mcr_scheduler *scheduler);

/* Runs a request of the batch, whole and with no other in between, or not at all. */
MCR_CHECKED enum mcr_verdict mcr_scheduler_run(struct mcr_scheduler *scheduler,
                                               struct mcr_batch *batch, struct mcr_request request);

/* Whether something that requests were waiting for has happened since they were told to. */
bool mcr_scheduler_may_retry(struct mcr_scheduler *scheduler);

/* Spends a moment on expired keys and garbage. True if there is more to do. */
bool mcr_scheduler_tidy(struct mcr_scheduler *scheduler);

#endif
