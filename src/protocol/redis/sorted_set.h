/* Reading a sorted set in order. It is a hash whose branch the store has marked as sorted. */
#ifndef MCR_PROTOCOL_REDIS_SORTED_SET_H
#define MCR_PROTOCOL_REDIS_SORTED_SET_H

#include "protocol/redis/hashes.h"

/* It is valid until the store changes or another is opened, and must not be copied. */
struct mcr_redis_sorted_set {
    struct mcr_redis_item item;
    struct mcr_sorted members; /* of a missing key, only its count of 0 may be used */
};

/* Opens the set at the nth declared key. On false it has answered with an error. */
MCR_CHECKED bool mcr_redis_open_sorted_set(struct mcr_redis_call *call, size_t nth,
                                           struct mcr_redis_sorted_set *set);

/* Makes a sorted set of the new branch above a member that has just been written. */
void mcr_redis_mark_sorted_set(struct mcr_redis_call *call, struct mcr_cursor *member);

#endif
