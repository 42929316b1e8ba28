#include "store/kinds.h"

#include "store/store.h"

#define BUCKET_MIN (INT64_C(1) << 25)

/* It changes the counters' tree, and not the one that is being walked. */
static bool tag_rows(void *store, const struct mcr_rows *deadlines)
{
    for (unsigned i = 0; i < deadlines->count; i++) {
        struct mcr_entry entry;
        struct mcr_amount value;
        struct mcr_cursor cursor = {.key = mcr_rows_get(deadlines, i, entry.levels, &entry.value)};
        if (mcr_store_read_stored(store, &cursor, &value) == MCR_COUNTER &&
            value.whole >= BUCKET_MIN && value.fraction == 0)
            mcr_store_write_amount(store, &cursor,
                                   (struct mcr_amount){value.whole, MCR_OLD_COUNTER_TAG});
    }
    return true;
}

void mcr_store_tag_old_counters(struct mcr_store *store)
{
    mcr_store_scan_deadlines(store, tag_rows, store);
}
