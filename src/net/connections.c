#include "net/connections.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

#include "net/listener.h"
#include "net/turns.h"
#include "net/workers.h"

enum {
    /* Clients send whole pipelines before they read, so unread replies may pile up this far. */
    BACKLOG_MAX = 16 << 20,
    /* Past this part of the cap on all buffers, each connection gets only its reply buffer. */
    BACKLOG_SHARE = 4
};

#define AUTH_TIME_MAX (5 * MCR_SECOND)
#define OVERFLOW_TIME_MAX (2 * MCR_SECOND)

void mcr_connection_close(struct mcr_connection *connection)
{
    struct mcr_connections *pool = connection->pool;
    mcr_workers_forget(connection);
    event_del(&connection->readable);
    event_del(&connection->writable);
    const struct mcr_companion *companion = pool->companion;
    if (!companion || !companion->end(companion->owner, &connection->session, connection->fd))
        close(connection->fd);
    connection->fd = -1;
    pool->backlog -= connection->backlog;
    pool->buffer_bytes -= connection->session.buffer_bytes;
    connection->session.buffer_bytes = 0;
    bool is_counted = !connection->session.is_over_limit;
    if (is_counted)
        mcr_stats_add(pool->service->stats, MCR_STAT_CONNECTIONS, -1);
    mcr_buffer_free(&connection->input);
    mcr_session_free(&connection->session);
    mcr_connection_move(connection, MCR_BY_OUTPUT, NULL);
    mcr_connection_move(connection, MCR_BY_AGE, NULL);
    mcr_connection_move(connection, MCR_BY_PAUSE, is_counted ? &pool->free : NULL);
}

void mcr_connection_pause(struct mcr_connection *connection, enum mcr_pause pause)
{
    struct mcr_connections *pool = connection->pool;
    struct mcr_queue *queue = pause == MCR_PAUSE_NONE ? NULL : &pool->paused[pause];
    if (pause == MCR_PAUSE_TURN && connection->is_heavy)
        queue = &pool->heavy;
    connection->pause = pause;
    mcr_connection_move(connection, MCR_BY_PAUSE, queue);
    if (pause == MCR_PAUSE_NONE && !connection->is_watched) {
        connection->is_watched = event_add(&connection->readable, NULL) == 0;
        connection->session.is_ending |= !connection->is_watched;
    }
}

bool mcr_connection_is_backed_up(const struct mcr_connection *connection)
{
    const struct mcr_connections *pool = connection->pool;
    if (!connection->session.is_trusted)
        return connection->backlog > 0;
    size_t allowance = pool->buffer_bytes_max / BACKLOG_SHARE;
    allowance = pool->backlog < allowance ? MIN(allowance, (size_t)BACKLOG_MAX) : 0;
    return connection->backlog >= MAX((size_t)MCR_CONN_WB_SIZE, allowance);
}

static void on_writable(MCR_UNUSED evutil_socket_t fd, MCR_UNUSED short events, void *connection)
{
    mcr_connection_touch(connection);
}

static void wake(struct mcr_session *session)
{
    mcr_connection_touch((struct mcr_connection *)session);
}

static void name_peer(const struct mcr_session *session, char name[MCR_PEER_NAME_SIZE])
{
    struct mcr_address address = {.length = sizeof address.local};
    int fd = ((const struct mcr_connection *)session)->fd;
    if (getpeername(fd, &address.any, &address.length) != 0)
        (void)snprintf(name, MCR_PEER_NAME_SIZE, "unknown");
    else if (address.any.sa_family == AF_UNIX)
        (void)snprintf(name, MCR_PEER_NAME_SIZE, "unix:0");
    else
        (void)snprintf(name, MCR_PEER_NAME_SIZE, "%s", mcr_address_format(&address).text);
}

static struct mcr_connection *take_slot(struct mcr_connections *pool)
{
    struct mcr_connection *connection = TAILQ_FIRST(&pool->free);
    if (connection)
        mcr_connection_move(connection, MCR_BY_PAUSE, NULL);
    else if (pool->slots_used < pool->size)
        connection = &pool->slots[pool->slots_used++];
    return connection;
}

static void say_full(struct mcr_connections *pool, int fd, const struct mcr_front *front)
{
    /* Closing with unread input would reset the connection, and the reply could be lost. */
    recv(fd, pool->input, MCR_READ_SIZE, 0);
    send(fd, front->no_connection, strlen(front->no_connection), MSG_NOSIGNAL);
}

static void end_overflow(struct mcr_connection *connection)
{
    if (!connection->session.is_ending && connection->session.output.length == 0)
        say_full(connection->pool, connection->fd, connection->session.front);
    mcr_connection_close(connection);
}

/* Takes the place of the oldest, if need be. */
static struct mcr_connection *take_overflow_slot(struct mcr_connections *pool)
{
    struct mcr_connection *connection = &pool->slots[pool->overflows++ % MCR_OVERFLOW_SLOTS];
    if (connection->fd >= 0)
        end_overflow(connection);
    return connection;
}

