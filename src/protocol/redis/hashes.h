/* What hashes share with sorted sets, whose members lie where a hash's fields do. */
#ifndef MCR_PROTOCOL_REDIS_HASHES_H
#define MCR_PROTOCOL_REDIS_HASHES_H

#include "protocol/redis/keyspace.h"

/* Whether the nth declared field exists. If not, its value is 0. */
MCR_INLINE bool mcr_redis_read_field(struct mcr_redis_call *call, size_t nth,
                                     struct mcr_amount *value)
{
    return mcr_store_read_amount(call->context->store, mcr_redis_cursor(call, nth), value) ==
           MCR_COUNTER;
}

/* On false, these have answered that the key is not of the type that the command is for. */

/* For a command that has declared fields. `type` is what its key holds now. */
MCR_CHECKED bool mcr_redis_may_read_fields(struct mcr_redis_call *call);
MCR_CHECKED bool mcr_redis_may_write_fields(struct mcr_redis_call *call, enum mcr_redis_type *type);

/* For a command whose nth declaration is a whole key, which may be missing. */
MCR_CHECKED bool mcr_redis_find_fields(struct mcr_redis_call *call, size_t nth,
                                       struct mcr_redis_item *item);

#endif
