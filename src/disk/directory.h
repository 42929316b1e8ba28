/*
 * The data directory, locked for one data file: its holder alone may change that file and its
 * journals. The lock is on the directory itself, so there is no lock file for anybody to delete.
 */
#ifndef MCR_DISK_DIRECTORY_H
#define MCR_DISK_DIRECTORY_H

#include "disk/paths.h"

struct mcr_directory {
    struct mcr_paths paths;
    uint64_t home; /* see format/header.h */
    int owner_fd;  /* the directory, locked for as long as the process lives */
    int fd;        /* the directory again, locked until a snapshot child has gone too */
};

/* Fails if another process has the lock, or if the directory cannot be written. */
MCR_CHECKED bool mcr_directory_lock(struct mcr_directory *directory, const char *data,
                                    struct mcr_error *error);
void mcr_directory_unlock(struct mcr_directory *directory);

/* Exchanges the lock for that of another path, without waiting. On failure the old one stays. */
MCR_CHECKED bool mcr_directory_move_lock(struct mcr_directory *directory, const char *data,
                                         struct mcr_error *error);

MCR_CHECKED bool mcr_directory_sync(const struct mcr_directory *directory, struct mcr_error *error);

/* Records durably in a data file that its journal exists. The file keeps its stamp. */
MCR_CHECKED bool mcr_directory_set_home(const struct mcr_directory *directory, const char *path,
                                        struct mcr_error *error);

/* Renames the temporary file, which must be synced, to `path`, and syncs the directory. */
MCR_CHECKED bool mcr_directory_install(const struct mcr_directory *directory, const char *path,
                                       struct mcr_error *error);

#endif
