#include "disk/watch.h"

#include <libgen.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/log.h"
#include "disk/aside.h"

void mcr_watch_init(struct mcr_watch *watch, const struct mcr_directory *directory,
                    uint64_t generation)
{
    const char *data = directory->paths.data;
    *watch = (struct mcr_watch){.data = mcr_file_stamp(data), .data_generation = generation};
    char *full = watch->full_path.text;
    char working[PATH_MAX];
    if (data[0] == '/' || !getcwd(working, sizeof working) ||
        snprintf(full, PATH_MAX, "%s/%s", working, data) >= PATH_MAX)
        (void)snprintf(full, PATH_MAX, "%s", data);
}

/*
 * A relative path follows the working directory wherever that is moved, but the next start would
 * begin in the directory that has taken its place.
 */
static bool working_directory_was_replaced(const struct mcr_watch *watch,
                                           const struct mcr_directory *directory)
{
    if (directory->paths.data[0] == '/')
        return false;
    struct mcr_path path = watch->full_path;
    const char *name = dirname(path.text);
    return access(name, X_OK) == 0 && !mcr_file_is_named(directory->fd, name);
}

static bool directory_is_in_place(const struct mcr_watch *watch,
                                  const struct mcr_directory *directory)
{
    return mcr_file_is_named(directory->fd, directory->paths.directory.text) &&
           !working_directory_was_replaced(watch, directory);
}

/* Failed snapshots can leave any number of them, so each call looks at one. */
static bool check_earlier_journal(struct mcr_watch *watch, const struct mcr_journal_file *journal,
                                  struct mcr_error *error)
{
    uint64_t count = journal->header.lineage.generation - watch->data_generation;
    if (!journal->is_kept || count == 0)
        return true;
    struct mcr_path path = mcr_paths_journal(&journal->directory->paths,
                                             watch->data_generation + watch->turn++ % count);
    return access(path.text, F_OK) == 0 || MCR_FAIL(error, "the journal %s is gone", path.text);
}

bool mcr_watch_check(struct mcr_watch *watch, struct mcr_journal_file *journal, bool is_replacing,
                     struct mcr_error *error)
{
    const struct mcr_paths *paths = &journal->directory->paths;
    if (!directory_is_in_place(watch, journal->directory))
        return MCR_FAIL(error, "the data directory %s is gone or was replaced",
                        paths->directory.text);
    if (!mcr_journal_file_check(journal, error))
        return false;
    if (is_replacing)
        return true;
    if (!mcr_file_has_stamp(paths->data, watch->data))
        return MCR_FAIL(error, "the data file %s is gone or was changed", paths->data);
    return check_earlier_journal(watch, journal, error);
}

static bool follow_directory(struct mcr_watch *watch, struct mcr_directory *directory,
                             struct mcr_journal_file *journal, struct mcr_error *error)
{
    bool by_full_path = working_directory_was_replaced(watch, directory);
    if (!mcr_directory_move_lock(
            directory, by_full_path ? watch->full_path.text : directory->paths.data, error))
        return false;
    mcr_journal_file_follow_directory(journal);
    watch->data = (struct mcr_file_stamp){0};
    return true;
}

bool mcr_watch_make_way(struct mcr_watch *watch, struct mcr_directory *directory,
                        struct mcr_journal_file *journal, struct mcr_error *error)
{
    if (!directory_is_in_place(watch, directory) &&
        !follow_directory(watch, directory, journal, error))
        return false;
    const struct mcr_paths *paths = &directory->paths;
    if (access(paths->data, F_OK) == 0 && !mcr_file_has_stamp(paths->data, watch->data)) {
        struct mcr_path aside;
        if (!mcr_set_aside(directory, &aside, error))
            return false;
        mcr_log(LOG_WARNING, "the files that were found there are set aside as %s*", aside.text);
        watch->data = mcr_file_stamp(paths->data);
    }
    return mcr_paths_remove_journals(paths, journal->header.lineage.generation + 1, UINT64_MAX,
                                     error);
}
