/* What only a replica does with its database. */
#include <poll.h>

#include "disk/aside.h"
#include "disk/database_state.h"

void mcr_database_set_torn(struct mcr_database *database, bool is_torn)
{
    database->is_torn = is_torn;
}

bool mcr_database_is_torn(const struct mcr_database *database)
{
    return database->is_torn;
}

/* Does what the loop would, until the snapshot has ended. False unless the data file is new. */
static bool save_copy(struct mcr_database *database, const char *path, const struct mcr_load *copy)
{
    struct pollfd synced = {.fd = mcr_journal_wake_fd(&database->journal), .events = POLLIN};
    database->saver.copy = copy->data_version == MCR_FORMAT_VERSION ? path : NULL;
    database->copy_id = copy->data.id;
    mcr_database_snapshot(database);
    database->saver.copy = NULL;
    while (mcr_database_is_flushing(database)) {
        if (poll(&synced, 1, 1) > 0)
            mcr_journal_wake(&database->journal);
        mcr_database_commit(database);
        mcr_database_reap(database);
    }
    return !database->flushes.last_failed;
}

/* Only one of the two contents is in memory at a time. The old one is safe in the files. */
bool mcr_database_replace(struct mcr_database *database, const char *path, bool sets_aside,
                          struct mcr_error *error)
{
    struct mcr_path aside = {""};
    struct mcr_load load = {.store = database->store, .error = error};
    mcr_database_commit(database);
    mcr_store_clear(database->store);
    if (mcr_load_snapshot(&load, path) &&
        (!sets_aside || mcr_set_aside(&database->directory, &aside, error)) &&
        (save_copy(database, path, &load) || MCR_FAIL(error, "cannot save the full copy"))) {
        if (aside.text[0])
            mcr_log(
                LOG_WARNING,
                "this store had changes that the primary lacks; its old files are set aside as %s*",
                aside.text);
        while (mcr_store_build_index(database->store))
            continue;
        return true;
    }
    struct mcr_error reload_error;
    load = (struct mcr_load){.store = database->store, .error = &reload_error};
    mcr_store_clear(database->store);
    if (!mcr_load(&load, &database->directory.paths))
        mcr_die("%s, and then: %s", error->text, reload_error.text);
    return false;
}
