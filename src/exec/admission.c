#include "exec/admission.h"

#include "base/clock.h"
#include "base/fork.h"
#include "exec/freeze.h"
#include "store/pool.h"

enum {
    PURGE_STEPS = 2048, /* more make a request a long one */
    PURGE_STEPS_PER_COMMAND = 8,
    TIME_INTERVAL_MS = 60000,
    MEMORY_MARGIN = 1 << 20, /* closer to --max-memory, each request is judged by itself */
};

unsigned mcr_obstacles(const struct mcr_context *context, unsigned flags)
{
    unsigned obstacles = 0;
    if (flags & MCR_FLUSHES && (mcr_database_is_flushing(context->database) ||
                                !mcr_fork_is_affordable(mcr_pool_live_bytes())))
        obstacles = MCR_FLUSHES;
    if (flags & (MCR_WRITES | MCR_MAY_WRITE) && mcr_journal_is_behind(context->journal))
        obstacles |= flags & (MCR_WRITES | MCR_MAY_WRITE);
    return obstacles;
}

struct purging {
    struct mcr_purge purge; /* first, so that its hook finds the context */
    struct mcr_context *context;
};

/* Unlike a removal, this takes time for each counter. */
static bool hide(struct mcr_purge *purge, struct mcr_key key)
{
    struct mcr_context *context = ((struct purging *)purge)->context;
    uint64_t counters = mcr_store_branch_totals(context->store, key).counters;
    if (counters > purge->steps)
        return false;
    purge->steps -= counters;
    return mcr_undo_hide(context, key);
}

static bool purge_for_command(struct mcr_store *store, struct mcr_command *command,
                              enum mcr_use key_use, struct mcr_purge *purge)
{
    unsigned flags = mcr_commands[command->op].flags;
    if (!(flags & (MCR_ON_KEY | MCR_ON_PATTERN)))
        return true;
    struct mcr_pattern pattern = mcr_command_resolve(store, command);
    if (flags & MCR_ON_PATTERN)
        return mcr_store_purge(store, pattern, MCR_USE_MATCHES, purge);
    if (command->owner_depth > 0 &&
        !mcr_store_purge(store, mcr_pattern_at_depth(pattern, command->owner_depth), key_use,
                         purge))
        return false;
    return mcr_store_purge(store, pattern, key_use, purge);
}

/* Removes or hides the expired keys that the request could see. False if that takes more steps. */
static bool purge_within(struct mcr_context *context, unsigned flags, uint64_t steps)
{
    bool hides = context->borrows_time && context->run.place != MCR_IN_CHILD;
    struct purging purging = {{context->now, steps, hides ? hide : NULL}, context};
    enum mcr_use key_use =
        flags & (MCR_REMOVES | MCR_SEES_UNDER_KEY) ? MCR_USE_KEY_AMID_REMOVALS : MCR_USE_KEY;
    struct mcr_request request = context->request;
    for (size_t i = 0; i < request.count && mcr_store_is_overdue(context->store, context->now); i++)
        if (!purge_for_command(context->store, &request.commands[i], key_use, &purging.purge))
            return false;
    return true;
}

static enum mcr_verdict purge(struct mcr_context *context, unsigned flags)
{
    struct mcr_run_state *run = &context->run;
    uint64_t scanned = mcr_store_scanned(context->store);
    /* Mostly just a few keys are due, and removing them is quicker than searching a pattern. */
    if (flags & MCR_ON_PATTERN)
        mcr_store_tidy(context->store);
    bool is_done = purge_within(context, flags,
                                PURGE_STEPS + PURGE_STEPS_PER_COMMAND * context->request.count);
    if (!is_done && run->place == MCR_MAY_MOVE)
        return MCR_MUST_FORK;
    if (!is_done && !run->started)
        run->started = mcr_clock_steady();
    is_done = is_done || purge_within(context, flags, UINT64_MAX);
    /* How far the tidying has come must not change an answer. */
    mcr_context_discount_scans(context, scanned);
    if (context->undo.failure == MCR_UNDO_IS_TOO_LONG)
        mcr_stats_count_shortage(context->stats, MCR_NO_MEMORY,
                                 "the primary has yet to remove millions of expired keys");
    return is_done ? MCR_RAN : MCR_REFUSED;
}

static bool gives_deadline(const struct mcr_command *command)
{
    return command->op == MCR_OP_EXPIRE || command->op == MCR_OP_RETIME ||
           (command->op == MCR_OP_REPLACE && command->number != 0);
}

