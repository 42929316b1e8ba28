#include "exec/children.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <unistd.h>

#include "base/clock.h"
#include "store/pool.h"

enum {
    /* Any nicer child would starve on a machine that is busy with other work. */
    NICENESS = 5,
    YIELD_MICROSECONDS = 500,
    CROWDED_AFTER = 4, /* long waits in a row; one alone is just some program starting */
    CROWDED_SKIPS = 40,
    /* Forks get one part in this many of the daemon's time, and may save up for a burst. */
    FORK_SHARE = 5
};

#define CROWDED_WAIT (15 * MCR_MILLISECOND)
/* Enough for the reads of one dashboard page, where a fork takes 10 ms. */
#define FORK_SAVINGS_MAX (500 * MCR_MILLISECOND)
/* A fork that took longer was mostly waiting for other processes. */
#define FORK_COST_MAX (20 * MCR_MILLISECOND)

void mcr_children_init(struct mcr_children *children, struct mcr_stats *stats)
{
    *children = (struct mcr_children){.stats = stats};
    for (size_t i = 0; i < MCR_CHILDREN_MAX; i++)
        children->slots[i].fd = -1;
}

static bool is_in_use(const struct mcr_child *child)
{
    return child->pid != 0 || child->fd >= 0;
}

bool mcr_children_have_room(const struct mcr_children *children)
{
    for (size_t i = 0; i < MCR_CHILDREN_MAX; i++)
        if (!is_in_use(&children->slots[i]))
            return !children->are_barred && mcr_fork_is_affordable(mcr_pool_live_bytes());
    return false;
}

bool mcr_children_are_running(const struct mcr_children *children)
{
    for (size_t i = 0; i < MCR_CHILDREN_MAX; i++)
        if (children->slots[i].pid != 0)
            return true;
    return false;
}

bool mcr_children_may_fork(const struct mcr_children *children)
{
    return mcr_clock_steady() >= children->fork_after;
}

/* Long waits for the core mean that other programs want it, and more yields would starve us. */
static void yield(MCR_UNUSED int signal)
{
    static int long_waits;
    static int skips;
    if (skips > 0) {
        skips--;
        return;
    }
    int saved = errno;
    int64_t started = mcr_clock_steady();
    sched_yield();
    long_waits = mcr_clock_steady() - started > CROWDED_WAIT ? long_waits + 1 : 0;
    if (long_waits >= CROWDED_AFTER)
        skips = CROWDED_SKIPS;
    errno = saved;
}

/* The daemon may be waiting for this core, and the kernel would step in only at its next tick. */
static void stand_back(void)
{
    struct timeval interval = {.tv_usec = YIELD_MICROSECONDS};
    setpriority(PRIO_PROCESS, 0, getpriority(PRIO_PROCESS, 0) + NICENESS);
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = yield, .sa_flags = SA_RESTART}, NULL);
    setitimer(ITIMER_REAL, &(struct itimerval){interval, interval}, NULL);
}

static bool start(struct mcr_children *children, struct mcr_child *child)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return false;
    pid_t pid = fcntl(ends[0], F_SETFL, O_NONBLOCK) == 0 ? mcr_fork(ends[1]) : -1;
    if (pid == 0) {
        stand_back();
        *child = (struct mcr_child){.fd = ends[1]};
        children->self = child;
        return true;
    }
    close(ends[1]);
    if (pid < 0) {
        close(ends[0]);
        return false;
    }
    *child = (struct mcr_child){.pid = pid, .fd = ends[0]};
    return true;
}

struct mcr_child *mcr_children_fork(struct mcr_children *children)
{
    struct mcr_child *child = children->slots;
    while (is_in_use(child))
        child++;
    int64_t started = mcr_clock_steady();
    if (!start(children, child)) {
        mcr_log_limited(&children->failure_log,
                        "cannot start a process for a long query, so others wait for it: %m");
        return NULL;
    }
    int64_t cost = MIN(mcr_clock_steady() - started, FORK_COST_MAX);
    children->fork_after =
        MAX(children->fork_after, started - FORK_SAVINGS_MAX) + FORK_SHARE * cost;
    mcr_stats_add(children->stats, MCR_STAT_QUERY_PROCESSES, 1);
    mcr_stats_add(children->stats, MCR_STAT_QUERY_FORKS, 1);
    return child;
}

void mcr_children_reap(struct mcr_children *children)
{
    for (size_t i = 0; i < MCR_CHILDREN_MAX; i++) {
        struct mcr_child *child = &children->slots[i];
        if (child->pid != 0 && mcr_fork_reap(child->pid, NULL)) {
            child->pid = 0;
            mcr_stats_add(children->stats, MCR_STAT_QUERY_PROCESSES, -1);
        }
    }
}

void mcr_child_end(struct mcr_child *child)
{
    if (child->pid != 0)
        kill(child->pid, SIGKILL);
    close(child->fd);
    child->fd = -1;
}

static void send_all(int fd, const char *bytes, size_t length)
{
    while (length > 0) {
        ssize_t count = write(fd, bytes, length);
        if (count < 0 && errno != EINTR)
            _exit(EXIT_FAILURE);
        bytes += MAX(count, 0);
        length -= (size_t)MAX(count, 0);
    }
}

void mcr_child_send(const struct mcr_child *self, const struct mcr_buffer *reply)
{
    send_all(self->fd, (const char *)&reply->length, sizeof reply->length);
    send_all(self->fd, reply->data, reply->length);
}
