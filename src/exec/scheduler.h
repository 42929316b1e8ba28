/*
 * Decides when and where requests run, and what the time between them goes to. It knows nothing of
 * sockets or text. A request that writes runs to its end in the daemon, and one that only reads
 * moves to a child if it is long.
 */
#ifndef MCR_EXEC_SCHEDULER_H
#define MCR_EXEC_SCHEDULER_H

#include "exec/admission.h"
#include "exec/children.h"
#include "exec/slices.h"
#include "exec/timekeeper.h"

/* A request of a batch, and how to run it. */
struct mcr_task {
    struct mcr_batch *batch;
    struct mcr_request request;
    /* If set, it runs in place of the commands, which then only declare what it uses. */
    void (*procedure)(struct mcr_context *context, void *argument);
    void *argument;
    bool stays_inline; /* it must not move to a child */
    unsigned flags;    /* MCR_MAY_READ and MCR_MAY_WRITE */
    bool is_repeat;    /* it has had the verdict MCR_MUST_FORK before */
};

struct mcr_scheduler;

/* NULL if there is no memory. `max_memory` is 0 for no limit. */
MCR_CHECKED struct mcr_scheduler *mcr_scheduler_new(struct mcr_database *database,
                                                    struct mcr_stats *stats, size_t max_memory);
void mcr_scheduler_free(struct mcr_scheduler *scheduler);

struct mcr_children *mcr_scheduler_children(struct mcr_scheduler *scheduler);
struct mcr_slices *mcr_scheduler_slices(struct mcr_scheduler *scheduler);
struct mcr_timekeeper *mcr_scheduler_timekeeper(struct mcr_scheduler *scheduler);

/* Lets an optional part of the daemon oversee the requests. The classic daemon has no gate. */
struct mcr_gate {
    /* If set, it is asked before admission, and any verdict but MCR_RAN stops the request. */
    enum mcr_verdict (*check)(void *owner, struct mcr_context *context,
                              const struct mcr_demand *demand);
    /* Is told of each request, or batch of them, that has been admitted. */
    void (*admitted)(void *owner, const struct mcr_demand *demand);
    /*
     * If set, requests run at this time, and the scheduler leaves the store's own time alone. Keys
     * that are due by then are hidden from each request, and stay in the store.
     */
    int64_t (*read_clock)(void *owner);
    void *owner;
};

/* The gate stays the caller's. Set it again when it changes, so that waiting requests are tried. */
void mcr_scheduler_set_gate(struct mcr_scheduler *scheduler, const struct mcr_gate *gate);

/* Sets the time at which the next requests run. */
void mcr_scheduler_read_clock(struct mcr_scheduler *scheduler);

/* Call a few times a second, and before a stop: also notices when the wall clock is set. */
void mcr_scheduler_tick(struct mcr_scheduler *scheduler);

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

/*
 * For a procedure that stays inline: admits commands that it did not declare. They never have to
 * wait, and MCR_RAN means that they may run.
 */
MCR_CHECKED enum mcr_verdict mcr_scheduler_admit(struct mcr_scheduler *scheduler,
                                                 struct mcr_request request);

/* When the last request began, on the steady clock; 0 if it was too small to be timed. */
int64_t mcr_scheduler_request_start(const struct mcr_scheduler *scheduler);

/* Gives the journal the changes so far. Call it before any reply leaves. */
void mcr_scheduler_commit(struct mcr_scheduler *scheduler);

/* Whether something that requests were told to wait for has happened since. */
bool mcr_scheduler_may_retry(struct mcr_scheduler *scheduler);

/* Spends a moment on expired keys and garbage. True if there is more to do. */
bool mcr_scheduler_tidy(struct mcr_scheduler *scheduler);

#endif
