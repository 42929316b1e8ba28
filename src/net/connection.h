/* What the files of the connection pool share. Other code uses connections.h. */
#ifndef MCR_NET_CONNECTION_H
#define MCR_NET_CONNECTION_H

#include <event2/event_struct.h>

#include "base/queue.h"
#include "net/connections.h"

enum {
    MCR_READ_SIZE = 64 << 10,
    MCR_SPARES_MAX = 64,
    MCR_OVERFLOW_SLOTS = 16 /* the first ones, which are used in turn while the others are full */
};

/* A connection is in at most one queue of each kind. */
enum mcr_queue_kind {
    MCR_BY_PAUSE, /* also the queue of free slots */
    MCR_BY_OUTPUT,
    MCR_BY_AGE,
    MCR_QUEUE_KINDS
};

TAILQ_HEAD(mcr_queue, mcr_connection);

struct mcr_connection {
    struct mcr_session session; /* first, so that the service's hooks find the connection */
    struct mcr_connections *pool;
    int fd; /* -1 in a free slot */
    enum mcr_pause pause;
    bool is_watched;           /* `readable` is pending */
    bool has_unread;           /* its last read was cut short, to spare a full pass */
    bool is_heavy;             /* its last long turn used all its time */
    struct mcr_buffer input;   /* what was read and not yet answered */
    size_t sent;               /* of the session's output */
    size_t released;           /* how much of that output may be sent */
    size_t backlog;            /* its share of the pool's */
    struct mcr_worker *worker; /* the one that owes it a reply, if any */
    struct mcr_queue *queues[MCR_QUEUE_KINDS];
    TAILQ_ENTRY(mcr_connection) links[MCR_QUEUE_KINDS];
    struct event readable;
    struct event writable;
};

/* The daemon's side of a child process. */
struct mcr_worker {
    struct mcr_connections *pool;
    struct mcr_child *child;  /* NULL in a free slot */
    struct mcr_queue clients; /* in the order in which it answers them */
    int64_t busy_since;       /* with the first of them */
    size_t reply_left;        /* 0 until the reply's length has come */
    bool is_throttled;
    struct event readable;
};

struct mcr_connections {
    struct event_base *base;
    struct mcr_service *service;
    const struct mcr_companion *companion; /* usually NULL */
    struct mcr_connection *slots;
    char *states; /* for each slot, room for its front's state */
    size_t size;
    size_t slots_used; /* the others have never been touched, and cost no memory */
    size_t overflows;
    uint64_t last_id;
    size_t backlog;      /* bytes of replies that the sockets have not taken */
    size_t buffer_bytes; /* of all clients */
    size_t buffer_bytes_max;
    int64_t pass_started; /* 0 until something is read */
    bool pass_is_for_fork;
    bool heavy_go_first;
    bool is_stopping;
    struct mcr_buffer spares[MCR_SPARES_MAX]; /* small, empty reply buffers, to save allocating */
    size_t spare_count;
    struct mcr_queue free;
    struct mcr_queue paused[MCR_PAUSES];
    struct mcr_queue heavy; /* those paused for a turn that are likely to use all of it */
    struct mcr_queue sending;
    struct mcr_queue awaiting_auth;
    struct mcr_worker workers[MCR_CHILDREN_MAX];
    unsigned worker_count;
    struct event worker_timer;
    struct mcr_log_limit full_log;
    struct mcr_log_limit eviction_log;
    struct mcr_log_limit worker_log;
    char
        input[MCR_READ_SIZE + MCR_PADDING]; /* shared, so that an idle connection needs no buffer */
};

/* Moves a connection to the end of a queue, or out of any with NULL. */
MCR_INLINE void mcr_connection_move(struct mcr_connection *connection, enum mcr_queue_kind kind,
                                    struct mcr_queue *queue)
{
    if (connection->queues[kind])
        TAILQ_REMOVE(connection->queues[kind], connection, links[kind]);
    connection->queues[kind] = queue;
    if (queue)
        TAILQ_INSERT_TAIL(queue, connection, links[kind]);
}

/* Has the next mcr_connections_send look at it: to send, to weigh its buffers, or to close it. */
MCR_INLINE void mcr_connection_touch(struct mcr_connection *connection)
{
    mcr_connection_move(connection, MCR_BY_OUTPUT, &connection->pool->sending);
}

/* connections.c */

void mcr_connection_close(struct mcr_connection *connection);

/* A paused connection is not read, so its input cannot grow. */
void mcr_connection_pause(struct mcr_connection *connection, enum mcr_pause pause);

/* Whether it must read some of its replies before it gets more. */
bool mcr_connection_is_backed_up(const struct mcr_connection *connection);

#endif
