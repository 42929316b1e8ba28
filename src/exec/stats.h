/* The one table behind `stats`, INFO and the Prometheus metrics. */
#ifndef MCR_EXEC_STATS_H
#define MCR_EXEC_STATS_H

#include <stdint.h>

enum mcr_stat {
    MCR_STAT_COUNTERS,
    MCR_STAT_DEADLINES,
    MCR_STAT_MEMORY,
    MCR_STAT_MAX_MEMORY,
    MCR_STAT_CONNECTIONS,
    MCR_STAT_MAX_CONNECTIONS,
    MCR_STAT_ACCEPTED,
    MCR_STAT_REFUSED,
    MCR_STAT_REQUESTS,
    MCR_STAT_COMMANDS,
    MCR_STAT_REQUEST_ERRORS,
    MCR_STAT_INTERNAL_ERRORS,
    MCR_STAT_AUTH_FAILURES,
    MCR_STAT_EXPIRED,
    MCR_STAT_JOURNAL_BYTES,
    MCR_STAT_JOURNAL_LAG,
    MCR_STAT_FLUSH_RUNNING,
    MCR_STAT_FLUSHES,
    MCR_STAT_FLUSH_FAILURES,
    MCR_STAT_LAST_FLUSH_TIME,
    MCR_STAT_LAST_FLUSH_DURATION,
    MCR_STAT_LAST_FLUSH_SUCCESS,
    MCR_STAT_UPTIME,
    MCR_STATS
};

#define MCR_STAT_NAME_MAX 40

/* A name that ends in _total only ever grows. */
struct mcr_stat_spec {
    char name[MCR_STAT_NAME_MAX];
    const char *help;
};

extern const struct mcr_stat_spec mcr_stat_specs[MCR_STATS];

struct mcr_executor;

/* Fills a value for each row. */
void mcr_stats_read(const struct mcr_executor *executor, uint64_t *values);

#endif
