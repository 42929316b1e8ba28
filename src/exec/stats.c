#include "exec/stats.h"

#include <assert.h>

#include "base/clock.h"
#include "store/pool.h"

struct mcr_stat_spec mcr_stat_specs[MCR_STATS_MAX] = {
    [MCR_STAT_COUNTERS] = {"counters", "Counters in the store."},
    [MCR_STAT_DEADLINES] = {"deadlines", "Counters and branches that have a deadline."},
    [MCR_STAT_NAMES] = {"names", "Different names in the keys."},
    [MCR_STAT_MEMORY] = {"memory_bytes", "Live bytes of the store."},
    [MCR_STAT_MAX_MEMORY] = {"max_memory_bytes", "The limit on the store's bytes; 0 for none."},
    [MCR_STAT_CONNECTIONS] = {"connections", "Open client connections."},
    [MCR_STAT_MAX_CONNECTIONS] = {"max_connections", "Size of the connection pool."},
    [MCR_STAT_ACCEPTED] = {"connections_total", "Connections accepted."},
    [MCR_STAT_REFUSED] = {"connections_refused_total", "Connections refused by a full pool."},
    [MCR_STAT_REQUESTS] = {"requests_total", "Requests run."},
    [MCR_STAT_COMMANDS] = {"commands_total", "Commands in those requests."},
    [MCR_STAT_REQUEST_ERRORS] = {"request_errors_total", "Requests refused as malformed."},
    [MCR_STAT_UNSUPPORTED] = {"unsupported_total",
                              "Redis commands, options and values that are not supported."},
    [MCR_STAT_INTERNAL_ERRORS] = {"internal_errors_total",
                                  "Requests answered EIN; the log says why."},
    [MCR_STAT_AUTH_FAILURES] = {"auth_failures_total", "Wrong or missing passwords."},
    [MCR_STAT_EXPIRED] = {"expired_total", "Counters removed at their deadline."},
    [MCR_STAT_JOURNAL_BYTES] = {"journal_bytes", "Bytes of journal that a start would replay."},
    [MCR_STAT_JOURNAL_LAG] = {"journal_sync_lag_milliseconds",
                              "Age of the oldest write that is not yet synced."},
    [MCR_STAT_FLUSH_RUNNING] = {"flush_running", "1 while a snapshot is being written."},
    [MCR_STAT_FLUSHES] = {"flushes_total", "Snapshots ended, compactions and failures included."},
    [MCR_STAT_FLUSH_FAILURES] = {"flush_failures_total", "Snapshots that failed."},
    [MCR_STAT_LAST_FLUSH_TIME] = {"last_flush_timestamp_seconds",
                                  "When the last snapshot ended; 0 if none has since the start."},
    [MCR_STAT_LAST_FLUSH_DURATION] = {"last_flush_duration_milliseconds",
                                      "How long the last snapshot took."},
    [MCR_STAT_LAST_FLUSH_SUCCESS] = {"last_flush_success",
                                     "0 if the last snapshot failed, else 1."},
    [MCR_STAT_UPTIME] = {"uptime_seconds", "Time since the start."},
    [MCR_STAT_CLIENT_MEMORY] = {"client_memory_bytes", "Bytes in all clients' buffers."},
    [MCR_STAT_MAX_CLIENT_MEMORY] = {"max_client_memory_bytes", "The limit on clients' buffers."},
    [MCR_STAT_EVICTED] = {"connections_evicted_total", "Connections closed to keep to that limit."},
    [MCR_STAT_SLOW_REQUESTS] = {"slow_requests_total", "Requests that took 10 ms or more."},
    [MCR_STAT_QUERY_PROCESSES] = {"query_processes",
                                  "Child processes that are running long queries."},
    [MCR_STAT_QUERY_FORKS] = {"query_forks_total", "Child processes started for long queries."},
    [MCR_STAT_CLOCK_STEPS] = {"clock_steps_total", "Times that the wall clock was set."},
    [MCR_STAT_INDEXES] = {"indexes", "Branches that have an index or are sorted sets."},
    [MCR_STAT_NUMERIC_KEYS] = {"redis_numeric_keys", "1 if Redis keys of numbers are native keys."},
    [MCR_STAT_FROZEN] = {"frozen", "1 while the store refuses every write."},
};

