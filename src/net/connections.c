#include "net/connections.h"

#include <errno.h>
#include <event2/event_struct.h>
#include <stdlib.h>
#include <sys/queue.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/clock.h"

enum {
    READ_SIZE = 64 << 10,
    /* Clients send whole pipelines before they read, so unread replies may pile up this far. */
    BACKLOG_MAX = 16 << 20,
    BACKLOG_TOTAL_MAX = 64 << 20, /* past this, each connection gets only its reply buffer */
};

#define STRANGER_TIME (5 * MCR_SECOND)

/* A connection is in at most one queue of each kind. */
enum queue_kind {
    BY_PAUSE, /* also the queue of free slots */
    BY_OUTPUT,
    BY_AGE,
    QUEUE_KINDS
};

TAILQ_HEAD(queue, connection);

struct connection {
    struct mcr_connections *pool;
    int fd; /* -1 in a free slot */
    enum mcr_pause pause;
    struct mcr_buffer input; /* what was read and not yet answered */
    size_t sent;             /* of the session's output */
    size_t backlog;          /* its share of the pool's */
    int64_t accepted_at;
    struct queue *queues[QUEUE_KINDS];
    TAILQ_ENTRY(connection) links[QUEUE_KINDS];
    struct mcr_session session;
    struct event readable;
    struct event writable;
};

struct mcr_connections {
    struct event_base *base;
    struct mcr_service *service;
    struct connection *slots;
    char *states; /* for each slot, room for its front's state */
    uint64_t last_id;
    size_t size;
    size_t slots_used; /* the others have never been touched, and cost no memory */
    size_t backlog;
    bool is_stopping;
    struct queue free;
    struct queue paused[MCR_PAUSE_OUTPUT + 1];
    struct queue sending;
    struct queue strangers;
    struct mcr_log_limit full_log;
    char input[READ_SIZE + MCR_PADDING]; /* shared, so that an idle connection needs no buffer */
};

/* Moves a connection to the end of a queue, or out of any with NULL. */
static void move(struct connection *connection, enum queue_kind kind, struct queue *queue)
{
    if (connection->queues[kind])
        TAILQ_REMOVE(connection->queues[kind], connection, links[kind]);
    connection->queues[kind] = queue;
    if (queue)
        TAILQ_INSERT_TAIL(queue, connection, links[kind]);
}

static void close_connection(struct connection *connection)
{
    struct mcr_connections *pool = connection->pool;
    event_del(&connection->readable);
    event_del(&connection->writable);
    close(connection->fd);
    connection->fd = -1;
    pool->backlog -= connection->backlog;
    mcr_stats_add(pool->service->stats, MCR_STAT_CONNECTIONS, -1);
    mcr_buffer_free(&connection->input);
    mcr_session_free(&connection->session);
    move(connection, BY_OUTPUT, NULL);
    move(connection, BY_AGE, NULL);
    move(connection, BY_PAUSE, &pool->free);
}

/* A paused connection is not read, so its input cannot grow. */
static void set_pause(struct connection *connection, enum mcr_pause pause)
{
    if (pause == MCR_PAUSE_NONE && connection->pause == MCR_PAUSE_NONE)
        return;
    connection->pause = pause;
    move(connection, BY_PAUSE, pause ? &connection->pool->paused[pause] : NULL);
    if (pause)
        event_del(&connection->readable);
    else if (event_add(&connection->readable, NULL) != 0)
        connection->session.is_ending = true;
}

static bool is_backed_up(const struct connection *connection)
{
    if (!connection->session.is_trusted)
        return connection->backlog > 0;
    bool is_ample = connection->pool->backlog < BACKLOG_TOTAL_MAX;
    return connection->backlog >= MAX(MCR_CONN_WB_SIZE, is_ample ? BACKLOG_MAX : 0);
}

/* Serves what the connection holds, or else `length` new bytes in the shared buffer. */
static void serve(struct connection *connection, size_t length)
{
    struct mcr_connections *pool = connection->pool;
    struct mcr_buffer *held = &connection->input;
    bool is_held = held->length > 0;
    char *bytes = is_held ? held->data : pool->input;
    struct mcr_text input = {bytes, is_held ? held->length : length};
    bytes[input.length] = '\0';
    enum mcr_pause pause = MCR_PAUSE_NONE;
    connection->session.is_ending |= pool->is_stopping;
    if (!connection->session.is_ending)
        pause = is_backed_up(connection) ? MCR_PAUSE_OUTPUT
                                         : mcr_session_serve(&connection->session, &input);

    if (is_held)
        mcr_buffer_drop_front(held, held->length - input.length);
    else if (!mcr_buffer_append(held, input.at, input.length))
        mcr_session_lacks_memory(&connection->session, "request");
    if (connection->queues[BY_AGE] && connection->session.is_trusted)
        move(connection, BY_AGE, NULL);
    set_pause(connection, pause);
    move(connection, BY_OUTPUT, &pool->sending);
}

