#include "exec/scheduler.h"

#include <stdlib.h>

#include "exec/run.h"

#define TIDY_TIME (MCR_MILLISECOND / 10)

enum {
    UNTIMED_COMMANDS_MAX = 256
};

struct mcr_scheduler {
    struct mcr_context context;
    struct mcr_children children;
    struct mcr_slices slices;
    struct mcr_timekeeper timekeeper;
    const struct mcr_gate *gate; /* usually NULL */
    bool has_gate_changed;
    unsigned awaited; /* the obstacles that requests wait to see gone */
    bool is_batch_admitted;
    bool batch_may_get_overdue;
    int64_t tidying_paused_at; /* 0 if the last tidying finished */
};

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
                                              .max_memory = max_memory,
                                              .pairs = pairs};
    mcr_children_init(&scheduler->children, stats);
    mcr_stats_set(stats, MCR_STAT_MAX_MEMORY, max_memory);
    /* The store's own time is first set when the clock is read, so a gate can still forbid it. */
    mcr_timekeeper_start(&scheduler->timekeeper, mcr_database_store(database));
    return scheduler;
}

void mcr_scheduler_free(struct mcr_scheduler *scheduler)
{
    if (!scheduler)
        return;
    mcr_buffer_free(&scheduler->context.undo.steps);
    mcr_arena_free(&scheduler->context.pair_names);
    free(scheduler->context.pairs);
    free(scheduler);
}

struct mcr_children *mcr_scheduler_children(struct mcr_scheduler *scheduler)
{
    return &scheduler->children;
}

struct mcr_slices *mcr_scheduler_slices(struct mcr_scheduler *scheduler)
{
    return &scheduler->slices;
}

struct mcr_timekeeper *mcr_scheduler_timekeeper(struct mcr_scheduler *scheduler)
{
    return &scheduler->timekeeper;
}

void mcr_scheduler_set_gate(struct mcr_scheduler *scheduler, const struct mcr_gate *gate)
{
    scheduler->gate = gate;
    scheduler->has_gate_changed = true;
    scheduler->is_batch_admitted = false;
    scheduler->context.borrows_time = gate && gate->read_clock;
}

void mcr_scheduler_read_clock(struct mcr_scheduler *scheduler)
{
    struct mcr_context *context = &scheduler->context;
    if (context->borrows_time)
        context->now = scheduler->gate->read_clock(scheduler->gate->owner);
    else
        context->now =
            mcr_store_set_time(context->store, mcr_timekeeper_now(&scheduler->timekeeper));
}

void mcr_scheduler_tick(struct mcr_scheduler *scheduler)
{
    mcr_scheduler_read_clock(scheduler);
    mcr_timekeeper_check(&scheduler->timekeeper, &scheduler->context);
}

/* Judges the context's request. */
static enum mcr_verdict admit(struct mcr_scheduler *scheduler, const struct mcr_demand *demand,
                              bool may_wait)
{
    struct mcr_context *context = &scheduler->context;
    const struct mcr_gate *gate = scheduler->gate;
    scheduler->is_batch_admitted = false;
    enum mcr_verdict verdict =
        gate && gate->check ? gate->check(gate->owner, context, demand) : MCR_RAN;
    if (verdict != MCR_RAN)
        return verdict;
    unsigned obstacles = may_wait ? mcr_obstacles(context, demand->flags) : 0;
    scheduler->awaited |= obstacles;
    verdict = obstacles ? MCR_MUST_WAIT : mcr_admit(context, demand);
    if (gate && verdict == MCR_RAN)
        gate->admitted(gate->owner, demand);
    return verdict;
}

enum mcr_verdict mcr_scheduler_admit(struct mcr_scheduler *scheduler, struct mcr_request request)
{
    struct mcr_request outer = scheduler->context.request;
    scheduler->context.request = request;
    struct mcr_demand demand = mcr_demand_of(request);
    enum mcr_verdict verdict = admit(scheduler, &demand, false);
    scheduler->context.request = outer;
    return verdict;
}

bool mcr_scheduler_may_retry(struct mcr_scheduler *scheduler)
{
    unsigned awaited = scheduler->awaited;
    if (!scheduler->has_gate_changed && mcr_obstacles(&scheduler->context, awaited) == awaited)
        return false;
    scheduler->has_gate_changed = false;
    scheduler->awaited = 0;
    return true;
}

void mcr_scheduler_begin_batch(struct mcr_scheduler *scheduler, const struct mcr_batch *batch)
{
    struct mcr_context *context = &scheduler->context;
    const struct mcr_gate *gate = scheduler->gate;
    scheduler->is_batch_admitted = false;
    if (batch->count == 0 || batch->count > UNTIMED_COMMANDS_MAX || scheduler->children.self ||
        (gate && gate->check))
        return;
    context->request = (struct mcr_request){batch->commands, batch->count};
    struct mcr_demand demand = mcr_demand_bound(context->request);
    scheduler->is_batch_admitted = mcr_admit_easily(context, &demand);
    scheduler->batch_may_get_overdue = demand.flags & (MCR_USES_DEADLINE | MCR_REMOVES);
    if (gate && scheduler->is_batch_admitted)
        gate->admitted(gate->owner, &demand);
}

void mcr_scheduler_interrupt_batch(struct mcr_scheduler *scheduler)
{
    scheduler->is_batch_admitted = false;
}

