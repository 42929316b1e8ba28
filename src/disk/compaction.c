#include "disk/compaction.h"

#include <sys/statvfs.h>

#include "base/clock.h"
#include "store/pool.h"

enum {
    JOURNAL_MIN = 1 << 20, /* a smaller journal is not what has filled the disk */
    SNAPSHOT_SLACK = 256 << 10,
    SNAPSHOT_ROOM_MAX = 4 << 20,
    REPLAYS_PER_SNAPSHOT = 4, /* so that snapshots add at most a quarter to the removals' time */
};

#define REPLAY_COST_MIN MCR_SECOND
#define REPLAY_COST_MAX (30 * MCR_SECOND)
#define RETRY_TIME (10 * MCR_SECOND)

uint64_t mcr_compaction_measure(struct mcr_compaction *compaction,
                                const struct mcr_journal_file *journal, uint64_t data_size)
{
    /* A snapshot packs the store at least as tightly as memory does. */
    uint64_t snapshot_max = mcr_pool_live_bytes() + SNAPSHOT_SLACK;
    uint64_t bytes = mcr_journal_file_total(journal);
    struct statvfs disk;
    compaction->measured_at = journal->space.reserved;
    compaction->disk_is_short = compaction->disk_is_nearly_full = false;
    if (bytes < MAX(JOURNAL_MIN, snapshot_max / 16) || fstatvfs(journal->directory->fd, &disk) != 0)
        return 0;
    uint64_t snapshot_room = MIN(snapshot_max, SNAPSHOT_ROOM_MAX);

    uint64_t available = disk.f_blocks ? disk.f_bavail * disk.f_frsize : UINT64_MAX / 2;
    /* A snapshot that cannot fit would only take the last room from the journal for a while. */
    if (available + journal->space.reserved - journal->length < MIN(data_size, snapshot_max))
        return snapshot_room;
    compaction->disk_is_nearly_full =
        journal->space.was_refused || available < snapshot_max + JOURNAL_MIN;
    compaction->disk_is_short = compaction->disk_is_nearly_full || available < snapshot_max + bytes;
    return snapshot_room;
}

/*
 * A snapshot costs in proportion to the store. At 16 bytes of journal for each of its bytes, that
 * is little beside the cost of the writes. A large store gets less, to keep its replay short.
 */
static uint64_t size_limit(void)
{
    uint64_t store = mcr_pool_live_bytes();
    uint64_t least = MCR_JOURNAL_COMPACT_SIZE;
    uint64_t most = MAX(4 * least, 2 * store);
    return MIN(MAX(16 * store, least), most);
}

bool mcr_compaction_is_due(const struct mcr_compaction *compaction,
                           const struct mcr_journal_file *journal)
{
    bool is_large = mcr_journal_file_total(journal) > size_limit();
    int64_t cost_limit = MIN(REPLAYS_PER_SNAPSHOT * compaction->last_duration, REPLAY_COST_MAX);
    bool is_slow = journal->is_kept && compaction->replay_cost > MAX(cost_limit, REPLAY_COST_MIN);
    return (is_large || is_slow || compaction->disk_is_short) &&
           mcr_clock_steady() >= compaction->not_before;
}

void mcr_compaction_begin(struct mcr_compaction *compaction)
{
    compaction->covered_cost = compaction->replay_cost;
}

void mcr_compaction_end(struct mcr_compaction *compaction, bool saved, int64_t duration)
{
    compaction->not_before = saved ? 0 : mcr_clock_steady() + RETRY_TIME;
    if (saved) {
        compaction->replay_cost -= compaction->covered_cost;
        compaction->last_duration = duration;
    }
}
