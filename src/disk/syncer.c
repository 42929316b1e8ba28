#include "disk/syncer.h"

#include <errno.h>
#include <signal.h>
#include <sys/eventfd.h>

#include "disk/file.h"

enum {
    STACK_SIZE = 256 << 10
};

int mcr_sync_job_run(struct mcr_sync_job job)
{
    bool ok = (job.previous_fd < 0 || mcr_file_sync(job.previous_fd)) && mcr_file_sync(job.fd) &&
              (job.directory_fd < 0 || mcr_file_sync_directory(job.directory_fd));
    return ok ? 0 : errno;
}

static void *run_jobs(void *argument)
{
    struct mcr_syncer *syncer = argument;
    for (;;) {
        if (sem_wait(&syncer->work) != 0)
            continue;
        if (syncer->job.fd < 0)
            return NULL;
        syncer->failure = mcr_sync_job_run(syncer->job);
        eventfd_write(syncer->done_fd, 1);
    }
}

bool mcr_syncer_start(struct mcr_syncer *syncer, struct mcr_error *error)
{
    syncer->done_fd = eventfd(0, EFD_CLOEXEC);
    if (syncer->done_fd < 0)
        return MCR_FAIL(error, "cannot start the sync thread: %m");
    sem_init(&syncer->work, 0, 0);

    pthread_attr_t attributes;
    sigset_t signals;
    sigfillset(&signals);
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_SIZE);
    errno = pthread_attr_setsigmask_np(&attributes, &signals);
    if (errno == 0)
        errno = pthread_create(&syncer->thread, &attributes, run_jobs, syncer);
    bool ok = errno == 0 || MCR_FAIL(error, "cannot start the sync thread: %m");
    pthread_attr_destroy(&attributes);
    if (!ok)
        mcr_file_close(syncer->done_fd);
    return ok;
}

void mcr_syncer_submit(struct mcr_syncer *syncer, struct mcr_sync_job job)
{
    syncer->job = job;
    sem_post(&syncer->work);
}

int mcr_syncer_collect(struct mcr_syncer *syncer)
{
    eventfd_t ended;
    while (eventfd_read(syncer->done_fd, &ended) != 0)
        if (errno != EINTR)
            return errno;
    return syncer->failure;
}

void mcr_syncer_stop(struct mcr_syncer *syncer)
{
    mcr_syncer_submit(syncer, (struct mcr_sync_job){-1, -1, -1});
    pthread_join(syncer->thread, NULL);
    sem_destroy(&syncer->work);
    mcr_file_close(syncer->done_fd);
}
