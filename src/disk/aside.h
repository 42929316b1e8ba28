/* Keeping files that are about to be replaced, so that nothing is ever destroyed. */
#ifndef MCR_DISK_ASIDE_H
#define MCR_DISK_ASIDE_H

#include "disk/directory.h"

/*
 * Gives the data file and its journals second names, F.replaced.N and F.replaced.N.journal.M, under
 * which they stay together. The old names remain. `aside` is F.replaced.N, or "" if there were no
 * files. It takes no disk space.
 */
MCR_CHECKED bool mcr_set_aside(const struct mcr_directory *directory, struct mcr_path *aside,
                               struct mcr_error *error);

#endif
