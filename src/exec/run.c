#include "exec/run.h"

#include "exec/handlers.h"
#include "exec/query/indexed.h"

/*
 * In the snapshot child, which was forked at the first flush: repeats the writes up to the last
 * flush that the request reached. So a request forks once, however many flushes it has.
 */
static void catch_up(void *argument, size_t last_flush)
{
    struct mcr_context *context = argument;
    mcr_journal_leave_to_parent(context->journal);
    mcr_undo_end_hiding(context); /* a replica saves the keys that it hides */
    context->run.scan_end = MCR_NO_SCAN_END;
    for (struct mcr_command *command = context->first_flush;
         command < &context->request.commands[last_flush]; command++)
        if (mcr_commands[command->op].flags & MCR_WRITES)
            mcr_commands[command->op].run(context, command);
}

bool mcr_run_flush(struct mcr_context *context, struct mcr_command *command)
{
    bool has_begun = context->last_flush != NULL;
    if (!context->first_flush) {
        context->first_flush = command;
        has_begun = mcr_database_begin_flush(context->database, catch_up, context);
    }
    if (!has_begun)
        return mcr_decline(command, MCR_INTERNAL_ERROR);
    context->last_flush = command;
    mcr_database_extend_flush(context->database);
    return mcr_answer(command, (int64_t)mcr_store_totals(context->store).counters);
}

bool mcr_run_echo(MCR_UNUSED struct mcr_context *context, struct mcr_command *command)
{
    return mcr_answer_as(command, MCR_ANSWER_UNSIGNED, command->number);
}

bool mcr_run_stats(struct mcr_context *context, struct mcr_command *command)
{
    unsigned rows = mcr_stats_count();
    if (context->pairs_left < rows)
        return mcr_stop(command, MCR_TOO_BIG);
    mcr_stats_read(context->stats, context->pairs_end);
    return mcr_answer_pairs(context, command, MCR_ANSWER_STATS, context->pairs_end + rows, rows);
}

/* Locates the deadlines that the located commands, from `first` on, will read or remove. */
static void locate_deadlines(struct mcr_context *context, struct mcr_batch *batch, size_t first)
{
    struct mcr_cursor *cursors[MCR_LOCATE_MAX];
    unsigned count = 0;
    for (size_t i = first; i < batch->located; i++) {
        struct mcr_command *command = &batch->commands[i];
        if (mcr_commands[command->op].flags & MCR_USES_DEADLINE || mcr_command_removes_key(command))
            cursors[count++] = &command->cursor;
    }
    mcr_store_locate_deadlines(context->store, cursors, count);
}

void mcr_run_locate(struct mcr_context *context, struct mcr_batch *batch, size_t first)
{
    struct mcr_cursor *cursors[MCR_LOCATE_MAX];
    unsigned count = 0;
    unsigned all_flags = 0;
    bool has_repeats = false;
    batch->located = MIN(batch->count, first + MCR_LOCATE_MAX);
    for (size_t i = first; i < batch->located; i++) {
        struct mcr_command *command = &batch->commands[i];
        unsigned flags = mcr_commands[command->op].flags;
        all_flags |= flags;
        if (command->repeats_key && i > first)
            has_repeats = true;
        else if (flags & MCR_ON_KEY || mcr_command_removes_key(command) ||
                 mcr_command_counts_key(command))
            cursors[count++] = &command->cursor;
    }
    if (all_flags & MCR_ON_PATTERN)
        mcr_indexed_prefetch_ranks(context->store, &batch->commands[first], batch->located - first);
    if (count < 2)
        return;
    mcr_store_locate(context->store, cursors, count);
    if (all_flags & MCR_SEES_UNDER_KEY)
        mcr_sorted_prefetch_places(cursors, count);
    if (all_flags & (MCR_USES_DEADLINE | MCR_REMOVES))
        locate_deadlines(context, batch, first);
    for (size_t i = first + 1; has_repeats && i < batch->located; i++)
        if (batch->commands[i].repeats_key)
            batch->commands[i].cursor = batch->commands[i - 1].cursor;
}

void mcr_run_begin(struct mcr_context *context)
{
    context->first_flush = context->last_flush = NULL;
    context->pairs_end = context->pairs;
    context->pairs_left = MCR_PAIRS_MAX;
    if (context->pair_names.newest)
        mcr_arena_free(&context->pair_names);
}

void mcr_run_commands(struct mcr_context *context, struct mcr_batch *batch,
                      struct mcr_request request)
{
    bool running = true;
    struct mcr_command *unlocated = &batch->commands[batch->located];
    struct mcr_command *end = request.commands + request.count;
    for (struct mcr_command *command = request.commands; command < end; command++) {
        if (command >= unlocated) {
            mcr_run_locate(context, batch, (size_t)(command - batch->commands));
            unlocated = &batch->commands[batch->located];
        }
        if (running)
            running = mcr_commands[command->op].run(context, command);
        else
            command->status = MCR_SKIPPED;
    }
}

bool mcr_run_request(struct mcr_context *context, struct mcr_batch *batch)
{
    struct mcr_request request = context->request;
    mcr_run_begin(context);
    mcr_run_commands(context, batch, request);
    if (!context->last_flush)
        return false;
    mcr_database_write_flush(context->database, (size_t)(context->last_flush - request.commands));
    return true;
}
