/* The Redis protocol as a front: from a message's bytes to the handler that answers it. */
#include "protocol/redis/front.h"

#include <stdlib.h>

#include "protocol/redis/handlers.h"
#include "protocol/redis/limits.h"
#include "protocol/redis/room.h"
#include "protocol/redis/transactions.h"

static bool is_exec(const struct mcr_redis_call *call)
{
    return call->command && call->command->run == mcr_redis_exec;
}

static bool is_large(const struct mcr_redis_call *call)
{
    return call->count > MCR_REDIS_USUAL_WORDS;
}

static void run_on_store(struct mcr_session *session, struct mcr_message *base,
                         struct mcr_context *context)
{
    struct mcr_redis_call *call = &((struct mcr_redis_message *)base)->call;
    call->context = context;
    call->output = &session->output;
    call->speaks_resp3 = mcr_redis_state(session)->speaks_resp3;
    mcr_redis_run(call);
}

/* A command that does not use the store runs when its reply is made. */
static void plan(struct mcr_redis_message *message)
{
    struct mcr_redis_call *call = &message->call;
    message->kind = MCR_REDIS_COMMAND;
    if (is_exec(call)) {
        mcr_transaction_parse(message);
        return;
    }
    mcr_redis_declare(call);
    bool uses_store = call->declared.count > 0 || call->uses_store;
    if (uses_store && !call->is_native) {
        message->base.procedure = run_on_store;
        message->base.stays_inline = call->has_effects;
        message->base.flags = call->undeclared;
    }
}

static void classify(struct mcr_redis_message *message)
{
    const struct mcr_redis_call *call = &message->call;
    unsigned flags = call->command ? call->command->flags : 0;
    if (call->session->is_over_limit && !(flags & MCR_REDIS_OVER_LIMIT))
        message->kind = MCR_REDIS_TURNED_AWAY;
    else if (!call->session->is_trusted && !(flags & MCR_REDIS_BEFORE_AUTH))
        message->kind = MCR_REDIS_UNAUTHENTICATED;
    else if (!mcr_redis_is_sound(call))
        message->kind = MCR_REDIS_UNSOUND;
    else if (is_large(call) && !mcr_redis_enlarge_for_command(call->session, call->count))
        message->kind = MCR_REDIS_NO_ROOM;
    else if (mcr_redis_state(call->session)->transaction.is_open &&
             !(flags & MCR_REDIS_NEVER_QUEUED))
        mcr_transaction_measure(message);
    else
        plan(message);
    message->base.ends_batch = flags & MCR_REDIS_CHANGES_SESSION;
}

static size_t parse(struct mcr_session *session, struct mcr_text input, struct mcr_message *base)
{
    struct mcr_redis_message *message = (struct mcr_redis_message *)base;
    struct mcr_redis_state *state = mcr_redis_state(session);
    struct mcr_words words;
    bool is_first = message == session->service->messages;
    if (is_first)
        mcr_resp_forget_words();
    else if (!mcr_resp_has_room())
        return 0;
    size_t length = mcr_resp_read(session, input, &words);
    if (length == 0) {
        /* Only the first message of a batch is sure to start the input when it is parsed again. */
        if (!is_first)
            state->checked_length = 0;
        return 0;
    }
    if (words.fault || words.count == 0) {
        message->kind = words.fault ? MCR_REDIS_NOT_RESP : MCR_REDIS_BLANK;
        message->call = (struct mcr_redis_call){.session = session, .refusal = words.fault};
        return length;
    }
    message->entry = mcr_redis_start(&message->call, session, state->database, words);
    /* The queue is whole only when the commands before EXEC have been answered. */
    if (!is_first && is_exec(&message->call))
        return 0;
    /* A larger batch would lack the messages before it. */
    if (!is_first && is_large(&message->call))
        return 0;
    if (!is_first && message[-1].kind == MCR_REDIS_COMMAND)
        message->call.last_key = message[-1].call.last_key;
    classify(message);
    return length;
}