static void count_request(struct mcr_stats *stats, const struct mcr_task *task)
{
    if (task->is_repeat)
        return;
    mcr_stats_add(stats, MCR_STAT_REQUESTS, 1);
    mcr_stats_add(stats, MCR_STAT_COMMANDS, (int64_t)task->request.count);
}

MCR_INLINE enum mcr_verdict run_admitted(struct mcr_context *context, const struct mcr_task *task)
{
    count_request(context->stats, task);
    if (!task->procedure)
        return mcr_run_request(context, task->batch) ? MCR_RAN_FLUSH : MCR_RAN;
    task->procedure(context, task->argument);
    return MCR_RAN;
}

/* A repeat in the daemon is one for which no child could be started. */
static enum mcr_place place_for(const struct mcr_scheduler *scheduler, const struct mcr_task *task,
                                const struct mcr_demand *demand)
{
    if (scheduler->children.self)
        return MCR_IN_CHILD;
    bool stays =
        task->is_repeat || task->stays_inline || demand->flags & (MCR_WRITES | MCR_FLUSHES);
    return stays ? MCR_IN_DAEMON : MCR_MAY_MOVE;
}

/* Starts the clock on a request that may take long. False if it must wait for a long turn. */
static bool start_timing(struct mcr_scheduler *scheduler)
{
    struct mcr_context *context = &scheduler->context;
    if (context->run.place == MCR_IN_CHILD)
        context->run.cpu_started = mcr_clock_cpu();
    else if (!mcr_slices_lengthen_turn(&scheduler->slices, false))
        return false;
    context->run.started = mcr_clock_steady();
    context->run.scan_end = mcr_store_scanned(context->store) + mcr_context_scan_limit(context);
    return true;
}

/* Not inlined, so that the requests of an admitted batch do not pay for its stack frame. */
__attribute__((noinline)) static enum mcr_verdict admit_and_run(struct mcr_scheduler *scheduler,
                                                                const struct mcr_task *task)
{
    struct mcr_context *context = &scheduler->context;
    struct mcr_run_state *run = &context->run;
    struct mcr_demand demand = mcr_demand_of(task->request);
    demand.flags |= task->flags;
    *run = (struct mcr_run_state){.place = place_for(scheduler, task, &demand)};
    bool may_be_long =
        demand.scans || task->stays_inline || task->request.count > UNTIMED_COMMANDS_MAX;
    if (may_be_long && !start_timing(scheduler))
        return MCR_MUST_YIELD;

    enum mcr_verdict verdict = admit(scheduler, &demand, true);
    if (verdict == MCR_RAN)
        verdict = run_admitted(context, task);
    else if (verdict == MCR_MUST_FORK)
        count_request(context->stats, task);
    mcr_undo_end_hiding(context);
    if (verdict != MCR_RAN)
        return verdict;
    if (demand.flags & MCR_REMOVES && run->started)
        mcr_database_add_replay_cost(context->database, mcr_clock_steady() - run->started);
    if (demand.scans && !task->procedure)
        mcr_context_weigh_reply(context);
    return run->place == MCR_MOVING ? MCR_MUST_FORK : MCR_RAN;
}

enum mcr_verdict mcr_scheduler_run(struct mcr_scheduler *scheduler, const struct mcr_task *task)
{
    struct mcr_context *context = &scheduler->context;
    context->request = task->request;
    if (!scheduler->is_batch_admitted || task->stays_inline || task->request.count == 0 ||
        (scheduler->batch_may_get_overdue && mcr_store_is_overdue(context->store, context->now)))
        return admit_and_run(scheduler, task);
    context->run = (struct mcr_run_state){.place = MCR_IN_DAEMON};
    return run_admitted(context, task);
}

int64_t mcr_scheduler_request_start(const struct mcr_scheduler *scheduler)
{
    return scheduler->context.run.started;
}

void mcr_scheduler_commit(struct mcr_scheduler *scheduler)
{
    const struct mcr_journal *journal = scheduler->context.journal;
    int64_t started = mcr_journal_commit_will_sync(journal) ? mcr_clock_steady() : 0;
    mcr_database_commit(scheduler->context.database);
    if (started)
        mcr_slices_count_sync(&scheduler->slices, mcr_clock_steady() - started);
}

bool mcr_scheduler_tidy(struct mcr_scheduler *scheduler)
{
    struct mcr_context *context = &scheduler->context;
    /* Two microseconds more for each deadline set, so that none come faster than they can go. */
    int64_t allowance = TIDY_TIME + 2 * (int64_t)context->deadlines_set;
    int64_t paused_at = scheduler->tidying_paused_at;
    context->deadlines_set = 0;
    scheduler->tidying_paused_at = 0;
    if (mcr_store_is_tidy(context->store) && !mcr_store_build_index(context->store) &&
        !mcr_store_defragment(context->store))
        return false;

    int64_t started = mcr_clock_steady();
    /* While there is much to do, it gets a fifth of the time. */
    if (paused_at)
        allowance = MAX(allowance, MIN((started - paused_at) / 4, MCR_MILLISECOND));
    int64_t now;
    bool has_more;
    do {
        has_more = mcr_store_tidy(context->store) || mcr_store_build_index(context->store) ||
                   mcr_store_defragment(context->store);
        now = mcr_clock_steady();
    } while (has_more && now < started + allowance);
    mcr_database_add_replay_cost(context->database, now - started);
    if (has_more)
        scheduler->tidying_paused_at = now;
    return has_more;
}
