/* The store's time. It runs on a clock that nobody can set, and notes when the wall clock is. */
#ifndef MCR_EXEC_TIMEKEEPER_H
#define MCR_EXEC_TIMEKEEPER_H

#include "base/clock.h"
#include "exec/context.h"

struct mcr_timekeeper {
    int64_t offset; /* of the store's time from the elapsed time */
    int64_t skew;   /* the last that was logged; the store's follows once it is journalled */
    uint64_t boot;
};

struct mcr_clocks mcr_read_clocks(void);

/* Finds out the time of a store that was loaded, and logs what has expired by then. */
void mcr_timekeeper_start(struct mcr_timekeeper *keeper, struct mcr_store *store);

MCR_INLINE int64_t mcr_timekeeper_now(const struct mcr_timekeeper *keeper)
{
    return mcr_clock_elapsed_ms() + keeper->offset;
}

/* Call a few times a second, between requests. Logs and journals a step of the wall clock. */
void mcr_timekeeper_check(struct mcr_timekeeper *keeper, struct mcr_context *context);

#endif
