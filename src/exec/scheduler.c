#include "exec/scheduler.h"

#include <stdlib.h>

#include "base/clock.h"
#include "exec/admission.h"
#include "exec/run.h"
#include "exec/timekeeper.h"
#include "store/pool.h"
#include "store/skew.h"

#define PASS_TIME MCR_MILLISECOND
#define SYNCED_PASS_TIME_MAX (10 * MCR_MILLISECOND)
#define TURN_TIME (MCR_MILLISECOND / 2)
#define TIDY_TIME (MCR_MILLISECOND / 10)

enum {
    STREAM_LAG_MAX_MS = 1000,
    STREAM_POLL_MS = 5,
    UNTIMED_COMMANDS_MAX = 256,
    TIDYINGS_PER_ATTEMPT = 1024 /* of a child to admit its request */
};

struct mcr_scheduler {
    struct mcr_context context;
    struct mcr_children children;
    struct mcr_timekeeper timekeeper;
    size_t max_memory;
    struct mcr_gate gate;
    bool has_gate_moved;
    int64_t look_again_at; /* for requests that wait for the primary to expire a key; or 0 */
    struct mcr_store_use use;
    unsigned awaited; /* a bit for each enum mcr_admission that a request was told */
    uint64_t flush_awaits_removal;
    uint64_t ended_removal;   /* the last that had ended when waiting requests were looked at */
    uint64_t awaited_removal; /* the last that was pending when one first had to wait; or 0 */
    bool is_batch_admitted;
    bool batch_may_get_overdue;
    bool is_contended;
    bool pass_is_over;
    int64_t synced_pass_time;  /* what a pass may take, for the sake of the last sync */
    int64_t pass_ends_at;      /* 0 until its first long turn */
    int64_t turn_ends_at;      /* 0 in a short turn */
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
                                              .children = &scheduler->children,
                                              .pairs = pairs};
    mcr_children_init(&scheduler->children, stats);
    scheduler->max_memory = max_memory;
    mcr_stats_set(stats, MCR_STAT_MAX_MEMORY, max_memory);
    /* This leaves the store's time alone, which on a replica only the primary may set. */
    mcr_timekeeper_start(&scheduler->timekeeper, database->store);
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

void mcr_scheduler_set_gate(struct mcr_scheduler *scheduler, struct mcr_gate gate)
{
    struct mcr_gate old = scheduler->gate;
    scheduler->gate = gate;
    if (old.sees_expired && !gate.sees_expired && old.clock.is_known)
        mcr_timekeeper_inherit(&scheduler->timekeeper, &scheduler->context, old.clock.offset);
    else if (old.sees_expired && !gate.sees_expired)
        mcr_timekeeper_start(&scheduler->timekeeper, scheduler->context.store);
    if (gate.reading != old.reading || gate.writing != old.writing ||
        (scheduler->look_again_at && scheduler->context.now >= scheduler->look_again_at)) {
        scheduler->has_gate_moved = scheduler->awaited != 0;
        scheduler->look_again_at = 0;
    }
}

struct mcr_store_clock mcr_scheduler_clock(const struct mcr_scheduler *scheduler)
{
    return (struct mcr_store_clock){true, scheduler->timekeeper.offset};
}

struct mcr_store_use mcr_scheduler_take_use(struct mcr_scheduler *scheduler)
{
    struct mcr_store_use use = scheduler->use;
    scheduler->use = (struct mcr_store_use){false, false};
    return use;
}

void mcr_scheduler_read_clock(struct mcr_scheduler *scheduler)
{
    struct mcr_context *context = &scheduler->context;
    const struct mcr_gate *gate = &scheduler->gate;
    if (!gate->sees_expired) {
        context->now =
            mcr_store_set_time(context->store, mcr_timekeeper_now(&scheduler->timekeeper));
        return;
    }
    int64_t now = gate->clock.is_known ? mcr_clock_elapsed_ms() + gate->clock.offset
                                       : mcr_store_time_at(context->store, mcr_clock_wall_ms());
    context->now = MAX(now, mcr_store_time(context->store));
}

