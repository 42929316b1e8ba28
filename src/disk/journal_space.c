#include "disk/journal_space.h"

#include "disk/file.h"
#include "disk/format/frame.h"
#include "disk/format/layout.h"

enum {
    RESERVE_STEP_MIN = 64 << 10,
    RESERVE_STEP_MAX = 4 << 20,
    ZEROING_STEP = 64 << 10,
    EVICTION_STEP = 4 << 20,
};

bool mcr_journal_space_reserve(struct mcr_journal_space *space, int fd, uint64_t length,
                               uint64_t needed)
{
    uint64_t step = MIN(MAX(length / 4, RESERVE_STEP_MIN), RESERVE_STEP_MAX);
    /* A nearly full disk may still have room for just this request. */
    const uint64_t ends[] = {roundup(needed + step, RESERVE_STEP_MIN), needed};
    for (size_t i = 0; i < MCR_COUNT(ends); i++) {
        if (mcr_file_reserve(fd, space->reserved, ends[i] - space->reserved)) {
            space->reserved = ends[i];
            return true;
        }
        space->was_refused = true;
    }
    return false;
}

void mcr_journal_space_trim(struct mcr_journal_space *space, int fd, uint64_t needed)
{
    if (space->reserved > needed && mcr_file_truncate(fd, needed))
        space->reserved = needed;
}

/*
 * Writes zeros over the next stretch of reserved space. The kernel then caches that stretch as one
 * large page, which costs half as much to fill, sync and free as the small pages that frames get.
 */
bool mcr_journal_space_zero_ahead(struct mcr_journal_space *space, int fd, uint64_t length)
{
    static char zeros[ZEROING_STEP];
    uint64_t start = roundup(length, ZEROING_STEP);
    uint64_t end = start + ZEROING_STEP;
    if (start < space->zeroed || end > space->reserved)
        return true;
    space->zeroed = end;
    return mcr_file_write(fd, zeros, sizeof zeros, start);
}

/*
 * Every few megabytes, the journal is synced and leaves the kernel's cache. It then cycles through
 * the same few pages, and fresh ones are dear, above all in a virtual machine. What the loop will
 * touch again stays: the header, and the two frames.
 */
void mcr_journal_space_plan_eviction(struct mcr_sync_job *job, uint64_t older_frame,
                                     uint64_t latest_frame, uint64_t length)
{
    job->evicts = latest_frame / EVICTION_STEP != length / EVICTION_STEP;
    job->unneeded[0].start = MCR_JOURNAL_START;
    job->unneeded[0].end = older_frame;
    job->unneeded[1].start = older_frame + MCR_FRAME_HEAD;
    job->unneeded[1].end = latest_frame;
}
