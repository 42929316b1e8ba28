#include "exec/slices.h"

#define PASS_TIME MCR_MILLISECOND
#define SYNCED_PASS_TIME_MAX (10 * MCR_MILLISECOND)
#define TURN_TIME (MCR_MILLISECOND / 2)

void mcr_slices_begin_pass(struct mcr_slices *slices, bool is_contended)
{
    slices->is_contended = is_contended;
    slices->pass_is_over = false;
    slices->pass_ends_at = 0;
}

void mcr_slices_begin_turn(struct mcr_slices *slices)
{
    slices->turn_ends_at = 0;
}

bool mcr_slices_have_time(const struct mcr_slices *slices)
{
    return !slices->is_contended && !slices->pass_is_over;
}

bool mcr_slices_lengthen_turn(struct mcr_slices *slices, bool has_queued)
{
    if (slices->turn_ends_at)
        return true;
    if (!has_queued && !mcr_slices_have_time(slices))
        return false;
    int64_t now = mcr_clock_steady();
    if (!slices->pass_ends_at)
        slices->pass_ends_at = now + MAX(PASS_TIME, slices->synced_pass_time);
    if (now >= slices->pass_ends_at) {
        slices->pass_is_over = true;
        return false;
    }
    slices->turn_ends_at = now + TURN_TIME;
    return true;
}

bool mcr_slices_turn_is_over(const struct mcr_slices *slices)
{
    return slices->turn_ends_at && mcr_clock_steady() >= slices->turn_ends_at;
}

void mcr_slices_count_sync(struct mcr_slices *slices, int64_t duration)
{
    slices->synced_pass_time = MIN(4 * duration, SYNCED_PASS_TIME_MAX);
}
