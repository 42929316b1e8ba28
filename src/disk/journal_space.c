/* The room that the journal takes on the disk and in the kernel's cache. */
#include "disk/file.h"
#include "disk/format/frame.h"
#include "disk/format/layout.h"
#include "disk/journal_state.h"

enum {
    RESERVE_STEP_MIN = 64 << 10,
    RESERVE_STEP_MAX = 4 << 20,
    ZEROING_STEP = 64 << 10,
    EVICTION_STEP = 4 << 20,
};

bool mcr_journal_reserve_disk(struct mcr_journal *journal, uint64_t needed, struct mcr_error *error)
{
    uint64_t step = MIN(MAX(journal->length / 4, RESERVE_STEP_MIN), RESERVE_STEP_MAX);
    /* A nearly full disk may still have room for just this request. */
    const uint64_t ends[] = {roundup(needed + step, RESERVE_STEP_MIN), needed};
    for (size_t i = 0; i < MCR_COUNT(ends); i++) {
        if (mcr_file_reserve(journal->fd, journal->reserved, ends[i] - journal->reserved)) {
            journal->reserved = ends[i];
            return true;
        }
        journal->was_refused_space = true;
    }
    struct mcr_path path = mcr_journal_path(journal);
    return MCR_FAIL(error, "no room for the journal %s: %m", path.text);
}

void mcr_journal_trim(struct mcr_journal *journal)
{
    uint64_t needed = journal->length + (journal->pending.frame.length > 0 ? journal->promised : 0);
    if (journal->reserved > needed && mcr_file_truncate(journal->fd, needed))
        journal->reserved = needed;
    journal->snapshot_room = 0;
}

/*
 * Writes zeros over the next stretch of reserved space. The kernel then caches that stretch as one
 * large page, which costs half as much to fill, sync and free as the small pages that frames get.
 */
static void zero_ahead(struct mcr_journal *journal)
{
    static char zeros[ZEROING_STEP];
    uint64_t start = roundup(journal->length, ZEROING_STEP);
    uint64_t end = start + ZEROING_STEP;
    if (start < journal->zeroed || end > journal->reserved)
        return;
    mcr_journal_write(journal, journal->fd, zeros, sizeof zeros, start);
    journal->zeroed = end;
}

/*
 * Every few megabytes, the journal is synced and leaves the kernel's cache. It then cycles through
 * the same few pages, and fresh ones are dear, above all in a virtual machine. What the loop will
 * touch again stays: the header, and the two frames that mcr_journal_check_file reads.
 */
static void plan_eviction(const struct mcr_journal *journal, struct mcr_sync_job *job)
{
    job->evicts = journal->latest_frame.offset / EVICTION_STEP != journal->length / EVICTION_STEP;
    job->unneeded[0].start = MCR_JOURNAL_START;
    job->unneeded[0].end = journal->checked_frame.offset;
    job->unneeded[1].start = journal->checked_frame.offset + MCR_FRAME_HEAD;
    job->unneeded[1].end = journal->latest_frame.offset;
}

void mcr_journal_tend_cache(struct mcr_journal *journal, struct mcr_sync_job *job)
{
    /* A listener may read frames back, which must not make the loop wait for the disk. */
    if (journal->listener)
        return;
    zero_ahead(journal);
    plan_eviction(journal, job);
}