void mcr_scheduler_tick(struct mcr_scheduler *scheduler)
{
    mcr_scheduler_read_clock(scheduler);
    if (!scheduler->gate.sees_expired)
        mcr_timekeeper_check(&scheduler->timekeeper, &scheduler->context);
}

void mcr_scheduler_begin_pass(struct mcr_scheduler *scheduler, bool is_contended)
{
    scheduler->is_contended = is_contended;
    scheduler->pass_is_over = false;
    scheduler->pass_ends_at = 0;
}

void mcr_scheduler_begin_turn(struct mcr_scheduler *scheduler)
{
    scheduler->turn_ends_at = 0;
}

bool mcr_scheduler_has_time(const struct mcr_scheduler *scheduler)
{
    return !scheduler->is_contended && !scheduler->pass_is_over;
}

bool mcr_scheduler_lengthen_turn(struct mcr_scheduler *scheduler, bool has_queued)
{
    if (scheduler->turn_ends_at)
        return true;
    if (!has_queued && !mcr_scheduler_has_time(scheduler))
        return false;
    int64_t now = mcr_clock_steady();
    if (!scheduler->pass_ends_at)
        scheduler->pass_ends_at = now + MAX(PASS_TIME, scheduler->synced_pass_time);
    scheduler->pass_is_over = now >= scheduler->pass_ends_at;
    if (!scheduler->pass_is_over)
        scheduler->turn_ends_at = now + TURN_TIME;
    return !scheduler->pass_is_over;
}

bool mcr_scheduler_turn_is_over(const struct mcr_scheduler *scheduler)
{
    return scheduler->turn_ends_at && mcr_clock_steady() >= scheduler->turn_ends_at;
}

static enum mcr_verdict await(struct mcr_scheduler *scheduler, enum mcr_admission what)
{
    const struct mcr_store *store = scheduler->context.store;
    if ((what == MCR_AWAITS_EXPIRY || what == MCR_AWAITS_REMOVALS) && !scheduler->awaited_removal &&
        mcr_store_has_pending_removals(store))
        scheduler->awaited_removal = mcr_store_last_removal(store);
    scheduler->awaited |= 1U << what;
    return MCR_MUST_WAIT;
}

static enum mcr_verdict refuse(struct mcr_scheduler *scheduler, const char *cause)
{
    mcr_stats_count_shortage(scheduler->context.stats, MCR_NO_REPLICATION, cause);
    return MCR_REFUSED;
}

/* For a request that uses the store. */
static enum mcr_verdict pass_gate(struct mcr_scheduler *scheduler, const struct mcr_demand *demand)
{
    struct mcr_context *context = &scheduler->context;
    const struct mcr_gate *gate = &scheduler->gate;
    enum mcr_access access = demand->flags & MCR_WRITES ? gate->writing : gate->reading;
    if (access == MCR_ACCESS_LATER)
        return await(scheduler, MCR_AWAITS_GATE);
    if (access != MCR_ACCESS_OPEN)
        return access == MCR_ACCESS_READ_ONLY ? MCR_READ_ONLY : refuse(scheduler, gate->cause);
    if (!gate->sees_expired)
        return MCR_RAN;
    if (scheduler->children.self) {
        mcr_store_set_time(context->store, context->now);
        return MCR_RAN;
    }
    if (!gate->sees_expired(context->store, context->request, context->now))
        return MCR_RAN;
    if (context->pace.mode == MCR_PACE_MAY_ABANDON) {
        context->pace.mode = MCR_PACE_ABANDONED;
        return MCR_MUST_FORK;
    }
    /* A script cannot move to a child, but mostly the primary's word is on its way. */
    if (!demand->scans &&
        !gate->sees_expired(context->store, context->request, context->now - STREAM_LAG_MAX_MS)) {
        scheduler->look_again_at = context->now + STREAM_POLL_MS;
        return await(scheduler, MCR_AWAITS_GATE);
    }
    return refuse(scheduler,
                  "the request would see keys whose expiry has yet to come from the primary");
}

