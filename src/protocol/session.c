#include "protocol/session.h"

#include <stdlib.h>
#include <unistd.h>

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
    TAILQ_INIT(&service->sessions);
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
    TAILQ_INSERT_TAIL(&service->sessions, session, link);
}

void mcr_session_free(struct mcr_session *session)
{
    mcr_buffer_free(&session->output);
    mcr_buffer_free(&session->held[0]);
    mcr_buffer_free(&session->held[1]);
    if (session->front->free_state)
        session->front->free_state(session);
    TAILQ_REMOVE(&session->service->sessions, session, link);
}

size_t mcr_session_bytes(const struct mcr_session *session)
{
    size_t bytes = session->output.capacity + session->held[0].capacity + session->held[1].capacity;
    return session->front->state_bytes ? bytes + session->front->state_bytes(session) : bytes;
}

void mcr_session_drop(struct mcr_session *session)
{
    session->is_ending = session->is_dropped = true;
    session->service->wake(session);
}

void mcr_session_grant(struct mcr_session *session, enum mcr_rights rights)
{
    session->is_trusted = rights != MCR_RIGHTS_NONE;
    session->is_reader = rights != MCR_RIGHTS_ALL;
}

bool mcr_request_needs_writer(struct mcr_request request)
{
    for (size_t i = 0; i < request.count; i++)
        if (mcr_commands[request.commands[i].op].flags & (MCR_WRITES | MCR_FLUSHES))
            return true;
    return false;
}

