/* What the Redis front parses: one command, or the start of a transaction's commands. */
#ifndef MCR_PROTOCOL_REDIS_MESSAGE_H
#define MCR_PROTOCOL_REDIS_MESSAGE_H

#include "protocol/redis/commands.h"

enum mcr_redis_kind {
    MCR_REDIS_COMMAND,
    MCR_REDIS_QUEUED,
    MCR_REDIS_BLANK,
    MCR_REDIS_TURNED_AWAY, /* the pool of connections is full */
    MCR_REDIS_UNSOUND,     /* this and the next five doom a transaction */
    MCR_REDIS_UNAUTHENTICATED,
    MCR_REDIS_FORBIDDEN, /* to a reader */
    MCR_REDIS_UNQUEUEABLE,
    MCR_REDIS_REFUSED, /* as it was queued */
    MCR_REDIS_NO_ROOM,
    MCR_REDIS_NOT_RESP /* the call's refusal says why */
};

struct mcr_redis_message {
    struct mcr_message base;
    enum mcr_redis_kind kind;
    struct mcr_redis_entry *entry;
    struct mcr_redis_call call;
    size_t queued_levels; /* what a queued command will take of a batch, beside its declarations */
};

#endif
