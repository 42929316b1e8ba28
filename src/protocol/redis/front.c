/* The Redis protocol as a front: dispatch, and transactions, which are queued as they were sent. */
#include "protocol/redis/commands.h"
#include "protocol/redis/limits.h"

enum kind {
    COMMAND, /* its error, if it has one, does not doom a transaction */
    REJECTED,
    UNAUTHENTICATED,
    QUEUED,
    BLANK,
    NOT_RESP
};

static enum kind reject(struct mcr_message *message, const char *error, struct mcr_text detail)
{
    mcr_redis_fail(message, error, detail);
    return REJECTED;
}

static enum kind translate(struct mcr_session *session, struct mcr_words words,
                           struct mcr_message *message)
{
    struct mcr_batch *batch = &session->service->batch;
    const struct mcr_redis_command *spec = mcr_redis_find(words.at[0]);
    message->spec = spec;
    message->error = NULL;
    if (!session->is_trusted && !(spec && spec->flags & MCR_REDIS_BEFORE_AUTH)) {
        mcr_redis_fail(message, "NOAUTH Authentication required.", MCR_NO_TEXT);
        return UNAUTHENTICATED;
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
    message->ends_batch = spec->flags & MCR_REDIS_CHANGES_SESSION;
    return COMMAND;
}

/* Takes a command back out of the batch, keeping only its measure until EXEC. */
static enum kind defer(struct mcr_session *session, struct mcr_batch before,
                       struct mcr_message *message)
{
    struct mcr_batch *batch = &session->service->batch;
    const struct mcr_redis_command *spec = message->spec;
    bool allowed = !(spec->flags & MCR_REDIS_NOT_IN_MULTI);
    for (size_t i = before.count; i < batch->count; i++)
        allowed = allowed && batch->commands[i].op != MCR_OP_FLUSH;
    message->number = batch->count - before.count;
    message->detail.length = (size_t)(batch->levels_end - before.levels_end);
    *batch = before;
    return allowed ? QUEUED
                   : reject(message, "ERR Command not allowed inside a transaction", MCR_NO_TEXT);
}

static size_t parse(struct mcr_session *session, struct mcr_text input, struct mcr_message *message)
{
    struct mcr_words words;
    /* Only the first message of a batch is sure to start the input when it is parsed again. */
    bool is_first = message == session->service->messages;
    size_t length = mcr_resp_read(session, input, &words);
    if (length == 0) {
        session->checked_length *= is_first;
        return 0;
    }
    if (words.fault || words.count == 0) {
        message->kind = words.fault ? NOT_RESP : BLANK;
        message->error = words.fault;
        return length;
    }
    if (!session->transaction.is_open) {
        message->kind = (int)translate(session, words, message);
        return length;
    }

    /* The queue is whole only when the commands before EXEC have been answered. */
    if (!is_first && mcr_word_is(words.at[0], "exec"))
        return 0;
    struct mcr_batch before = session->service->batch;
    message->kind = (int)translate(session, words, message);
    const struct mcr_redis_command *spec = message->spec;
    if (message->kind == COMMAND && !(spec->flags & MCR_REDIS_NEVER_QUEUED))
        message->kind = (int)defer(session, before, message);
    return length;
}

bool mcr_redis_exec(struct mcr_redis_call *call)
{
    struct mcr_session *session = call->session;
    const struct mcr_transaction *transaction = &session->transaction;
    struct mcr_batch *batch = call->batch;
    struct mcr_text queue = {transaction->queue.data, transaction->queue.length};
    call->message->number = call->count; /* arguments end the transaction, as in Redis */
    call->message->parts = transaction->is_doomed || call->count > 0 ? 0 : transaction->count;
    for (size_t i = 1; i <= call->message->parts; i++) {
        struct mcr_message *part = &call->message[i];
        struct mcr_words words;
        size_t length = mcr_resp_read(session, queue, &words);
        size_t first = batch->count;
        queue = (struct mcr_text){queue.at + length, queue.length - length};
        part->kind = (int)translate(session, words, part);
        part->request = (struct mcr_request){&batch->commands[first], batch->count - first};
        if (part->request.count > 0)
            part->request.commands->resumes = true;
    }
    return true;
}

static void end_transaction(struct mcr_session *session)
{
    mcr_buffer_free(&session->transaction.queue);
    session->transaction = (struct mcr_transaction){0};
}

static bool put_answer(struct mcr_session *session, const struct mcr_message *message,
                       struct mcr_buffer *output)
{
    if (!message->error)
        return ((const struct mcr_redis_command *)message->spec)->reply(session, message, output);
    mcr_session_count(session, message->kind == UNAUTHENTICATED ? MCR_STAT_AUTH_FAILURES
                                                                : MCR_STAT_REQUEST_ERRORS);
    return mcr_resp_put_error(output, message->error, message->detail);
}

bool mcr_redis_reply_multi(struct mcr_session *session, const struct mcr_message *message,
                           struct mcr_buffer *output)
{
    if (session->transaction.is_open)
        return mcr_resp_put_error(output, "ERR MULTI calls can not be nested", MCR_NO_TEXT);
    session->transaction.is_open = true;
    return mcr_redis_reply_ok(session, message, output);
}

bool mcr_redis_reply_discard(struct mcr_session *session, const struct mcr_message *message,
                             struct mcr_buffer *output)
{
    if (!session->transaction.is_open)
        return mcr_resp_put_error(output, "ERR DISCARD without MULTI", MCR_NO_TEXT);
    end_transaction(session);
    return mcr_redis_reply_ok(session, message, output);
}

bool mcr_redis_reply_exec(struct mcr_session *session, const struct mcr_message *message,
                          struct mcr_buffer *output)
{
    const char *error = message->refused ? MCR_REDIS_EIN : NULL;
    if (message->number > 0)
        error = "EXECABORT Transaction discarded because EXEC takes no arguments";
    else if (!session->transaction.is_open)
        error = "ERR EXEC without MULTI";
    else if (session->transaction.is_doomed)
        error = "EXECABORT Transaction discarded because of previous errors.";
    bool ok = error ? mcr_resp_put_error(output, error, MCR_NO_TEXT)
                    : mcr_resp_put_head(output, '*', (int64_t)message->parts);
    for (size_t i = 1; ok && !error && i <= message->parts; i++)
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
static const char *enqueue(struct mcr_session *session, const struct mcr_message *message)
{
    struct mcr_transaction *transaction = &session->transaction;
    if (transaction->is_doomed)
        return NULL;
    transaction->count++;
    transaction->native_commands += message->number;
    transaction->levels += message->detail.length;
    if (transaction->count > MCR_REDIS_QUEUE_MAX ||
        transaction->queue.length + message->source.length > MCR_REDIS_QUEUE_SIZE_MAX ||
        transaction->native_commands > MCR_REDIS_NATIVE_COMMANDS_MAX ||
        transaction->levels > MCR_REDIS_LEVELS_MAX)
        return "ERR the transaction is too big: at most 100000 commands, 500000 keys and 64 MB";
    if (mcr_buffer_append(&transaction->queue, message->source.at, message->source.length))
        return NULL;
    mcr_executor_blame(session->service->executor, MCR_NO_MEMORY,
                       "out of memory for a transaction");
    return MCR_REDIS_EIN;
}

static bool reply(struct mcr_session *session, const struct mcr_message *message,
                  struct mcr_buffer *output)
{
    const char *error;
    switch ((enum kind)message->kind) {
    case COMMAND:
        if (message->refused && message->parts == 0 && message->request.count > 0)
            return mcr_resp_put_error(output, MCR_REDIS_EIN, MCR_NO_TEXT);
        return put_answer(session, message, output);
    case QUEUED:
        error = enqueue(session, message);
        if (!error)
            return mcr_put_text(output, "+QUEUED\r\n");
        doom(&session->transaction);
        return mcr_resp_put_error(output, error, MCR_NO_TEXT);
    case BLANK:
        return true;
    case NOT_RESP:
        session->is_ending = true;
        mcr_session_count(session, MCR_STAT_REQUEST_ERRORS);
        return strcmp(message->error, MCR_RESP_HTTP) == 0 ||
               mcr_resp_put_error(output, "ERR Protocol error: %",
                                  (struct mcr_text){message->error, strlen(message->error)});
    default:
        doom(&session->transaction);
        return put_answer(session, message, output);
    }
}

const struct mcr_front mcr_redis_front = {parse, reply, "-ERR max number of clients reached\r\n"};