/* Whether the request could add a counter, a deadline or an index to the store. */
static bool may_grow_store(struct mcr_context *context)
{
    for (size_t i = 0; i < context->request.count; i++) {
        struct mcr_command *command = &context->request.commands[i];
        int64_t value;
        if (mcr_commands[command->op].flags & MCR_CREATES &&
            mcr_store_read(context->store, &command->cursor, &value) != MCR_COUNTER)
            return true;
        if (gives_deadline(command) && mcr_store_has(context->store, &command->cursor) &&
            !mcr_store_deadline(context->store, command->cursor.key))
            return true;
        if (command->op == MCR_OP_INDEX && mcr_store_is_branch(context->store, &command->cursor) &&
            !mcr_store_order(context->store, command->cursor.key))
            return true;
    }
    return false;
}

/*
 * Replay must know what had expired by now. While deadlines are being made, the files also get the
 * time now and then, so that a start under a clock that is behind can tell.
 */
static void journal_time(struct mcr_context *context, bool makes_deadline)
{
    int64_t time = mcr_store_take_expiry(context->store);
    if (!time && makes_deadline && context->now - context->journalled_time >= TIME_INTERVAL_MS)
        time = context->now;
    if (!time)
        return;
    context->journalled_time = time;
    mcr_journal_add(context->journal,
                    (struct mcr_change){.kind = MCR_CHANGE_EXPIRY, .number = (uint64_t)time});
}

static bool prepare_journal(struct mcr_context *context, const struct mcr_demand *demand,
                            struct mcr_error *error)
{
    /* A command makes two changes of one key, or one of a pattern; and there may be an expiry. */
    size_t size =
        mcr_change_size_max(demand->levels + 3 * context->request.count + 1) + demand->name_bytes;
    if (demand->flags & MCR_CREATES && demand->flags & MCR_REMOVES)
        size *= 2; /* a replacement makes both kinds */
    if (!mcr_journal_reserve(context->journal, size, error))
        return false;
    journal_time(context, demand->flags & MCR_USES_DEADLINE);
    return true;
}

static bool reserve_memory(struct mcr_context *context, const struct mcr_demand *demand)
{
    struct mcr_growth growth = context->reserved = demand->growth;
    if (context->undo.is_recording)
        mcr_undo_add_growth(&context->undo, &growth);
    return mcr_store_reserve(context->store, growth);
}

static bool refuse(struct mcr_context *context, enum mcr_shortage shortage, const char *cause)
{
    mcr_stats_count_shortage(context->stats, shortage, cause);
    return false;
}

/* Memory that the tidying is about to free is as good as free, so that is done first. */
bool mcr_admit_again(struct mcr_context *context, const struct mcr_demand *demand)
{
    struct mcr_error error;
    while (!reserve_memory(context, demand))
        if (!mcr_store_tidy(context->store))
            return refuse(context, MCR_NO_MEMORY, mcr_pool_shortage());
    return prepare_journal(context, demand, &error) || refuse(context, MCR_NO_JOURNAL, error.text);
}

static bool is_over_limit(const struct mcr_context *context, size_t margin)
{
    return context->max_memory && mcr_pool_live_bytes() + margin > context->max_memory;
}

static bool admit_writes(struct mcr_context *context, const struct mcr_demand *demand)
{
    if (is_over_limit(context, 0) && may_grow_store(context))
        while (is_over_limit(context, 0))
            if (!mcr_store_tidy(context->store))
                return refuse(context, MCR_OVER_LIMIT, "the store has reached --max-memory");
    return mcr_admit_again(context, demand);
}

enum mcr_verdict mcr_admit(struct mcr_context *context, const struct mcr_demand *demand)
{
    if (demand->flags & MCR_WRITES && mcr_is_frozen(context->store) && !mcr_freeze_admits(context))
        return MCR_READ_ONLY;
    enum mcr_verdict verdict = MCR_RAN;
    if (mcr_store_is_overdue(context->store, context->now))
        verdict = purge(context, demand->flags);
    if (verdict == MCR_RAN && demand->flags & MCR_WRITES && !admit_writes(context, demand))
        verdict = MCR_REFUSED;
    return verdict;
}

bool mcr_admit_easily(struct mcr_context *context, const struct mcr_demand *demand)
{
    if (demand->scans || demand->flags & (MCR_FLUSHES | MCR_FREEZES) ||
        mcr_is_frozen(context->store) || mcr_store_is_overdue(context->store, context->now))
        return false;
    struct mcr_error error;
    return !(demand->flags & MCR_WRITES) ||
           (!is_over_limit(context, MEMORY_MARGIN) && !mcr_journal_is_behind(context->journal) &&
            reserve_memory(context, demand) && prepare_journal(context, demand, &error));
}
