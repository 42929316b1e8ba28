/* The files that belong to a data file F: F.journal.N and F.tmp. */
#ifndef MCR_DISK_PATHS_H
#define MCR_DISK_PATHS_H

#include <limits.h>

#include "base/error.h"

struct mcr_path {
    char text[PATH_MAX];
};

struct mcr_paths {
    char data[PATH_MAX - 64]; /* leaves room for any suffix */
    struct mcr_path directory;
    struct mcr_path temporary;
};

/* The generations of the journals that exist, ascending. The caller frees `numbers`. */
struct mcr_generations {
    uint64_t *numbers;
    size_t count;
};

/* A symbolic link stands for its target, so that replacing the file leaves the link. */
MCR_CHECKED bool mcr_paths_init(struct mcr_paths *paths, const char *data, struct mcr_error *error);

struct mcr_path mcr_paths_journal(const struct mcr_paths *paths, uint64_t generation);

/* The data file's name without its directory. */
const char *mcr_paths_name(const struct mcr_paths *paths);

/* The home of format/header.h, never 0. It outlasts a reboot and a move, but not a copy. */
uint64_t mcr_paths_home(const struct mcr_paths *paths);

MCR_CHECKED bool mcr_paths_list_journals(const struct mcr_paths *paths,
                                         struct mcr_generations *generations,
                                         struct mcr_error *error);

/* Finds out whether there is neither a data file nor a journal. */
MCR_CHECKED bool mcr_paths_are_vacant(const struct mcr_paths *paths, bool *vacant,
                                      struct mcr_error *error);

/* Removes the journals of generations `from` up to `to`. */
bool mcr_paths_remove_journals(const struct mcr_paths *paths, uint64_t from, uint64_t to,
                               struct mcr_error *error);

#endif
