#include "exec/admission.h"

#include "base/clock.h"
#include "store/pool.h"

enum {
    PURGE_STEPS = 2048, /* a request that would need more waits for the tidying instead */
    PURGE_STEPS_PER_COMMAND = 8,
    TIME_INTERVAL_MS = 60000,
    MEMORY_MARGIN = 1 << 20, /* closer to --max-memory, each request is judged by itself */
};

#define PURGE_TIME_MAX MCR_MILLISECOND

static enum mcr_admission refuse(struct mcr_context *context, enum mcr_shortage shortage,
                                 const char *cause)
{
    mcr_stats_count_shortage(context->stats, shortage, cause);
    return MCR_DENIED;
}

bool mcr_purge_for_command(struct mcr_store *store, struct mcr_command *command,
                           enum mcr_use key_use, struct mcr_effort *effort)
{
    struct mcr_pattern pattern = mcr_command_resolve(store, command);
    /* A procedure that reads a whole hash first asks what is at its key, which may be covered. */
    if (effort->cannot_wait && mcr_command_counts_key(command) &&
        !mcr_store_purge(store, pattern, key_use, effort))
        return false;
    if (!(mcr_commands[command->op].flags & MCR_ON_KEY))
        return mcr_store_purge(store, pattern, MCR_USE_MATCHES, effort);
    if (command->owner_depth > 0 &&
        !mcr_store_purge(store, mcr_pattern_at_depth(pattern, command->owner_depth), key_use,
                         effort))
        return false;
    return mcr_store_purge(store, pattern, key_use, effort);
}

/* Removes whatever is overdue that the request could see. */
static bool purge(struct mcr_context *context, unsigned all_flags)
{
    int64_t started = all_flags & MCR_ON_PATTERN ? mcr_clock_steady() : 0;
    /* Mostly just a few keys are due, and removing them is quicker than searching a pattern. */
    if (all_flags & MCR_ON_PATTERN)
        mcr_store_tidy(context->store);
    struct mcr_request request = context->request;
    enum mcr_use key_use = all_flags & MCR_REMOVES ? MCR_USE_KEY_AMID_REMOVALS : MCR_USE_KEY;
    unsigned steps = PURGE_STEPS + PURGE_STEPS_PER_COMMAND * (unsigned)request.count;
    /* A script's commands are admitted one by one, perhaps after a long del of its transaction. */
    struct mcr_effort effort = {.steps = steps, .cannot_wait = context->run.has_left_removal};
    for (size_t i = 0; i < request.count && mcr_store_is_overdue(context->store); i++) {
        unsigned flags = mcr_commands[request.commands[i].op].flags;
        if (flags & (MCR_ON_KEY | MCR_ON_PATTERN) &&
            !mcr_purge_for_command(context->store, &request.commands[i], key_use, &effort))
            return false;
        /* A pattern may pass over any number of nodes without taking a step. */
        if (flags & MCR_ON_PATTERN && i + 1 < request.count &&
            mcr_clock_steady() - started > PURGE_TIME_MAX)
            return false;
    }
    return true;
}

static bool gives_deadline(const struct mcr_command *command)
{
    return command->op == MCR_OP_EXPIRE || command->op == MCR_OP_RETIME ||
           (command->op == MCR_OP_REPLACE && command->number != 0);
}

/* Whether the request could add a counter or a deadline to the store. */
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

static enum mcr_admission admit_writes(struct mcr_context *context, const struct mcr_demand *demand,
                                       size_t max_memory)
{
    if (mcr_journal_is_behind(context->journal))
        return MCR_AWAITS_DISK;

    bool over_limit = max_memory && mcr_pool_live_bytes() > max_memory && may_grow_store(context);
    if (over_limit || !mcr_store_reserve(context->store, demand->growth)) {
        if (!mcr_store_is_tidy(context->store))
            return over_limit ? MCR_AWAITS_LIMIT : MCR_AWAITS_MEMORY;
        return over_limit ? refuse(context, MCR_OVER_LIMIT, "the store has reached --max-memory")
                          : refuse(context, MCR_NO_MEMORY, mcr_pool_shortage());
    }

    struct mcr_error error;
    if (!prepare_journal(context, demand, &error))
        return refuse(context, MCR_NO_JOURNAL, error.text);
    return MCR_ADMITTED;
}

enum mcr_admission mcr_admit(struct mcr_context *context, const struct mcr_demand *demand,
                             size_t max_memory)
{
    if (demand->flags & MCR_FLUSHES && mcr_database_is_flushing(context->database))
        return MCR_AWAITS_SNAPSHOT;
    if (demand->flags & MCR_FLUSHES && mcr_store_has_pending_removals(context->store))
        return MCR_AWAITS_REMOVALS; /* its answer must not count their keys */
    if (mcr_store_is_overdue(context->store) && !purge(context, demand->flags))
        return MCR_AWAITS_EXPIRY;
    return demand->flags & MCR_WRITES ? admit_writes(context, demand, max_memory) : MCR_ADMITTED;
}

bool mcr_admit_easily(struct mcr_context *context, const struct mcr_demand *demand,
                      size_t max_memory)
{
    if (demand->scans || demand->flags & MCR_FLUSHES || mcr_store_is_overdue(context->store))
        return false;
    if (!(demand->flags & MCR_WRITES))
        return true;
    if (max_memory && mcr_pool_live_bytes() + MEMORY_MARGIN > max_memory)
        return false;
    struct mcr_error error;
    return !mcr_journal_is_behind(context->journal) &&
           mcr_store_reserve(context->store, demand->growth) &&
           prepare_journal(context, demand, &error);
}