static void on_readable(evutil_socket_t fd, MCR_UNUSED short events, void *context)
{
    struct connection *connection = context;
    struct mcr_connections *pool = connection->pool;
    size_t wanted = connection->session.is_trusted ? READ_SIZE : MCR_STRANGER_INPUT_MAX;
    ssize_t count = recv(fd, pool->input, wanted, 0);
    if (count < 0 && (errno == EAGAIN || errno == EINTR))
        return;
    if (count <= 0)
        connection->session.is_ending = true;
    else if (connection->input.length > 0 &&
             !mcr_buffer_append(&connection->input, pool->input, (size_t)count))
        mcr_session_lacks_memory(&connection->session, "request");
    mcr_scheduler_read_clock(pool->service->scheduler);
    serve(connection, (size_t)MAX(count, 0));
}

static void on_writable(MCR_UNUSED evutil_socket_t fd, MCR_UNUSED short events, void *context)
{
    struct connection *connection = context;
    move(connection, BY_OUTPUT, &connection->pool->sending);
}

/* False if the peer is gone. */
static bool transmit(struct connection *connection)
{
    struct mcr_buffer *output = &connection->session.output;
    if (connection->sent < output->length) {
        ssize_t count = send(connection->fd, output->data + connection->sent,
                             output->length - connection->sent, MSG_NOSIGNAL);
        if (count < 0 && errno != EAGAIN && errno != EINTR)
            return false;
        connection->sent += (size_t)MAX(count, 0);
    }
    if (connection->sent >= output->length - connection->sent) {
        mcr_buffer_drop_front(output, connection->sent);
        connection->sent = 0;
    }
    connection->pool->backlog += output->length - connection->backlog;
    connection->backlog = output->length;
    return output->length == 0 || event_add(&connection->writable, NULL) == 0;
}

static void send_output(struct connection *connection)
{
    enum mcr_pause pause = connection->pause;
    bool is_ending = connection->session.is_ending;
    if (!transmit(connection) || (is_ending && !connection->backlog && pause != MCR_PAUSE_FLUSH))
        close_connection(connection);
    else if (pause == MCR_PAUSE_FLUSH || pause == MCR_PAUSE_RETRY)
        return;
    else if (is_ending || is_backed_up(connection))
        set_pause(connection, MCR_PAUSE_OUTPUT);
    else if (pause == MCR_PAUSE_OUTPUT)
        set_pause(connection, MCR_PAUSE_TURN);
}

void mcr_connections_send(struct mcr_connections *pool)
{
    for (struct connection *connection; (connection = TAILQ_FIRST(&pool->sending));) {
        move(connection, BY_OUTPUT, NULL);
        send_output(connection);
    }
}

/* Serves each connection that is paused for that reason, once. */
static void serve_paused(struct mcr_connections *pool, enum mcr_pause pause)
{
    struct queue *paused = &pool->paused[pause];
    const struct connection *last = TAILQ_LAST(paused, queue);
    for (bool more = last != NULL; more;) {
        struct connection *connection = TAILQ_FIRST(paused);
        more = connection != last;
        /* A retry keeps the time that was tidied for: by a later one, more keys may be due. */
        if (pause != MCR_PAUSE_RETRY)
            mcr_scheduler_read_clock(pool->service->scheduler);
        serve(connection, 0);
    }
}

void mcr_connections_resume(struct mcr_connections *pool)
{
    serve_paused(pool, MCR_PAUSE_TURN);
}

bool mcr_connections_retry(struct mcr_connections *pool)
{
    if (!mcr_scheduler_may_retry(pool->service->scheduler))
        return false;
    serve_paused(pool, MCR_PAUSE_RETRY);
    return true;
}

bool mcr_connections_await_turn(const struct mcr_connections *pool)
{
    return !TAILQ_EMPTY(&pool->paused[MCR_PAUSE_TURN]);
}

