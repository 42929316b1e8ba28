/* The store as the files of this folder see it. */
#ifndef MCR_STORE_INTERNAL_H
#define MCR_STORE_INTERNAL_H

#include "store/deadlines.h"
#include "store/names/names.h"
#include "store/store.h"

/* Every key with a deadline is a counter or a branch. */
struct mcr_store {
    struct mcr_tree counters;
    struct mcr_names names;
    struct mcr_pending *pending; /* the oldest removal that has yet to be carried out */
    struct mcr_pending *last_pending;
    uint64_t removals_left_pending; /* ever */
    int64_t now;
    int64_t latest_time;
    int64_t skew;
    int64_t expiry_to_report;
    uint64_t expired;
    struct mcr_deadlines deadlines;
    struct mcr_position position;
    unsigned trees_swept; /* by the present round of defragmenting */
    struct mcr_sweep sweep;
    struct mcr_names_sweep names_sweep;
};

#endif
