/* Runs requests on the store and journals their changes. It knows nothing of sockets or text. */
#ifndef MCR_EXEC_EXECUTOR_H
#define MCR_EXEC_EXECUTOR_H

#include "disk/database.h"
#include "exec/batch.h"
#include "exec/stats.h"

enum mcr_verdict {
    MCR_RAN,
    MCR_RAN_FLUSH, /* its reply must wait until the database has stopped flushing */
    MCR_REFUSED,   /* nothing ran; the cause is logged */
    MCR_MUST_WAIT  /* nothing ran; try again when mcr_executor_may_retry says so */
};

enum mcr_shortage {
    MCR_NO_MEMORY,
    MCR_OVER_LIMIT,
    MCR_NO_JOURNAL,
    MCR_SHORTAGES
};

struct mcr_executor {
    struct mcr_database *database;
    struct mcr_store *store;
    struct mcr_journal *journal;
    size_t max_memory; /* 0 for no limit */
    int64_t started;
    int64_t now;               /* the store's time */
    unsigned awaited;          /* what requests are waiting for */
    uint64_t deadlines_set;    /* since the last tidying */
    int64_t tidying_paused_at; /* 0 if the last one finished */
    uint64_t stats[MCR_STATS];
    struct mcr_log_limit shortage_logs[MCR_SHORTAGES];

    /* The request that is running. */
    struct mcr_request request;
    int64_t scan_started; /* 0 if it has no pattern */
    int64_t give_up_at;
    struct mcr_command *first_flush;
    struct mcr_command *last_flush;
    uint64_t *pairs;
    uint64_t *pairs_end;
    size_t pairs_left;
};

MCR_CHECKED bool mcr_executor_init(struct mcr_executor *executor, struct mcr_database *database,
                                   size_t max_memory);
void mcr_executor_free(struct mcr_executor *executor);

/* Sets the time at which the next requests run. */
void mcr_executor_read_clock(struct mcr_executor *executor);

/* Runs a request of the batch, whole and with no other in between, or not at all. */
MCR_CHECKED enum mcr_verdict mcr_execute(struct mcr_executor *executor, struct mcr_batch *batch,
                                         struct mcr_request request);

/* Counts and logs the cause of an EIN. */
void mcr_executor_blame(struct mcr_executor *executor, enum mcr_shortage shortage,
                        const char *cause);

/* admission.c */

/* Decides whether the current request may run now, and reserves what it may need. */
MCR_CHECKED enum mcr_verdict mcr_executor_admit(struct mcr_executor *executor);

/* Whether something that requests were waiting for has happened since they were told to. */
bool mcr_executor_may_retry(struct mcr_executor *executor);

/* Spends a moment on expired keys and garbage. True if there is more to do. */
bool mcr_executor_tidy(struct mcr_executor *executor);

#endif
