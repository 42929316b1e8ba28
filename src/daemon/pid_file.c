#include "daemon/pid_file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/log.h"
#include "disk/file.h"

static bool is_regular(int fd)
{
    struct stat status;
    return fstat(fd, &status) == 0 && S_ISREG(status.st_mode);
}

/*
 * Fails with EAGAIN if a living daemon has the file. One that is stopping may remove it between any
 * two of these steps, which then begin again.
 */
static bool open_and_lock(struct mcr_pid_file *file)
{
    for (;;) {
        file->fd = open(file->path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0644);
        file->is_ours = file->fd >= 0;
        if (file->fd < 0 && errno == EEXIST) {
            file->fd = open(file->path, O_RDWR | O_NOFOLLOW | O_CLOEXEC);
            if (file->fd < 0 && errno == ENOENT)
                continue;
        }
        if (file->fd < 0 || !is_regular(file->fd))
            return file->fd >= 0;
        bool is_taken = lockf(file->fd, F_TLOCK, 0) != 0 && errno == EAGAIN;
        if (!is_taken && mcr_file_is_named(file->fd, file->path))
            return true;
        close(file->fd);
        file->fd = -1;
        errno = EAGAIN;
        if (is_taken)
            return false;
    }
}

bool mcr_pid_file_open(struct mcr_pid_file *file, const char *path, struct mcr_error *error)
{
    *file = (struct mcr_pid_file){.path = path};
    if (!open_and_lock(file)) {
        if (errno != EAGAIN)
            return MCR_FAIL(error, "cannot write the pid file %s: %m", path);
        if (strcmp(path, MCR_DEFAULT_PID_FILE) != 0)
            return MCR_FAIL(error,
                            "the pid file %s is in use by another memcounter; stop that one "
                            "first, or name another with -P",
                            path);
        mcr_log(LOG_WARNING, "another memcounter has %s, so this one has no pid file; see -P",
                path);
        return true;
    }
    /* A slip of the hand, such as -P with the data file, must not destroy anything. */
    char old[32] = "";
    if (pread(file->fd, old, sizeof old - 1, 0) == (ssize_t)strspn(old, "0123456789 \r\n"))
        return true;
    close(file->fd);
    return MCR_FAIL(error, "%s holds something other than a pid; name another pid file with -P",
                    path);
}

bool mcr_pid_file_write(struct mcr_pid_file *file, struct mcr_error *error)
{
    if (!is_regular(file->fd)) /* such as /dev/null */
        return true;
    /* Overwritten in place, so that a restart needs no new block on a full disk. */
    int length = dprintf(file->fd, "%d\n", (int)getpid());
    file->is_ours = true;
    return (length > 0 && ftruncate(file->fd, length) == 0) ||
           MCR_FAIL(error, "cannot write the pid file %s: %m", file->path);
}

void mcr_pid_file_close(struct mcr_pid_file *file)
{
    if (file->fd < 0)
        return;
    /* After -u its directory may be out of reach. Then emptying it is all that we can do. */
    if (file->is_ours && (!mcr_file_is_named(file->fd, file->path) || unlink(file->path) != 0) &&
        ftruncate(file->fd, 0) != 0)
        mcr_log(LOG_WARNING, "cannot remove the pid file %s: %m", file->path);
    close(file->fd);
}
