#include "exec/scheduler.h"

#include <stdlib.h>

#include "base/clock.h"
#include "exec/admission.h"
#include "exec/run.h"

#define SCAN_TIME_MAX MCR_SECOND
#define TURN_TIME (MCR_MILLISECOND / 2)
#define TIDY_TIME (MCR_MILLISECOND / 10)

struct mcr_scheduler {
    struct mcr_context context;
    size_t max_memory;
    unsigned awaited;          /* a bit for each enum mcr_admission that a request was told */
    int64_t turn_ends_at;      /* 0 until the turn's first scan */
    int64_t tidying_paused_at; /* 0 if the last one finished */
};

struct mcr_scheduler *mcr_scheduler_new(struct mcr_database *database, struct mcr_stats *stats,
                                        size_t max_memory)
{
    struct mcr_scheduler *scheduler = calloc(1, sizeof *scheduler);
    uint64_t *pairs = calloc(MCR_PAIRS_MAX, (MCR_STORAGE_LEVELS_MAX + 2) * sizeof *pairs);
    if (!scheduler || !pairs) {
        free(scheduler);
        free(pairs);
        return NULL;
    }
    scheduler->context = (struct mcr_context){.database = database,
                                              .store = database->store,
                                              .journal = &database->journal,
                                              .stats = stats,
                                              .pairs = pairs};
    scheduler->max_memory = max_memory;
    mcr_stats_set(stats, MCR_STAT_MAX_MEMORY, max_memory);
    mcr_scheduler_read_clock(scheduler);
    return scheduler;
}

void mcr_scheduler_free(struct mcr_scheduler *scheduler)
{
    if (scheduler)
        free(scheduler->context.pairs);
    free(scheduler);
}

void mcr_scheduler_read_clock(struct mcr_scheduler *scheduler)
{
    scheduler->context.now = mcr_store_set_time(scheduler->context.store, mcr_clock_wall_ms());
}

void mcr_scheduler_begin_turn(struct mcr_scheduler *scheduler)
{
    scheduler->turn_ends_at = 0;
}

bool mcr_scheduler_turn_is_over(struct mcr_scheduler *scheduler)
{
    return scheduler->turn_ends_at && mcr_clock_steady() >= scheduler->turn_ends_at;
}

enum mcr_verdict mcr_scheduler_run(struct mcr_scheduler *scheduler, struct mcr_batch *batch,
                                   struct mcr_request request)
{
    struct mcr_context *context = &scheduler->context;
    struct mcr_demand demand = mcr_demand_of(request);
    context->request = request;
    if (demand.flags & MCR_ON_PATTERN) {
        int64_t now = mcr_clock_steady();
        context->give_up_at = now + SCAN_TIME_MAX;
        if (!scheduler->turn_ends_at)
            scheduler->turn_ends_at = now + TURN_TIME;
    }
    enum mcr_admission admission = mcr_admit(context, demand, scheduler->max_memory);
    if (admission == MCR_DENIED)
        return MCR_REFUSED;
    if (admission != MCR_ADMITTED) {
        scheduler->awaited |= 1U << admission;
        return MCR_MUST_WAIT;
    }
    mcr_stats_add(context->stats, MCR_STAT_REQUESTS, 1);
    mcr_stats_add(context->stats, MCR_STAT_COMMANDS, (int64_t)request.count);
    return mcr_run_request(context, batch) ? MCR_RAN_FLUSH : MCR_RAN;
}

static bool awaits(const struct mcr_scheduler *scheduler, enum mcr_admission what)
{
    return scheduler->awaited & 1U << what;
}

bool mcr_scheduler_may_retry(struct mcr_scheduler *scheduler)
{
    const struct mcr_context *context = &scheduler->context;
    bool retry =
        (awaits(scheduler, MCR_AWAITS_SNAPSHOT) && !mcr_database_is_flushing(context->database)) ||
        (awaits(scheduler, MCR_AWAITS_DISK) && !mcr_journal_is_behind(context->journal)) ||
        (awaits(scheduler, MCR_AWAITS_EXPIRY) && !mcr_store_is_overdue(context->store)) ||
        (awaits(scheduler, MCR_AWAITS_MEMORY) && mcr_store_is_tidy(context->store));
    if (retry)
        scheduler->awaited = 0;
    return retry;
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
    if (scheduler->awaited)
        mcr_scheduler_read_clock(scheduler);
    if (mcr_store_is_tidy(context->store))
        return false;
    int64_t now = mcr_clock_steady();
    /* It gets a fifth of the time; of very long passes, only while requests are waiting for it. */
    int64_t share = paused_at ? (now - paused_at) / 4 : 0;
    if (!awaits(scheduler, MCR_AWAITS_EXPIRY) && !awaits(scheduler, MCR_AWAITS_MEMORY))
        share = MIN(share, MCR_MILLISECOND);
    allowance = MAX(allowance, share);
    for (int64_t until = now + allowance; mcr_store_tidy(context->store);) {
        now = mcr_clock_steady();
        if (now >= until) {
            scheduler->tidying_paused_at = now;
            return true;
        }
    }
    return false;
}
