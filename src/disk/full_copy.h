/* Putting another daemon's data file in the place of a running database's content. */
#ifndef MCR_DISK_FULL_COPY_H
#define MCR_DISK_FULL_COPY_H

#include "disk/database.h"

/*
 * Makes the data file at `path`, which it may move, the store's whole content, and returns once its
 * own files hold that. A snapshot must be able to begin. After a failure or a crash, the store is
 * as it was.
 */
MCR_CHECKED bool mcr_full_copy_load(struct mcr_database *database, const char *path,
                                    bool sets_aside, struct mcr_error *error);

#endif
