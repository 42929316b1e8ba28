/* Requests that could not be admitted yet: what they wait for, and when to try them again. */
#include "exec/scheduler_state.h"
#include "store/pool.h"

static bool awaits(const struct mcr_scheduler *scheduler, enum mcr_admission reason)
{
    return scheduler->waits.reasons & 1U << reason;
}

static bool awaits_removals(const struct mcr_scheduler *scheduler)
{
    return awaits(scheduler, MCR_AWAITS_EXPIRY) || awaits(scheduler, MCR_AWAITS_REMOVALS);
}

enum mcr_verdict mcr_scheduler_await(struct mcr_scheduler *scheduler, enum mcr_admission reason)
{
    const struct mcr_store *store = scheduler->context.store;
    struct mcr_waits *waits = &scheduler->waits;
    if ((reason == MCR_AWAITS_EXPIRY || reason == MCR_AWAITS_REMOVALS) && !waits->awaited_removal &&
        mcr_store_has_pending_removals(store))
        waits->awaited_removal = mcr_store_last_removal(store);
    waits->reasons |= 1U << reason;
    return MCR_MUST_WAIT;
}

bool mcr_scheduler_awaits_tidying(const struct mcr_scheduler *scheduler)
{
    return awaits_removals(scheduler) || awaits(scheduler, MCR_AWAITS_MEMORY) ||
           awaits(scheduler, MCR_AWAITS_LIMIT);
}

bool mcr_scheduler_has_overtaken_requests(const struct mcr_scheduler *scheduler)
{
    const struct mcr_store *store = scheduler->context.store;
    uint64_t awaited = scheduler->waits.awaited_removal;
    return awaited && awaits_removals(scheduler) && mcr_store_has_pending_removals(store) &&
           mcr_store_last_ended_removal(store) > awaited;
}

/* Whether a request that waits for this reason has a new chance. */
static bool is_wait_over(const struct mcr_scheduler *scheduler, enum mcr_admission reason)
{
    const struct mcr_context *context = &scheduler->context;
    switch (reason) {
    case MCR_AWAITS_SNAPSHOT:
        return !mcr_database_is_flushing(context->database);
    case MCR_AWAITS_DISK:
        return !mcr_journal_is_behind(context->journal);
    case MCR_AWAITS_CHILD:
        return mcr_children_have_room(&scheduler->children, MCR_FINISHER);
    case MCR_AWAITS_EXPIRY:
        return !mcr_store_is_overdue(context->store) ||
               mcr_store_last_ended_removal(context->store) != scheduler->waits.ended_removal;
    case MCR_AWAITS_REMOVALS:
        return !mcr_store_has_pending_removals(context->store);
    case MCR_AWAITS_MEMORY:
        return mcr_store_is_tidy(context->store);
    case MCR_AWAITS_LIMIT:
        return mcr_pool_live_bytes() <= scheduler->max_memory || mcr_store_is_tidy(context->store);
    default:
        return false;
    }
}

bool mcr_scheduler_may_retry(struct mcr_scheduler *scheduler)
{
    const struct mcr_store *store = scheduler->context.store;
    struct mcr_waits *waits = &scheduler->waits;
    if (waits->awaited_removal && !mcr_store_has_pending_removals(store))
        waits->awaited_removal = 0;
    if (!waits->reasons)
        return false;
    /* A new gate may refuse any request, whatever it was waiting for. */
    bool may_retry = waits->has_gate_changed;
    for (enum mcr_admission reason = 0; waits->reasons >> reason; reason++)
        if (awaits(scheduler, reason) && is_wait_over(scheduler, reason))
            may_retry = true;
    /* Their chance may be gone by the next pass. But a child's slot keeps, and a fork takes long.
     */
    if (may_retry && waits->reasons != 1U << MCR_AWAITS_CHILD)
        mcr_scheduler_begin_pass(scheduler, false);
    if (may_retry)
        waits->reasons = 0;
    waits->ended_removal = mcr_store_last_ended_removal(store);
    waits->has_gate_changed = false;
    return may_retry;
}

bool mcr_scheduler_may_answer_flush(const struct mcr_scheduler *scheduler)
{
    return mcr_store_has_ended_removal(scheduler->context.store, scheduler->waits.flush_removal);
}
