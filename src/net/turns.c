#include "net/turns.h"

#include <errno.h>
#include <sys/socket.h>

#include "net/workers.h"

enum {
    SHORT_INPUT_MAX = 256,   /* more needs a long turn */
    BUSY_READ_SIZE = 8 << 10 /* when it can only be put aside, and copying more would take time */
};

/* Serves the input if that may be done now, and moves it past what was answered. */
static enum mcr_pause take_turn(struct mcr_connection *connection, struct mcr_text *input)
{
    struct mcr_session *session = &connection->session;
    struct mcr_connections *pool = connection->pool;
    session->is_ending |= pool->is_stopping;
    if (session->is_ending)
        return MCR_PAUSE_NONE;
    if (mcr_connection_is_backed_up(connection) && session->child_outcome == MCR_CHILD_NONE)
        return MCR_PAUSE_OUTPUT;
    if (input->length > SHORT_INPUT_MAX && !mcr_slices_lengthen_turn(pool->service->slices, false))
        return MCR_PAUSE_TURN;
    if (session->output.capacity == 0 && pool->spare_count > 0)
        session->output = pool->spares[--pool->spare_count];
    enum mcr_pause pause = mcr_session_serve(session, input);
    if (pool->companion)
        pool->companion->served(pool->companion->owner, session, false);
    if (mcr_slices_turn_is_over(pool->service->slices))
        connection->is_heavy = true;
    else if (pause != MCR_PAUSE_TURN)
        connection->is_heavy = false;
    return pause;
}

/* Serves what the connection holds, or else `length` new bytes in the shared buffer. */
static void serve(struct mcr_connections *pool, struct mcr_connection *connection, size_t length)
{
    struct mcr_buffer *held = &connection->input;
    bool is_held = held->length > 0;
    char *bytes = is_held ? held->data : pool->input;
    struct mcr_text input = {bytes, is_held ? held->length : length};
    bytes[input.length] = '\0';
    enum mcr_pause pause = take_turn(connection, &input);

    if (is_held)
        mcr_buffer_drop_front(held, held->length - input.length);
    else if (!mcr_buffer_append(held, input.at, input.length))
        mcr_session_lacks_memory(&connection->session, "request");
    if (connection->queues[MCR_BY_AGE] && connection->session.is_trusted)
        mcr_connection_move(connection, MCR_BY_AGE, NULL);
    if (pause == MCR_PAUSE_CHILD && connection->session.is_ending)
        pause = MCR_PAUSE_NONE;
    mcr_connection_pause(connection, pause);
    mcr_connection_touch(connection);
}

/* Reads into the shared buffer, and adds that to what the connection holds, if it holds any. */
static ssize_t receive(struct mcr_connection *connection, size_t wanted)
{
    struct mcr_connections *pool = connection->pool;
    if (!connection->session.is_trusted)
        wanted = MCR_INPUT_MAX_BEFORE_AUTH;
    ssize_t count = recv(connection->fd, pool->input, wanted, 0);
    connection->has_unread = count == BUSY_READ_SIZE && wanted == BUSY_READ_SIZE;
    if (count > 0 && connection->input.length > 0 &&
        !mcr_buffer_append(&connection->input, pool->input, (size_t)count))
        mcr_session_lacks_memory(&connection->session, "request");
    return count;
}

void mcr_turns_on_readable(MCR_UNUSED evutil_socket_t fd, MCR_UNUSED short events, void *argument)
{
    struct mcr_connection *connection = argument;
    struct mcr_connections *pool = connection->pool;
    struct mcr_scheduler *scheduler = pool->service->scheduler;
    /* Most paused clients send nothing more, so the system calls for this are mostly saved. */
    if (connection->pause != MCR_PAUSE_NONE) {
        event_del(&connection->readable);
        connection->is_watched = false;
        return;
    }
    ssize_t count = receive(
        connection, mcr_slices_have_time(pool->service->slices) ? MCR_READ_SIZE : BUSY_READ_SIZE);
    if (count < 0 && (errno == EAGAIN || errno == EINTR))
        return;
    if (!pool->pass_started)
        pool->pass_started = mcr_clock_steady();
    connection->session.read_at = pool->pass_started;
    if (count <= 0) {
        struct mcr_buffer *held = &connection->input;
        mcr_session_end_input(&connection->session, (struct mcr_text){held->data, held->length});
    }
    mcr_scheduler_read_clock(scheduler);
    mcr_slices_begin_turn(pool->service->slices);
    serve(pool, connection, (size_t)MAX(count, 0));
}

