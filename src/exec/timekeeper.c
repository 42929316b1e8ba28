#include "exec/timekeeper.h"

#include <inttypes.h>
#include <stdlib.h>

enum {
    /* NTP slews both clocks alike, so only steps add up to this. */
    STEP_MIN_MS = 100
};

/* Being preempted between the two would look like a step. */
static struct mcr_clocks read_both_clocks(void)
{
    struct mcr_clocks clocks = {0};
    do {
        clocks.elapsed = mcr_clock_elapsed_ms();
        clocks.wall = mcr_clock_wall_ms();
    } while (llabs(mcr_clock_elapsed_ms() - clocks.elapsed) > 1);
    return clocks;
}

struct mcr_clocks mcr_read_clocks(void)
{
    struct mcr_clocks clocks = read_both_clocks();
    clocks.boot = mcr_clock_boot();
    return clocks;
}

void mcr_timekeeper_start(struct mcr_timekeeper *keeper, struct mcr_store *store)
{
    struct mcr_clocks clocks = mcr_read_clocks();
    int64_t now = mcr_store_time_at(store, clocks);
    *keeper = (struct mcr_timekeeper){now - clocks.elapsed, mcr_store_skew(store), clocks.boot};
    uint64_t due = mcr_store_count_due(store, now);
    if (due > 0)
        mcr_log(LOG_NOTICE, "%" PRIu64 " deadlines have passed while the daemon was stopped, %s",
                due,
                mcr_store_knows_boot(store, clocks) ? "by the kernel's own clock"
                                                    : "if the wall clock is right");
    *mcr_store_boot_clock(store) = (struct mcr_boot_clock){keeper->boot, keeper->offset};
}

/* A replica's time is its primary's. Small changes are jitter, and are not worth a write. */
static void track_boot_clock(const struct mcr_timekeeper *keeper, struct mcr_context *context)
{
    struct mcr_boot_clock *kept = mcr_store_boot_clock(context->store);
    int64_t offset = context->borrows_time ? context->now - mcr_clock_elapsed_ms() : keeper->offset;
    if (kept->boot != keeper->boot || llabs(offset - kept->offset) >= STEP_MIN_MS)
        *kept = (struct mcr_boot_clock){keeper->boot, offset};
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
    track_boot_clock(keeper, context);
    if (context->borrows_time)
        return;
    struct mcr_clocks now = read_both_clocks();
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
