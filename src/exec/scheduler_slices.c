/* Time slices: how long a pass of the loop, and a client's turn within it, may take. */
#include "exec/scheduler_state.h"

#define PASS_TIME MCR_MILLISECOND
#define SYNCED_PASS_TIME_MAX (10 * MCR_MILLISECOND)
#define TURN_TIME (MCR_MILLISECOND / 2)

void mcr_scheduler_begin_pass(struct mcr_scheduler *scheduler, bool is_contended)
{
    scheduler->slices.is_contended = is_contended;
    scheduler->slices.pass_is_over = false;
    scheduler->slices.pass_ends_at = 0;
}

void mcr_scheduler_begin_turn(struct mcr_scheduler *scheduler)
{
    scheduler->slices.turn_ends_at = 0;
}

bool mcr_scheduler_has_time(const struct mcr_scheduler *scheduler)
{
    return !scheduler->slices.is_contended && !scheduler->slices.pass_is_over;
}

bool mcr_scheduler_lengthen_turn(struct mcr_scheduler *scheduler, bool has_queued)
{
    struct mcr_slices *slices = &scheduler->slices;
    if (slices->turn_ends_at)
        return true;
    if (!has_queued && !mcr_scheduler_has_time(scheduler))
        return false;
    int64_t now = mcr_clock_steady();
    if (!slices->pass_ends_at)
        slices->pass_ends_at = now + MAX(PASS_TIME, slices->synced_pass_time);
    if (now >= slices->pass_ends_at) {
        slices->pass_is_over = true;
        return false;
    }
    slices->turn_ends_at = now + TURN_TIME;
    return true;
}

bool mcr_scheduler_turn_is_over(const struct mcr_scheduler *scheduler)
{
    return scheduler->slices.turn_ends_at && mcr_clock_steady() >= scheduler->slices.turn_ends_at;
}

/* Where each pass ends in a sync, passes much shorter than that would only add to the syncs. */
void mcr_scheduler_commit(struct mcr_scheduler *scheduler)
{
    const struct mcr_journal *journal = scheduler->context.journal;
    int64_t started = mcr_journal_commit_will_sync(journal) ? mcr_clock_steady() : 0;
    mcr_database_commit(scheduler->context.database);
    if (started)
        scheduler->slices.synced_pass_time =
            MIN(4 * (mcr_clock_steady() - started), SYNCED_PASS_TIME_MAX);
}
