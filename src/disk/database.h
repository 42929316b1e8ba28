/* A store with its files: opening, snapshots, compaction and closing. */
#ifndef MCR_DISK_DATABASE_H
#define MCR_DISK_DATABASE_H

#include "base/log.h"
#include "disk/compaction.h"
#include "disk/journal.h"
#include "disk/saver.h"
#include "disk/watch.h"

/* Of snapshots, whether a flush or a compaction asked for them. */
struct mcr_flush_history {
    uint64_t count;
    uint64_t failures;
    int64_t last_time;     /* ms since 1970, when it ended; 0 if none has */
    int64_t last_duration; /* microseconds */
    bool last_failed;
};

/* Files that are taken from a running daemon are mended by a snapshot. Writers wait for it. */
enum mcr_files_state {
    MCR_FILES_WHOLE,
    MCR_FILES_LOST,
    MCR_FILES_MENDING
};

struct mcr_database {
    struct mcr_store *store;
    struct mcr_journal journal;
    struct mcr_claim claim;
    struct mcr_saver saver;
    uint64_t copy_id; /* of the generation of the saver's copy */
    bool install_is_held;
    bool is_torn; /* a replica's store has changes that its journal lacks; no snapshot may begin */
    int64_t flush_started;
    struct mcr_compaction compaction;
    struct mcr_watch watch;
    enum mcr_files_state files;
    struct mcr_error mending_error; /* the journal's refusal, if it has one */
    struct mcr_flush_history flushes;
    struct mcr_log_limit flush_log;
};

/* Loads the files, or creates them. A load that fails leaves them untouched. */
MCR_CHECKED bool mcr_database_open(struct mcr_database *database, const char *path,
                                   enum mcr_journal_mode mode, struct mcr_error *error);

/* Saves and frees. No snapshot may be running. False if the state could not be made safe. */
MCR_CHECKED bool mcr_database_close(struct mcr_database *database, struct mcr_error *error);

/* Whether a snapshot is under way; there is one at a time. */
bool mcr_database_is_flushing(const struct mcr_database *database);

/*
 * A snapshot in mid-request: begin it at the first flush, mark each flush, and when the request
 * has run, name the point of the last. A failure is logged, and shows in `flushes`.
 */
MCR_CHECKED bool mcr_database_begin_flush(struct mcr_database *database, mcr_catch_up *catch_up,
                                          void *context);
void mcr_database_mark_flush(struct mcr_database *database);
void mcr_database_write_flush(struct mcr_database *database, size_t point);

/* A snapshot between requests. It must be one that may begin, and is false if it could not. */
bool mcr_database_may_snapshot(const struct mcr_database *database);
bool mcr_database_snapshot(struct mcr_database *database);

/*
 * Makes the data file at `path`, which it may move, the store's whole content, and returns once its
 * own files hold that. A snapshot must be able to begin. After a failure or a crash, the store is
 * as it was.
 */
MCR_CHECKED bool mcr_database_replace(struct mcr_database *database, const char *path,
                                      bool sets_aside, struct mcr_error *error);

/* Call after each loop pass, before any reply leaves. */
void mcr_database_commit(struct mcr_database *database);

/* Call between passes: starts a snapshot if the journal is due for one. */
void mcr_database_compact(struct mcr_database *database);

/* Call a few times a second, between passes: looks after the files and the disk's free space. */
void mcr_database_tick(struct mcr_database *database, bool is_stopping);

/*
 * Reports microseconds spent on removals and expiry. They take a few bytes in the journal, and as
 * long again to replay, so enough of them make a snapshot due.
 */
void mcr_database_add_replay_cost(struct mcr_database *database, int64_t time);

/* Call on SIGCHLD. True if a snapshot has ended; `flushes` says how. */
bool mcr_database_reap(struct mcr_database *database);

#endif
