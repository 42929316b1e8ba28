/*
 * How the loop shares its time. A pass gives each client at most one turn. A short turn, of a few
 * commands on keys, is always granted. Long turns, for scans and big batches, share about a
 * millisecond of each pass.
 */
#ifndef MCR_EXEC_SLICES_H
#define MCR_EXEC_SLICES_H

#include "base/clock.h"
#include "base/compiler.h"

/* All zeros is ready for use. The times are on the steady clock. */
struct mcr_slices {
    bool is_contended;
    bool pass_is_over;
    int64_t synced_pass_time; /* a pass may take this long, since its sync is slow */
    int64_t pass_ends_at;     /* 0 until its first long turn */
    int64_t turn_ends_at;     /* 0 in a short turn */
};

/* `is_contended` says that clients are queuing for long turns, which others must not overtake. */
void mcr_slices_begin_pass(struct mcr_slices *slices, bool is_contended);

/* A turn starts short. */
void mcr_slices_begin_turn(struct mcr_slices *slices);

/* Makes it a long one. False if this pass has no time for that. */
MCR_CHECKED bool mcr_slices_lengthen_turn(struct mcr_slices *slices, bool has_queued);

/* False once long turns are known to be unavailable to a client that has not queued. */
bool mcr_slices_have_time(const struct mcr_slices *slices);

bool mcr_slices_turn_is_over(const struct mcr_slices *slices);

/* Where each pass ends in a sync, passes much shorter than that would only add to the syncs. */
void mcr_slices_count_sync(struct mcr_slices *slices, int64_t duration);

#endif
