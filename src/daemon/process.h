/* The process's place in the system: its streams, limits, user and detachment. */
#ifndef MCR_DAEMON_PROCESS_H
#define MCR_DAEMON_PROCESS_H

#include <sys/types.h>

#include "base/error.h"

struct mcr_user {
    const char *name; /* NULL to stay who we are */
    uid_t uid;
    gid_t gid;
};

/* Sets the signals that are ignored, and keeps any file from becoming a standard stream. */
void mcr_process_prepare(void);

/* Raises the limit on descriptors to fit that many connections, or logs that it cannot. */
void mcr_process_fit_descriptors(size_t connections);

MCR_CHECKED bool mcr_user_find(struct mcr_user *user, const char *name, struct mcr_error *error);

/* For good, with the user's groups. */
MCR_CHECKED bool mcr_user_become(const struct mcr_user *user, struct mcr_error *error);

/*
 * Returns in a child with a session of its own. The parent exits with 0 when the child calls
 * mcr_process_detach, or with a failure if the child ends first.
 */
MCR_CHECKED bool mcr_process_fork(int *parent_fd, struct mcr_error *error);
void mcr_process_detach(int parent_fd, bool keeps_streams);

#endif
