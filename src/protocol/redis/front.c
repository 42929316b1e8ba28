/* The Redis protocol as a front: dispatch, and transactions, which are queued as they were sent. */
#include "protocol/redis/front.h"

#include "protocol/redis/commands.h"
#include "protocol/redis/limits.h"

static enum mcr_redis_kind reject(struct mcr_redis_message *message, const char *error,
                                  struct mcr_text detail)
{
    mcr_redis_fail(message, error, detail);
    return MCR_REDIS_REJECTED;
}

static enum mcr_redis_kind translate(struct mcr_session *session, struct mcr_words words,
                                     struct mcr_redis_message *message)
{
    struct mcr_batch *batch = &session->service->batch;
    const struct mcr_redis_command *spec = mcr_redis_find(words.at[0]);
    message->spec = spec;
    message->error = NULL;
    if (!session->is_trusted && !(spec && spec->flags & MCR_REDIS_BEFORE_AUTH)) {
        mcr_redis_fail(message, "NOAUTH Authentication required.", MCR_NO_TEXT);
        return MCR_REDIS_UNAUTHENTICATED;
    }
    if (!spec || spec->refusal)
        return reject(message,
                      spec ? spec->refusal
                           : "ERR unknown command '%': memcounter does not support it",
                      words.at[0]);
    if (words.count - 1 < spec->words_min || words.count - 1 > spec->words_max)
        return reject(message, "ERR wrong number of arguments for '%' command",
                      (struct mcr_text){spec->name, strlen(spec->name)});

    size_t first = batch->count;
    mcr_level_t *levels = batch->levels_end;
    struct mcr_redis_call call = {session, batch, message, words.at + 1, words.count - 1};
    if (spec->translate && !spec->translate(&call)) {
        batch->count = first;
        batch->levels_end = levels;
    }
    message->base.ends_batch = spec->flags & MCR_REDIS_CHANGES_SESSION;
    return MCR_REDIS_COMMAND;
}

/* Takes a command back out of the batch, keeping only its measure until EXEC. */
static enum mcr_redis_kind defer(struct mcr_session *session, struct mcr_batch before,
                                 struct mcr_redis_message *message)
{
    struct mcr_batch *batch = &session->service->batch;
    const struct mcr_redis_command *spec = message->spec;
    bool allowed = !(spec->flags & MCR_REDIS_NOT_IN_MULTI);
    for (size_t i = before.count; i < batch->count; i++)
        allowed = allowed && batch->commands[i].op != MCR_OP_FLUSH;
    message->queued.native_commands = batch->count - before.count;
    message->queued.levels = (size_t)(batch->levels_end - before.levels_end);
    *batch = before;
    return allowed ? MCR_REDIS_QUEUED
                   : reject(message, "ERR Command not allowed inside a transaction", MCR_NO_TEXT);
}

static size_t parse(struct mcr_session *session, struct mcr_text input, struct mcr_message *base)
{
    struct mcr_redis_message *message = (struct mcr_redis_message *)base;
    struct mcr_words words;
    /* Only the first message of a batch is sure to start the input when it is parsed again. */
    bool is_first = message == session->service->messages;
    size_t length = mcr_resp_read(session, input, &words);
    if (length == 0) {
        if (!is_first)
            mcr_redis_state(session)->checked_length = 0;
        return 0;
    }
    if (words.fault || words.count == 0) {
        message->kind = words.fault ? MCR_REDIS_NOT_RESP : MCR_REDIS_BLANK;
        message->error = words.fault;
        return length;
    }
    if (!mcr_redis_state(session)->transaction.is_open) {
        message->kind = translate(session, words, message);
        return length;
    }

    /* The queue is whole only when the commands before EXEC have been answered. */
    if (!is_first && mcr_word_is(words.at[0], "exec"))
        return 0;
    struct mcr_batch before = session->service->batch;
    message->kind = translate(session, words, message);
    const struct mcr_redis_command *spec = message->spec;
    if (message->kind == MCR_REDIS_COMMAND && !(spec->flags & MCR_REDIS_NEVER_QUEUED))
        message->kind = defer(session, before, message);
    return length;
}

bool mcr_redis_exec(struct mcr_redis_call *call)
{
    struct mcr_session *session = call->session;
    const struct mcr_transaction *transaction = &mcr_redis_state(session)->transaction;
    struct mcr_batch *batch = call->batch;
    struct mcr_text queue = {transaction->queue.data, transaction->queue.length};
    call->message->exec_has_arguments =
        call->count > 0; /* arguments end the transaction, as in Redis */
    call->message->base.parts = transaction->is_doomed || call->count > 0 ? 0 : transaction->count;
    for (size_t i = 1; i <= call->message->base.parts; i++) {
        struct mcr_redis_message *part = &call->message[i];
        struct mcr_words words;
        size_t length = mcr_resp_read(session, queue, &words);
        size_t first = batch->count;
        queue = (struct mcr_text){queue.at + length, queue.length - length};
        part->kind = translate(session, words, part);
        part->base.request = (struct mcr_request){&batch->commands[first], batch->count - first};
        if (part->base.request.count > 0)
            part->base.request.commands->resumes = true;
    }
    return true;
}

static void end_transaction(struct mcr_session *session)
{
    mcr_buffer_free(&mcr_redis_state(session)->transaction.queue);
    mcr_redis_state(session)->transaction = (struct mcr_transaction){0};
}

static bool put_answer(struct mcr_session *session, const struct mcr_redis_message *message,
                       struct mcr_buffer *output)
{
    if (!message->error)
        return message->spec->reply(session, message, output);
    mcr_session_count(session, message->kind == MCR_REDIS_UNAUTHENTICATED
                                   ? MCR_STAT_AUTH_FAILURES
                                   : MCR_STAT_REQUEST_ERRORS);
    return mcr_resp_put_error(output, message->error, message->detail);
}

