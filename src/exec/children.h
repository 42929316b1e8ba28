/*
 * The child processes that run long queries. A child sees the store as it was at the fork, and
 * writes each reply to a pipe: its length as a size_t, then its bytes.
 */
#ifndef MCR_EXEC_CHILDREN_H
#define MCR_EXEC_CHILDREN_H

#include "base/fork.h"
#include "base/log.h"
#include "exec/stats.h"

#define MCR_CHILDREN_MAX (MCR_FORKS_MAX - 1) /* the other is for a snapshot */

struct mcr_child {
    pid_t pid; /* 0 once it has been reaped */
    int fd;    /* this process's end of the pipe; -1 once it is closed */
};

struct mcr_children {
    struct mcr_child slots[MCR_CHILDREN_MAX];
    struct mcr_child *self; /* NULL in the daemon */
    struct mcr_stats *stats;
    bool are_barred; /* the store may hold half a request, so no child may start */
    int64_t fork_after;
    struct mcr_log_limit failure_log;
};

void mcr_children_init(struct mcr_children *children, struct mcr_stats *stats);

/* Whether there is a slot for another child, and the memory that it may come to cost. */
bool mcr_children_have_room(const struct mcr_children *children);

bool mcr_children_are_running(const struct mcr_children *children);

/* A fork stalls the daemon. This is false while forks have had more than their share of time. */
bool mcr_children_may_fork(const struct mcr_children *children);

/* There must be room. Returns twice, with `self` set in the child. NULL if the fork fails. */
MCR_CHECKED struct mcr_child *mcr_children_fork(struct mcr_children *children);

/* Call on SIGCHLD. */
void mcr_children_reap(struct mcr_children *children);

/* Kills the child if it still runs. Its slot is free once it has been reaped too. */
void mcr_child_end(struct mcr_child *child);

/* In a child: sends one reply, and exits if the daemon no longer wants it. */
void mcr_child_send(const struct mcr_child *self, const struct mcr_buffer *reply);

#endif