static bool uses_store(const struct mcr_demand *demand)
{
    return demand->flags & (MCR_ON_KEY | MCR_ON_PATTERN | MCR_FLUSHES | MCR_WRITES);
}

static void note_use(struct mcr_scheduler *scheduler, const struct mcr_demand *demand)
{
    if (uses_store(demand))
        scheduler->use.reads = true;
    if (demand->flags & MCR_WRITES)
        scheduler->use.writes = true;
}

static bool awaits(const struct mcr_scheduler *scheduler, enum mcr_admission what)
{
    return scheduler->awaited & 1U << what;
}

/* Whether requests are still waiting after a removal that began behind them has ended. */
static bool is_overtaken(const struct mcr_scheduler *scheduler)
{
    const struct mcr_store *store = scheduler->context.store;
    return scheduler->awaited_removal && mcr_store_has_pending_removals(store) &&
           mcr_store_last_ended_removal(store) > scheduler->awaited_removal &&
           (awaits(scheduler, MCR_AWAITS_EXPIRY) || awaits(scheduler, MCR_AWAITS_REMOVALS));
}

/* Judges the context's request. A child does for itself what the daemon's requests wait for. */
static enum mcr_verdict admit(struct mcr_scheduler *scheduler, const struct mcr_demand *demand)
{
    struct mcr_context *context = &scheduler->context;
    scheduler->is_batch_admitted = false;
    enum mcr_verdict verdict = uses_store(demand) ? pass_gate(scheduler, demand) : MCR_RAN;
    if (verdict != MCR_RAN)
        return verdict;
    /* Long removals that follow each other with no gap must not keep those waiting for ever. */
    if (demand->growth.removals > 0 && is_overtaken(scheduler))
        return await(scheduler, MCR_AWAITS_REMOVALS);
    for (;;) {
        enum mcr_admission admission = mcr_admit(context, demand, scheduler->max_memory);
        if (admission == MCR_ADMITTED) {
            note_use(scheduler, demand);
            return MCR_RAN;
        }
        if (admission == MCR_DENIED)
            return MCR_REFUSED;
        if (!scheduler->children.self || admission != MCR_AWAITS_EXPIRY)
            return await(scheduler, admission);
        for (unsigned i = 0; i < TIDYINGS_PER_ATTEMPT; i++)
            mcr_store_tidy(context->store);
    }
}

enum mcr_verdict mcr_scheduler_admit(struct mcr_scheduler *scheduler, struct mcr_request request)
{
    struct mcr_request outer = scheduler->context.request;
    scheduler->context.request = request;
    struct mcr_demand demand = mcr_demand_of(request);
    enum mcr_verdict verdict = admit(scheduler, &demand);
    scheduler->context.request = outer;
    return verdict;
}

void mcr_scheduler_begin_batch(struct mcr_scheduler *scheduler, const struct mcr_batch *batch)
{
    struct mcr_context *context = &scheduler->context;
    const struct mcr_gate *gate = &scheduler->gate;
    scheduler->is_batch_admitted = false;
    if (batch->count == 0 || batch->count > UNTIMED_COMMANDS_MAX || scheduler->children.self ||
        gate->reading != MCR_ACCESS_OPEN || gate->writing != MCR_ACCESS_OPEN || gate->sees_expired)
        return;
    context->request = (struct mcr_request){batch->commands, batch->count};
    struct mcr_demand demand = mcr_demand_bound(context->request);
    scheduler->is_batch_admitted = mcr_admit_easily(context, &demand, scheduler->max_memory);
    scheduler->batch_may_get_overdue = demand.flags & (MCR_USES_DEADLINE | MCR_REMOVES);
    if (scheduler->is_batch_admitted)
        note_use(scheduler, &demand);
}

