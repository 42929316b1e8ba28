#include "disk/saver.h"

#include <semaphore.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/fork.h"

/* Shared memory needs no descriptor, so a flush works when there is none left. */
struct mcr_saver_mailbox {
    sem_t go;
    size_t point;
    uint64_t included;
    struct mcr_file_stamp stamp; /* of the finished file */
    struct mcr_error error;
};

static void await_parent(struct mcr_saver_mailbox *mailbox)
{
    while (sem_wait(&mailbox->go) != 0)
        continue;
}

bool mcr_saver_fork(struct mcr_saver *saver, const struct mcr_directory *directory,
                    struct mcr_store *store, struct mcr_lineage lineage, bool has_journal,
                    mcr_catch_up *catch_up, void *context, struct mcr_error *error)
{
    struct mcr_saver_mailbox *mailbox =
        mmap(NULL, sizeof *mailbox, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (mailbox == MAP_FAILED)
        return MCR_FAIL(error, "cannot start the snapshot process: %m");
    sem_init(&mailbox->go, true, 0);
    pid_t child = mcr_fork(directory->fd);
    if (child < 0) {
        mcr_error_set(error, "cannot start the snapshot process: %m");
        munmap(mailbox, sizeof *mailbox);
        return false;
    }
    if (child > 0) {
        *saver = (struct mcr_saver){.child = child, .mailbox = mailbox};
        return true;
    }

    await_parent(mailbox);
    if (catch_up)
        catch_up(context, mailbox->point);
    mcr_store_position(store)->offset += mailbox->included;
    if (saver->copy ? !mcr_snapshot_adopt(directory, saver->copy, lineage, &mailbox->error)
                    : !mcr_snapshot_write(directory, store, lineage, &mailbox->error))
        _exit(EXIT_FAILURE);
    if (has_journal &&
        !mcr_directory_set_home(directory, directory->paths.temporary.text, &mailbox->error))
        _exit(EXIT_FAILURE);
    mailbox->stamp = mcr_file_stamp(directory->paths.temporary.text);
    await_parent(mailbox);
    if (!mcr_file_is_named(directory->fd, directory->paths.directory.text)) {
        mcr_error_set(&mailbox->error, "the data directory is gone or was replaced");
        _exit(EXIT_FAILURE);
    }
    _exit(mcr_snapshot_install(directory, lineage, &mailbox->error) ? EXIT_SUCCESS : EXIT_FAILURE);
}

void mcr_saver_write(struct mcr_saver *saver, size_t point, uint64_t included)
{
    saver->mailbox->point = point;
    saver->mailbox->included = included;
    sem_post(&saver->mailbox->go);
}

void mcr_saver_install(struct mcr_saver *saver)
{
    sem_post(&saver->mailbox->go);
}

void mcr_saver_signal(const struct mcr_saver *saver, int signal)
{
    if (saver->child != 0)
        kill(saver->child, signal);
}

bool mcr_saver_reap(struct mcr_saver *saver, const struct mcr_directory *directory,
                    struct mcr_saver_outcome *outcome)
{
    int status;
    if (saver->child == 0 || !mcr_fork_reap(saver->child, &status))
        return false;
    outcome->is_done = WIFEXITED(status) && WEXITSTATUS(status) == EXIT_SUCCESS;
    outcome->stamp = saver->mailbox->stamp;
    outcome->is_in_place =
        outcome->is_done || mcr_file_has_stamp(directory->paths.data, outcome->stamp);
    outcome->error = saver->mailbox->error;
    if (!outcome->is_done && outcome->error.text[0] == '\0')
        mcr_error_set(&outcome->error, "the snapshot process died: %s",
                      WIFSIGNALED(status) ? strsignal(WTERMSIG(status)) : "it exited early");
    /* In a directory that has replaced ours, the temporary file may be another daemon's. */
    if (!outcome->is_in_place && mcr_file_is_named(directory->fd, directory->paths.directory.text))
        mcr_file_remove(directory->paths.temporary.text);
    munmap(saver->mailbox, sizeof *saver->mailbox);
    *saver = (struct mcr_saver){0};
    return true;
}
