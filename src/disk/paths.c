#include "disk/paths.h"

#include <dirent.h>
#include <fcntl.h>
#include <inttypes.h>
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>

#include "base/birth.h"
#include "disk/file.h"

static const char *file_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

bool mcr_paths_init(struct mcr_paths *paths, const char *data, struct mcr_error *error)
{
    struct stat status;
    struct mcr_path target;
    if (lstat(data, &status) == 0 && S_ISLNK(status.st_mode)) {
        if (!realpath(data, target.text))
            return MCR_FAIL(error, "cannot follow the link %s: %m", data);
        data = target.text;
    }
    if (*file_name(data) == '\0')
        return MCR_FAIL(error, "the data file \"%s\" needs a file name", data);
    size_t length = strlen(data);
    if (length >= sizeof paths->data)
        return MCR_FAIL(error, "the data file's path is too long");
    memcpy(paths->data, data, length + 1);
    memcpy(target.text, paths->data, length + 1);
    (void)snprintf(paths->directory.text, PATH_MAX, "%s", dirname(target.text));
    (void)snprintf(paths->temporary.text, PATH_MAX, "%s.tmp", paths->data);
    return true;
}

struct mcr_path mcr_paths_journal(const struct mcr_paths *paths, uint64_t generation)
{
    struct mcr_path path;
    (void)snprintf(path.text, sizeof path.text, "%s.journal.%" PRIu64, paths->data, generation);
    return path;
}

const char *mcr_paths_name(const struct mcr_paths *paths)
{
    return file_name(paths->data);
}

uint64_t mcr_paths_home(const struct mcr_paths *paths)
{
    /* Inode numbers are reused, hence the time of birth. A reboot may renumber the device. */
    struct stat status = {0};
    (void)stat(paths->directory.text, &status);
    struct timespec birth = mcr_birth_time(paths->directory.text);
    const uint64_t directory[] = {status.st_ino, (uint64_t)birth.tv_sec, (uint64_t)birth.tv_nsec};
    const char *name = mcr_paths_name(paths);
    return XXH3_64bits_withSeed(name, strlen(name), XXH3_64bits(directory, sizeof directory)) | 1;
}

static bool is_journal(const struct mcr_paths *paths, const char *name, uint64_t *generation)
{
    const char *dot = strrchr(name, '.');
    *generation = dot ? strtoull(dot + 1, NULL, 10) : 0;
    struct mcr_path path = mcr_paths_journal(paths, *generation);
    return strcmp(name, file_name(path.text)) == 0;
}

bool mcr_paths_list_journals(const struct mcr_paths *paths, struct mcr_generations *generations,
                             struct mcr_error *error)
{
    struct dirent **entries;
    int count = scandir(paths->directory.text, &entries, NULL, versionsort);
    if (count < 0)
        return MCR_FAIL(error, "cannot list the data directory %s: %m", paths->directory.text);
    *generations = (struct mcr_generations){calloc((size_t)count + 1, sizeof(uint64_t)), 0};
    for (int i = 0; i < count; i++) {
        uint64_t generation;
        if (generations->numbers && is_journal(paths, entries[i]->d_name, &generation))
            generations->numbers[generations->count++] = generation;
        free(entries[i]);
    }
    free(entries);
    return generations->numbers || MCR_FAIL(error, "out of memory");
}

bool mcr_paths_are_vacant(const struct mcr_paths *paths, bool *vacant, struct mcr_error *error)
{
    struct mcr_generations journals;
    if (!mcr_paths_list_journals(paths, &journals, error))
        return false;
    free(journals.numbers);
    *vacant = journals.count == 0 && access(paths->data, F_OK) != 0;
    return true;
}

bool mcr_paths_remove_journals(const struct mcr_paths *paths, uint64_t from, uint64_t to,
                               struct mcr_error *error)
{
    struct mcr_generations generations;
    if (!mcr_paths_list_journals(paths, &generations, error))
        return false;
    bool ok = true;
    for (size_t i = 0; ok && i < generations.count; i++) {
        struct mcr_path path = mcr_paths_journal(paths, generations.numbers[i]);
        if (generations.numbers[i] >= from && generations.numbers[i] < to)
            ok = mcr_file_remove(path.text) || MCR_FAIL(error, "cannot remove %s: %m", path.text);
    }
    free(generations.numbers);
    return ok;
}
