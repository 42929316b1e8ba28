/*
 * Whether a key such as 1-123 in database 0 is that native key, or a text key like any other. The
 * choice is a flag of the store, so it is saved with the data and replicas follow it.
 */
#ifndef MCR_PROTOCOL_REDIS_NUMERIC_KEYS_H
#define MCR_PROTOCOL_REDIS_NUMERIC_KEYS_H

#include "disk/database.h"

MCR_INLINE bool mcr_redis_has_numeric_keys(const struct mcr_database *database)
{
    return mcr_store_flags(mcr_database_store(database)) & MCR_STORE_NUMERIC_KEYS;
}

/* Notes what --redis-numeric-keys asks for. */
void mcr_redis_want_numeric_keys(bool wanted);

/*
 * Call between requests, when the daemon begins to take writes or to follow a primary. Only the
 * first call counts, so that a failover never changes what keys mean.
 */
void mcr_redis_settle_numeric_keys(struct mcr_database *database, bool is_primary);

#endif
