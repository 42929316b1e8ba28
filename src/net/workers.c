#include "net/workers.h"

#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <unistd.h>

/* The reads behind one that has taken this long go to another child. */
#define PATIENCE (50 * MCR_MILLISECOND)

static const struct timeval fork_retry = {.tv_usec = 2000};

/* Ends the wait for a child. The session deals with the outcome in its next turn. */
static void conclude(struct mcr_connection *connection, enum mcr_child_outcome outcome)
{
    connection->worker = NULL;
    connection->session.child_outcome = outcome;
    connection->is_heavy = false;
    mcr_connection_pause(connection, MCR_PAUSE_TURN);
    mcr_connection_touch(connection);
}

/* Puts the worker's clients after this one back at the front of the queue for a child. */
static void take_back_after(struct mcr_worker *worker, const struct mcr_connection *kept)
{
    struct mcr_queue *queue = &worker->pool->paused[MCR_PAUSE_CHILD];
    for (struct mcr_connection *last; (last = TAILQ_LAST(&worker->clients, mcr_queue)) != kept;) {
        mcr_connection_move(last, MCR_BY_PAUSE, NULL);
        TAILQ_INSERT_HEAD(queue, last, links[MCR_BY_PAUSE]);
        last->queues[MCR_BY_PAUSE] = queue;
        last->worker = NULL;
    }
}

static void end_if_idle(struct mcr_worker *worker)
{
    if (!TAILQ_EMPTY(&worker->clients))
        return;
    event_del(&worker->readable);
    mcr_child_end(worker->child);
    worker->child = NULL;
    worker->pool->worker_count--;
}

/* Replies are matched to clients by their order, so those after a gap need another child. */
void mcr_workers_forget(struct mcr_connection *connection)
{
    struct mcr_worker *worker = connection->worker;
    if (!worker)
        return;
    take_back_after(worker, connection);
    mcr_connection_move(connection, MCR_BY_PAUSE, NULL);
    connection->worker = NULL;
    end_if_idle(worker);
}

/* A read that has shown nothing can be refused. Half a reply ends its connection. */
static void fail(struct mcr_worker *worker, const char *cause)
{
    struct mcr_connection *connection = TAILQ_FIRST(&worker->clients);
    bool can_refuse = worker->reply_left == 0;
    mcr_workers_forget(connection);
    conclude(connection, MCR_CHILD_FAILED);
    if (!can_refuse) {
        mcr_log_limited(&connection->pool->worker_log, "closing a connection: %s", cause);
        connection->session.is_ending = true;
    }
}

static void end_reply(struct mcr_worker *worker)
{
    conclude(TAILQ_FIRST(&worker->clients), MCR_CHILD_ANSWERED);
    worker->busy_since = mcr_clock_steady();
    end_if_idle(worker);
}

/* Children make big replies faster than a network takes them, and the cap would close readers. */
static bool is_crowded(const struct mcr_connections *pool)
{
    return pool->buffer_bytes > pool->buffer_bytes_max / 2;
}

static void unthrottle(struct mcr_worker *worker)
{
    if (worker->child && worker->is_throttled && event_add(&worker->readable, NULL) == 0) {
        worker->is_throttled = false;
        worker->busy_since = mcr_clock_steady();
    }
}

static bool is_transient(ssize_t count)
{
    return count < 0 && (errno == EAGAIN || errno == EINTR);
}

/* False if no bytes of the reply are to be read now. */
static bool read_length(struct mcr_worker *worker)
{
    size_t length;
    ssize_t count = read(worker->child->fd, &length, sizeof length);
    if (count != sizeof length) {
        if (!is_transient(count))
            fail(worker, "the process for its query died");
        return false;
    }
    worker->reply_left = length;
    if (length == 0) {
        end_reply(worker);
        return false;
    }
    worker->is_throttled = length > MCR_READ_SIZE && is_crowded(worker->pool);
    if (worker->is_throttled)
        event_del(&worker->readable);
    return !worker->is_throttled;
}

