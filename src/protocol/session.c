#include "protocol/session.h"

#include <stdlib.h>

#include "base/clock.h"
#include "base/pages.h"
#include "protocol/redis/limits.h"

#define TURN_TIME (MCR_MILLISECOND / 2)

bool mcr_service_init(struct mcr_service *service, struct mcr_executor *executor,
                      const struct mcr_password *password, bool speaks_redis)
{
    /* A batch takes another message only while it is short, so it needs room for one more. */
    size_t messages = MCR_LOCATE_MAX + 1;
    size_t commands = MCR_LOCATE_MAX + MCR_CONN_RB_SIZE / 4;
    size_t levels = MCR_CONN_RB_SIZE + (size_t)(MCR_LOCATE_MAX + 1) * 3 * MCR_STORAGE_LEVELS_MAX;
    if (speaks_redis) {
        messages += MCR_REDIS_QUEUE_MAX;
        /* A transaction's measure leaves out what a command adds before it fails on a bad key. */
        commands += MCR_REDIS_NATIVE_COMMANDS_MAX + MCR_REDIS_WORDS_MAX;
        levels += MCR_REDIS_LEVELS_MAX + (size_t)MCR_REDIS_WORDS_MAX * MCR_STORAGE_LEVELS_MAX;
    }
    *service = (struct mcr_service){.executor = executor,
                                    .password = password,
                                    .messages = calloc(messages, sizeof *service->messages)};
    return mcr_batch_init(&service->batch, commands, levels) && service->messages;
}

void mcr_service_free(struct mcr_service *service)
{
    mcr_batch_free(&service->batch);
    free(service->messages);
}

void mcr_session_init(struct mcr_session *session, struct mcr_service *service,
                      const struct mcr_front *front)
{
    *session = (struct mcr_session){.front = front,
                                    .service = service,
                                    .id = service->executor->stats[MCR_STAT_ACCEPTED],
                                    .is_trusted = service->password->length == 0};
}

void mcr_session_free(struct mcr_session *session)
{
    mcr_buffer_free(&session->output);
    mcr_buffer_free(&session->held[0]);
    mcr_buffer_free(&session->held[1]);
    mcr_buffer_free(&session->transaction.queue);
}

/* Parses enough messages to make locating their keys together pay. Returns how many. */
static size_t parse_batch(struct mcr_session *session, struct mcr_text input)
{
    struct mcr_batch *batch = &session->service->batch;
    size_t count = 0;
    while (input.length > 0 && count < MCR_LOCATE_MAX && batch->count < MCR_LOCATE_MAX) {
        struct mcr_message *message = &session->service->messages[count];
        size_t first = batch->count;
        message->parts = 0;
        message->ends_batch = message->refused = false;
        size_t length = session->front->parse(session, input, message);
        if (length == 0)
            break;
        message->source = (struct mcr_text){input.at, length};
        message->request = (struct mcr_request){&batch->commands[first], batch->count - first};
        input = (struct mcr_text){input.at + length, input.length - length};
        count += 1 + message->parts;
        if (message->ends_batch)
            break;
    }
    return count;
}

static size_t short_reply_size(const struct mcr_message *message)
{
    return (message->request.count + 1) * MCR_SHORT_ANSWER_MAX;
}

void mcr_session_lacks_memory(struct mcr_session *session, const char *what)
{
    static struct mcr_log_limit limit;
    mcr_log_limited(&limit, "closing a connection: out of memory for its %s", what);
    session->is_ending = true;
}

static void reply(struct mcr_session *session, const struct mcr_message *message,
                  struct mcr_buffer *output)
{
    size_t before = output->length;
    if (!mcr_buffer_reserve(output, MCR_SHORT_ANSWER_MAX) ||
        !session->front->reply(session, message, output)) {
        output->length = before;
        mcr_session_lacks_memory(session, "reply");
    }
}

/* The batch will be gone when the snapshot ends, so the reply is made for either outcome now. */
static void hold_replies(struct mcr_session *session, const struct mcr_message *message)
{
    reply(session, message, &session->held[0]);
    for (size_t i = 0; i < message->request.count; i++) {
        struct mcr_command *command = &message->request.commands[i];
        if (command->op == MCR_OP_FLUSH && command->status == MCR_ANSWER_VALUE)
            command->status = MCR_INTERNAL_ERROR;
    }
    reply(session, message, &session->held[1]);
}

void mcr_session_end_flush(struct mcr_session *session, bool saved)
{
    const struct mcr_buffer *held = &session->held[!saved];
    if (!mcr_buffer_append(&session->output, held->data, held->length))
        mcr_session_lacks_memory(session, "reply");
    mcr_buffer_free(&session->held[0]);
    mcr_buffer_free(&session->held[1]);
}

static enum mcr_verdict answer(struct mcr_session *session, struct mcr_message *message)
{
    struct mcr_executor *executor = session->service->executor;
    enum mcr_verdict verdict = MCR_RAN;
    if (!mcr_buffer_reserve(&session->output, short_reply_size(message))) {
        mcr_executor_blame(executor, MCR_NO_MEMORY, "out of memory for a reply");
        verdict = MCR_REFUSED;
    } else if (message->request.count > 0) {
        verdict = mcr_execute(executor, &session->service->batch, message->request);
    }
    message->refused = verdict == MCR_REFUSED;
    if (verdict == MCR_RAN_FLUSH)
        hold_replies(session, message);
    else if (verdict != MCR_MUST_WAIT)
        reply(session, message, &session->output);
    return verdict;
}

/* What a session may use of one loop pass. Its input is bounded already; scans and replies not. */
struct turn {
    size_t output_max;
    int64_t ends_at; /* 0 until the first scan */
};

static bool turn_is_over(const struct mcr_session *session, struct turn *turn)
{
    int64_t scan_started = session->service->executor->scan_started;
    if (scan_started && !turn->ends_at)
        turn->ends_at = scan_started + TURN_TIME;
    return session->output.length >= turn->output_max ||
           (scan_started && mcr_clock_steady() >= turn->ends_at);
}

static enum mcr_pause answer_batch(struct mcr_session *session, struct mcr_text *input,
                                   size_t count, struct turn *turn)
{
    struct mcr_message *messages = session->service->messages;
    for (size_t i = 0; i < count && !session->is_ending; i += 1 + messages[i].parts) {
        enum mcr_verdict verdict = answer(session, &messages[i]);
        if (verdict == MCR_MUST_WAIT)
            return MCR_PAUSE_RETRY;
        input->at += messages[i].source.length;
        input->length -= messages[i].source.length;
        if (verdict == MCR_RAN_FLUSH)
            return MCR_PAUSE_FLUSH;
        if (input->length > 0 && turn_is_over(session, turn))
            return MCR_PAUSE_TURN;
    }
    return MCR_PAUSE_NONE;
}

enum mcr_pause mcr_session_serve(struct mcr_session *session, struct mcr_text *input)
{
    struct mcr_service *service = session->service;
    struct turn turn = {session->output.length + MCR_CONN_WB_SIZE, 0};
    enum mcr_pause pause = MCR_PAUSE_NONE;
    service->executor->scan_started = 0;
    for (size_t count = 1; count > 0 && pause == MCR_PAUSE_NONE && !session->is_ending;) {
        count = parse_batch(session, *input);
        pause = answer_batch(session, input, count, &turn);
        mcr_batch_clear(&service->batch);
        if (count > MCR_LOCATE_MAX)
            mcr_pages_release(service->messages, count * sizeof *service->messages);
    }
    return pause;
}