static void answer_command(struct mcr_redis_message *message)
{
    struct mcr_redis_call *call = &message->call;
    enum mcr_verdict verdict = message->base.verdict;
    bool has_run = verdict == MCR_RAN || verdict == MCR_RAN_FLUSH;
    if (!has_run && (message->base.procedure || message->base.request.count > 0))
        mcr_redis_fail(call, mcr_redis_verdict_error(call->session, verdict));
    else if (!message->base.procedure)
        mcr_redis_run(call);
    if (is_exec(call))
        mcr_transaction_end(call->session);
}

static void answer_rejected(struct mcr_redis_message *message)
{
    struct mcr_redis_call *call = &message->call;
    mcr_transaction_doom(call->session);
    if (message->kind == MCR_REDIS_UNSOUND) {
        mcr_redis_explain(call);
    } else if (message->kind == MCR_REDIS_FORBIDDEN) {
        mcr_redis_answer_refusal(call);
    } else if (message->kind == MCR_REDIS_UNQUEUEABLE) {
        mcr_redis_reject(call, "ERR Command not allowed inside a transaction", MCR_NO_TEXT);
    } else if (message->kind == MCR_REDIS_REFUSED) {
        mcr_redis_refuse(call, call->refusal, MCR_NO_TEXT);
    } else if (message->kind == MCR_REDIS_NO_ROOM) {
        mcr_redis_fail(call, mcr_redis_verdict_error(call->session, MCR_REFUSED));
        if (is_exec(call))
            mcr_transaction_end(call->session);
    } else {
        mcr_session_count(call->session, MCR_STAT_AUTH_FAILURES);
        mcr_redis_fail(call, "NOAUTH Authentication required.");
    }
}

static void answer_fault(struct mcr_redis_call *call)
{
    call->session->is_ending = true;
    if (strcmp(call->refusal, MCR_RESP_HTTP) == 0)
        mcr_session_count(call->session, MCR_STAT_REQUEST_ERRORS);
    else
        mcr_redis_reject(call, "ERR Protocol error: %", mcr_text_of(call->refusal));
}

static bool reply(struct mcr_session *session, const struct mcr_message *base,
                  struct mcr_buffer *output)
{
    /* The message is this front's own, and its call is where a handler keeps its state. */
    struct mcr_redis_message *message = (struct mcr_redis_message *)base;
    struct mcr_redis_call *call = &message->call;
    call->output = output;
    call->speaks_resp3 = mcr_redis_state(session)->speaks_resp3;
    switch (message->kind) {
    case MCR_REDIS_COMMAND:
        /* The reply to a flush is made twice. */
        if (output != &session->held[1])
            message->entry->calls++;
        answer_command(message);
        break;
    case MCR_REDIS_QUEUED:
        message->entry->calls++;
        mcr_transaction_enqueue(message);
        break;
    case MCR_REDIS_BLANK:
        break;
    case MCR_REDIS_TURNED_AWAY:
        session->is_ending = true;
        return mcr_put_text(output, session->front->no_connection);
    case MCR_REDIS_NOT_RESP:
        answer_fault(call);
        break;
    default:
        answer_rejected(message);
    }
    return !call->lacks_memory;
}

static size_t state_bytes(const struct mcr_session *session)
{
    return mcr_redis_state(session)->transaction.queue.capacity;
}

static void free_state(struct mcr_session *session)
{
    mcr_transaction_end(session);
    free(mcr_redis_state(session)->name);
}

const struct mcr_front mcr_redis_front = {
    .state_size = sizeof(struct mcr_redis_state),
    .message_size = sizeof(struct mcr_redis_message),
    /* Beside a usual transaction there must be room for one command more, as a script's. */
    .room = {.parts = MCR_REDIS_QUEUE_MAX,
             .commands =
                 MCR_CONN_RB_SIZE / 4 + MCR_REDIS_USUAL_COMMANDS + MCR_REDIS_USUAL_DECLARATIONS,
             .levels = MCR_CONN_RB_SIZE + MCR_REDIS_USUAL_LEVELS +
                       (size_t)MCR_REDIS_USUAL_DECLARATIONS * MCR_STORAGE_LEVELS_MAX},
    .parse = parse,
    .reply = reply,
    .describe = mcr_resp_describe,
    .state_bytes = state_bytes,
    .free_state = free_state,
    .no_connection = "-ERR max number of clients reached\r\n",
};
