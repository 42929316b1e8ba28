/* The inside of a database, for this folder alone. */
#ifndef MCR_DISK_DATABASE_STATE_H
#define MCR_DISK_DATABASE_STATE_H

#include "base/log.h"
#include "disk/compaction.h"
#include "disk/database.h"
#include "disk/saver.h"
#include "disk/watch.h"

/* Files that are taken from a running daemon are mended by a snapshot. Writers wait for it. */
enum mcr_files_state {
    MCR_FILES_WHOLE,
    MCR_FILES_LOST,
    MCR_FILES_MENDING
};

struct mcr_database {
    struct mcr_store *store;
    struct mcr_journal journal;
    struct mcr_directory directory;
    struct mcr_saver saver;
    uint64_t copy_id;     /* of the generation of the saver's copy */
    bool install_is_held; /* the saver waits for the journal to be synced */
    bool is_torn;
    bool had_journal;
    int64_t flush_started;
    struct mcr_compaction compaction;
    struct mcr_watch watch;
    enum mcr_files_state files;
    struct mcr_error mending_error; /* the journal's refusal, if it has one */
    struct mcr_flush_history flushes;
    struct mcr_log_limit flush_log;
};

#endif
