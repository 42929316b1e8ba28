#include "store/skew.h"

#include "store/internal.h"

enum {
    TOLERANCE_MS = 60000
};

int64_t mcr_store_skew(const struct mcr_store *store)
{
    return store->skew;
}

void mcr_store_set_skew(struct mcr_store *store, int64_t skew)
{
    store->skew = skew;
}

struct mcr_boot_clock *mcr_store_boot_clock(struct mcr_store *store)
{
    return &store->boot_clock;
}

/* A clock that gives a time well before one that the store has had is wrong. */
static bool is_possible(const struct mcr_store *store, int64_t time)
{
    return time >= store->latest_time - TOLERANCE_MS;
}

bool mcr_store_knows_boot(const struct mcr_store *store, struct mcr_clocks clocks)
{
    return clocks.boot != 0 && clocks.boot == store->boot_clock.boot &&
           is_possible(store, clocks.elapsed + store->boot_clock.offset);
}

int64_t mcr_store_time_at(const struct mcr_store *store, struct mcr_clocks clocks)
{
    if (mcr_store_knows_boot(store, clocks))
        return clocks.elapsed + store->boot_clock.offset;
    int64_t time = clocks.wall - store->skew;
    /* A wall clock that was behind may have been corrected since. */
    if (is_possible(store, clocks.wall))
        time = MIN(time, clocks.wall);
    return is_possible(store, time) ? MAX(time, 0) : store->latest_time;
}