static void on_reply(evutil_socket_t fd, MCR_UNUSED short events, void *argument)
{
    struct mcr_worker *worker = argument;
    if (worker->reply_left == 0 && !read_length(worker))
        return;
    struct mcr_connection *connection = TAILQ_FIRST(&worker->clients);
    struct mcr_buffer *output = &connection->session.output;
    size_t wanted = MIN(worker->reply_left, (size_t)MCR_READ_SIZE);
    if (!mcr_buffer_reserve(output, wanted)) {
        fail(worker, "out of memory for its reply");
        return;
    }
    mcr_connection_touch(connection);
    ssize_t count = read(fd, mcr_buffer_end(output), wanted);
    if (count <= 0) {
        if (!is_transient(count))
            fail(worker, "the process for its query died");
        return;
    }
    const struct mcr_companion *companion = connection->pool->companion;
    if (companion)
        companion->served(companion->owner, &connection->session, true);
    output->length += (size_t)count;
    worker->reply_left -= (size_t)count;
    if (worker->reply_left == 0)
        end_reply(worker);
}

static struct mcr_worker *new_worker(struct mcr_connections *pool, struct mcr_child *child)
{
    struct mcr_worker *worker = &pool->workers[child - pool->service->children->slots];
    *worker = (struct mcr_worker){.pool = pool, .child = child, .busy_since = mcr_clock_steady()};
    TAILQ_INIT(&worker->clients);
    event_assign(&worker->readable, pool->base, child->fd, EV_READ | EV_PERSIST, on_reply, worker);
    worker->is_throttled = true;
    unthrottle(worker);
    pool->worker_count++;
    return worker;
}

static void assign(struct mcr_worker *worker, struct mcr_connection *connection)
{
    connection->worker = worker;
    mcr_connection_move(connection, MCR_BY_PAUSE, &worker->clients);
}

static _Noreturn void answer_in_child(struct mcr_queue *queue)
{
    struct mcr_connection *connection;
    TAILQ_FOREACH(connection, queue, links[MCR_BY_PAUSE])
    {
        struct mcr_buffer *input = &connection->input;
        *mcr_buffer_end(input) = '\0';
        mcr_session_answer_in_child(&connection->session,
                                    (struct mcr_text){input->data, input->length});
    }
    _exit(EXIT_SUCCESS);
}

void mcr_workers_relieve(struct mcr_connections *pool)
{
    if (pool->worker_count == 0)
        return;
    int64_t now = mcr_clock_steady();
    for (size_t i = 0; i < MCR_CHILDREN_MAX; i++) {
        struct mcr_worker *worker = &pool->workers[i];
        if (!is_crowded(pool))
            unthrottle(worker);
        if (worker->child && !worker->is_throttled && now - worker->busy_since > PATIENCE)
            take_back_after(worker, TAILQ_FIRST(&worker->clients));
    }
}

bool mcr_workers_start(struct mcr_connections *pool)
{
    struct mcr_queue *queue = &pool->paused[MCR_PAUSE_CHILD];
    if (TAILQ_EMPTY(queue) || !mcr_children_have_room(pool->service->children))
        return false;
    if (!mcr_children_may_fork(pool->service->children)) {
        evtimer_add(&pool->worker_timer, &fork_retry);
        return false;
    }
    mcr_scheduler_read_clock(pool->service->scheduler);
    struct mcr_child *child = mcr_children_fork(pool->service->children);
    if (pool->service->children->self)
        answer_in_child(queue);
    struct mcr_worker *worker = child ? new_worker(pool, child) : NULL;
    for (struct mcr_connection *connection; (connection = TAILQ_FIRST(queue));) {
        if (worker)
            assign(worker, connection);
        else
            conclude(connection, MCR_CHILD_UNAVAILABLE);
    }
    return true;
}

/* A TCP client that has closed looks like one that only stopped sending, until it resets. */
static bool is_gone(const struct mcr_connection *connection)
{
    struct pollfd socket = {.fd = connection->fd};
    return poll(&socket, 1, 0) > 0;
}

void mcr_workers_tick(struct mcr_connections *pool)
{
    for (size_t i = 0; i < MCR_CHILDREN_MAX; i++) {
        struct mcr_worker *worker = &pool->workers[i];
        /* Clients that never read must not stop every big reply, so one a tick always passes. */
        unthrottle(worker);
        if (worker->child && is_gone(TAILQ_FIRST(&worker->clients)))
            mcr_session_drop(&TAILQ_FIRST(&worker->clients)->session);
    }
}

/* It only has to end the loop's wait. */
static void on_timer(MCR_UNUSED evutil_socket_t fd, MCR_UNUSED short events,
                     MCR_UNUSED void *argument)
{
}

void mcr_workers_init(struct mcr_connections *pool)
{
    evtimer_assign(&pool->worker_timer, pool->base, on_timer, NULL);
}
