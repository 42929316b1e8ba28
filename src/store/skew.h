/*
 * How the store's time relates to the machine's clocks. It starts as the wall clock's, but does not
 * follow when that clock is set, so a lifetime is always as long as was asked. The files keep both
 * relations, to tell how much time has passed while no daemon ran.
 */
#ifndef MCR_STORE_SKEW_H
#define MCR_STORE_SKEW_H

#include "store/store.h"

MCR_INLINE bool mcr_skew_is_sound(int64_t skew)
{
    return skew >= -MCR_TIME_MAX && skew <= MCR_TIME_MAX;
}

/* How far the wall clock is ahead, in ms. */
int64_t mcr_store_skew(const struct mcr_store *store);
void mcr_store_set_skew(struct mcr_store *store, int64_t skew);

/* The relation to the clock that nobody can set, which holds until the machine restarts. */
struct mcr_boot_clock {
    uint64_t boot;  /* 0 if it is not known */
    int64_t offset; /* of the store's time from the time since that boot */
};

struct mcr_boot_clock *mcr_store_boot_clock(struct mcr_store *store);

/* What the machine's clocks show at one moment. */
struct mcr_clocks {
    int64_t wall;
    int64_t elapsed;
    uint64_t boot;
};

/* Whether the store was last in use during this boot, so that its time is known for certain. */
bool mcr_store_knows_boot(const struct mcr_store *store, struct mcr_clocks clocks);

/* The time of a store that has been loaded. Where that is in doubt, it is the earlier one. */
int64_t mcr_store_time_at(const struct mcr_store *store, struct mcr_clocks clocks);

#endif
