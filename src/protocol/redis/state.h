/* What the Redis front remembers about one client. */
#ifndef MCR_PROTOCOL_REDIS_STATE_H
#define MCR_PROTOCOL_REDIS_STATE_H

#include "protocol/session.h"

struct mcr_transaction {
    struct mcr_buffer queue; /* the commands as they were sent */
    size_t count;
    size_t native_commands; /* what they take of a batch */
    size_t levels;
    size_t native_bytes;   /* of its native requests, whose names may have to be copied */
    size_t most_words;     /* of one command */
    unsigned database;     /* as the queued commands leave it */
    bool has_numeric_keys; /* when it began */
    bool is_open;
    bool is_doomed;
};

/* The types of CLIENT KILL and CLIENT LIST. */
enum mcr_redis_client_type {
    MCR_REDIS_NORMAL_CLIENT,
    MCR_REDIS_PUBSUB_CLIENT,
    MCR_REDIS_REPLICA_CLIENT
};

struct mcr_redis_state {
    bool speaks_resp3;
    unsigned database;
    enum mcr_redis_client_type type;
    char *name;            /* NULL until the client gives one */
    size_t checked_length; /* how much of an unfinished command is known to be sound */
    size_t unchecked_words;
    struct mcr_transaction transaction;
};

MCR_INLINE struct mcr_redis_state *mcr_redis_state(const struct mcr_session *session)
{
    return session->state;
}

#endif
