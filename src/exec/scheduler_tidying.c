/* The time between requests that goes to long removals, expired keys and freeing memory. */
#include "exec/scheduler_state.h"

#define TIDY_TIME (MCR_MILLISECOND / 10)

/* A fifth of the time; but of very long passes, only while requests are waiting for the tidying. */
static int64_t share_of_pass(const struct mcr_scheduler *scheduler, int64_t pass_time)
{
    int64_t share = pass_time / 4;
    return mcr_scheduler_awaits_tidying(scheduler) ? share : MIN(share, MCR_MILLISECOND);
}

bool mcr_scheduler_tidy(struct mcr_scheduler *scheduler)
{
    struct mcr_context *context = &scheduler->context;
    /* Each deadline that was set buys time, so that no client sets them faster than they go. */
    int64_t allowance = TIDY_TIME + 2 * (int64_t)context->deadlines_set;
    int64_t paused_at = scheduler->tidying_paused_at;
    context->deadlines_set = 0;
    scheduler->tidying_paused_at = 0;
    /* Waiting requests are retried at the time that is read here. */
    if (scheduler->waits.reasons)
        mcr_scheduler_read_clock(scheduler);
    if (mcr_store_is_tidy(context->store) && !mcr_store_defragment(context->store))
        return false;

    int64_t started = mcr_clock_steady();
    if (paused_at)
        allowance = MAX(allowance, share_of_pass(scheduler, started - paused_at));
    int64_t now;
    bool has_more;
    do {
        has_more = mcr_store_tidy(context->store) || mcr_store_defragment(context->store);
        now = mcr_clock_steady();
    } while (has_more && now < started + allowance);
    mcr_database_add_replay_cost(context->database, now - started);
    if (has_more)
        scheduler->tidying_paused_at = now;
    return has_more;
}