void mcr_scheduler_interrupt_batch(struct mcr_scheduler *scheduler)
{
    scheduler->is_batch_admitted = false;
}

static enum mcr_pace_mode pace_mode(const struct mcr_scheduler *scheduler,
                                    const struct mcr_task *task, const struct mcr_demand *demand)
{
    if (scheduler->children.self)
        return MCR_PACE_IN_CHILD;
    if (task->is_repeat)
        return MCR_PACE_UNAIDED;
    if (task->stays_inline || demand->flags & MCR_FLUSHES)
        return MCR_PACE_BOUNDED;
    if (demand->flags & MCR_WRITES)
        return MCR_PACE_MAY_HAND_OFF;
    return MCR_PACE_MAY_ABANDON;
}

static void count_request(struct mcr_scheduler *scheduler, const struct mcr_task *task,
                          int64_t times)
{
    if (task->is_repeat)
        return;
    mcr_stats_add(scheduler->context.stats, MCR_STAT_REQUESTS, times);
    mcr_stats_add(scheduler->context.stats, MCR_STAT_COMMANDS,
                  times * (int64_t)task->request.count);
}

MCR_INLINE enum mcr_verdict run_admitted(struct mcr_scheduler *scheduler,
                                         const struct mcr_task *task)
{
    struct mcr_context *context = &scheduler->context;
    enum mcr_verdict verdict;
    count_request(scheduler, task, 1);
    if (task->procedure)
        verdict = task->procedure(context, task->argument);
    else
        verdict = mcr_run_request(context, task->batch) ? MCR_RAN_FLUSH : MCR_RAN;
    if (verdict == MCR_MUST_WAIT || verdict == MCR_MUST_YIELD)
        count_request(scheduler, task, -1);
    return verdict;
}

__attribute__((noinline)) static enum mcr_verdict admit_and_run(struct mcr_scheduler *scheduler,
                                                                const struct mcr_task *task)
{
    struct mcr_context *context = &scheduler->context;
    struct mcr_demand demand = mcr_demand_of(task->request);
    context->pace = (struct mcr_pace){.mode = pace_mode(scheduler, task, &demand),
                                      .is_procedure = task->procedure != NULL};
    if (demand.scans || task->stays_inline || task->request.count > UNTIMED_COMMANDS_MAX) {
        if (!scheduler->children.self && !mcr_scheduler_lengthen_turn(scheduler, false))
            return MCR_MUST_YIELD;
        /* Once it has written, it could not wait for a child any more. */
        if (demand.scans && context->pace.mode == MCR_PACE_MAY_HAND_OFF &&
            !mcr_children_have_room(&scheduler->children, MCR_FINISHER))
            return await(scheduler, MCR_AWAITS_CHILD);
        context->pace.started = mcr_clock_steady();
    }
    enum mcr_verdict verdict = admit(scheduler, &demand);
    if (verdict == MCR_RAN)
        verdict = run_admitted(scheduler, task);
    if (verdict == MCR_RAN_FLUSH)
        scheduler->flush_awaits_removal = mcr_store_last_removal(context->store);
    if (verdict != MCR_RAN)
        return verdict;
    if (demand.flags & MCR_REMOVES && context->pace.started)
        mcr_database_add_replay_cost(context->database, mcr_clock_steady() - context->pace.started);
    if (demand.scans && !task->procedure)
        mcr_context_weigh_reply(context);
    if (context->pace.mode == MCR_PACE_ABANDONED)
        return MCR_MUST_FORK;
    if (context->pace.mode != MCR_PACE_HANDED_OFF)
        return MCR_RAN;
    if (demand.flags & MCR_REMOVES)
        context->pace.child->awaits_removal = mcr_store_last_removal(context->store);
    return MCR_HANDED_OFF;
}

