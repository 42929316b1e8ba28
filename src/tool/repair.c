/* The actions that write a data file: restore and salvage. Neither destroys anything. */
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "disk/file.h"
#include "disk/snapshot.h"
#include "tool/tool.h"

/* Run by root, a repair must leave a file that the daemon's user can open. */
static bool write_for_owner(const struct mcr_claim *claim, const struct mcr_load *load)
{
    const struct mcr_paths *paths = &claim->paths;
    struct stat model;
    /* A new lineage, so that no old journal can ever be taken for this file's. */
    if (!mcr_snapshot_write(claim, load->store, mcr_lineage_new(), load->error))
        return false;
    if (geteuid() != 0 ||
        (stat(paths->data, &model) != 0 && fstat(claim->directory_fd, &model) != 0))
        return true;
    return lchown(paths->temporary.text, model.st_uid, model.st_gid) == 0 ||
           MCR_FAIL(load->error, "cannot set the owner of %s: %m", paths->temporary.text);
}

static bool is_vacant(const struct mcr_paths *paths, bool *vacant, struct mcr_error *error)
{
    struct mcr_generations journals;
    if (!mcr_paths_list_journals(paths, &journals, error))
        return false;
    free(journals.numbers);
    *vacant = journals.count == 0 && access(paths->data, F_OK) != 0;
    return true;
}

/* The first of F.replaced.1, F.replaced.2, ... that is free. */
static bool choose_aside(const struct mcr_paths *paths, struct mcr_paths *aside,
                         struct mcr_error *error)
{
    bool vacant = false;
    for (unsigned number = 1; !vacant; number++) {
        struct mcr_path name;
        (void)snprintf(name.text, sizeof name.text, "%s.replaced.%u", paths->data, number);
        if (!mcr_paths_init(aside, name.text, error) || !is_vacant(aside, &vacant, error))
            return false;
    }
    return true;
}

static bool keep_as(const char *path, const char *name, struct mcr_error *error)
{
    return mcr_file_link(path, name) || errno == ENOENT ||
           MCR_FAIL(error, "cannot keep %s as %s: %m", path, name);
}

/* Gives the data file and its journals second names, under which they stay together. */
static bool set_aside(const struct mcr_claim *claim, const struct mcr_paths *aside,
                      struct mcr_error *error)
{
    struct mcr_generations journals;
    if (!mcr_paths_list_journals(&claim->paths, &journals, error))
        return false;
    bool ok = keep_as(claim->paths.data, aside->data, error);
    for (size_t i = 0; ok && i < journals.count; i++) {
        struct mcr_path old_name = mcr_paths_journal(&claim->paths, journals.numbers[i]);
        struct mcr_path new_name = mcr_paths_journal(aside, journals.numbers[i]);
        ok = keep_as(old_name.text, new_name.text, error);
    }
    free(journals.numbers);
    return ok && mcr_claim_sync_directory(claim, error);
}

/* Cut short anywhere, this leaves the old state, the new one, or files that refuse to start. */
static bool replace(const struct mcr_claim *claim, struct mcr_load *load)
{
    const struct mcr_paths *paths = &claim->paths;
    struct mcr_error *error = load->error;
    struct mcr_paths aside;
    bool vacant;
    if (!is_vacant(paths, &vacant, error) || !choose_aside(paths, &aside, error))
        return false;
    if (!write_for_owner(claim, load) || !set_aside(claim, &aside, error)) {
        mcr_file_remove(paths->temporary.text);
        return false;
    }
    if (!mcr_claim_install(claim, paths->data, error) ||
        !mcr_paths_remove_journals(paths, 0, UINT64_MAX, error) ||
        !mcr_claim_sync_directory(claim, error))
        return false;
    if (!vacant)
        printf("the old data file and its journals are set aside as %s*\n", aside.data);
    return true;
}

bool mcr_tool_restore(struct mcr_load *load, char **arguments)
{
    struct mcr_claim claim;
    if (!mcr_claim_take(&claim, arguments[1], load->error))
        return false;
    load->may_lack_journal = true;
    bool ok = mcr_tool_load(load, arguments[0]) && replace(&claim, load);
    mcr_claim_release(&claim);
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

bool mcr_tool_salvage(struct mcr_load *load, char **arguments)
{
    unsigned faults = 0;
    bool vacant;
    struct mcr_claim claim;
    load->on_damage = print_damage;
    load->context = &faults;
    if (!mcr_claim_take(&claim, arguments[1], load->error))
        return false;
    bool ok = is_vacant(&claim.paths, &vacant, load->error) &&
              (vacant || MCR_FAIL(load->error, "%s exists; name a new file", arguments[1])) &&
              mcr_tool_load(load, arguments[0]) && replace(&claim, load);
    mcr_claim_release(&claim);
    load->context = NULL;
    if (ok)
        printf("salvaged %" PRIu64 " counters into %s; %s\n",
               mcr_store_totals(load->store).counters, arguments[1],
               faults ? "a counter whose last change was lost has an older value, or is missing"
                      : "nothing was lost");
    return ok;
}
