/* The process's place in the system: its streams, limits, user, pid file and detachment. */
#ifndef MCR_DAEMON_PROCESS_H
#define MCR_DAEMON_PROCESS_H

#include <sys/types.h>

#include "base/error.h"

#define MCR_DEFAULT_PID_FILE "./memcounter.pid"

struct mcr_user {
    const char *name; /* NULL to stay who we are */
    uid_t uid;
    gid_t gid;
};

struct mcr_pid_file {
    const char *path;
    int fd;       /* locked while we run; -1 if we do without */
    bool is_ours; /* we created it or wrote it */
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

/*
 * Opened while we may still be root, and written only once the start has succeeded. If a living
 * daemon has the file, that is an error; but we do without the default one, which nobody asked for.
 */
MCR_CHECKED bool mcr_pid_file_open(struct mcr_pid_file *file, const char *path,
                                   struct mcr_error *error);
MCR_CHECKED bool mcr_pid_file_write(struct mcr_pid_file *file, struct mcr_error *error);
void mcr_pid_file_close(struct mcr_pid_file *file);

#endif
