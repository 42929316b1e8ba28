/* Whether a request runs now, waits or is refused, and the tidying that it may be waiting for. */
#include "base/clock.h"
#include "exec/executor.h"
#include "store/pool.h"

enum awaited {
    SNAPSHOT = 1,
    DISK = 2,
    EXPIRY = 4,
    GARBAGE = 8
};

enum {
    /* A write repacks at most a few leaves and frees the old ones, so most of this is shared. */
    MEMORY_PER_REQUEST = 8 * MCR_ROWS_MAX * 8 * (MCR_TREE_LEVELS_MAX + 2),
    MEMORY_PER_WRITE = 2048,
    SETTLE_STEPS = 2048, /* a request that would need more waits for the tidying instead */
    SETTLE_STEPS_PER_COMMAND = 8,
};

#define SCAN_TIME_MAX MCR_SECOND
#define SETTLE_TIME_MAX (SCAN_TIME_MAX / 20)
#define TIDY_TIME (MCR_MILLISECOND / 10)

struct demand {
    unsigned flags;
    size_t levels;
};

static enum mcr_verdict await(struct mcr_executor *executor, enum awaited what)
{
    executor->awaited |= what;
    return MCR_MUST_WAIT;
}

static enum mcr_verdict refuse(struct mcr_executor *executor, enum mcr_shortage shortage,
                               const char *cause)
{
    mcr_executor_blame(executor, shortage, cause);
    return MCR_REFUSED;
}

/* Removes whatever has expired that the request could see. */
static bool settle(struct mcr_executor *executor, unsigned all_flags)
{
    /* Mostly just a few keys are due, and removing them is quicker than searching a pattern. */
    if (all_flags & MCR_ON_PATTERN)
        mcr_store_tidy(executor->store);
    struct mcr_request request = executor->request;
    enum mcr_use key_use = all_flags & MCR_REMOVES ? MCR_USE_KEY_ANYHOW : MCR_USE_KEY;
    unsigned budget = SETTLE_STEPS + SETTLE_STEPS_PER_COMMAND * (unsigned)request.count;
    for (size_t i = 0; i < request.count && mcr_store_is_overdue(executor->store); i++) {
        unsigned flags = mcr_commands[request.commands[i].op].flags;
        if (flags & (MCR_ON_KEY | MCR_ON_PATTERN) &&
            !mcr_store_settle(executor->store, mcr_command_pattern(&request.commands[i]),
                              flags & MCR_ON_KEY ? key_use : MCR_USE_MATCHES, &budget))
            return false;
        /* A pattern may pass over any number of nodes without taking a step. */
        if (flags & MCR_ON_PATTERN && i + 1 < request.count &&
            mcr_clock_steady() - executor->scan_started > SETTLE_TIME_MAX)
            return false;
    }
    return true;
}

static bool names_new_counter(struct mcr_executor *executor)
{
    for (size_t i = 0; i < executor->request.count; i++) {
        struct mcr_command *command = &executor->request.commands[i];
        int64_t value;
        if (mcr_commands[command->op].flags & MCR_CREATES &&
            mcr_store_read(executor->store, &command->cursor, &value) != MCR_COUNTER)
            return true;
    }
    return false;
}

static enum mcr_verdict admit_writes(struct mcr_executor *executor, struct demand demand)
{
    size_t commands = executor->request.count;
    if (mcr_journal_is_behind(executor->journal))
        return await(executor, DISK);

    /* Removals ask for less, so that they can still make room. */
    size_t memory = demand.flags & (MCR_CREATES | MCR_USES_DEADLINE)
                        ? 2 * (size_t)MEMORY_PER_REQUEST + commands * MEMORY_PER_WRITE
                        : MEMORY_PER_REQUEST;
    bool over_limit = executor->max_memory && mcr_pool_live_bytes() > executor->max_memory &&
                      names_new_counter(executor);
    if (over_limit || !mcr_pool_reserve(memory)) {
        if (!mcr_store_is_tidy(executor->store))
            return await(executor, GARBAGE);
        return over_limit ? refuse(executor, MCR_OVER_LIMIT, "the store has reached --max-memory")
                          : refuse(executor, MCR_NO_MEMORY, "out of memory for counters");
    }

    /* A command makes two changes of one key, or one of a pattern; and there may be an expiry. */
    struct mcr_error error;
    size_t size = mcr_change_size_max(demand.levels + 2 * commands);
    if (!mcr_journal_reserve(executor->journal, size, &error))
        return refuse(executor, MCR_NO_JOURNAL, error.text);
    uint64_t expiry = (uint64_t)mcr_store_take_expiry(executor->store);
    if (expiry)
        mcr_journal_add(executor->journal,
                        (struct mcr_change){MCR_CHANGE_EXPIRY, MCR_EVERY_KEY, expiry});
    return MCR_RAN;
}

enum mcr_verdict mcr_executor_admit(struct mcr_executor *executor)
{
    struct demand demand = {0, 0};
    for (size_t i = 0; i < executor->request.count; i++) {
        demand.flags |= mcr_commands[executor->request.commands[i].op].flags;
        demand.levels += executor->request.commands[i].cursor.key.depth;
    }
    executor->scan_started = demand.flags & MCR_ON_PATTERN ? mcr_clock_steady() : 0;
    executor->give_up_at = executor->scan_started + SCAN_TIME_MAX;
    if (demand.flags & MCR_FLUSHES && mcr_database_is_flushing(executor->database))
        return await(executor, SNAPSHOT);
    if (mcr_store_is_overdue(executor->store) && !settle(executor, demand.flags))
        return await(executor, EXPIRY);
    return demand.flags & MCR_WRITES ? admit_writes(executor, demand) : MCR_RAN;
}

bool mcr_executor_may_retry(struct mcr_executor *executor)
{
    unsigned awaited = executor->awaited;
    bool retry = (awaited & SNAPSHOT && !mcr_database_is_flushing(executor->database)) ||
                 (awaited & DISK && !mcr_journal_is_behind(executor->journal)) ||
                 (awaited & EXPIRY && !mcr_store_is_overdue(executor->store)) ||
                 (awaited & GARBAGE && mcr_store_is_tidy(executor->store));
    if (retry)
        executor->awaited = 0;
    return retry;
}

bool mcr_executor_tidy(struct mcr_executor *executor)
{
    /* Each deadline that was set buys time, so that no client sets them faster than they go. */
    int64_t allowance = TIDY_TIME + 2 * (int64_t)executor->deadlines_set;
    int64_t paused_at = executor->tidying_paused_at;
    executor->deadlines_set = 0;
    executor->tidying_paused_at = 0;
    /* Waiting requests are retried at the time that is read here. */
    if (executor->awaited)
        mcr_executor_read_clock(executor);
    if (mcr_store_is_tidy(executor->store))
        return false;
    int64_t now = mcr_clock_steady();
    /* It gets a fifth of the time; of very long passes, only while requests are waiting for it. */
    int64_t share = paused_at ? (now - paused_at) / 4 : 0;
    if (!(executor->awaited & (EXPIRY | GARBAGE)))
        share = MIN(share, MCR_MILLISECOND);
    allowance = MAX(allowance, share);
    for (int64_t until = now + allowance; mcr_store_tidy(executor->store);) {
        now = mcr_clock_steady();
        if (now >= until) {
            executor->tidying_paused_at = now;
            return true;
        }
    }
    return false;
}