enum mcr_verdict mcr_scheduler_run(struct mcr_scheduler *scheduler, const struct mcr_task *task)
{
    struct mcr_context *context = &scheduler->context;
    context->request = task->request;
    context->command = NULL;
    if (!scheduler->is_batch_admitted || task->stays_inline || task->request.count == 0 ||
        (scheduler->batch_may_get_overdue && mcr_store_is_overdue(context->store)))
        return admit_and_run(scheduler, task);
    context->pace =
        (struct mcr_pace){.mode = MCR_PACE_BOUNDED, .is_procedure = task->procedure != NULL};
    return run_admitted(scheduler, task);
}

int64_t mcr_scheduler_request_start(const struct mcr_scheduler *scheduler)
{
    return scheduler->context.pace.started;
}

struct mcr_child *mcr_scheduler_finisher(const struct mcr_scheduler *scheduler)
{
    return scheduler->context.pace.child;
}

bool mcr_scheduler_may_answer_flush(const struct mcr_scheduler *scheduler)
{
    return mcr_store_has_ended_removal(scheduler->context.store, scheduler->flush_awaits_removal);
}

/* Where each pass ends in a sync, passes much shorter than that would only add to the syncs. */
void mcr_scheduler_commit(struct mcr_scheduler *scheduler)
{
    const struct mcr_journal *journal = scheduler->context.journal;
    int64_t started = mcr_journal_commit_will_sync(journal) ? mcr_clock_steady() : 0;
    mcr_database_commit(scheduler->context.database);
    if (started)
        scheduler->synced_pass_time = MIN(4 * (mcr_clock_steady() - started), SYNCED_PASS_TIME_MAX);
}

bool mcr_scheduler_may_retry(struct mcr_scheduler *scheduler)
{
    const struct mcr_context *context = &scheduler->context;
    if (scheduler->awaited_removal && !mcr_store_has_pending_removals(context->store))
        scheduler->awaited_removal = 0;
    if (!scheduler->awaited)
        return false;
    uint64_t ended_removal = mcr_store_last_ended_removal(context->store);
    bool retry =
        scheduler->has_gate_moved ||
        (awaits(scheduler, MCR_AWAITS_SNAPSHOT) && !mcr_database_is_flushing(context->database)) ||
        (awaits(scheduler, MCR_AWAITS_DISK) && !mcr_journal_is_behind(context->journal)) ||
        (awaits(scheduler, MCR_AWAITS_EXPIRY) &&
         (!mcr_store_is_overdue(context->store) || ended_removal != scheduler->ended_removal)) ||
        (awaits(scheduler, MCR_AWAITS_REMOVALS) &&
         !mcr_store_has_pending_removals(context->store)) ||
        (awaits(scheduler, MCR_AWAITS_MEMORY) && mcr_store_is_tidy(context->store)) ||
        (awaits(scheduler, MCR_AWAITS_LIMIT) &&
         (mcr_pool_live_bytes() <= scheduler->max_memory || mcr_store_is_tidy(context->store))) ||
        (awaits(scheduler, MCR_AWAITS_CHILD) &&
         mcr_children_have_room(&scheduler->children, MCR_FINISHER));
    if (retry)
        scheduler->awaited = 0;
    scheduler->ended_removal = ended_removal;
    scheduler->has_gate_moved = false;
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
    if (mcr_store_is_tidy(context->store) && !mcr_store_defragment(context->store))
        return false;
    int64_t now = mcr_clock_steady();
    /* It gets a fifth of the time; of very long passes, only while requests are waiting for it. */
    int64_t share = paused_at ? (now - paused_at) / 4 : 0;
    if (!awaits(scheduler, MCR_AWAITS_EXPIRY) && !awaits(scheduler, MCR_AWAITS_REMOVALS) &&
        !awaits(scheduler, MCR_AWAITS_MEMORY) && !awaits(scheduler, MCR_AWAITS_LIMIT))
        share = MIN(share, MCR_MILLISECOND);
    allowance = MAX(allowance, share);
    int64_t started = now;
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
