/* Noticing that somebody has removed or replaced a running daemon's files. */
#ifndef MCR_DISK_WATCH_H
#define MCR_DISK_WATCH_H

#include "disk/file.h"
#include "disk/journal_file.h"

struct mcr_watch {
    struct mcr_path full_path;  /* of the data file, as the next start would look for it */
    struct mcr_file_stamp data; /* the data file as we left it */
    uint64_t data_generation;
    uint64_t turn; /* picks the earlier journal to look at */
};

void mcr_watch_init(struct mcr_watch *watch, const struct mcr_directory *directory,
                    uint64_t generation);

/*
 * Whether a start would find all that has been written; if not, `error` says what is gone. While a
 * snapshot is replacing the data file and the earlier journals, those are not looked at.
 */
MCR_CHECKED bool mcr_watch_check(struct mcr_watch *watch, struct mcr_journal_file *journal,
                                 bool is_replacing, struct mcr_error *error);

/*
 * Makes way for the snapshot that mends a loss. It locks the directory that now has our path, and
 * sets aside any files that are not ours. No snapshot may be running.
 */
MCR_CHECKED bool mcr_watch_make_way(struct mcr_watch *watch, struct mcr_directory *directory,
                                    struct mcr_journal_file *journal, struct mcr_error *error);

#endif
