#include "protocol/redis/transactions.h"

#include "exec/admission.h"
#include "protocol/redis/handlers.h"
#include "protocol/redis/keyspace.h"
#include "protocol/redis/limits.h"
#include "protocol/redis/numeric_keys.h"
#include "protocol/redis/room.h"

#define TOO_BIG "ERR the transaction is too big: at most 100000 commands, 500000 keys and 64 MB"
#define DISCARDED_BECAUSE "EXECABORT Transaction discarded because of: "

static struct mcr_transaction *transaction_of(const struct mcr_session *session)
{
    return &mcr_redis_state(session)->transaction;
}

static bool has_numeric_keys(const struct mcr_session *session)
{
    return mcr_redis_has_numeric_keys(session->service->database);
}

void mcr_transaction_end(struct mcr_session *session)
{
    mcr_buffer_free(&transaction_of(session)->queue);
    *transaction_of(session) = (struct mcr_transaction){0};
}

void mcr_transaction_doom(struct mcr_session *session)
{
    struct mcr_transaction *transaction = transaction_of(session);
    transaction->is_doomed = transaction->is_open;
    mcr_buffer_free(&transaction->queue);
}

void mcr_redis_multi(struct mcr_redis_call *call)
{
    struct mcr_transaction *transaction = transaction_of(call->session);
    if (transaction->is_open) {
        mcr_redis_fail(call, "ERR MULTI calls can not be nested");
        return;
    }
    *transaction = (struct mcr_transaction){.is_open = true,
                                            .database = call->database,
                                            .has_numeric_keys = has_numeric_keys(call->session)};
    mcr_redis_put_ok(call);
}

void mcr_redis_discard(struct mcr_redis_call *call)
{
    if (transaction_of(call->session)->is_open)
        mcr_redis_put_ok(call);
    else
        mcr_redis_fail(call, "ERR DISCARD without MULTI");
    mcr_transaction_end(call->session);
}

/* Only an EXEC that cannot run comes here. */
void mcr_redis_exec(struct mcr_redis_call *call)
{
    if (call->count > 0)
        mcr_redis_fail(call, "EXECABORT Transaction discarded because EXEC takes no arguments");
    else if (!transaction_of(call->session)->is_open)
        mcr_redis_fail(call, "ERR EXEC without MULTI");
    else
        mcr_redis_fail(call, "EXECABORT Transaction discarded because of previous errors.");
}

void mcr_transaction_measure(struct mcr_redis_message *message)
{
    struct mcr_redis_call *call = &message->call;
    struct mcr_batch *batch = mcr_redis_batch(call);
    struct mcr_batch before = *batch;
    call->database = transaction_of(call->session)->database;
    mcr_redis_declare(call);
    mcr_redis_check_values(call);
    message->kind = call->refusal ? MCR_REDIS_REFUSED : MCR_REDIS_QUEUED;
    if (call->command->flags & MCR_REDIS_NOT_IN_MULTI)
        message->kind = MCR_REDIS_UNQUEUEABLE;
    for (size_t i = 0; i < call->declared.count; i++)
        if (call->declared.commands[i].op == MCR_OP_FLUSH)
            message->kind = MCR_REDIS_UNQUEUEABLE;
    if (call->refusal == mcr_redis_no_permission)
        message->kind = MCR_REDIS_FORBIDDEN;
    message->queued_levels = (size_t)(batch->levels_end - before.levels_end);
    *batch = before;
}

/* Returns the error, or NULL. */
static const char *add_to_queue(const struct mcr_redis_message *message)
{
    struct mcr_session *session = message->call.session;
    struct mcr_transaction *transaction = transaction_of(session);
    struct mcr_text source = message->base.source;
    transaction->count++;
    transaction->native_commands += message->call.declared.count;
    transaction->levels += message->queued_levels;
    transaction->native_bytes += message->call.is_native ? source.length : 0;
    transaction->most_words = MAX(transaction->most_words, message->call.count);
    transaction->database = message->call.database;
    if (transaction->count > MCR_REDIS_QUEUE_MAX ||
        transaction->queue.length + source.length > MCR_REDIS_QUEUE_SIZE_MAX ||
        transaction->native_commands > MCR_REDIS_NATIVE_COMMANDS_MAX ||
        transaction->levels > MCR_REDIS_LEVELS_MAX)
        return TOO_BIG;
    if (mcr_buffer_append(&transaction->queue, source.at, source.length))
        return NULL;
    mcr_stats_count_shortage(session->service->stats, MCR_NO_MEMORY,
                             "out of memory for a transaction");
    return mcr_redis_verdict_error(session, MCR_REFUSED);
}