static struct mcr_session *open_in(struct mcr_connections *pool, struct mcr_connection *connection,
                                   int fd, const struct mcr_front *front)
{
    *connection = (struct mcr_connection){.pool = pool, .fd = fd};
    char *state = pool->states + (size_t)(connection - pool->slots) * pool->service->state_size;
    mcr_session_init(&connection->session, pool->service, front, state, ++pool->last_id);
    connection->session.is_over_limit = connection - pool->slots < MCR_OVERFLOW_SLOTS;
    event_assign(&connection->readable, pool->base, fd, EV_READ | EV_PERSIST, mcr_turns_on_readable,
                 connection);
    event_assign(&connection->writable, pool->base, fd, EV_WRITE, on_writable, connection);
    connection->session.accepted_at = connection->session.read_at = mcr_clock_steady();
    if (!connection->session.is_trusted)
        mcr_connection_move(connection, MCR_BY_AGE, &pool->awaiting_auth);
    mcr_connection_pause(connection, MCR_PAUSE_NONE);
    if (connection->is_watched)
        return &connection->session;
    mcr_connection_close(connection);
    return NULL;
}

struct mcr_session *mcr_connections_add(struct mcr_connections *pool, int fd,
                                        const struct mcr_front *front, bool may_overflow)
{
    struct mcr_connection *connection = take_slot(pool);
    if (connection) {
        mcr_stats_add(pool->service->stats, MCR_STAT_CONNECTIONS, 1);
        mcr_stats_add(pool->service->stats, MCR_STAT_ACCEPTED, 1);
        return open_in(pool, connection, fd, front);
    }
    mcr_stats_add(pool->service->stats, MCR_STAT_REFUSED, 1);
    mcr_log_limited(&pool->full_log, "answered EIN: all %zu connections are in use; raise -c",
                    pool->size - MCR_OVERFLOW_SLOTS);
    if (may_overflow)
        return open_in(pool, take_overflow_slot(pool), fd, front);
    say_full(pool, fd, front);
    close(fd);
    return NULL;
}

void mcr_connections_set_companion(struct mcr_connections *pool,
                                   const struct mcr_companion *companion)
{
    pool->companion = companion;
}

size_t mcr_connections_size(const struct mcr_connections *pool)
{
    return pool->size;
}

size_t mcr_connections_slot_of(const struct mcr_session *session)
{
    const struct mcr_connection *connection = (const struct mcr_connection *)session;
    return (size_t)(connection - connection->pool->slots);
}

void mcr_connections_tick(struct mcr_connections *pool)
{
    mcr_workers_tick(pool);
    int64_t now = mcr_clock_steady();
    for (struct mcr_connection *slot = pool->slots; slot < pool->slots + MCR_OVERFLOW_SLOTS; slot++)
        if (slot->fd >= 0 && slot->session.accepted_at < now - OVERFLOW_TIME_MAX)
            end_overflow(slot);
    int64_t too_old = now - AUTH_TIME_MAX;
    for (struct mcr_connection *oldest;
         (oldest = TAILQ_FIRST(&pool->awaiting_auth)) && oldest->session.accepted_at < too_old;)
        mcr_connection_close(oldest);
}

void mcr_connections_stop(struct mcr_connections *pool)
{
    pool->is_stopping = true;
}

bool mcr_connections_have_output(const struct mcr_connections *pool)
{
    return pool->backlog > 0 || pool->worker_count > 0 ||
           !TAILQ_EMPTY(&pool->paused[MCR_PAUSE_CHILD]);
}

struct mcr_connections *mcr_connections_new(struct event_base *base, struct mcr_service *service,
                                            size_t size, size_t buffer_bytes_max)
{
    struct mcr_connections *pool = calloc(1, sizeof *pool);
    struct mcr_connection *slots = calloc(MCR_OVERFLOW_SLOTS + size, sizeof *slots);
    char *states = calloc(MCR_OVERFLOW_SLOTS + size, service->state_size);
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
    pool->size = MCR_OVERFLOW_SLOTS + size;
    while (pool->slots_used < MCR_OVERFLOW_SLOTS)
        slots[pool->slots_used++].fd = -1;
    pool->buffer_bytes_max = buffer_bytes_max;
    TAILQ_INIT(&pool->free);
    TAILQ_INIT(&pool->heavy);
    TAILQ_INIT(&pool->sending);
    TAILQ_INIT(&pool->awaiting_auth);
    for (size_t i = 0; i < MCR_COUNT(pool->paused); i++)
        TAILQ_INIT(&pool->paused[i]);
    mcr_stats_set(service->stats, MCR_STAT_MAX_CONNECTIONS, size);
    mcr_stats_set(service->stats, MCR_STAT_MAX_CLIENT_MEMORY, buffer_bytes_max);
    mcr_workers_init(pool);
    service->name_peer = name_peer;
    service->wake = wake;
    return pool;
}

void mcr_connections_free(struct mcr_connections *pool)
{
    if (!pool)
        return;
    pool->is_stopping = true;
    for (size_t i = 0; i < pool->slots_used; i++)
        if (pool->slots[i].fd >= 0)
            mcr_connection_close(&pool->slots[i]);
    for (size_t i = 0; i < pool->spare_count; i++)
        mcr_buffer_free(&pool->spares[i]);
    event_del(&pool->worker_timer);
    free(pool->slots);
    free(pool->states);
    free(pool);
}
