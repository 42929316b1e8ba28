/* Expiring keys, for the files of this folder. */
#ifndef MCR_STORE_EXPIRY_H
#define MCR_STORE_EXPIRY_H

#include "store/internal.h"

/* Whether any key may have expired and not yet been removed. */
MCR_INLINE bool mcr_expiry_is_due(const struct mcr_store *store)
{
    return store->deadlines.earliest <= store->now;
}

/* Removes a key that has expired. False if it must wait; see mcr_cover_allows_removal. */
MCR_CHECKED bool mcr_expiry_remove(struct mcr_store *store, struct mcr_key key, bool cannot_wait);

#endif
