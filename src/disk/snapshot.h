/* Writing a data file. */
#ifndef MCR_DISK_SNAPSHOT_H
#define MCR_DISK_SNAPSHOT_H

#include "disk/directory.h"
#include "disk/format/header.h"
#include "store/store.h"

/* Writes and syncs the temporary file. On failure none is left. */
MCR_CHECKED bool mcr_snapshot_write(const struct mcr_directory *directory, struct mcr_store *store,
                                    struct mcr_lineage lineage, struct mcr_error *error);

/*
 * The same, from a sound data file of this version, which is moved and gets the lineage. Its frames
 * depend on its generation's id, so the lineage must have that id.
 */
MCR_CHECKED bool mcr_snapshot_adopt(const struct mcr_directory *directory, const char *from,
                                    struct mcr_lineage lineage, struct mcr_error *error);

/* Makes the temporary file the data file, then removes the journals that it supersedes. */
MCR_CHECKED bool mcr_snapshot_install(const struct mcr_directory *directory,
                                      struct mcr_lineage lineage, struct mcr_error *error);

#endif
