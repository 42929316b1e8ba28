/* A store with its files: opening, snapshots, compaction and closing. */
#ifndef MCR_DISK_DATABASE_H
#define MCR_DISK_DATABASE_H

#include "disk/directory.h"
#include "disk/journal.h"

/* Of snapshots, whether a flush or a compaction asked for them. */
struct mcr_flush_history {
    uint64_t count;
    uint64_t failures;
    int64_t last_time;     /* ms since 1970, when it ended; 0 if none has */
    int64_t last_duration; /* microseconds */
    bool last_failed;
};

struct mcr_database;

/* Loads the files, or creates them. NULL on failure, and a load that fails leaves them untouched.
 */
MCR_CHECKED struct mcr_database *mcr_database_open(const char *path, enum mcr_journal_mode mode,
                                                   struct mcr_error *error);

/* Saves and frees. No snapshot may be running. False if the state could not be made safe. */
MCR_CHECKED bool mcr_database_close(struct mcr_database *database, struct mcr_error *error);

/* Whether it was opened with a journal, as after a crash, and not from a data file alone. */
bool mcr_database_had_journal(const struct mcr_database *database);

/* Its parts, which stay in place until it is closed. */
struct mcr_store *mcr_database_store(const struct mcr_database *database);
struct mcr_journal *mcr_database_journal(const struct mcr_database *database);
const struct mcr_directory *mcr_database_directory(const struct mcr_database *database);
const struct mcr_flush_history *mcr_database_flushes(const struct mcr_database *database);

/* False from the moment when a file is found to be gone or changed, until all is saved again. */
bool mcr_database_has_its_files(const struct mcr_database *database);

/* Whether a snapshot is under way; there is one at a time. */
bool mcr_database_is_flushing(const struct mcr_database *database);

/* Brings a snapshot process's copy of the store from the moment of the fork to a later point. */
typedef void mcr_catch_up(void *context, size_t point);

/*
 * A snapshot in mid-request: begin it at the first flush, extend it to each flush, and when the
 * request has run, name the point of the last. A failure is logged, and shows in the history.
 */
MCR_CHECKED bool mcr_database_begin_flush(struct mcr_database *database, mcr_catch_up *catch_up,
                                          void *context);
void mcr_database_extend_flush(struct mcr_database *database);
void mcr_database_write_flush(struct mcr_database *database, size_t point);

/* A snapshot between requests. It must be one that may begin, and is false if it could not. */
bool mcr_database_may_snapshot(const struct mcr_database *database);
bool mcr_database_snapshot(struct mcr_database *database);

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

/* Call on SIGCHLD. True if a snapshot has ended; the history says how. */
bool mcr_database_reap(struct mcr_database *database);

/* The rest is for replicas. */

/* A store is torn while it has changes that its journal lacks. No snapshot begins meanwhile. */
void mcr_database_set_torn(struct mcr_database *database, bool is_torn);
bool mcr_database_is_torn(const struct mcr_database *database);

/*
 * As mcr_database_snapshot, but the data file at `path`, which holds the store already, is moved
 * into place. `id` is that of its lineage.
 */
void mcr_database_adopt(struct mcr_database *database, const char *path, uint64_t id);

#endif
