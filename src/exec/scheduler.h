/*
 * Decides when and where requests run, and what the time between them goes to. It knows nothing of
 * sockets or text.
 *
 * A pass of the loop gives each client at most one turn. A short turn, of a few commands on keys,
 * is always granted. Long turns, for scans and big batches, share about a millisecond of each pass.
 */
#ifndef MCR_EXEC_SCHEDULER_H
#define MCR_EXEC_SCHEDULER_H

#include "exec/admission.h"
#include "exec/timekeeper.h"

enum mcr_verdict {
    MCR_RAN,
    MCR_RAN_FLUSH,  /* its reply must wait until the database has stopped flushing */
    MCR_REFUSED,    /* nothing ran; the cause is logged */
    MCR_READ_ONLY,  /* nothing ran; it writes, and the gate lets only readers in */
    MCR_MUST_WAIT,  /* nothing ran; try again when mcr_scheduler_may_retry says so */
    MCR_MUST_YIELD, /* nothing ran; try again in a long turn */
    MCR_MUST_FORK,  /* it only reads, and for too long; run it in a child */
    MCR_HANDED_OFF  /* its writes are made, and mcr_scheduler_finisher will send its reply */
};

/* A request of a batch, and how to run it. */
struct mcr_task {
    struct mcr_batch *batch;
    struct mcr_request request;
    /* If set, it runs in place of the commands, which then only declare what it uses. */
    enum mcr_verdict (*procedure)(struct mcr_context *context, void *argument);
    void *argument;
    bool stays_inline; /* it must not move to a child */
    bool is_repeat;    /* it has had the verdict MCR_MUST_FORK before */
};

struct mcr_scheduler;

/* NULL if there is no memory. `max_memory` is 0 for no limit. */
MCR_CHECKED struct mcr_scheduler *mcr_scheduler_new(struct mcr_database *database,
                                                    struct mcr_stats *stats, size_t max_memory);
void mcr_scheduler_free(struct mcr_scheduler *scheduler);

struct mcr_children *mcr_scheduler_children(struct mcr_scheduler *scheduler);
struct mcr_timekeeper *mcr_scheduler_timekeeper(struct mcr_scheduler *scheduler);

/* Lets an optional part of the daemon oversee the requests. The classic daemon has no gate. */
struct mcr_gate {
    /* If set, it is asked before admission, and any verdict but MCR_RAN stops the request. */
    enum mcr_verdict (*check)(void *owner, struct mcr_context *context,
                              const struct mcr_demand *demand);
    /* Is told of each request, or batch of them, that has been admitted. */
    void (*admitted)(void *owner, const struct mcr_demand *demand);
    /* If set, requests run at this time, and the scheduler leaves the store's own time alone. */
    int64_t (*read_clock)(void *owner);
    void *owner;
};

/* The gate stays the caller's. Set it again when it changes, so that waiting requests are retried.
 */
void mcr_scheduler_set_gate(struct mcr_scheduler *scheduler, const struct mcr_gate *gate);

/* Sets the time at which the next requests run. */
void mcr_scheduler_read_clock(struct mcr_scheduler *scheduler);

/* Call a few times a second, and before a stop: also notices when the wall clock is set. */
void mcr_scheduler_tick(struct mcr_scheduler *scheduler);

/* `is_contended` says that clients are queuing for long turns, which others must not overtake. */
void mcr_scheduler_begin_pass(struct mcr_scheduler *scheduler, bool is_contended);

/* A turn starts short. */
void mcr_scheduler_begin_turn(struct mcr_scheduler *scheduler);

/* Makes it a long one. False if this pass has no time for that. */
MCR_CHECKED bool mcr_scheduler_lengthen_turn(struct mcr_scheduler *scheduler, bool has_queued);

/* False once long turns are known to be unavailable to a client that has not queued. */
bool mcr_scheduler_has_time(const struct mcr_scheduler *scheduler);

bool mcr_scheduler_turn_is_over(const struct mcr_scheduler *scheduler);

/*
 * Call before the first request of a batch runs. If all of them are small and on keys, they are
 * admitted together, which saves a pipeline a tenth of its time.
 */
void mcr_scheduler_begin_batch(struct mcr_scheduler *scheduler, const struct mcr_batch *batch);

/* Call before anything but a request runs in mid-batch: it might use what was reserved. */
void mcr_scheduler_interrupt_batch(struct mcr_scheduler *scheduler);

/* Runs a request whole, with no other in between, or not at all. */
MCR_CHECKED enum mcr_verdict mcr_scheduler_run(struct mcr_scheduler *scheduler,
                                               const struct mcr_task *task);

/* For a procedure: admits commands that it did not declare. MCR_RAN means that they may run. */
MCR_CHECKED enum mcr_verdict mcr_scheduler_admit(struct mcr_scheduler *scheduler,
                                                 struct mcr_request request);

/* When the last request began, on the steady clock; 0 if it was too small to be timed. */
int64_t mcr_scheduler_request_start(const struct mcr_scheduler *scheduler);

/* The child that has taken over the last request. */
struct mcr_child *mcr_scheduler_finisher(const struct mcr_scheduler *scheduler);

/* Whether the removals that came before the last flush are through, so that it may answer. */
bool mcr_scheduler_may_answer_flush(const struct mcr_scheduler *scheduler);

/* Gives the journal the changes so far. Call it before any reply leaves. */
void mcr_scheduler_commit(struct mcr_scheduler *scheduler);

/*
 * Whether something that requests were waiting for has happened since they were told to. If so, the
 * pass may get new time for them.
 */
bool mcr_scheduler_may_retry(struct mcr_scheduler *scheduler);

/* Spends a moment on expired keys and garbage. True if there is more to do. */
bool mcr_scheduler_tidy(struct mcr_scheduler *scheduler);

#endif