static struct mcr_stats_extension extension; /* usually all zeros */

void mcr_stats_extend(struct mcr_stats_extension rows)
{
    assert(MCR_STATS + rows.count <= MCR_STATS_MAX);
    extension = rows;
    for (unsigned i = 0; i < rows.count; i++)
        mcr_stat_specs[MCR_STATS + i] = rows.specs[i];
}

unsigned mcr_stats_count(void)
{
    return MCR_STATS + extension.count;
}

const int64_t mcr_latency_bounds[MCR_LATENCY_BOUNDS] = {
    100, 250, 500, 1000, 2500, 5000, 10000, 25000, 100000, 250000, 1000000, 10000000};

void mcr_stats_init(struct mcr_stats *stats, const struct mcr_database *database)
{
    *stats = (struct mcr_stats){.database = database, .started = mcr_clock_steady()};
    /* What expired again during replay was counted in its own time. */
    stats->values[MCR_STAT_EXPIRED] = -mcr_store_totals(mcr_database_store(database)).expired;
}

void mcr_stats_count_shortage(struct mcr_stats *stats, enum mcr_shortage shortage,
                              const char *cause)
{
    mcr_stats_add(stats, MCR_STAT_INTERNAL_ERRORS, 1);
    stats->last_shortage = shortage;
    mcr_log_limited(&stats->shortage_logs[shortage], "answered EIN: %s", cause);
}

void mcr_stats_count_latency(struct mcr_stats *stats, int64_t latency, size_t requests)
{
    size_t bucket = 0;
    while (bucket < MCR_LATENCY_BOUNDS && latency > mcr_latency_bounds[bucket])
        bucket++;
    stats->latency.buckets[bucket] += requests;
    stats->latency.sum += (uint64_t)latency * requests;
}

struct mcr_latency mcr_stats_latency(const struct mcr_stats *stats)
{
    return stats->latency;
}

void mcr_stats_read(const struct mcr_stats *stats, uint64_t *values)
{
    const struct mcr_database *database = stats->database;
    const struct mcr_flush_history *flushes = mcr_database_flushes(database);
    struct mcr_store_totals totals = mcr_store_totals(mcr_database_store(database));
    memcpy(values, stats->values, sizeof stats->values);
    values[MCR_STAT_COUNTERS] = totals.counters;
    values[MCR_STAT_DEADLINES] = totals.deadlines;
    values[MCR_STAT_NAMES] = totals.names;
    values[MCR_STAT_INDEXES] = totals.orders;
    values[MCR_STAT_EXPIRED] += totals.expired;
    values[MCR_STAT_MEMORY] = mcr_pool_live_bytes();
    values[MCR_STAT_JOURNAL_BYTES] = mcr_journal_bytes(mcr_database_journal(database));
    values[MCR_STAT_JOURNAL_LAG] =
        (uint64_t)(mcr_journal_lag(mcr_database_journal(database)) / MCR_MILLISECOND);
    values[MCR_STAT_FLUSH_RUNNING] = mcr_database_is_flushing(database);
    values[MCR_STAT_FLUSHES] = flushes->count;
    values[MCR_STAT_FLUSH_FAILURES] = flushes->failures;
    values[MCR_STAT_LAST_FLUSH_TIME] = (uint64_t)(flushes->last_time / 1000);
    values[MCR_STAT_LAST_FLUSH_DURATION] = (uint64_t)(flushes->last_duration / MCR_MILLISECOND);
    values[MCR_STAT_LAST_FLUSH_SUCCESS] = !flushes->last_failed;
    values[MCR_STAT_UPTIME] = (uint64_t)((mcr_clock_steady() - stats->started) / MCR_SECOND);
    values[MCR_STAT_NUMERIC_KEYS] =
        (mcr_store_flags(mcr_database_store(database)) & MCR_STORE_NUMERIC_KEYS) != 0;
    values[MCR_STAT_FROZEN] =
        (mcr_store_flags(mcr_database_store(database)) & MCR_STORE_FROZEN) != 0;
    if (extension.read)
        extension.read(extension.owner, values + MCR_STATS);
}
