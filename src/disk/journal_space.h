/* The room that one journal file takes on the disk and in the kernel's cache. */
#ifndef MCR_DISK_JOURNAL_SPACE_H
#define MCR_DISK_JOURNAL_SPACE_H

#include "disk/syncer.h"

/* The functions take the file's descriptor, and the `length` up to which it is written. */
struct mcr_journal_space {
    uint64_t reserved; /* how far the file is allocated */
    uint64_t zeroed;
    bool was_refused; /* by the disk, at some time */
};

/* Allocates up to `needed` at least, which lies beyond `reserved`. On failure it sets errno. */
MCR_CHECKED bool mcr_journal_space_reserve(struct mcr_journal_space *space, int fd, uint64_t length,
                                           uint64_t needed);

/* Gives back what lies beyond `needed`, if it can. */
void mcr_journal_space_trim(struct mcr_journal_space *space, int fd, uint64_t needed);

/* Makes the coming frames cheaper to write. On failure it sets errno. */
MCR_CHECKED bool mcr_journal_space_zero_ahead(struct mcr_journal_space *space, int fd,
                                              uint64_t length);

/* Tells a job what may leave the cache. The offsets are those of two frames that must stay. */
void mcr_journal_space_plan_eviction(struct mcr_sync_job *job, uint64_t older_frame,
                                     uint64_t latest_frame, uint64_t length);

#endif
