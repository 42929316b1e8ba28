#include "store/skew.h"

#include "store/internal.h"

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
    return MAX(wall - store->skew, store->latest_time);
}
