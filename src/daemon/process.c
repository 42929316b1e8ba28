#include "daemon/process.h"

#include <errno.h>
#include <fcntl.h>
#include <grp.h>
#include <malloc.h>
#include <pwd.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/log.h"
#include "disk/file.h"

enum {
    OWN_DESCRIPTORS = 64
}; /* listeners, data files and metrics clients */

void mcr_process_prepare(void)
{
    int fd;
    while ((fd = open("/dev/null", O_RDWR)) >= 0 && fd <= STDERR_FILENO)
        continue;
    close(fd);
    (void)signal(SIGPIPE, SIG_IGN);
    (void)signal(SIGXFSZ, SIG_IGN); /* a file size limit is then just a full disk */
    (void)signal(SIGHUP, SIG_IGN);
    /* The mask is inherited, and with SIGCHLD blocked no flush would ever end. */
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    /* Reply buffers come and go with each loop pass, which must not cost system calls. */
    mallopt(M_TRIM_THRESHOLD, 4 << 20);
    mallopt(M_MMAP_THRESHOLD, 1 << 20);
}

void mcr_process_fit_descriptors(size_t connections)
{
    struct rlimit limit;
    rlim_t needed = connections + OWN_DESCRIPTORS;
    if (getrlimit(RLIMIT_NOFILE, &limit) == 0 && limit.rlim_cur < needed) {
        limit.rlim_cur = MIN(needed, limit.rlim_max);
        if (setrlimit(RLIMIT_NOFILE, &limit) != 0 || limit.rlim_cur < needed)
            mcr_log(LOG_WARNING,
                    "the limit of %ju open files is too low for %zu connections; clients beyond "
                    "it will wait",
                    (uintmax_t)limit.rlim_max, connections);
        needed = limit.rlim_cur;
    }
    /* Once there is a second thread, each growth of the kernel's table stalls for milliseconds. */
    mcr_file_close(fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, (int)needed - 1));
}

bool mcr_user_find(struct mcr_user *user, const char *name, struct mcr_error *error)
{
    const struct passwd *entry = getpwnam(name);
    if (!entry)
        return MCR_FAIL(error, "unknown user \"%s\"", name);
    *user = (struct mcr_user){name, entry->pw_uid, entry->pw_gid};
    return true;
}

bool mcr_user_become(const struct mcr_user *user, struct mcr_error *error)
{
    if (!user->name || (user->uid != 0 && getuid() == user->uid && geteuid() == user->uid))
        return true;
    if (initgroups(user->name, user->gid) != 0 || setresgid(user->gid, user->gid, user->gid) != 0 ||
        setresuid(user->uid, user->uid, user->uid) != 0)
        return MCR_FAIL(error, "cannot become the user %s: %m", user->name);
    return true;
}

bool mcr_process_fork(int *parent_fd, struct mcr_error *error)
{
    int ends[2];
    pid_t child = pipe2(ends, O_CLOEXEC) == 0 ? fork() : -1;
    if (child < 0)
        return MCR_FAIL(error, "cannot become a daemon: %m");
    if (child == 0) {
        close(ends[0]);
        *parent_fd = ends[1];
        setsid();
        return true;
    }
    char ready;
    int status = 0;
    close(ends[1]);
    if (read(ends[0], &ready, 1) == 1)
        _exit(EXIT_SUCCESS);
    if (waitpid(child, &status, 0) == child && WIFSIGNALED(status))
        mcr_die("the daemon was killed by signal %d as it started", WTERMSIG(status));
    _exit(EXIT_FAILURE); /* the child has said why */
}

void mcr_process_detach(int parent_fd, bool keeps_streams)
{
    int null = keeps_streams ? -1 : open("/dev/null", O_RDWR | O_CLOEXEC);
    for (int stream = 0; null >= 0 && stream <= STDERR_FILENO; stream++)
        dup2(null, stream);
    if (null >= 0)
        close(null);
    if (!keeps_streams)
        mcr_log_to(MCR_LOG_SYSLOG);
    if (write(parent_fd, "", 1) != 1)
        mcr_log(LOG_DEBUG, "the starting process is gone");
    close(parent_fd);
}

static bool is_regular(int fd)
{
    struct stat status;
    return fstat(fd, &status) == 0 && S_ISREG(status.st_mode);
}

/* Fails with EAGAIN if a living daemon has the file. */
static bool open_and_lock(struct mcr_pid_file *file)
{
    for (;;) {
        file->fd = open(file->path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0644);
        file->is_ours = file->fd >= 0;
        if (file->fd < 0 && errno == EEXIST)
            file->fd = open(file->path, O_RDWR | O_NOFOLLOW | O_CLOEXEC);
        if (file->fd < 0 || !is_regular(file->fd))
            return file->fd >= 0;
        bool is_taken = lockf(file->fd, F_TLOCK, 0) != 0 && errno == EAGAIN;
        /* The last owner removes the file as it stops, perhaps after we have opened it. */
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
