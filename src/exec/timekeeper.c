#include "exec/timekeeper.h"

#include <stdlib.h>

#include "store/skew.h"

enum {
    /* NTP slews both clocks alike, so only steps add up to this. */
    STEP_MIN_MS = 100
};

struct reading {
    int64_t elapsed;
    int64_t wall;
};

/* Being preempted between the two would look like a step. */
static struct reading read_both_clocks(void)
{
    struct reading reading;
    do {
        reading.elapsed = mcr_clock_elapsed_ms();
        reading.wall = mcr_clock_wall_ms();
    } while (llabs(mcr_clock_elapsed_ms() - reading.elapsed) > 1);
    return reading;
}

void mcr_timekeeper_start(struct mcr_timekeeper *keeper, const struct mcr_store *store)
{
    struct reading now = read_both_clocks();
    keeper->offset = mcr_store_time_at(store, now.wall) - now.elapsed;
    keeper->skew = mcr_store_skew(store);
}

/* With no room in the journal, the next check tries again. */
static void record_skew(struct mcr_context *context, int64_t skew)
{
    struct mcr_error error;
    struct mcr_change change = {.kind = MCR_CHANGE_SKEW, .number = mcr_zigzag(skew)};
    if (mcr_journal_is_behind(context->journal) ||
        !mcr_journal_reserve(context->journal, mcr_change_size_max(0), &error))
        return;
    mcr_change_apply(context->store, &change, NULL);
    mcr_journal_add(context->journal, change);
}

void mcr_timekeeper_check(struct mcr_timekeeper *keeper, struct mcr_context *context)
{
    struct reading now = read_both_clocks();
    int64_t skew = now.wall - (now.elapsed + keeper->offset);
    int64_t step = skew - keeper->skew;
    if (llabs(step) >= STEP_MIN_MS) {
        mcr_log(
            LOG_WARNING,
            "the wall clock was set %s by %.1f s; every key keeps the lifetime that it had left",
            step > 0 ? "ahead" : "back", (double)llabs(step) / 1000);
        mcr_stats_add(context->stats, MCR_STAT_CLOCK_STEPS, 1);
        keeper->skew = skew;
    }
    if (keeper->skew != mcr_store_skew(context->store))
        record_skew(context, keeper->skew);
}