/* Gives a long turn to each in the queue, once, for as long as the pass has time. */
static void serve_queue(struct mcr_connections *pool, struct mcr_queue *queue)
{
    struct mcr_scheduler *scheduler = pool->service->scheduler;
    const struct mcr_connection *last = TAILQ_LAST(queue, mcr_queue);
    for (struct mcr_connection *connection; last && (connection = TAILQ_FIRST(queue));) {
        if (connection == last)
            last = NULL;
        mcr_slices_begin_turn(pool->service->slices);
        if (!mcr_slices_lengthen_turn(pool->service->slices, true))
            return;
        /* The end of the input, or an error, is met again by the next read. */
        ssize_t count =
            connection->has_unread ? receive(connection, MCR_READ_SIZE - BUSY_READ_SIZE) : 0;
        mcr_scheduler_read_clock(scheduler);
        serve(pool, connection, (size_t)MAX(count, 0));
    }
}

/* Moves the connections that had to wait to the queue for a turn. */
static void end_waits(struct mcr_connections *pool)
{
    for (struct mcr_connection *waiting; (waiting = TAILQ_FIRST(&pool->paused[MCR_PAUSE_RETRY]));) {
        waiting->is_heavy = false;
        mcr_connection_pause(waiting, MCR_PAUSE_TURN);
    }
}

void mcr_connections_resume(struct mcr_connections *pool)
{
    mcr_workers_relieve(pool);
    if (mcr_scheduler_may_retry(pool->service->scheduler))
        end_waits(pool);
    if (pool->pass_is_for_fork && mcr_workers_start(pool))
        return;
    struct mcr_queue *light = &pool->paused[MCR_PAUSE_TURN];
    pool->heavy_go_first = !pool->heavy_go_first;
    serve_queue(pool, pool->heavy_go_first ? &pool->heavy : light);
    serve_queue(pool, pool->heavy_go_first ? light : &pool->heavy);
}

static bool await_turns(const struct mcr_connections *pool)
{
    return !TAILQ_EMPTY(&pool->paused[MCR_PAUSE_TURN]) || !TAILQ_EMPTY(&pool->heavy);
}

static bool await_fork(const struct mcr_connections *pool)
{
    return !TAILQ_EMPTY(&pool->paused[MCR_PAUSE_CHILD]) &&
           mcr_children_have_room(pool->service->children) &&
           !evtimer_pending(&pool->worker_timer, NULL);
}

void mcr_connections_begin_pass(struct mcr_connections *pool)
{
    pool->pass_started = 0;
    /* A fork takes as long as a pass may, so its pass has no long turns. */
    pool->pass_is_for_fork = await_fork(pool);
    mcr_slices_begin_pass(pool->service->slices, await_turns(pool) || pool->pass_is_for_fork);
}

bool mcr_connections_end_pass(struct mcr_connections *pool)
{
    if (mcr_scheduler_may_retry(pool->service->scheduler))
        end_waits(pool);
    return await_turns(pool) || await_fork(pool) || !TAILQ_EMPTY(&pool->sending);
}

void mcr_connections_end_flush(struct mcr_connections *pool, bool saved)
{
    struct mcr_connection *flusher = TAILQ_FIRST(&pool->paused[MCR_PAUSE_FLUSH]);
    /* Those that it held up come first, so that one client's flushes cannot starve another's. */
    end_waits(pool);
    if (flusher) {
        mcr_session_end_flush(&flusher->session, saved);
        flusher->is_heavy = false;
        mcr_connection_pause(flusher, MCR_PAUSE_TURN);
        mcr_connection_touch(flusher);
    }
}
