/* Child processes that work on a copy of the daemon's memory, and what those copies cost. */
#ifndef MCR_BASE_FORK_H
#define MCR_BASE_FORK_H

#include <sys/types.h>

#include "base/compiler.h"

#define MCR_FORKS_MAX 5

/*
 * As fork(). The child dies with the daemon, leaves signals to it, is the first choice of the
 * kernel's OOM killer, and keeps no descriptor but `kept_fd` and the standard streams.
 */
MCR_CHECKED pid_t mcr_fork(int kept_fd);

/* Whether that child has ended, and then its status from waitpid. */
MCR_CHECKED bool mcr_fork_reap(pid_t child, int *status);

/*
 * Whether another child may start, for a store of that size. The oldest child may come to hold an
 * old copy of every page. Younger ones share those, but for the pages that changed before they
 * started. So while these are few, all the children together hold little more than one copy.
 */
bool mcr_fork_is_affordable(size_t store_bytes);

#endif