void mcr_transaction_enqueue(struct mcr_redis_message *message)
{
    struct mcr_redis_call *call = &message->call;
    const char *error = transaction_of(call->session)->is_doomed ? NULL : add_to_queue(message);
    if (!error) {
        mcr_redis_check(call, mcr_put_text(call->output, "+QUEUED\r\n"));
        return;
    }
    mcr_transaction_doom(call->session);
    mcr_redis_fail(call, error);
}

/* Reads the next queued command. Its words take the place of those before. */
static struct mcr_words next_words(struct mcr_session *session, struct mcr_text *queue)
{
    struct mcr_words words;
    mcr_resp_forget_words();
    size_t length = mcr_resp_read(session, *queue, &words);
    *queue = (struct mcr_text){queue->at + length, queue->length - length};
    return words;
}

static struct mcr_text queue_of(const struct mcr_session *session)
{
    const struct mcr_buffer *queue = &transaction_of(session)->queue;
    return (struct mcr_text){queue->data, queue->length};
}

/* How often a part may scan the whole store. */
static size_t scans_of(const struct mcr_redis_call *call)
{
    size_t scans = 0;
    for (size_t i = 0; i < call->declared.count; i++) {
        const struct mcr_command *command = &call->declared.commands[i];
        scans +=
            mcr_commands[command->op].flags & MCR_ON_PATTERN && !mcr_command_removes_key(command);
    }
    return call->command->run == mcr_redis_flush ? 1 : scans;
}

/* Whether it may be refused as it runs, and not only for the limit on scans. */
static bool may_be_refused(const struct mcr_redis_call *call)
{
    if (!call->is_native)
        return call->undeclared || call->command->flags & MCR_REDIS_MAY_BE_REFUSED;
    for (size_t i = 0; i < call->declared.count; i++)
        if (!(mcr_commands[call->declared.commands[i].op].flags & (MCR_ON_KEY | MCR_WRITES)))
            return true;
    return false;
}

/*
 * The last part that may fail where Redis would not; 0 if there is none. Only the changes up to it
 * are recorded for undoing, so most transactions record nothing.
 */
static size_t last_risky_part(const struct mcr_redis_message *exec, struct mcr_context *context)
{
    uint64_t counters = mcr_store_totals(context->store).counters + exec->base.request.count;
    uint64_t scans_left = mcr_context_scan_limit(context) / MAX(counters, 1);
    size_t last = 0;
    for (size_t i = 1; i <= exec->base.parts; i++) {
        const struct mcr_redis_call *call = &exec[i].call;
        size_t scans = scans_of(call);
        if (may_be_refused(call) || scans > scans_left)
            last = i;
        scans_left -= call->undeclared ? scans_left : MIN(scans, scans_left);
    }
    return last;
}

static bool has_given_up(const struct mcr_redis_call *call)
{
    for (size_t i = 0; call->is_native && i < call->declared.count; i++) {
        enum mcr_status status = call->declared.commands[i].status;
        if (status == MCR_TOO_BIG || status == MCR_INTERNAL_ERROR)
            return true;
    }
    return false;
}

/* False if a risky part has failed. Its reply is then the error. */
static bool check_part(struct mcr_redis_call *call, size_t from, const struct mcr_demand *demand)
{
    struct mcr_context *context = call->context;
    if (call->is_refused && (may_be_refused(call) || scans_of(call) > 0))
        return false;
    const char *error = NULL;
    if (context->undo.failure)
        error = mcr_redis_undo_error(call);
    else if (has_given_up(call))
        error = MCR_REDIS_TOO_BIG;
    /* A script has used up what was reserved for the parts after it. */
    else if (call->undeclared && demand->flags & MCR_WRITES && !mcr_admit_again(context, demand))
        error = mcr_redis_verdict_error(call->session, MCR_REFUSED);
    if (error) {
        call->output->length = from;
        mcr_redis_fail(call, error);
    }
    return !error;
}

