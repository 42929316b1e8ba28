/* The scheduler's parts, and the time at which requests run. */
#include <stdlib.h>

#include "exec/scheduler_state.h"

struct mcr_scheduler *mcr_scheduler_new(struct mcr_database *database, struct mcr_stats *stats,
                                        size_t max_memory)
{
    struct mcr_scheduler *scheduler = calloc(1, sizeof *scheduler);
    uint64_t *pairs = calloc(MCR_PAIRS_MAX, MCR_PAIR_WORDS(MCR_STORAGE_LEVELS_MAX) * sizeof *pairs);
    if (!scheduler || !pairs) {
        free(scheduler);
        free(pairs);
        return NULL;
    }
    scheduler->context = (struct mcr_context){.database = database,
                                              .store = mcr_database_store(database),
                                              .journal = mcr_database_journal(database),
                                              .stats = stats,
                                              .children = &scheduler->children,
                                              .pairs = pairs};
    mcr_children_init(&scheduler->children, stats);
    scheduler->max_memory = max_memory;
    mcr_stats_set(stats, MCR_STAT_MAX_MEMORY, max_memory);
    /* The store's own time is first set when the clock is read, so a gate can still forbid it. */
    mcr_timekeeper_start(&scheduler->timekeeper, mcr_database_store(database));
    return scheduler;
}

void mcr_scheduler_free(struct mcr_scheduler *scheduler)
{
    if (!scheduler)
        return;
    mcr_arena_free(&scheduler->context.pair_names);
    free(scheduler->context.pairs);
    free(scheduler);
}

struct mcr_children *mcr_scheduler_children(struct mcr_scheduler *scheduler)
{
    return &scheduler->children;
}

struct mcr_timekeeper *mcr_scheduler_timekeeper(struct mcr_scheduler *scheduler)
{
    return &scheduler->timekeeper;
}

void mcr_scheduler_set_gate(struct mcr_scheduler *scheduler, const struct mcr_gate *gate)
{
    scheduler->gate = gate;
    scheduler->is_batch_admitted = false;
    scheduler->waits.has_gate_changed = scheduler->waits.reasons != 0;
}

static bool keeps_own_time(const struct mcr_scheduler *scheduler)
{
    return !scheduler->gate || !scheduler->gate->read_clock;
}

void mcr_scheduler_read_clock(struct mcr_scheduler *scheduler)
{
    struct mcr_context *context = &scheduler->context;
    if (keeps_own_time(scheduler))
        context->now =
            mcr_store_set_time(context->store, mcr_timekeeper_now(&scheduler->timekeeper));
    else
        context->now = scheduler->gate->read_clock(scheduler->gate->owner);
}

void mcr_scheduler_tick(struct mcr_scheduler *scheduler)
{
    mcr_scheduler_read_clock(scheduler);
    if (keeps_own_time(scheduler))
        mcr_timekeeper_check(&scheduler->timekeeper, &scheduler->context);
}
