#include <stdlib.h>

#include "base/clock.h"
#include "exec/handlers.h"

bool mcr_executor_init(struct mcr_executor *executor, struct mcr_database *database,
                       size_t max_memory)
{
    *executor = (struct mcr_executor){
        .database = database,
        .store = database->store,
        .journal = &database->journal,
        .max_memory = max_memory,
        .started = mcr_clock_steady(),
        .pairs = calloc(MCR_PAIRS_MAX, (MCR_STORAGE_LEVELS_MAX + 2) * sizeof(uint64_t)),
    };
    /* What expired again during replay was counted in its own time. */
    executor->stats[MCR_STAT_EXPIRED] = -mcr_store_totals(executor->store).expired;
    mcr_executor_read_clock(executor);
    return executor->pairs != NULL;
}

void mcr_executor_free(struct mcr_executor *executor)
{
    free(executor->pairs);
}

void mcr_executor_read_clock(struct mcr_executor *executor)
{
    executor->now = mcr_store_set_time(executor->store, mcr_clock_wall_ms());
}

void mcr_executor_blame(struct mcr_executor *executor, enum mcr_shortage shortage,
                        const char *cause)
{
    executor->stats[MCR_STAT_INTERNAL_ERRORS]++;
    mcr_log_limited(&executor->shortage_logs[shortage], "answered EIN: %s", cause);
}

MCR_INLINE bool run_command(struct mcr_executor *executor, struct mcr_command *command)
{
    int64_t value;
    if (command->counter_only &&
        mcr_store_read(executor->store, &command->cursor, &value) != MCR_COUNTER)
        return mcr_decline(command, MCR_NOT_FOUND);
    return mcr_commands[command->op].run(executor, command);
}

/*
 * In the snapshot child, which was forked at the first flush: repeats the writes up to the last
 * flush that the request reached. So a request forks once, however many flushes it has.
 */
static void catch_up(void *context, size_t last_flush)
{
    struct mcr_executor *executor = context;
    executor->journal->mode = MCR_JOURNAL_OFF;
    executor->give_up_at = INT64_MAX;
    for (struct mcr_command *command = executor->first_flush;
         command < &executor->request.commands[last_flush]; command++)
        if (mcr_commands[command->op].flags & MCR_WRITES)
            run_command(executor, command);
}

bool mcr_run_flush(struct mcr_executor *executor, struct mcr_command *command)
{
    bool has_begun = executor->last_flush != NULL;
    if (!executor->first_flush) {
        executor->first_flush = command;
        has_begun = mcr_database_begin_flush(executor->database, catch_up, executor);
    }
    if (!has_begun)
        return mcr_decline(command, MCR_INTERNAL_ERROR);
    executor->last_flush = command;
    mcr_database_mark_flush(executor->database);
    return mcr_answer(command, (int64_t)mcr_store_totals(executor->store).counters);
}

bool mcr_run_echo(MCR_UNUSED struct mcr_executor *executor, struct mcr_command *command)
{
    return mcr_answer_as(command, MCR_ANSWER_UNSIGNED, command->number);
}

/* Locates the keys from `first` on, past the end of its request too. */
static void locate_from(struct mcr_executor *executor, struct mcr_batch *batch, size_t first)
{
    struct mcr_cursor *cursors[MCR_LOCATE_MAX];
    unsigned count = 0;
    batch->located = MIN(batch->count, first + MCR_LOCATE_MAX);
    for (size_t i = first; i < batch->located; i++) {
        cursors[count] = &batch->commands[i].cursor;
        count += mcr_commands[batch->commands[i].op].flags & MCR_ON_KEY;
    }
    if (count > 1)
        mcr_store_locate(executor->store, cursors, count);
}

enum mcr_verdict mcr_execute(struct mcr_executor *executor, struct mcr_batch *batch,
                             struct mcr_request request)
{
    executor->request = request;
    enum mcr_verdict verdict = mcr_executor_admit(executor);
    if (verdict != MCR_RAN)
        return verdict;
    executor->stats[MCR_STAT_REQUESTS]++;
    executor->stats[MCR_STAT_COMMANDS] += request.count;
    executor->first_flush = executor->last_flush = NULL;
    executor->pairs_end = executor->pairs;
    executor->pairs_left = MCR_PAIRS_MAX;

    bool running = true;
    size_t first = (size_t)(request.commands - batch->commands);
    for (size_t i = first; i < first + request.count; i++) {
        struct mcr_command *command = &batch->commands[i];
        if (i >= batch->located)
            locate_from(executor, batch, i);
        if (running || command->resumes)
            running = run_command(executor, command);
        else
            command->status = MCR_SKIPPED;
    }

    if (!executor->last_flush)
        return MCR_RAN;
    mcr_database_write_flush(executor->database, (size_t)(executor->last_flush - request.commands));
    return MCR_RAN_FLUSH;
}
