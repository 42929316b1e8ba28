/* When a snapshot should take the journal's place: for its size, its replay time or a full disk. */
#ifndef MCR_DISK_COMPACTION_H
#define MCR_DISK_COMPACTION_H

#include "disk/journal_file.h"

/* It starts as zeros. Times are in microseconds. */
struct mcr_compaction {
    int64_t replay_cost;  /* of the removals and expiry in the journals */
    int64_t covered_cost; /* the part of that which the running snapshot will do away with */
    int64_t last_duration;
    int64_t not_before;       /* a failed snapshot is not tried again by itself until then */
    uint64_t measured_at;     /* the journal's reserved size when the disk was last measured */
    bool disk_is_short;       /* the journal has to go while there is still room for a snapshot */
    bool disk_is_nearly_full; /* so that writers would take the room that the snapshot needs */
};

/*
 * Looks at the free space, and returns how much the journal should reserve for a snapshot.
 * `data_size` is the data file's.
 */
uint64_t mcr_compaction_measure(struct mcr_compaction *compaction,
                                const struct mcr_journal_file *journal, uint64_t data_size);

bool mcr_compaction_is_due(const struct mcr_compaction *compaction,
                           const struct mcr_journal_file *journal);

/* Of every snapshot, whatever asked for it. */
void mcr_compaction_begin(struct mcr_compaction *compaction);
void mcr_compaction_end(struct mcr_compaction *compaction, bool saved, int64_t duration);

#endif
