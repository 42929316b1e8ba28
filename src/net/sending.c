/* Sending replies, and the cap on all clients' buffers together. */
#include <errno.h>
#include <sys/socket.h>

#include "base/pages.h"
#include "net/connection.h"

enum {
    SMALL_SEND_MAX = 4 << 10,
    SPARE_SIZE_MAX = 4 << 10,
    SEND_MAX = 256 << 10,
    MOVE_MAX = 256 << 10,     /* unsent bytes that are moved to the front of their buffer */
    BIG_SENDS_MAX = 256 << 10 /* bytes in one call of mcr_connections_send; the rest waits */
};

static size_t unsent(const struct mcr_connection *connection)
{
    return connection->released - connection->sent;
}

/* Lets all the new output leave, unless a companion holds some back. */
static void release(struct mcr_connection *connection)
{
    const struct mcr_companion *companion = connection->pool->companion;
    size_t count = connection->session.output.length - connection->released;
    if (companion)
        count = companion->release(companion->owner, &connection->session, count);
    connection->released += count;
}

static void drop_sent(struct mcr_connection *connection)
{
    struct mcr_connections *pool = connection->pool;
    struct mcr_buffer *output = &connection->session.output;
    if (connection->sent == output->length && output->capacity > 0 &&
        output->capacity <= SPARE_SIZE_MAX && pool->spare_count < MCR_SPARES_MAX) {
        output->length = 0;
        pool->spares[pool->spare_count++] = *output;
        *output = (struct mcr_buffer){0};
    } else {
        mcr_buffer_drop_front(output, connection->sent);
    }
}

/* Sends what the socket takes without waiting. False if the peer is gone. */
static bool advance(struct mcr_connection *connection)
{
    struct mcr_buffer *output = &connection->session.output;
    if (unsent(connection) > 0) {
        ssize_t count =
            send(connection->fd, output->data + connection->sent,
                 MIN(unsent(connection), (size_t)SEND_MAX), MSG_NOSIGNAL | MSG_DONTWAIT);
        if (count < 0 && errno != EAGAIN && errno != EINTR)
            return false;
        connection->sent += (size_t)MAX(count, 0);
    }
    if (connection->sent >= 2 * MCR_HUGE_PAGE) {
        /* Freeing all of a huge reply at its end would make the other clients wait. */
        mcr_pages_release(output->data + connection->sent - 2 * MCR_HUGE_PAGE, 2 * MCR_HUGE_PAGE);
    }
    if (output->length - connection->sent <= MIN(connection->sent, (size_t)MOVE_MAX)) {
        connection->released -= connection->sent;
        drop_sent(connection);
        connection->sent = 0;
    }
    return unsent(connection) == 0 || event_add(&connection->writable, NULL) == 0;
}

static void weigh(struct mcr_connection *connection)
{
    struct mcr_connections *pool = connection->pool;
    struct mcr_session *session = &connection->session;
    size_t bytes = connection->input.capacity + mcr_session_bytes(session);
    pool->buffer_bytes += bytes - session->buffer_bytes;
    session->buffer_bytes = bytes;
    pool->backlog += session->output.length - connection->backlog;
    connection->backlog = session->output.length;
}

static void send_output(struct mcr_connection *connection)
{
    enum mcr_pause pause = connection->pause;
    bool is_ending = connection->session.is_ending;
    if (connection->session.is_dropped || !advance(connection)) {
        mcr_connection_close(connection);
        return;
    }
    weigh(connection);
    if (pause == MCR_PAUSE_FLUSH || connection->worker)
        return;
    if (is_ending && !connection->backlog)
        mcr_connection_close(connection);
    else if (pause == MCR_PAUSE_RETRY || pause == MCR_PAUSE_CHILD)
        return;
    else if (is_ending || mcr_connection_is_backed_up(connection))
        mcr_connection_pause(connection, MCR_PAUSE_OUTPUT);
    else if (pause == MCR_PAUSE_OUTPUT)
        mcr_connection_pause(connection, MCR_PAUSE_TURN);
}

static void evict_largest(struct mcr_connections *pool)
{
    struct mcr_connection *largest = pool->slots;
    for (size_t i = 1; i < pool->slots_used; i++)
        if (pool->slots[i].session.buffer_bytes > largest->session.buffer_bytes)
            largest = &pool->slots[i];
    char peer[MCR_PEER_NAME_SIZE];
    pool->service->name_peer(&largest->session, peer);
    mcr_log_limited(&pool->eviction_log,
                    "closing the connection from %s, which holds %zu bytes: clients' buffers have "
                    "reached --max-client-memory",
                    peer, largest->session.buffer_bytes);
    mcr_stats_add(pool->service->stats, MCR_STAT_EVICTED, 1);
    mcr_connection_close(largest);
}

void mcr_connections_send(struct mcr_connections *pool)
{
    const struct mcr_connection *last = TAILQ_LAST(&pool->sending, mcr_queue);
    if (!last)
        return;
    struct mcr_stats *stats = pool->service->stats;
    int64_t now = mcr_clock_steady();
    size_t big_bytes = 0;
    for (bool more = true; more;) {
        struct mcr_connection *connection = TAILQ_FIRST(&pool->sending);
        struct mcr_session *session = &connection->session;
        more = connection != last;
        mcr_stats_count_latency(stats, now - session->read_at, session->answered);
        session->answered = 0;
        release(connection);
        bool is_big = unsent(connection) > SMALL_SEND_MAX;
        if (is_big && big_bytes >= BIG_SENDS_MAX) {
            weigh(connection);
            mcr_connection_touch(connection);
            continue;
        }
        if (is_big)
            big_bytes += MIN(unsent(connection), (size_t)SEND_MAX);
        mcr_connection_move(connection, MCR_BY_OUTPUT, NULL);
        send_output(connection);
    }
    while (pool->buffer_bytes > pool->buffer_bytes_max)
        evict_largest(pool);
    mcr_stats_set(stats, MCR_STAT_CLIENT_MEMORY, pool->buffer_bytes);
}
