/* What the handlers of one request work with. The scheduler fills it before the request runs. */
#ifndef MCR_EXEC_CONTEXT_H
#define MCR_EXEC_CONTEXT_H

#include "base/arena.h"
#include "exec/batch.h"
#include "exec/children.h"

/* What becomes of a request that scans for longer than other clients should wait. */
enum mcr_run_mode {
    /* It starts in one of these. */
    MCR_RUN_MAY_ABANDON,  /* it only reads, so it can start again in a child */
    MCR_RUN_MAY_HAND_OFF, /* it writes too, so a child must carry on from where it is */
    MCR_RUN_BOUNDED,      /* it cannot leave the daemon, so a long scan gives up */
    /* It may come to one of these. */
    MCR_RUN_ABANDONED,  /* its scans give up, and its reply is not used */
    MCR_RUN_HANDED_OFF, /* a child makes the reply, and the daemon only makes the writes */
    MCR_RUN_IN_CHILD,
    MCR_RUN_UNAIDED,   /* no child could be started, so the daemon scans for up to a second */
    MCR_RUN_UNLIMITED, /* the snapshot's child is repeating writes that the daemon has made */
};

/* How the present request runs, and how far it has come. It is new for each request. */
struct mcr_run_state {
    enum mcr_run_mode mode;
    bool is_procedure;     /* so more may run than the request shows */
    bool has_left_removal; /* it has left one pending, which admission could not purge for */
    int64_t started;       /* 0 while the request is too small to be timed */
    size_t leaves;         /* about how many it has scanned */
    const struct mcr_command *last_scan;   /* the last command that added to `leaves` */
    const struct mcr_command *needed_scan; /* the daemon needs its outcome before any hand-off */
    const struct mcr_command *last_write;  /* known from the hand-off on */
    struct mcr_command *uncounted_del;     /* a long one that has yet to be given its answer */
    struct mcr_child *child;
};

struct mcr_context {
    struct mcr_database *database;
    struct mcr_store *store;
    struct mcr_journal *journal;
    struct mcr_stats *stats;
    struct mcr_children *children;
    int64_t now;             /* the store's time */
    int64_t journalled_time; /* the last that the journal was given */
    uint64_t deadlines_set;  /* since the scheduler last removed expired keys */

    struct mcr_request request;
    const struct mcr_command *command; /* the one that is running, if any */
    struct mcr_run_state run;
    struct mcr_command *first_flush;
    struct mcr_command *last_flush;
    uint64_t unremoved; /* stored counters that the request's dels cover */
    uint64_t *pairs;    /* room for the answers that are lists */
    uint64_t *pairs_end;
    size_t pairs_left;
    struct mcr_arena pair_names;
};

/* How many leaves a scan may visit between two calls of mcr_context_may_scan. */
#define MCR_LEAVES_PER_CHECK 16

/*
 * A handler asks this before it scans, and again every MCR_LEAVES_PER_CHECK leaves. On false it
 * must change nothing more, and return mcr_stop(command, MCR_TOO_BIG). The call may fork, so no
 * change may be half made at the time.
 */
MCR_CHECKED bool mcr_context_may_scan(struct mcr_context *context);

/*
 * Asks for a child process to work out the reply, from this point of the request on. True in the
 * daemon if a child has taken over: the handler's answer will not be used, but its change must
 * still be made. False in that child, and when there can be none.
 */
MCR_CHECKED bool mcr_context_hand_off(struct mcr_context *context);

/* For a scan that gives up for lack of memory. It does not return if no reply could be right. */
void mcr_context_lacks_memory(struct mcr_context *context, const char *cause);

MCR_INLINE bool mcr_context_is_handed_off(const struct mcr_context *context)
{
    return context->run.mode == MCR_RUN_HANDED_OFF;
}

/*
 * For a scan that is about to hold that many groups. False means the same as from
 * mcr_context_may_scan: a read with very many moves to a child before it makes room for them.
 */
MCR_CHECKED bool mcr_context_may_hold_groups(struct mcr_context *context, size_t count);

/* For the scheduler, when the commands have run: leaves a long reply to a child too. */
void mcr_context_weigh_reply(struct mcr_context *context);

MCR_INLINE bool mcr_only_scans(const struct mcr_command *command)
{
    return (mcr_commands[command->op].flags & (MCR_ON_PATTERN | MCR_WRITES)) == MCR_ON_PATTERN;
}

/* After a hand-off, a scan in the daemon gives up at once and stops nothing. */
MCR_INLINE bool mcr_context_skips(const struct mcr_context *context,
                                  const struct mcr_command *command)
{
    return mcr_context_is_handed_off(context) && mcr_only_scans(command);
}

#endif
