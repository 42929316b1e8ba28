#include "disk/syncer.h"

#include <errno.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <time.h>

#include "base/clock.h"
#include "base/thread.h"
#include "disk/file.h"

enum {
    STACK_SIZE = 256 << 10
};

#define SYNC_AFTER (500 * MCR_MILLISECOND)
#define LAG_MAX (1250 * MCR_MILLISECOND)
#define NAP_MAX (50 * MCR_MILLISECOND)

struct mcr_syncer {
    pthread_t thread;
    int wake_fd;
    pthread_mutex_t mutex; /* guards changes to all below, and is never held during a sync */
    pthread_cond_t has_work;
    struct mcr_sync_job waiting;
    struct mcr_sync_job done;
    _Atomic int64_t waiting_since; /* the oldest write that each job covers; 0 for no job */
    _Atomic int64_t running_since;
    int failure;
    bool is_stopping;
};

int mcr_sync_job_run(struct mcr_sync_job job)
{
    bool ok = (job.previous_fd < 0 || mcr_file_sync(job.previous_fd)) && mcr_file_sync(job.fd) &&
              (job.directory_fd < 0 || mcr_file_sync_directory(job.directory_fd));
    if (!ok)
        return errno;
    for (size_t i = 0; job.evicts && i < MCR_COUNT(job.unneeded); i++)
        mcr_file_evict(job.fd, job.unneeded[i].start, job.unneeded[i].end);
    return 0;
}

static bool is_urgent(struct mcr_sync_job job)
{
    return job.previous_fd >= 0 || job.evicts;
}

static void merge(struct mcr_sync_job *earlier, struct mcr_sync_job later)
{
    if (later.previous_fd < 0) {
        later.previous_fd = earlier->previous_fd;
        later.directory_fd = earlier->directory_fd;
    }
    later.evicts |= earlier->evicts;
    *earlier = later;
}

/* Short naps, since the clock that says what is due need not be the one that times the nap. */
static void nap(struct mcr_syncer *syncer, int64_t time)
{
    struct timespec until;
    clock_gettime(CLOCK_MONOTONIC, &until);
    int64_t microseconds = until.tv_nsec / 1000 + MIN(time, NAP_MAX);
    until.tv_sec += microseconds / MCR_SECOND;
    until.tv_nsec = microseconds % MCR_SECOND * 1000;
    pthread_cond_timedwait(&syncer->has_work, &syncer->mutex, &until);
}

/* False once there is nothing left to do before the stop. */
static bool await_job(struct mcr_syncer *syncer)
{
    while (!syncer->is_stopping && !is_urgent(syncer->waiting)) {
        int64_t time_left = syncer->waiting_since + SYNC_AFTER - mcr_clock_steady();
        if (!syncer->waiting_since)
            pthread_cond_wait(&syncer->has_work, &syncer->mutex);
        else if (time_left > 0)
            nap(syncer, time_left);
        else
            break;
    }
    return syncer->waiting_since != 0;
}

static void *run_jobs(void *argument)
{
    struct mcr_syncer *syncer = argument;
    pthread_mutex_lock(&syncer->mutex);
    while (!syncer->failure && await_job(syncer)) {
        struct mcr_sync_job job = syncer->waiting;
        syncer->waiting = MCR_NO_SYNC_JOB;
        syncer->running_since = syncer->waiting_since;
        syncer->waiting_since = 0;
        pthread_mutex_unlock(&syncer->mutex);

        int failure = mcr_sync_job_run(job);

        pthread_mutex_lock(&syncer->mutex);
        syncer->failure = failure;
        merge(&syncer->done, job);
        if (!failure)
            syncer->running_since = 0;
        pthread_mutex_unlock(&syncer->mutex);
        eventfd_write(syncer->wake_fd, 1);
        pthread_mutex_lock(&syncer->mutex);
    }
    pthread_mutex_unlock(&syncer->mutex);
    return NULL;
}

struct mcr_syncer *mcr_syncer_start(struct mcr_error *error)
{
    struct mcr_syncer *syncer = malloc(sizeof *syncer);
    if (syncer) {
        *syncer = (struct mcr_syncer){.wake_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK),
                                      .mutex = PTHREAD_MUTEX_INITIALIZER,
                                      .waiting = MCR_NO_SYNC_JOB,
                                      .done = MCR_NO_SYNC_JOB};
        mcr_thread_init_condition(&syncer->has_work);
        if (syncer->wake_fd >= 0 && mcr_thread_start(&syncer->thread, STACK_SIZE, run_jobs, syncer))
            return syncer;
        mcr_file_close(syncer->wake_fd);
    }
    mcr_error_set(error, "cannot start the sync thread: %m");
    free(syncer);
    return NULL;
}

void mcr_syncer_submit(struct mcr_syncer *syncer, struct mcr_sync_job job)
{
    pthread_mutex_lock(&syncer->mutex);
    merge(&syncer->waiting, job);
    bool is_first = !syncer->waiting_since;
    if (is_first)
        syncer->waiting_since = mcr_clock_steady();
    pthread_mutex_unlock(&syncer->mutex);
    if (is_first || is_urgent(job))
        pthread_cond_signal(&syncer->has_work);
}

int mcr_syncer_wake_fd(const struct mcr_syncer *syncer)
{
    return syncer->wake_fd;
}

int mcr_syncer_collect(struct mcr_syncer *syncer, struct mcr_sync_job *done)
{
    eventfd_t wakes;
    eventfd_read(syncer->wake_fd, &wakes);
    pthread_mutex_lock(&syncer->mutex);
    *done = syncer->done;
    syncer->done = MCR_NO_SYNC_JOB;
    int failure = syncer->failure;
    pthread_mutex_unlock(&syncer->mutex);
    return failure;
}

int64_t mcr_syncer_lag(const struct mcr_syncer *syncer)
{
    /* Read in the order in which a write moves through them, so that it is not missed. */
    int64_t waiting = syncer->waiting_since;
    int64_t running = syncer->running_since;
    int64_t since = running ? running : waiting;
    return since ? mcr_clock_steady() - since : 0;
}

bool mcr_syncer_is_behind(const struct mcr_syncer *syncer)
{
    int64_t since = syncer->running_since;
    return since && mcr_clock_steady() - since > LAG_MAX;
}

int mcr_syncer_stop(struct mcr_syncer *syncer, struct mcr_sync_job *done)
{
    pthread_mutex_lock(&syncer->mutex);
    syncer->is_stopping = true;
    pthread_mutex_unlock(&syncer->mutex);
    pthread_cond_signal(&syncer->has_work);
    pthread_join(syncer->thread, NULL);
    int failure = mcr_syncer_collect(syncer, done);
    mcr_file_close(syncer->wake_fd);
    free(syncer);
    return failure;
}
