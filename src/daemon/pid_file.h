#ifndef MCR_DAEMON_PID_FILE_H
#define MCR_DAEMON_PID_FILE_H

#include "base/error.h"

#define MCR_DEFAULT_PID_FILE "./memcounter.pid"

struct mcr_pid_file {
    const char *path;
    int fd;       /* locked while we run; -1 if we do without */
    bool is_ours; /* we created it or wrote it */
};

/*
 * Opened while we may still be root, and written only once the start has succeeded. If a living
 * daemon has the file, that is an error; but we do without the default one, which nobody asked for.
 */
MCR_CHECKED bool mcr_pid_file_open(struct mcr_pid_file *file, const char *path,
                                   struct mcr_error *error);
MCR_CHECKED bool mcr_pid_file_write(struct mcr_pid_file *file, struct mcr_error *error);
void mcr_pid_file_close(struct mcr_pid_file *file);

#endif
