#include "daemon/process.h"

#include <fcntl.h>
#include <grp.h>
#include <malloc.h>
#include <pwd.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/log.h"
#include "disk/file.h"

/* For listeners, data files, metrics clients and the pool's overflow. */
#define OWN_DESCRIPTORS 80

static void exit_at_once(int signal)
{
    _exit(128 + signal);
}

void mcr_process_prepare(void)
{
    int fd;
    while ((fd = open("/dev/null", O_RDWR)) >= 0 && fd <= STDERR_FILENO)
        continue;
    close(fd);
    (void)signal(SIGPIPE, SIG_IGN);
    (void)signal(SIGXFSZ, SIG_IGN); /* a file size limit is then just a full disk */
    (void)signal(SIGHUP, SIG_IGN);
    /* A container's first process would ignore these until the data is loaded and the loop runs. */
    if (getpid() == 1) {
        (void)signal(SIGTERM, exit_at_once);
        (void)signal(SIGINT, exit_at_once);
    }
    /* The mask is inherited, and with SIGCHLD blocked no flush would ever end. */
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
#ifdef __GLIBC__
    /* Reply buffers come and go with each loop pass, which must not cost system calls. */
    mallopt(M_TRIM_THRESHOLD, 4 << 20);
    mallopt(M_MMAP_THRESHOLD, 1 << 20);
#endif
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
