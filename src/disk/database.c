#include "disk/database.h"

#include <inttypes.h>
#include <unistd.h>

#include "base/clock.h"
#include "disk/file.h"
#include "store/pool.h"

#define COMPACTION_RETRY (10 * MCR_SECOND)

static bool save(struct mcr_database *database, struct mcr_lineage lineage, struct mcr_error *error)
{
    return mcr_snapshot_write(&database->claim, database->store, lineage, error) &&
           mcr_snapshot_install(&database->claim, lineage, error);
}

/* A journal that was begun in vain must be gone for good before its generation is used again. */
static bool remove_journals_after(const struct mcr_claim *claim, struct mcr_lineage last,
                                  struct mcr_error *error)
{
    return mcr_paths_remove_journals(&claim->paths, last.generation + 1, UINT64_MAX, error) &&
           mcr_claim_sync_directory(claim, error);
}

/* Removes what a crash left outside the chain, and makes sure of a current data file. */
static bool put_files_in_order(struct mcr_database *database, struct mcr_load *load,
                               enum mcr_journal_mode mode, struct mcr_error *error)
{
    const struct mcr_paths *paths = &database->claim.paths;
    struct mcr_lineage last = load->journals > 0 ? load->last_journal.lineage : load->data;
    mcr_file_remove(paths->temporary.text);
    /* The last daemon may have died between renaming the data file and syncing that. */
    if (!mcr_claim_sync_directory(&database->claim, error) ||
        !mcr_paths_remove_journals(paths, 0, load->data.generation, error) ||
        !remove_journals_after(&database->claim, last, error))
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
    mcr_claim_release(&database->claim);
}

bool mcr_database_open(struct mcr_database *database, const char *path, enum mcr_journal_mode mode,
                       struct mcr_error *error)
{
    int64_t started = mcr_clock_steady();
    *database = (struct mcr_database){0};
    if (!mcr_claim_take(&database->claim, path, error))
        return false;
    database->store = mcr_store_create();
    struct mcr_load load = {.store = database->store, .error = error};
    if (!mcr_load(&load, &database->claim.paths) ||
        !put_files_in_order(database, &load, mode, error) ||
        !mcr_journal_open(&database->journal, mode, &database->claim, &load, error)) {
        release(database);
        return false;
    }
    struct mcr_store_totals totals = mcr_store_totals(database->store);
    mcr_log(LOG_INFO,
            "loaded %" PRIu64 " counters and %" PRIu64 " deadlines from %s%s and %" PRIu64
            " bytes of journal in %.3f s",
            totals.counters, totals.deadlines, load.has_data ? "" : "the new ", path,
            load.journal_bytes, (double)(mcr_clock_steady() - started) / MCR_SECOND);
    return true;
}

/* Whether the files, still under their names, hold everything without a new snapshot. */
static bool journal_suffices(const struct mcr_database *database)
{
    const struct mcr_journal *journal = &database->journal;
    struct mcr_path last =
        mcr_paths_journal(&database->claim.paths, journal->header.lineage.generation);
    return journal->mode != MCR_JOURNAL_OFF && access(database->claim.paths.data, F_OK) == 0 &&
           (journal->length == 0 || access(last.text, F_OK) == 0);
}

bool mcr_database_close(struct mcr_database *database, struct mcr_error *error)
{
    mcr_journal_close(&database->journal);
    struct mcr_lineage last = database->journal.header.lineage;
    bool safe = remove_journals_after(&database->claim, last, error) &&
                save(database, mcr_lineage_next(last), error);
    if (safe) {
        mcr_log(LOG_INFO, "saved %" PRIu64 " counters to %s",
                mcr_store_totals(database->store).counters, database->claim.paths.data);
    } else if (journal_suffices(database)) {
        mcr_log(LOG_WARNING, "%s. Nothing is lost: the journal stays for the next start",
                error->text);
        safe = true;
    }
    release(database);
    return safe;
}

bool mcr_database_is_flushing(const struct mcr_database *database)
{
    return database->saver.child != 0 || !mcr_journal_is_settled(&database->journal);
}

static void record_flush(struct mcr_database *database, bool saved, const struct mcr_error *error)
{
    struct mcr_flush_history *flushes = &database->flushes;
    int64_t now = mcr_clock_steady();
    flushes->count++;
    flushes->failures += !saved;
    flushes->last_time = mcr_clock_wall_ms();
    flushes->last_duration = now - database->flush_started;
    flushes->last_failed = !saved;
    database->compact_after = saved ? 0 : now + COMPACTION_RETRY;
    database->install_is_held = false;
    if (saved) {
        database->journal.earlier_bytes = 0;
        mcr_log(LOG_DEBUG, "wrote %s in %.3f s", database->claim.paths.data,
                (double)flushes->last_duration / MCR_SECOND);
    } else {
        mcr_log_limited(&database->flush_log, "flush failed: %s", error->text);
        mcr_journal_trim_previous(&database->journal);
    }
}

bool mcr_database_begin_flush(struct mcr_database *database, mcr_catch_up *catch_up, void *context)
{
    struct mcr_error error;
    database->flush_started = mcr_clock_steady();
    database->install_is_held =
        mcr_journal_rotate(&database->journal, &error) &&
        mcr_saver_fork(&database->saver, &database->claim, database->store,
                       database->journal.header.lineage, database->journal.mode != MCR_JOURNAL_OFF,
                       catch_up, context, &error);
    if (!database->install_is_held)
        record_flush(database, false, &error);
    return database->install_is_held;
}

void mcr_database_mark_flush(struct mcr_database *database)
{
    mcr_journal_mark_snapshot(&database->journal);
}

void mcr_database_write_flush(struct mcr_database *database, size_t point)
{
    mcr_saver_write(&database->saver, point);
}

void mcr_database_commit(struct mcr_database *database)
{
    mcr_journal_commit(&database->journal);
    /* A snapshot may hold half a request, so the journal with the rest must be safe first. */
    if (database->install_is_held && mcr_journal_is_settled(&database->journal)) {
        database->install_is_held = false;
        mcr_saver_install(&database->saver);
    }
}

void mcr_database_compact(struct mcr_database *database)
{
    uint64_t bytes = mcr_journal_bytes(&database->journal);
    if (bytes <= MCR_JOURNAL_COMPACT_SIZE || bytes <= 2 * mcr_pool_live_bytes() ||
        mcr_database_is_flushing(database) || mcr_clock_steady() < database->compact_after)
        return;
    if (mcr_database_begin_flush(database, NULL, NULL)) {
        mcr_database_mark_flush(database);
        mcr_database_write_flush(database, 0);
    }
    mcr_database_commit(database);
}

bool mcr_database_reap(struct mcr_database *database)
{
    struct mcr_error error;
    bool saved;
    if (!mcr_saver_reap(&database->saver, &database->claim, &saved, &error))
        return false;
    record_flush(database, saved, &error);
    return true;
}
