/* The one helper thread, which only waits for the disk. It takes one job at a time. */
#ifndef MCR_DISK_SYNCER_H
#define MCR_DISK_SYNCER_H

#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>

#include "base/error.h"

/* Synced in this order. Unless a new journal was begun, only `fd` is not -1. */
struct mcr_sync_job {
    int previous_fd;
    int fd;
    int directory_fd;
};

struct mcr_syncer {
    pthread_t thread;
    sem_t work;
    int done_fd; /* readable once the job has ended */
    struct mcr_sync_job job;
    atomic_int failure; /* its errno, or 0 */
};

/* Runs a job in the calling thread. Returns its errno, or 0. */
MCR_CHECKED int mcr_sync_job_run(struct mcr_sync_job job);

MCR_CHECKED bool mcr_syncer_start(struct mcr_syncer *syncer, struct mcr_error *error);
void mcr_syncer_submit(struct mcr_syncer *syncer, struct mcr_sync_job job);

/* Waits for the job's end. Returns its errno, or 0. */
MCR_CHECKED int mcr_syncer_collect(struct mcr_syncer *syncer);

/* No job may be outstanding. */
void mcr_syncer_stop(struct mcr_syncer *syncer);

#endif
