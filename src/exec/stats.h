/* The one table behind `stats`, INFO and the Prometheus metrics. */
#ifndef MCR_EXEC_STATS_H
#define MCR_EXEC_STATS_H

#include "base/log.h"
#include "disk/database.h"

enum mcr_stat {
    MCR_STAT_COUNTERS,
    MCR_STAT_DEADLINES,
    MCR_STAT_NAMES,
    MCR_STAT_MEMORY,
    MCR_STAT_MAX_MEMORY,
    MCR_STAT_CONNECTIONS,
    MCR_STAT_MAX_CONNECTIONS,
    MCR_STAT_ACCEPTED,
    MCR_STAT_REFUSED,
    MCR_STAT_REQUESTS,
    MCR_STAT_COMMANDS,
    MCR_STAT_REQUEST_ERRORS,
    MCR_STAT_UNSUPPORTED,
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
    MCR_STAT_CLIENT_MEMORY,
    MCR_STAT_MAX_CLIENT_MEMORY,
    MCR_STAT_EVICTED,
    MCR_STAT_SLOW_REQUESTS,
    MCR_STAT_QUERY_PROCESSES,
    MCR_STAT_QUERY_FORKS,
    MCR_STAT_CLOCK_STEPS,
    MCR_STAT_INDEXES,
    MCR_STAT_NUMERIC_KEYS,
    MCR_STAT_FROZEN,
    MCR_STATS
};

#define MCR_STATS_MAX 64 /* with the rows of an extension */
#define MCR_STAT_NAME_MAX 40

/* A name that ends in _total only ever grows. */
struct mcr_stat_spec {
    char name[MCR_STAT_NAME_MAX];
    const char *help;
};

/* Rows that an optional part of the daemon adds at the end of the table. */
struct mcr_stats_extension {
    const struct mcr_stat_spec *specs;
    unsigned count;
    void (*read)(const void *owner, uint64_t *values);
    const void *owner;
};

/* A process has one extension. All zeros takes it away again. */
void mcr_stats_extend(struct mcr_stats_extension rows);

/* The table, and how many rows it has. Only mcr_stats_extend changes them. */
extern struct mcr_stat_spec mcr_stat_specs[MCR_STATS_MAX];
unsigned mcr_stats_count(void);

/* Why a request was answered EIN. */
enum mcr_shortage {
    MCR_NO_MEMORY,
    MCR_OVER_LIMIT,
    MCR_NO_JOURNAL,
    MCR_IS_LOADING,
    MCR_NO_PRIMARY,
    MCR_NO_REPLICA,
    MCR_SHORTAGES
};

#define MCR_LATENCY_BOUNDS 12

/* In microseconds, ascending. */
extern const int64_t mcr_latency_bounds[MCR_LATENCY_BOUNDS];

/* How long requests took, from being read until their replies were ready to be sent. */
struct mcr_latency {
    /* Each counts those up to its bound and above the one before; the last counts the rest. */
    uint64_t buckets[MCR_LATENCY_BOUNDS + 1];
    uint64_t sum; /* microseconds */
};

/* Use it through the functions below. */
struct mcr_stats {
    const struct mcr_database *database;
    int64_t started;
    uint64_t values[MCR_STATS]; /* of the rows that are not read from the database */
    struct mcr_latency latency;
    struct mcr_log_limit shortage_logs[MCR_SHORTAGES];
    enum mcr_shortage last_shortage;
};

void mcr_stats_init(struct mcr_stats *stats, const struct mcr_database *database);

MCR_INLINE void mcr_stats_add(struct mcr_stats *stats, enum mcr_stat stat, int64_t amount)
{
    stats->values[stat] += (uint64_t)amount;
}

MCR_INLINE void mcr_stats_set(struct mcr_stats *stats, enum mcr_stat stat, uint64_t value)
{
    stats->values[stat] = value;
}

/* Counts and logs the cause of an EIN. */
void mcr_stats_count_shortage(struct mcr_stats *stats, enum mcr_shortage shortage,
                              const char *cause);

void mcr_stats_count_latency(struct mcr_stats *stats, int64_t latency, size_t requests);
struct mcr_latency mcr_stats_latency(const struct mcr_stats *stats);

/* Fills a value for each row. Room for MCR_STATS_MAX is always enough. */
void mcr_stats_read(const struct mcr_stats *stats, uint64_t *values);

#endif
