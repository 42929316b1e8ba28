/* A walk over the Redis keys of one database, among all the counters of the store. */
#ifndef MCR_PROTOCOL_REDIS_WALK_H
#define MCR_PROTOCOL_REDIS_WALK_H

#include "protocol/redis/keyspace.h"
#include "protocol/redis/paging.h"

/* Is given each key once, with its closing level if it has one. A sorted set comes as a hash. */
typedef void mcr_redis_visitor(struct mcr_redis_page *page, struct mcr_key key,
                               enum mcr_redis_type type);

/* True shows, without a walk, that a database is empty, whatever native counters there are. */
bool mcr_redis_has_no_keys(const struct mcr_redis_call *call, unsigned database);

/*
 * Goes on from the page's last key, and counts in the page the keys that it sees. It leaves out
 * some that the page's glob cannot match. `visit` may be NULL. True if it has reached the end.
 */
bool mcr_redis_walk(struct mcr_redis_page *page, unsigned database, mcr_redis_visitor *visit);

/* The same without a visitor. It is quick while the store has no names. */
bool mcr_redis_count_keys(struct mcr_redis_page *page, unsigned database);

#endif
