/* The actions that write a data file: restore and salvage. Neither destroys anything. */
#include <inttypes.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "disk/aside.h"
#include "disk/file.h"
#include "disk/snapshot.h"
#include "tool/tool.h"

/* Run by root, a repair must leave a file that the daemon's user can open. */
static bool write_for_owner(const struct mcr_directory *directory, const struct mcr_load *load)
{
    const struct mcr_paths *paths = &directory->paths;
    struct stat model;
    /* A new lineage, so that no old journal can ever be taken for this file's. */
    if (!mcr_snapshot_write(directory, load->store, mcr_lineage_new(), load->error))
        return false;
    if (geteuid() != 0 || (stat(paths->data, &model) != 0 && fstat(directory->fd, &model) != 0))
        return true;
    return lchown(paths->temporary.text, model.st_uid, model.st_gid) == 0 ||
           MCR_FAIL(load->error, "cannot set the owner of %s: %m", paths->temporary.text);
}

/* Cut short anywhere, this leaves the old state, the new one, or files that refuse to start. */
static bool replace(const struct mcr_directory *directory, struct mcr_load *load)
{
    const struct mcr_paths *paths = &directory->paths;
    struct mcr_error *error = load->error;
    struct mcr_path aside;
    if (!write_for_owner(directory, load) || !mcr_set_aside(directory, &aside, error)) {
        mcr_file_remove(paths->temporary.text);
        return false;
    }
    if (!mcr_directory_install(directory, paths->data, error) ||
        !mcr_paths_remove_journals(paths, 0, UINT64_MAX, error) ||
        !mcr_directory_sync(directory, error))
        return false;
    if (aside.text[0])
        printf("the old data file and its journals are set aside as %s*\n", aside.text);
    return true;
}

bool mcr_tool_restore(struct mcr_load *load, char **arguments)
{
    struct mcr_directory directory;
    if (!mcr_directory_lock(&directory, arguments[1], load->error))
        return false;
    load->may_lack_journal = true;
    bool ok = mcr_tool_load(load, arguments[0]) && replace(&directory, load);
    mcr_directory_unlock(&directory);
    if (ok)
        printf("restored %" PRIu64 " counters from %s to %s\n",
               mcr_store_totals(load->store).counters, arguments[0], arguments[1]);
    return ok;
}

static void print_damage(void *context, const char *what)
{
    ++*(unsigned *)context;
    mcr_progress_clear();
    printf("%s\n", what);
}

bool mcr_tool_lock_new(struct mcr_directory *directory, const char *path, struct mcr_error *error)
{
    bool vacant;
    if (!mcr_directory_lock(directory, path, error))
        return false;
    if (mcr_paths_are_vacant(&directory->paths, &vacant, error) &&
        (vacant || MCR_FAIL(error, "%s exists; name a new file", path)))
        return true;
    mcr_directory_unlock(directory);
    return false;
}

bool mcr_tool_salvage(struct mcr_load *load, char **arguments)
{
    struct mcr_directory directory;
    if (!mcr_tool_lock_new(&directory, arguments[1], load->error))
        return false;
    unsigned faults = 0;
    load->on_damage = print_damage;
    load->context = &faults;
    bool ok = mcr_tool_load(load, arguments[0]);
    /* With something lost, it is no longer what its place in the stream says. */
    if (faults > 0)
        mcr_store_position(load->store)->record.length = 0;
    ok = ok && replace(&directory, load);
    mcr_directory_unlock(&directory);
    load->context = NULL;
    if (ok)
        printf("salvaged %" PRIu64 " counters into %s; %s\n",
               mcr_store_totals(load->store).counters, arguments[1],
               faults ? "a counter whose last change was lost has an older value, or is missing"
                      : "nothing was lost");
    return ok;
}
