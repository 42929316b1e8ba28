#include "protocol/session.h"

#include <stdlib.h>

#include "base/pages.h"

bool mcr_service_init(struct mcr_service *service, const struct mcr_front *const *fronts,
                      size_t count)
{
    size_t message_bytes = sizeof(struct mcr_message);
    size_t commands = 0;
    size_t levels = 0;
    for (size_t i = 0; i < count; i++) {
        const struct mcr_front *front = fronts[i];
        if (!front)
            continue;
        message_bytes =
            MAX(message_bytes, (MCR_LOCATE_MAX + 1 + front->room.parts) * front->message_size);
        commands = MAX(commands, front->room.commands);
        levels = MAX(levels, front->room.levels);
        service->state_size =
            MAX(service->state_size, roundup(front->state_size, sizeof(max_align_t)));
    }
    /* A batch takes another message only while it is short, so it needs room for one more. */
    commands += MCR_LOCATE_MAX;
    levels += (size_t)(MCR_LOCATE_MAX + 1) * 3 * MCR_STORAGE_LEVELS_MAX;
    service->messages = calloc(1, message_bytes);
    return mcr_batch_init(&service->batch, commands, levels) && service->messages;
}

void mcr_service_free(struct mcr_service *service)
{
    mcr_batch_free(&service->batch);
    free(service->messages);
}

void mcr_session_init(struct mcr_session *session, struct mcr_service *service,
                      const struct mcr_front *front, void *state, uint64_t id)
{
    memset(state, 0, front->state_size);
    *session = (struct mcr_session){.front = front,
                                    .state = state,
                                    .service = service,
                                    .id = id,
                                    .is_trusted = service->password->length == 0};
}

void mcr_session_free(struct mcr_session *session)
{
    mcr_buffer_free(&session->output);
    mcr_buffer_free(&session->held[0]);
    mcr_buffer_free(&session->held[1]);
    if (session->front->free_state)
        session->front->free_state(session);
}

static struct mcr_message *message_at(const struct mcr_session *session, size_t index)
{
    return (void *)((char *)session->service->messages + index * session->front->message_size);
}

/* Parses enough messages to make locating their keys together pay. Returns how many. */
static size_t parse_batch(struct mcr_session *session, struct mcr_text input)
{
    struct mcr_batch *batch = &session->service->batch;
    size_t count = 0;
    while (input.length > 0 && count < MCR_LOCATE_MAX && batch->count < MCR_LOCATE_MAX) {
        struct mcr_message *message = message_at(session, count);
        size_t first = batch->count;
        message->parts = 0;
        message->ends_batch = false;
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
    struct mcr_service *service = session->service;
    enum mcr_verdict verdict = MCR_RAN;
    if (!mcr_buffer_reserve(&session->output, short_reply_size(message))) {
        mcr_stats_count_shortage(service->stats, MCR_NO_MEMORY, "out of memory for a reply");
        verdict = MCR_REFUSED;
    } else if (message->request.count > 0) {
        verdict = mcr_scheduler_run(service->scheduler, &service->batch, message->request);
    }
    message->verdict = verdict;
    if (verdict == MCR_RAN_FLUSH)
        hold_replies(session, message);
    else if (verdict != MCR_MUST_WAIT)
        reply(session, message, &session->output);
    return verdict;
}

static enum mcr_pause answer_batch(struct mcr_session *session, struct mcr_text *input,
                                   size_t count, size_t output_max)
{
    for (size_t i = 0; i < count && !session->is_ending;) {
        struct mcr_message *message = message_at(session, i);
        i += 1 + message->parts;
        enum mcr_verdict verdict = answer(session, message);
        if (verdict == MCR_MUST_WAIT)
            return MCR_PAUSE_RETRY;
        input->at += message->source.length;
        input->length -= message->source.length;
        if (verdict == MCR_RAN_FLUSH)
            return MCR_PAUSE_FLUSH;
        if (input->length > 0 && (session->output.length >= output_max ||
                                  mcr_scheduler_turn_is_over(session->service->scheduler)))
            return MCR_PAUSE_TURN;
    }
    return MCR_PAUSE_NONE;
}

enum mcr_pause mcr_session_serve(struct mcr_session *session, struct mcr_text *input)
{
    struct mcr_service *service = session->service;
    size_t output_max = session->output.length + MCR_CONN_WB_SIZE;
    enum mcr_pause pause = MCR_PAUSE_NONE;
    mcr_scheduler_begin_turn(service->scheduler);
    for (size_t count = 1; count > 0 && pause == MCR_PAUSE_NONE && !session->is_ending;) {
        count = parse_batch(session, *input);
        pause = answer_batch(session, input, count, output_max);
        mcr_batch_clear(&service->batch);
        if (count > MCR_LOCATE_MAX)
            mcr_pages_release(service->messages, count * session->front->message_size);
    }
    return pause;
}
