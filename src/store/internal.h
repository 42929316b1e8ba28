/* The store as the files of this folder see it. */
#ifndef MCR_STORE_INTERNAL_H
#define MCR_STORE_INTERNAL_H

#include "store/deadlines.h"
#include "store/indexes/orders.h"
#include "store/names/names.h"
#include "store/skew.h"

/* Every key with a deadline is a counter or a branch. */
struct mcr_store {
    struct mcr_tree counters; /* first, for in_place.h */
    struct mcr_write_run counter_writes;
    struct mcr_names names;
    int64_t now;
    int64_t latest_time;
    int64_t skew;
    struct mcr_boot_clock boot_clock;
    uint64_t flags;
    int64_t expiry_to_report;
    uint64_t expired;
    struct mcr_deadlines deadlines;
    struct mcr_orders orders;
    struct mcr_position position;
    unsigned trees_swept; /* by the present round of defragmenting */
    struct mcr_sweep sweep;
    bool has_swept_indexes;
    struct mcr_names_sweep names_sweep;
    unsigned lookup_depth; /* a removed key's deadlines are looked up down to this; see removal.c */
};

/* Whether a branch has something that it keeps only for as long as a counter under it lives. */
MCR_INLINE bool mcr_store_has_attachment(struct mcr_store *store, struct mcr_key branch)
{
    return mcr_deadlines_get(&store->deadlines, branch) || mcr_orders_get(&store->orders, branch);
}

#endif
