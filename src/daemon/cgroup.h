/* The memory limit of the process's control group, as a container or a systemd unit sets it. */
#ifndef MCR_DAEMON_CGROUP_H
#define MCR_DAEMON_CGROUP_H

#include "base/compiler.h"

/* In bytes, under version 1 or 2: the lowest of the group and those above it. 0 if none has one. */
size_t mcr_cgroup_memory_limit(void);

#endif