void mcr_session_log_denial(const struct mcr_session *session)
{
    static struct mcr_log_limit limit;
    char peer[MCR_PEER_NAME_SIZE];
    session->service->name_peer(session, peer);
    mcr_log_limited(&limit, "refused a request from %s, whose password can only read", peer);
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
        message->ends_batch = message->stays_inline = false;
        message->flags = 0;
        message->procedure = NULL;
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
    mcr_scheduler_begin_batch(session->service->scheduler, batch);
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

void mcr_session_end_input(struct mcr_session *session, struct mcr_text rest)
{
    if (rest.length > 0 && !session->is_ending && session->front->reply_to_rest &&
        !session->front->reply_to_rest(session, rest, &session->output))
        mcr_session_lacks_memory(session, "reply");
    session->is_ending = true;
}

static bool was_given_to_child(const struct mcr_session *session)
{
    return session->child_outcome == MCR_CHILD_ANSWERED ||
           session->child_outcome == MCR_CHILD_FAILED;
}

/* Only a message that has commands comes here, so never one that holds a password. */
static void note_if_slow(struct mcr_session *session, const struct mcr_message *message,
                         int64_t started)
{
    struct mcr_service *service = session->service;
    int64_t duration = mcr_clock_steady() - started;
    if (duration < MCR_SLOW_TIME)
        return;
    struct mcr_slow_entry entry = {.duration = duration};
    int64_t ran_since = mcr_scheduler_request_start(service->scheduler);
    if (ran_since && !was_given_to_child(session))
        entry.held = started + duration - ran_since;
    struct mcr_text line = message->source;
    while (line.length > 0 &&
           (line.at[line.length - 1] == '\n' || line.at[line.length - 1] == '\r'))
        line.length--;
    if (session->front->describe)
        session->front->describe(message->source, entry.text);
    else
        memcpy(entry.text, line.at, MIN(line.length, sizeof entry.text - 1));
    service->name_peer(session, entry.peer);
    mcr_slow_log_add(&service->slow_log, entry);
    mcr_session_count(session, MCR_STAT_SLOW_REQUESTS);
}

struct call {
    struct mcr_session *session;
    struct mcr_message *message;
};

static void call_procedure(struct mcr_context *context, void *argument)
{
    const struct call *call = argument;
    call->message->procedure(call->session, call->message, context);
}

MCR_INLINE enum mcr_verdict run(struct mcr_session *session, struct mcr_message *message)
{
    struct mcr_service *service = session->service;
    if (!mcr_buffer_reserve(&session->output, short_reply_size(message))) {
        mcr_stats_count_shortage(service->stats, MCR_NO_MEMORY, "out of memory for a reply");
        return MCR_REFUSED;
    }
    if (session->is_reader && mcr_request_needs_writer(message->request)) {
        mcr_session_log_denial(session);
        return MCR_READ_ONLY;
    }
    if (message->request.count == 0 && !message->procedure) {
        mcr_scheduler_interrupt_batch(service->scheduler);
        return MCR_RAN;
    }
    struct call call = {session, message};
    struct mcr_task task = {
        .batch = &service->batch,
        .request = message->request,
        .procedure = message->procedure ? call_procedure : NULL,
        .argument = &call,
        .stays_inline = message->stays_inline,
        .flags = message->flags,
        .is_repeat = session->child_outcome == MCR_CHILD_UNAVAILABLE,
    };
    enum mcr_verdict verdict = mcr_scheduler_run(service->scheduler, &task);
    if (!session->waiting_since)
        session->waiting_since = mcr_scheduler_request_start(service->scheduler);
    return verdict;
}

void mcr_session_answer_in_child(struct mcr_session *session, struct mcr_text input)
{
    struct mcr_message *message = message_at(session, 0);
    session->output = (struct mcr_buffer){0};
    session->child_outcome = MCR_CHILD_UNAVAILABLE; /* a child cannot pass it on again */
    parse_batch(session, input);
    message->verdict = run(session, message);
    if (message->verdict != MCR_RAN && message->verdict != MCR_REFUSED &&
        message->verdict != MCR_READ_ONLY)
        _exit(EXIT_FAILURE);
    reply(session, message, &session->output);
    if (session->is_ending)
        _exit(EXIT_FAILURE);
    mcr_child_send(session->service->children->self, &session->output);
    mcr_buffer_free(&session->output);
    mcr_batch_clear(&session->service->batch);
}

/* The front must still see the message end, since a reply may change the session. */
static void reply_after_child(struct mcr_session *session, struct mcr_message *message)
{
    size_t before = session->output.length;
    message->verdict = MCR_REFUSED;
    reply(session, message, &session->output);
    if (session->child_outcome == MCR_CHILD_ANSWERED)
        session->output.length = before;
    else
        mcr_stats_count_shortage(session->service->stats, MCR_NO_MEMORY,
                                 "the process for a long query died");
}

/* Runs a message and replies, or says why the session must pause. */
static enum mcr_pause answer(struct mcr_session *session, struct mcr_message *message)
{
    size_t before = session->output.length;
    message->verdict = run(session, message);
    switch (message->verdict) {
    case MCR_RAN_FLUSH:
        hold_replies(session, message);
        return MCR_PAUSE_FLUSH;
    case MCR_MUST_YIELD:
        return MCR_PAUSE_TURN;
    case MCR_MUST_WAIT:
        return MCR_PAUSE_RETRY;
    case MCR_MUST_FORK:
        session->output.length = before;
        return MCR_PAUSE_CHILD;
    default:
        reply(session, message, &session->output);
        return MCR_PAUSE_NONE;
    }
}

static enum mcr_pause answer_batch(struct mcr_session *session, struct mcr_text *input,
                                   size_t count, size_t output_max)
{
    for (size_t i = 0; i < count && !session->is_ending;) {
        struct mcr_message *message = message_at(session, i);
        enum mcr_pause pause = MCR_PAUSE_NONE;
        i += 1 + message->parts;
        if (was_given_to_child(session))
            reply_after_child(session, message);
        else
            pause = answer(session, message);
        if (pause != MCR_PAUSE_NONE && pause != MCR_PAUSE_FLUSH) {
            if (!session->waiting_since && pause != MCR_PAUSE_TURN)
                session->waiting_since = mcr_clock_steady();
            return pause;
        }

        bool was_timed = session->waiting_since != 0;
        if (was_timed)
            note_if_slow(session, message, session->waiting_since);
        session->waiting_since = 0;
        session->child_outcome = MCR_CHILD_NONE;
        session->answered++;
        input->at += message->source.length;
        input->length -= message->source.length;
        if (pause == MCR_PAUSE_FLUSH)
            return pause;
        /* The clock is read once for a whole batch of small messages. */
        if (input->length > 0 &&
            (session->output.length >= output_max ||
             ((was_timed || i >= count) && mcr_slices_turn_is_over(session->service->slices))))
            return MCR_PAUSE_TURN;
    }
    return MCR_PAUSE_NONE;
}

enum mcr_pause mcr_session_serve(struct mcr_session *session, struct mcr_text *input)
{
    struct mcr_service *service = session->service;
    size_t output_max = session->output.length + MCR_CONN_WB_SIZE;
    enum mcr_pause pause = MCR_PAUSE_NONE;
    for (size_t count = 1;
         count > 0 && input->length > 0 && pause == MCR_PAUSE_NONE && !session->is_ending;) {
        count = parse_batch(session, *input);
        pause = answer_batch(session, input, count, output_max);
        mcr_batch_clear(&service->batch);
        if (count > MCR_LOCATE_MAX)
            mcr_pages_release(service->messages, count * session->front->message_size);
    }
    return pause;
}
