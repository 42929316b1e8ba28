/* The store as the files of this folder see it. */
#ifndef MCR_STORE_INTERNAL_H
#define MCR_STORE_INTERNAL_H

#include <sys/queue.h>

#include "store/deadlines.h"
#include "store/names/names.h"
#include "store/store.h"

/* The pending removals by their stems: the single numbers and names that their patterns start with.
 */
struct mcr_stems {
    LIST_HEAD(mcr_stem_list, mcr_pending) lists[256]; /* by a stem's hash */
    unsigned longest;
};

/* Every key with a deadline is a counter or a branch. */
struct mcr_store {
    struct mcr_tree counters;
    struct mcr_write_run counter_writes;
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
    struct mcr_stems stems;
};

#endif
