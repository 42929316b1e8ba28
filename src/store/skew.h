/*
 * The store's time starts as the wall clock's, but does not follow when that clock is set. So a
 * lifetime is always as long as was asked. The skew is how far the wall clock is ahead, in ms; it
 * is saved with the store, to tell how much time has passed while no daemon ran.
 */
#ifndef MCR_STORE_SKEW_H
#define MCR_STORE_SKEW_H

#include "store/store.h"

MCR_INLINE bool mcr_skew_is_sound(int64_t skew)
{
    return skew >= -MCR_TIME_MAX && skew <= MCR_TIME_MAX;
}

int64_t mcr_store_skew(const struct mcr_store *store);
void mcr_store_set_skew(struct mcr_store *store, int64_t skew);

/*
 * The store's time when the wall clock shows `wall`. If that is over a minute before the latest
 * time that the store has had, the clock is taken to be wrong, and the answer is that latest time.
 */
int64_t mcr_store_time_at(const struct mcr_store *store, int64_t wall);

#endif
