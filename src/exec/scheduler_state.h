/* What the files of the scheduler share. Other code uses scheduler.h. */
#ifndef MCR_EXEC_SCHEDULER_STATE_H
#define MCR_EXEC_SCHEDULER_STATE_H

#include "exec/scheduler.h"

/* How far the current pass and turn have come. The times are on the steady clock. */
struct mcr_slices {
    bool is_contended;
    bool pass_is_over;
    int64_t synced_pass_time; /* what a pass may take, for the sake of the last sync */
    int64_t pass_ends_at;     /* 0 until its first long turn */
    int64_t turn_ends_at;     /* 0 in a short turn */
};

/* What requests have been told to wait for. Removals are named by their serial numbers. */
struct mcr_waits {
    unsigned reasons; /* a bit for each enum mcr_admission */
    bool has_gate_changed;
    uint64_t ended_removal;   /* the last that had ended when waiting requests were looked at */
    uint64_t awaited_removal; /* the last that was pending when one first had to wait; or 0 */
    uint64_t flush_removal;   /* the last that began before the last flush */
};

struct mcr_scheduler {
    struct mcr_context context;
    struct mcr_children children;
    struct mcr_timekeeper timekeeper;
    size_t max_memory;
    const struct mcr_gate *gate; /* usually NULL */
    bool is_batch_admitted;
    bool batch_may_get_overdue;
    struct mcr_slices slices;
    struct mcr_waits waits;
    int64_t tidying_paused_at; /* 0 if the last tidying finished */
};

/* scheduler_waits.c */

/* Records that a request waits for this reason, and returns MCR_MUST_WAIT. */
enum mcr_verdict mcr_scheduler_await(struct mcr_scheduler *scheduler, enum mcr_admission reason);

/* Whether some request waits for what the tidying does. */
bool mcr_scheduler_awaits_tidying(const struct mcr_scheduler *scheduler);

/* Whether requests are still waiting after a removal that began behind them has ended. */
bool mcr_scheduler_has_overtaken_requests(const struct mcr_scheduler *scheduler);

#endif