/* Takes everything back, and makes the error that starts at `error_at` the whole reply. */
static void turn_back(struct mcr_redis_call *exec, size_t from, size_t error_at)
{
    struct mcr_buffer *output = exec->output;
    mcr_undo_roll_back(exec->context);
    mcr_redis_state(exec->session)->database = exec->database;
    memmove(output->data + from, output->data + error_at, output->length - error_at);
    output->length -= error_at - from;
    mcr_redis_check(exec, mcr_resp_insert(output, from + 1, mcr_text_of(DISCARDED_BECAUSE)));
}

static void run_part(struct mcr_redis_call *call, struct mcr_redis_call *exec,
                     struct mcr_text *queue)
{
    call->words = next_words(exec->session, queue).at + 1;
    call->context = exec->context;
    call->output = exec->output;
    call->speaks_resp3 = mcr_redis_state(exec->session)->speaks_resp3;
    call->is_in_transaction = true;
    if (call->is_native)
        mcr_run_commands(call->context, mcr_redis_batch(call), call->declared);
    mcr_redis_run(call);
    mcr_redis_check(exec, !call->lacks_memory);
}

/* False if the transaction goes no further. */
static bool run_risky_parts(struct mcr_redis_message *exec, size_t last, struct mcr_text *queue,
                            size_t from)
{
    struct mcr_context *context = exec->call.context;
    struct mcr_demand demand = mcr_demand_of(exec->base.request);
    bool is_sound = true;
    mcr_undo_begin(context);
    for (size_t i = 1; i <= last && is_sound; i++) {
        size_t part_at = exec->call.output->length;
        run_part(&exec[i].call, &exec->call, queue);
        is_sound = !exec->call.lacks_memory && context->run.place != MCR_MOVING;
        if (is_sound && !check_part(&exec[i].call, part_at, &demand)) {
            turn_back(&exec->call, from, part_at);
            is_sound = false;
        } else if (!is_sound) {
            mcr_undo_roll_back(context);
        }
    }
    mcr_undo_end_recording(context);
    return is_sound;
}

static void run_parts(struct mcr_session *session, struct mcr_message *base,
                      struct mcr_context *context)
{
    struct mcr_redis_message *exec = (struct mcr_redis_message *)base;
    struct mcr_text queue = queue_of(session);
    size_t from = session->output.length;
    size_t last = last_risky_part(exec, context);
    exec->call.context = context;
    exec->call.output = &session->output;
    mcr_run_begin(context);
    mcr_redis_put_array(&exec->call, base->parts);
    if (last > 0) {
        mcr_scheduler_interrupt_batch(session->service->scheduler);
        if (!run_risky_parts(exec, last, &queue, from))
            return;
    }
    context->run.scan_end = MCR_NO_SCAN_END;
    for (size_t i = last + 1; i <= base->parts && context->run.place != MCR_MOVING; i++)
        run_part(&exec[i].call, &exec->call, &queue);
}

void mcr_transaction_parse(struct mcr_redis_message *exec)
{
    struct mcr_session *session = exec->call.session;
    const struct mcr_transaction *transaction = transaction_of(session);
    if (!transaction->is_open || transaction->is_doomed || exec->call.count > 0)
        return;
    /* A primary may have changed what keys mean, and so how much room they take. */
    if (transaction->has_numeric_keys != has_numeric_keys(session))
        return;
    if (!mcr_redis_enlarge_for_transaction(session)) {
        exec->kind = MCR_REDIS_NO_ROOM;
        return;
    }
    struct mcr_text queue = queue_of(session);
    unsigned database = exec->call.database;
    exec->base.procedure = run_parts;
    exec->base.parts = transaction->count;
    for (size_t i = 1; i <= transaction->count; i++) {
        struct mcr_redis_call *call = &exec[i].call;
        mcr_redis_start(call, session, database, next_words(session, &queue));
        call->last_key = exec[i - 1].call.last_key;
        mcr_redis_declare(call);
        database = call->database;
        exec->base.stays_inline |= call->has_effects;
        exec->base.flags |= call->undeclared;
    }
}
