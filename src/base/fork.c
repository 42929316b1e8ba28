#include "base/fork.h"

#include <assert.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/descriptors.h"

#define COPIES_SHARE 4
#define COPIES_MIN ((size_t)8 << 20) /* buffers change so much even when the store does not */

/* The oldest first. */
static struct {
    pid_t pid;
    size_t faulted_bytes; /* the daemon's, when it started */
} children[MCR_FORKS_MAX];
static size_t child_count;

/* Each page that the daemon copies costs it a fault. Fresh pages count too, which is safe. */
static size_t faulted_bytes(void)
{
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    return (size_t)usage.ru_minflt * (size_t)getpagesize();
}

/* After -u, the process may open its own files in /proc only while it is dumpable. */
static void offer_to_oom_killer(void)
{
    int was_dumpable = prctl(PR_GET_DUMPABLE);
    prctl(PR_SET_DUMPABLE, 1);
    int fd = open("/proc/self/oom_score_adj", O_WRONLY | O_CLOEXEC);
    if (fd >= 0) {
        MCR_UNUSED ssize_t written = write(fd, "1000", 4);
        close(fd);
    }
    prctl(PR_SET_DUMPABLE, was_dumpable == 1);
}

static void leave_parent(pid_t parent, int kept_fd)
{
    (void)signal(SIGTERM, SIG_IGN);
    (void)signal(SIGINT, SIG_IGN);
    (void)signal(SIGHUP, SIG_IGN);
    if (prctl(PR_SET_PDEATHSIG, SIGKILL) != 0 || getppid() != parent)
        _exit(EXIT_FAILURE);
    mcr_descriptors_close_others(kept_fd);
    offer_to_oom_killer();
}

pid_t mcr_fork(int kept_fd)
{
    assert(child_count < MCR_FORKS_MAX);
    pid_t parent = getpid();
    pid_t pid = fork();
    if (pid == 0)
        leave_parent(parent, kept_fd);
    if (pid > 0) {
        children[child_count].pid = pid;
        children[child_count++].faulted_bytes = faulted_bytes();
    }
    return pid;
}

bool mcr_fork_reap(pid_t child, int *status)
{
    if (waitpid(child, status, WNOHANG) != child)
        return false;
    size_t i = 0;
    while (children[i].pid != child)
        i++;
    memmove(&children[i], &children[i + 1], (--child_count - i) * sizeof *children);
    return true;
}

bool mcr_fork_is_affordable(size_t store_bytes)
{
    return child_count == 0 || faulted_bytes() - children[0].faulted_bytes <=
                                   MAX(store_bytes / COPIES_SHARE, COPIES_MIN);
}
