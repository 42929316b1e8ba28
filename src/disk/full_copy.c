#include "disk/full_copy.h"

#include <poll.h>

#include "base/log.h"
#include "disk/aside.h"
#include "disk/load/load.h"

/* Does what the loop would, until the snapshot has ended. False unless the data file is new. */
static bool save_copy(struct mcr_database *database, const char *path, const struct mcr_load *copy)
{
    struct mcr_journal *journal = mcr_database_journal(database);
    struct pollfd synced = {.fd = mcr_journal_wake_fd(journal), .events = POLLIN};
    if (copy->data_version == MCR_FORMAT_VERSION)
        mcr_database_adopt(database, path, copy->data.id);
    else
        mcr_database_snapshot(database);
    while (mcr_database_is_flushing(database)) {
        if (poll(&synced, 1, 1) > 0)
            mcr_journal_wake(journal);
        mcr_database_commit(database);
        mcr_database_reap(database);
    }
    return !mcr_database_flushes(database)->last_failed;
}

/* Only one of the two contents is in memory at a time. The old one is safe in the files. */
bool mcr_full_copy_load(struct mcr_database *database, const char *path, bool sets_aside,
                        struct mcr_error *error)
{
    struct mcr_store *store = mcr_database_store(database);
    const struct mcr_directory *directory = mcr_database_directory(database);
    struct mcr_path aside = {""};
    struct mcr_load load = {.store = store, .error = error};
    mcr_database_commit(database);
    mcr_store_clear(store);
    if (mcr_load_snapshot(&load, path) &&
        (!sets_aside || mcr_set_aside(directory, &aside, error)) &&
        (save_copy(database, path, &load) || MCR_FAIL(error, "cannot save the full copy"))) {
        if (aside.text[0])
            mcr_log(
                LOG_WARNING,
                "this store had changes that the primary lacks; its old files are set aside as %s*",
                aside.text);
        while (mcr_store_build_index(store))
            continue;
        return true;
    }
    struct mcr_error reload_error;
    load = (struct mcr_load){.store = store, .error = &reload_error};
    mcr_store_clear(store);
    if (!mcr_load(&load, &directory->paths))
        mcr_die("%s, and then: %s", error->text, reload_error.text);
    return false;
}
