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

int64_t mcr_store_time_at(const struct mcr_store *store, int64_t wall)
{
    int64_t time = wall - store->skew;
    return time < store->latest_time - TOLERANCE_MS ? store->latest_time : MAX(time, 0);
}
