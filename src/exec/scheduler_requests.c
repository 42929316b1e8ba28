/* Taking one request through admission, and running it in the mode that suits it. */
#include "exec/run.h"
#include "exec/scheduler_state.h"

enum {
    UNTIMED_COMMANDS_MAX = 256,
    TIDYINGS_PER_ATTEMPT = 1024 /* of a child to admit its request */
};

/* Judges the context's request. A child does for itself what the daemon's requests wait for. */
static enum mcr_verdict admit(struct mcr_scheduler *scheduler, const struct mcr_demand *demand)
{
    struct mcr_context *context = &scheduler->context;
    const struct mcr_gate *gate = scheduler->gate;
    scheduler->is_batch_admitted = false;
    if (gate && gate->check) {
        enum mcr_verdict verdict = gate->check(gate->owner, context, demand);
        if (verdict == MCR_MUST_WAIT)
            return mcr_scheduler_await(scheduler, MCR_AWAITS_GATE);
        if (verdict != MCR_RAN)
            return verdict;
    }
    /* Long removals that follow each other with no gap must not keep those waiting for ever. */
    if (demand->growth.removals > 0 && mcr_scheduler_has_overtaken_requests(scheduler))
        return mcr_scheduler_await(scheduler, MCR_AWAITS_REMOVALS);
    enum mcr_admission admission = mcr_admit(context, demand, scheduler->max_memory);
    while (admission == MCR_AWAITS_EXPIRY && scheduler->children.self) {
        for (unsigned i = 0; i < TIDYINGS_PER_ATTEMPT; i++)
            mcr_store_tidy(context->store);
        admission = mcr_admit(context, demand, scheduler->max_memory);
    }
    if (admission == MCR_DENIED)
        return MCR_REFUSED;
    if (admission != MCR_ADMITTED)
        return mcr_scheduler_await(scheduler, admission);
    if (gate)
        gate->admitted(gate->owner, demand);
    return MCR_RAN;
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
    const struct mcr_gate *gate = scheduler->gate;
    scheduler->is_batch_admitted = false;
    if (batch->count == 0 || batch->count > UNTIMED_COMMANDS_MAX || scheduler->children.self ||
        (gate && gate->check))
        return;
    context->request = (struct mcr_request){batch->commands, batch->count};
    struct mcr_demand demand = mcr_demand_bound(context->request);
    scheduler->is_batch_admitted = mcr_admit_easily(context, &demand, scheduler->max_memory);
    scheduler->batch_may_get_overdue = demand.flags & (MCR_USES_DEADLINE | MCR_REMOVES);
    if (gate && scheduler->is_batch_admitted)
        gate->admitted(gate->owner, &demand);
}

void mcr_scheduler_interrupt_batch(struct mcr_scheduler *scheduler)
{
    scheduler->is_batch_admitted = false;
}

static enum mcr_run_mode run_mode(const struct mcr_scheduler *scheduler,
                                  const struct mcr_task *task, const struct mcr_demand *demand)
{
    if (scheduler->children.self)
        return MCR_RUN_IN_CHILD;
    if (task->is_repeat)
        return MCR_RUN_UNAIDED;
    if (task->stays_inline || demand->flags & MCR_FLUSHES)
        return MCR_RUN_BOUNDED;
    if (demand->flags & MCR_WRITES)
        return MCR_RUN_MAY_HAND_OFF;
    return MCR_RUN_MAY_ABANDON;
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

/* Starts the clock on a request that may take long. MCR_RAN means that it may begin now. */
static enum mcr_verdict start_timing(struct mcr_scheduler *scheduler,
                                     const struct mcr_demand *demand)
{
    struct mcr_run_state *run = &scheduler->context.run;
    if (!scheduler->children.self && !mcr_scheduler_lengthen_turn(scheduler, false))
        return MCR_MUST_YIELD;
    /* Once it has written, it could not wait for a child any more. */
    if (demand->scans && run->mode == MCR_RUN_MAY_HAND_OFF &&
        !mcr_children_have_room(&scheduler->children, MCR_FINISHER))
        return mcr_scheduler_await(scheduler, MCR_AWAITS_CHILD);
    run->started = mcr_clock_steady();
    return MCR_RAN;
}

/* For a request whose commands have run: says who is to make its reply. */
static enum mcr_verdict conclude(struct mcr_context *context, const struct mcr_demand *demand)
{
    struct mcr_run_state *run = &context->run;
    if (demand->flags & MCR_REMOVES && run->started)
        mcr_database_add_replay_cost(context->database, mcr_clock_steady() - run->started);
    if (demand->scans && !run->is_procedure)
        mcr_context_weigh_reply(context);
    if (run->mode == MCR_RUN_ABANDONED)
        return MCR_MUST_FORK;
    if (run->mode != MCR_RUN_HANDED_OFF)
        return MCR_RAN;
    if (demand->flags & MCR_REMOVES)
        run->child->awaits_removal = mcr_store_last_removal(context->store);
    return MCR_HANDED_OFF;
}

/* Not inlined, so that the requests of an admitted batch do not pay for its stack frame. */
__attribute__((noinline)) static enum mcr_verdict admit_and_run(struct mcr_scheduler *scheduler,
                                                                const struct mcr_task *task)
{
    struct mcr_context *context = &scheduler->context;
    struct mcr_demand demand = mcr_demand_of(task->request);
    context->run = (struct mcr_run_state){.mode = run_mode(scheduler, task, &demand),
                                          .is_procedure = task->procedure != NULL};
    enum mcr_verdict verdict = MCR_RAN;
    if (demand.scans || task->stays_inline || task->request.count > UNTIMED_COMMANDS_MAX)
        verdict = start_timing(scheduler, &demand);
    if (verdict == MCR_RAN)
        verdict = admit(scheduler, &demand);
    if (verdict == MCR_RAN)
        verdict = run_admitted(scheduler, task);
    if (verdict == MCR_RAN_FLUSH)
        scheduler->waits.flush_removal = mcr_store_last_removal(context->store);
    return verdict == MCR_RAN ? conclude(context, &demand) : verdict;
}

enum mcr_verdict mcr_scheduler_run(struct mcr_scheduler *scheduler, const struct mcr_task *task)
{
    struct mcr_context *context = &scheduler->context;
    context->request = task->request;
    context->command = NULL;
    if (!scheduler->is_batch_admitted || task->stays_inline || task->request.count == 0 ||
        (scheduler->batch_may_get_overdue && mcr_store_is_overdue(context->store)))
        return admit_and_run(scheduler, task);
    context->run =
        (struct mcr_run_state){.mode = MCR_RUN_BOUNDED, .is_procedure = task->procedure != NULL};
    return run_admitted(scheduler, task);
}

int64_t mcr_scheduler_request_start(const struct mcr_scheduler *scheduler)
{
    return scheduler->context.run.started;
}

struct mcr_child *mcr_scheduler_finisher(const struct mcr_scheduler *scheduler)
{
    return scheduler->context.run.child;
}
