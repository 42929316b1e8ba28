/*
 * The one helper thread. It syncs the journal half a second after the first unsynced write, by its
 * own clock, so the promise about power cuts holds whatever the loop is doing.
 */
#ifndef MCR_DISK_SYNCER_H
#define MCR_DISK_SYNCER_H

#include "base/error.h"

/* Synced in this order. Unless a new journal was begun, only `fd` is not -1. */
struct mcr_sync_job {
    int previous_fd;
    int fd;
    int directory_fd;
    uint64_t length; /* how much of `fd` has been written */
    bool evicts;     /* after the sync, the unneeded parts of `fd` leave the kernel's cache */
    struct {
        uint64_t start, end;
    } unneeded[2];
};

#define MCR_NO_SYNC_JOB ((struct mcr_sync_job){.previous_fd = -1, .fd = -1, .directory_fd = -1})

/* Runs a job in the calling thread. Returns its errno, or 0. */
MCR_CHECKED int mcr_sync_job_run(struct mcr_sync_job job);

struct mcr_syncer;

/* NULL on failure. */
MCR_CHECKED struct mcr_syncer *mcr_syncer_start(struct mcr_error *error);

/*
 * Call after each write. A job that has not begun takes in the later ones. One with a previous
 * journal is due at once, because a snapshot waits for it, and so is one that evicts.
 */
void mcr_syncer_submit(struct mcr_syncer *syncer, struct mcr_sync_job job);

/* Readable when there is something to collect. */
int mcr_syncer_wake_fd(const struct mcr_syncer *syncer);

/* The jobs that have ended since the last call, as one. Returns the errno of a failure, or 0. */
MCR_CHECKED int mcr_syncer_collect(struct mcr_syncer *syncer, struct mcr_sync_job *done);

/* The age in microseconds of the oldest unsynced write. It takes no lock, so a child may ask. */
int64_t mcr_syncer_lag(const struct mcr_syncer *syncer);

/* Whether a sync is running, and has kept that write waiting for too long. */
bool mcr_syncer_is_behind(const struct mcr_syncer *syncer);

/* Syncs what is left, collects as above, and frees the syncer. */
MCR_CHECKED int mcr_syncer_stop(struct mcr_syncer *syncer, struct mcr_sync_job *done);

#endif