bool mcr_redis_reply_multi(struct mcr_session *session, const struct mcr_redis_message *message,
                           struct mcr_buffer *output)
{
    if (mcr_redis_state(session)->transaction.is_open)
        return mcr_resp_put_error(output, "ERR MULTI calls can not be nested", MCR_NO_TEXT);
    mcr_redis_state(session)->transaction.is_open = true;
    return mcr_redis_reply_ok(session, message, output);
}

bool mcr_redis_reply_discard(struct mcr_session *session, const struct mcr_redis_message *message,
                             struct mcr_buffer *output)
{
    if (!mcr_redis_state(session)->transaction.is_open)
        return mcr_resp_put_error(output, "ERR DISCARD without MULTI", MCR_NO_TEXT);
    end_transaction(session);
    return mcr_redis_reply_ok(session, message, output);
}

bool mcr_redis_reply_exec(struct mcr_session *session, const struct mcr_redis_message *message,
                          struct mcr_buffer *output)
{
    const char *error = message->base.verdict == MCR_REFUSED ? MCR_REDIS_EIN : NULL;
    if (message->exec_has_arguments)
        error = "EXECABORT Transaction discarded because EXEC takes no arguments";
    else if (!mcr_redis_state(session)->transaction.is_open)
        error = "ERR EXEC without MULTI";
    else if (mcr_redis_state(session)->transaction.is_doomed)
        error = "EXECABORT Transaction discarded because of previous errors.";
    bool ok = error ? mcr_resp_put_error(output, error, MCR_NO_TEXT)
                    : mcr_resp_put_head(output, '*', (int64_t)message->base.parts);
    for (size_t i = 1; ok && !error && i <= message->base.parts; i++)
        ok = put_answer(session, &message[i], output);
    end_transaction(session);
    return ok;
}

static void doom(struct mcr_transaction *transaction)
{
    transaction->is_doomed = transaction->is_open;
    mcr_buffer_free(&transaction->queue);
}

/* Returns the error, or NULL. */
static const char *enqueue(struct mcr_session *session, const struct mcr_redis_message *message)
{
    struct mcr_transaction *transaction = &mcr_redis_state(session)->transaction;
    if (transaction->is_doomed)
        return NULL;
    transaction->count++;
    transaction->native_commands += message->queued.native_commands;
    transaction->levels += message->queued.levels;
    if (transaction->count > MCR_REDIS_QUEUE_MAX ||
        transaction->queue.length + message->base.source.length > MCR_REDIS_QUEUE_SIZE_MAX ||
        transaction->native_commands > MCR_REDIS_NATIVE_COMMANDS_MAX ||
        transaction->levels > MCR_REDIS_LEVELS_MAX)
        return "ERR the transaction is too big: at most 100000 commands, 500000 keys and 64 MB";
    if (mcr_buffer_append(&transaction->queue, message->base.source.at,
                          message->base.source.length))
        return NULL;
    mcr_stats_count_shortage(session->service->stats, MCR_NO_MEMORY,
                             "out of memory for a transaction");
    return MCR_REDIS_EIN;
}

static bool reply(struct mcr_session *session, const struct mcr_message *base,
                  struct mcr_buffer *output)
{
    const struct mcr_redis_message *message = (const struct mcr_redis_message *)base;
    const char *error;
    switch (message->kind) {
    case MCR_REDIS_COMMAND:
        if (message->base.verdict == MCR_REFUSED && message->base.parts == 0 &&
            message->base.request.count > 0)
            return mcr_resp_put_error(output, MCR_REDIS_EIN, MCR_NO_TEXT);
        return put_answer(session, message, output);
    case MCR_REDIS_QUEUED:
        error = enqueue(session, message);
        if (!error)
            return mcr_put_text(output, "+QUEUED\r\n");
        doom(&mcr_redis_state(session)->transaction);
        return mcr_resp_put_error(output, error, MCR_NO_TEXT);
    case MCR_REDIS_BLANK:
        return true;
    case MCR_REDIS_NOT_RESP:
        session->is_ending = true;
        mcr_session_count(session, MCR_STAT_REQUEST_ERRORS);
        return strcmp(message->error, MCR_RESP_HTTP) == 0 ||
               mcr_resp_put_error(output, "ERR Protocol error: %",
                                  (struct mcr_text){message->error, strlen(message->error)});
    default:
        doom(&mcr_redis_state(session)->transaction);
        return put_answer(session, message, output);
    }
}

static size_t state_bytes(const struct mcr_session *session)
{
    return mcr_redis_state(session)->transaction.queue.capacity;
}

const struct mcr_front mcr_redis_front = {
    .state_size = sizeof(struct mcr_redis_state),
    .message_size = sizeof(struct mcr_redis_message),
    /* A transaction's measure leaves out what a command adds before it fails on a bad key. */
    .room = {.parts = MCR_REDIS_QUEUE_MAX,
             .commands = MCR_CONN_RB_SIZE / 4 + MCR_REDIS_NATIVE_COMMANDS_MAX + MCR_REDIS_WORDS_MAX,
             .levels = MCR_CONN_RB_SIZE + MCR_REDIS_LEVELS_MAX +
                       (size_t)MCR_REDIS_WORDS_MAX * MCR_STORAGE_LEVELS_MAX},
    .parse = parse,
    .reply = reply,
    .state_bytes = state_bytes,
    .free_state = end_transaction,
    .no_connection = "-ERR max number of clients reached\r\n",
};