void mcr_connections_end_flush(struct mcr_connections *pool, bool saved)
{
    struct connection *flusher = TAILQ_FIRST(&pool->paused[MCR_PAUSE_FLUSH]);
    /* Those that it held up come first, so that one client's flushes cannot starve another's. */
    for (struct connection *held_up; (held_up = TAILQ_FIRST(&pool->paused[MCR_PAUSE_RETRY]));)
        set_pause(held_up, MCR_PAUSE_TURN);
    if (flusher) {
        mcr_session_end_flush(&flusher->session, saved);
        set_pause(flusher, MCR_PAUSE_TURN);
    }
}

static struct connection *take_slot(struct mcr_connections *pool)
{
    struct connection *connection = TAILQ_FIRST(&pool->free);
    if (connection)
        move(connection, BY_PAUSE, NULL);
    else if (pool->slots_used < pool->size)
        connection = &pool->slots[pool->slots_used++];
    return connection;
}

static void refuse(struct mcr_connections *pool, int fd, const struct mcr_front *front)
{
    mcr_stats_add(pool->service->stats, MCR_STAT_REFUSED, 1);
    mcr_log_limited(&pool->full_log, "answered EIN: all %zu connections are in use; raise -c",
                    pool->size);
    /* Closing with unread input would reset the connection, and the reply could be lost. */
    recv(fd, pool->input, READ_SIZE, 0);
    send(fd, front->no_connection, strlen(front->no_connection), MSG_NOSIGNAL);
    close(fd);
}

void mcr_connections_add(struct mcr_connections *pool, int fd, const struct mcr_front *front)
{
    struct connection *connection = take_slot(pool);
    if (!connection) {
        refuse(pool, fd, front);
        return;
    }
    mcr_stats_add(pool->service->stats, MCR_STAT_CONNECTIONS, 1);
    mcr_stats_add(pool->service->stats, MCR_STAT_ACCEPTED, 1);
    *connection = (struct connection){.pool = pool, .fd = fd};
    char *state = pool->states + (size_t)(connection - pool->slots) * pool->service->state_size;
    mcr_session_init(&connection->session, pool->service, front, state, ++pool->last_id);
    event_assign(&connection->readable, pool->base, fd, EV_READ | EV_PERSIST, on_readable,
                 connection);
    event_assign(&connection->writable, pool->base, fd, EV_WRITE, on_writable, connection);
    if (!connection->session.is_trusted) {
        connection->accepted_at = mcr_clock_steady();
        move(connection, BY_AGE, &pool->strangers);
    }
    if (event_add(&connection->readable, NULL) != 0)
        close_connection(connection);
}

void mcr_connections_evict_strangers(struct mcr_connections *pool)
{
    int64_t too_old = mcr_clock_steady() - STRANGER_TIME;
    for (struct connection *oldest;
         (oldest = TAILQ_FIRST(&pool->strangers)) && oldest->accepted_at < too_old;)
        close_connection(oldest);
}

void mcr_connections_stop(struct mcr_connections *pool)
{
    pool->is_stopping = true;
}

bool mcr_connections_have_output(const struct mcr_connections *pool)
{
    return pool->backlog > 0;
}

struct mcr_connections *mcr_connections_new(struct event_base *base, struct mcr_service *service,
                                            size_t size)
{
    struct mcr_connections *pool = calloc(1, sizeof *pool);
    struct connection *slots = calloc(size, sizeof *slots);
    char *states = calloc(size, service->state_size);
    if (!pool || !slots || !states) {
        free(states);
        free(pool);
        free(slots);
        return NULL;
    }
    pool->base = base;
    pool->service = service;
    pool->slots = slots;
    pool->states = states;
    pool->size = size;
    TAILQ_INIT(&pool->free);
    TAILQ_INIT(&pool->sending);
    TAILQ_INIT(&pool->strangers);
    for (size_t i = 0; i < MCR_COUNT(pool->paused); i++)
        TAILQ_INIT(&pool->paused[i]);
    mcr_stats_set(service->stats, MCR_STAT_MAX_CONNECTIONS, size);
    return pool;
}

void mcr_connections_free(struct mcr_connections *pool)
{
    if (!pool)
        return;
    for (size_t i = 0; i < pool->slots_used; i++)
        if (pool->slots[i].fd >= 0)
            close_connection(&pool->slots[i]);
    free(pool->slots);
    free(pool->states);
    free(pool);
}
