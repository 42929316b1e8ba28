#include "protocol/redis/transactions.h"

#include "exec/admission.h"
#include "protocol/redis/handlers.h"
#include "protocol/redis/keyspace.h"
#include "protocol/redis/limits.h"
#include "protocol/redis/room.h"

#define TOO_BIG "ERR the transaction is too big: at most 100000 commands, 500000 keys and 64 MB"

static struct mcr_transaction *transaction_of(const struct mcr_session *session)
{
    return &mcr_redis_state(session)->transaction;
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
    *transaction = (struct mcr_transaction){.is_open = true, .database = call->database};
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
    message->kind = MCR_REDIS_QUEUED;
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

/* Once a child has taken over the reply, the daemon runs only what may write. */
static void run_part(struct mcr_redis_call *call)
{
    struct mcr_context *context = call->context;
    struct mcr_request declared = call->declared;
    if (call->is_native) {
        mcr_run_commands(context, mcr_redis_batch(call), declared);
        if (!mcr_context_is_handed_off(context))
            mcr_redis_run(call);
        return;
    }
    for (size_t i = 0; i < declared.count; i++)
        mcr_run_purge(context, &declared.commands[i]);
    if (mcr_context_is_handed_off(context) && !mcr_redis_writes(call))
        return;
    context->command = declared.count > 0 ? declared.commands : NULL;
    mcr_redis_run(call);
}

static enum mcr_verdict run_parts(struct mcr_session *session, struct mcr_message *base,
                                  struct mcr_context *context)
{
    struct mcr_redis_message *exec = (struct mcr_redis_message *)base;
    struct mcr_text queue = queue_of(session);
    struct mcr_growth growth = mcr_demand_of(base->request).growth;
    bool may_wait = true;
    exec->call.output = &session->output;
    mcr_run_begin(context);
    mcr_redis_put_array(&exec->call, base->parts);
    for (size_t i = 1; i <= base->parts; i++) {
        struct mcr_redis_call *call = &exec[i].call;
        call->words = next_words(session, &queue).at + 1;
        call->context = context;
        call->transaction = &growth;
        call->output = &session->output;
        call->speaks_resp3 = mcr_redis_state(session)->speaks_resp3;
        call->may_wait = may_wait;
        run_part(call);
        if (call->verdict != MCR_RAN)
            return call->verdict;
        mcr_redis_check(&exec->call, !call->lacks_memory);
        may_wait = may_wait && !call->has_effects && !mcr_redis_writes(call);
    }
    return MCR_RAN;
}

void mcr_transaction_parse(struct mcr_redis_message *exec)
{
    struct mcr_session *session = exec->call.session;
    const struct mcr_transaction *transaction = transaction_of(session);
    if (!transaction->is_open || transaction->is_doomed || exec->call.count > 0)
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
        if (call->has_effects)
            exec->base.stays_inline = true;
    }
}
