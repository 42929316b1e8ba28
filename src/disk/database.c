#include "disk/database.h"

#include <inttypes.h>
#include <signal.h>
#include <stdlib.h>

#include "base/clock.h"
#include "base/fork.h"
#include "base/log.h"
#include "disk/compaction.h"
#include "disk/file.h"
#include "disk/saver.h"
#include "disk/watch.h"
#include "store/pool.h"

/* Files that are taken from a running daemon are mended by a snapshot. Writers wait for it. */
enum mcr_files_state {
    MCR_FILES_WHOLE,
    MCR_FILES_LOST,
    MCR_FILES_MENDING
};

struct mcr_database {
    struct mcr_store *store;
    struct mcr_journal *journal;
    struct mcr_journal_file *file;     /* the journal's */
    struct mcr_journal_limits *limits; /* the same */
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

static bool save(struct mcr_database *database, struct mcr_lineage lineage, struct mcr_error *error)
{
    return mcr_snapshot_write(&database->directory, database->store, lineage, error) &&
           mcr_snapshot_install(&database->directory, lineage, error);
}

/* A journal that was begun in vain must be gone for good before its generation is used again. */
static bool remove_journals_after(const struct mcr_directory *directory, struct mcr_lineage last,
                                  struct mcr_error *error)
{
    return mcr_paths_remove_journals(&directory->paths, last.generation + 1, UINT64_MAX, error) &&
           mcr_directory_sync(directory, error);
}

/* Removes what a crash left outside the chain, and makes sure of a current data file. */
static bool put_files_in_order(struct mcr_database *database, struct mcr_load *load,
                               enum mcr_journal_mode mode, struct mcr_error *error)
{
    const struct mcr_paths *paths = &database->directory.paths;
    struct mcr_lineage last = load->journals > 0 ? load->last_journal.lineage : load->data;
    mcr_file_remove(paths->temporary.text);
    /* The last daemon may have died between renaming the data file and syncing that. */
    if (!mcr_directory_sync(&database->directory, error) ||
        !mcr_paths_remove_journals(paths, 0, load->data.generation, error) ||
        !remove_journals_after(&database->directory, last, error))
        return false;
    if (load->has_data && load->journals == 0 && load->data_home != 0)
        mcr_log(LOG_WARNING,
                "%s is a copy of a running daemon's data file, such as a backup. What that daemon "
                "changed later is in its journal, which is not here",
                paths->data);
    /* Files of an older version are never added to: a new generation takes their place. */
    if (load->data_version == MCR_FORMAT_VERSION &&
        (load->journals == 0 || mode != MCR_JOURNAL_OFF))
        return true;
    load->data = load->has_data ? mcr_lineage_next(last) : mcr_lineage_new();
    load->journals = 0;
    return save(database, load->data, error);
}

static void release(struct mcr_database *database)
{
    mcr_store_destroy(database->store);
    mcr_directory_unlock(&database->directory);
    free(database);
}

struct mcr_database *mcr_database_open(const char *path, enum mcr_journal_mode mode,
                                       struct mcr_error *error)
{
    int64_t started = mcr_clock_steady();
    struct mcr_database *database = calloc(1, sizeof *database);
    if (!database)
        mcr_error_set(error, "out of memory");
    if (!database || !mcr_directory_lock(&database->directory, path, error)) {
        free(database);
        return NULL;
    }
    database->store = mcr_store_create();
    struct mcr_load load = {.store = database->store, .error = error};
    bool is_loaded = mcr_load(&load, &database->directory.paths);
    database->had_journal = load.journals > 0;
    if (is_loaded && put_files_in_order(database, &load, mode, error))
        database->journal = mcr_journal_open(mode, &database->directory, &load, error);
    if (!database->journal) {
        release(database);
        return NULL;
    }
    database->file = mcr_journal_file(database->journal);
    database->limits = mcr_journal_limits(database->journal);
    /* A read of a sorted set would otherwise make others wait for its index. */
    while (mcr_store_build_index(database->store))
        continue;
    mcr_watch_init(&database->watch, &database->directory, load.data.generation);
    database->compaction.replay_cost = load.journals > 0 ? load.replay_time : 0;
    struct mcr_store_totals totals = mcr_store_totals(database->store);
    mcr_log(LOG_INFO,
            "loaded %" PRIu64 " counters and %" PRIu64 " deadlines from %s%s and %" PRIu64
            " bytes of journal in %.3f s",
            totals.counters, totals.deadlines, load.has_data ? "" : "the new ", path,
            load.journal_bytes, (double)(mcr_clock_steady() - started) / MCR_SECOND);
    return database;
}

bool mcr_database_had_journal(const struct mcr_database *database)
{
    return database->had_journal;
}

struct mcr_store *mcr_database_store(const struct mcr_database *database)
{
    return database->store;
}

struct mcr_journal *mcr_database_journal(const struct mcr_database *database)
{
    return database->journal;
}

const struct mcr_directory *mcr_database_directory(const struct mcr_database *database)
{
    return &database->directory;
}

const struct mcr_flush_history *mcr_database_flushes(const struct mcr_database *database)
{
    return &database->flushes;
}

bool mcr_database_has_its_files(const struct mcr_database *database)
{
    return database->files == MCR_FILES_WHOLE;
}

static bool keeps_journal(const struct mcr_database *database)
{
    return database->file->is_kept;
}

/* Writers wait for a snapshot that mends the files or that needs the disk's last room. */
static void pause_or_resume_writers(struct mcr_database *database)
{
    bool is_mending = database->files != MCR_FILES_WHOLE && !database->limits->refusal;
    bool needs_room = database->saver.child != 0 && database->compaction.disk_is_nearly_full;
    database->limits->is_paused = keeps_journal(database) && (is_mending || needs_room);
}

static void check_files(struct mcr_database *database)
{
    struct mcr_error error;
    if (database->files == MCR_FILES_LOST ||
        mcr_watch_check(&database->watch, database->file, database->saver.child != 0, &error))
        return;
    mcr_log(LOG_ERR, "%s. Writing all the data again", error.text);
    database->files = MCR_FILES_LOST;
    database->compaction.not_before = 0;
    mcr_saver_signal(&database->saver, SIGKILL);
    pause_or_resume_writers(database);
}

/* Call before each snapshot, so that none overwrites files that are not ours. */
static bool make_way(struct mcr_database *database, struct mcr_error *error)
{
    check_files(database);
    if (database->compaction.disk_is_nearly_full)
        mcr_journal_trim(database->journal);
    return database->files == MCR_FILES_WHOLE ||
           mcr_watch_make_way(&database->watch, &database->directory, database->file, error);
}

static void refuse_writers(struct mcr_database *database, const struct mcr_error *error)
{
    if (!database->limits->refusal)
        mcr_log(LOG_ERR, "%s. Writes are refused until the data can be saved", error->text);
    database->mending_error = *error;
    database->limits->refusal = &database->mending_error;
    database->files = MCR_FILES_LOST;
    pause_or_resume_writers(database);
}

bool mcr_database_close(struct mcr_database *database, struct mcr_error *error)
{
    bool has_way = make_way(database, error);
    bool has_fallback = keeps_journal(database) && database->files == MCR_FILES_WHOLE;
    struct mcr_lineage last = database->file->header.lineage;
    mcr_journal_close(database->journal);
    bool safe = has_way && remove_journals_after(&database->directory, last, error) &&
                save(database, mcr_lineage_next(last), error);
    if (safe) {
        mcr_log(LOG_INFO, "saved %" PRIu64 " counters to %s",
                mcr_store_totals(database->store).counters, database->directory.paths.data);
    } else if (has_fallback) {
        mcr_log(LOG_WARNING, "%s. Nothing is lost: the journal stays for the next start",
                error->text);
        safe = true;
    }
    release(database);
    return safe;
}

bool mcr_database_is_flushing(const struct mcr_database *database)
{
    return database->saver.child != 0 || mcr_journal_file_is_rotating(database->file);
}

static void measure_disk(struct mcr_database *database)
{
    if (database->saver.child == 0)
        database->limits->snapshot_room = mcr_compaction_measure(
            &database->compaction, database->file, database->watch.data.size);
}

/* `error` is NULL if the snapshot is saved. */
static void end_flush(struct mcr_database *database, const struct mcr_error *error)
{
    struct mcr_flush_history *flushes = &database->flushes;
    flushes->count++;
    flushes->last_time = mcr_clock_wall_ms();
    flushes->last_duration = mcr_clock_steady() - database->flush_started;
    flushes->last_failed = error != NULL;
    database->install_is_held = false;
    if (error) {
        flushes->failures++;
        mcr_log_limited(&database->flush_log, "flush failed: %s", error->text);
        if (database->files == MCR_FILES_WHOLE)
            mcr_journal_file_trim_previous(database->file);
    } else {
        mcr_journal_file_forget_earlier(database->file);
        mcr_log(LOG_DEBUG, "wrote %s in %.3f s", database->directory.paths.data,
                (double)flushes->last_duration / MCR_SECOND);
    }
    /* One that was cut short by a loss of files has not failed to mend it. */
    if (database->files != MCR_FILES_LOST)
        mcr_compaction_end(&database->compaction, !error, flushes->last_duration);
    if (database->files == MCR_FILES_MENDING && error) {
        refuse_writers(database, error);
    } else if (database->files == MCR_FILES_MENDING) {
        mcr_log(LOG_NOTICE, "the data is safe again in %s", database->directory.paths.data);
        database->files = MCR_FILES_WHOLE;
        database->limits->refusal = NULL;
    }
    measure_disk(database);
    pause_or_resume_writers(database);
}

static bool fork_saver(struct mcr_database *database, mcr_catch_up *catch_up, void *context,
                       struct mcr_error *error)
{
    if (database->files == MCR_FILES_LOST)
        database->files = MCR_FILES_MENDING;
    mcr_compaction_begin(&database->compaction);
    struct mcr_lineage next = mcr_lineage_next(database->file->header.lineage);
    if (database->saver.copy)
        next.id = database->copy_id;
    return mcr_journal_rotate(database->journal, next, error) &&
           mcr_saver_fork(&database->saver, &database->directory, database->store,
                          database->file->header.lineage, keeps_journal(database), catch_up,
                          context, error);
}

bool mcr_database_begin_flush(struct mcr_database *database, mcr_catch_up *catch_up, void *context)
{
    struct mcr_error error;
    database->flush_started = mcr_clock_steady();
    database->install_is_held =
        make_way(database, &error) && fork_saver(database, catch_up, context, &error);
    if (!database->install_is_held)
        end_flush(database, &error);
    pause_or_resume_writers(database);
    return database->install_is_held;
}

void mcr_database_extend_flush(struct mcr_database *database)
{
    mcr_journal_include_pending(database->journal);
}

void mcr_database_write_flush(struct mcr_database *database, size_t point)
{
    mcr_saver_write(&database->saver, point, database->file->header.included);
}

void mcr_database_commit(struct mcr_database *database)
{
    mcr_journal_commit(database->journal);
    mcr_journal_file_note_boot_clock(database->file, database->store);
    /* A snapshot may hold half a request, so the journal with the rest must be safe first. */
    if (database->install_is_held && !mcr_journal_file_is_rotating(database->file)) {
        database->install_is_held = false;
        mcr_saver_install(&database->saver);
    }
}

bool mcr_database_may_snapshot(const struct mcr_database *database)
{
    return !mcr_database_is_flushing(database) && !database->is_torn &&
           database->files == MCR_FILES_WHOLE && mcr_fork_is_affordable(mcr_pool_live_bytes());
}

bool mcr_database_snapshot(struct mcr_database *database)
{
    bool has_begun = mcr_database_begin_flush(database, NULL, NULL);
    if (has_begun) {
        mcr_database_extend_flush(database);
        mcr_database_write_flush(database, 0);
    }
    mcr_database_commit(database);
    return has_begun;
}

void mcr_database_adopt(struct mcr_database *database, const char *path, uint64_t id)
{
    database->saver.copy = path;
    database->copy_id = id;
    mcr_database_snapshot(database);
    database->saver.copy = NULL;
}

void mcr_database_compact(struct mcr_database *database)
{
    if (!mcr_database_may_snapshot(database))
        return;
    if (database->file->space.reserved != database->compaction.measured_at)
        measure_disk(database);
    if (mcr_compaction_is_due(&database->compaction, database->file))
        mcr_database_snapshot(database);
}

/* A missing or busy directory is tried at every tick, a snapshot that failed less often. */
static void mend(struct mcr_database *database)
{
    struct mcr_error error;
    if (mcr_database_is_flushing(database) || database->is_torn ||
        mcr_clock_steady() < database->compaction.not_before)
        return;
    if (make_way(database, &error))
        mcr_database_snapshot(database);
    else
        refuse_writers(database, &error);
}

void mcr_database_tick(struct mcr_database *database, bool is_stopping)
{
    mcr_journal_file_update_sync_frame(database->file);
    check_files(database);
    measure_disk(database);
    /* A stop waits for the snapshot process, so that must not stay stopped itself. */
    if (is_stopping)
        mcr_saver_signal(&database->saver, SIGCONT);
    else if (database->files == MCR_FILES_LOST)
        mend(database);
}

void mcr_database_add_replay_cost(struct mcr_database *database, int64_t time)
{
    database->compaction.replay_cost += time;
}

bool mcr_database_reap(struct mcr_database *database)
{
    struct mcr_saver_outcome outcome;
    if (!mcr_saver_reap(&database->saver, &database->directory, &outcome))
        return false;
    if (outcome.is_in_place) {
        database->watch.data = outcome.stamp;
        database->watch.data_generation = database->file->header.lineage.generation;
    }
    /* Should a power cut undo the rename, the old data file and its journals hold the same. */
    bool has_fallback = keeps_journal(database) && database->files == MCR_FILES_WHOLE;
    bool is_saved = outcome.is_done || (outcome.is_in_place && has_fallback);
    if (outcome.is_in_place && !outcome.is_done)
        mcr_log(LOG_WARNING, "%s. %s was replaced, but %s", outcome.error.text,
                database->directory.paths.data,
                is_saved ? "the old journal stays until the next snapshot"
                         : "a power cut could undo that");
    end_flush(database, is_saved ? NULL : &outcome.error);
    return true;
}

void mcr_database_set_torn(struct mcr_database *database, bool is_torn)
{
    database->is_torn = is_torn;
}

bool mcr_database_is_torn(const struct mcr_database *database)
{
    return database->is_torn;
}
