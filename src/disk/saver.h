/*
 * The child process that writes a snapshot while the loop goes on. It is forked, then told the
 * point up to which to catch up, then allowed to install its file.
 */
#ifndef MCR_DISK_SAVER_H
#define MCR_DISK_SAVER_H

#include <sys/types.h>

#include "disk/database.h"
#include "disk/file.h"
#include "disk/snapshot.h"

struct mcr_saver {
    pid_t child; /* 0 if there is none */
    struct mcr_saver_mailbox *mailbox;
    const char *copy; /* if set before the fork: a data file that holds the store already */
};

/* `catch_up` may be NULL. `has_journal` says whether a journal carries on from the snapshot. */
MCR_CHECKED bool mcr_saver_fork(struct mcr_saver *saver, const struct mcr_directory *directory,
                                struct mcr_store *store, struct mcr_lineage lineage,
                                bool has_journal, mcr_catch_up *catch_up, void *context,
                                struct mcr_error *error);

/* `included` is how many bytes of uncommitted changes lead up to that point. */
void mcr_saver_write(struct mcr_saver *saver, size_t point, uint64_t included);
void mcr_saver_install(struct mcr_saver *saver);

/* Does nothing if there is no child. */
void mcr_saver_signal(const struct mcr_saver *saver, int signal);

struct mcr_saver_outcome {
    bool is_done;
    bool is_in_place; /* the data file was replaced; unless it is done, a power cut may undo that */
    struct mcr_file_stamp stamp;
    struct mcr_error error; /* why it is not done */
};

/* False while the child runs. */
MCR_CHECKED bool mcr_saver_reap(struct mcr_saver *saver, const struct mcr_directory *directory,
                                struct mcr_saver_outcome *outcome);

#endif
