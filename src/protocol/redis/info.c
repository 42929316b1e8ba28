/* INFO. Whichever section is asked for, it has all those that cost nothing. */
#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/random.h"
#include "config.h"
#include "protocol/redis/commands.h"
#include "protocol/redis/handlers.h"
#include "protocol/redis/walk.h"
#include "store/naming.h"

enum {
    RUN_ID_WORDS = 5,
    QUICK_COUNTERS_MAX = 10000,
};

/* The fields of Redis that are stats here. */
static const struct field {
    const char *section;
    const char *name;
    enum mcr_stat stat;
} fields[] = {
    {"Server", "uptime_in_seconds", MCR_STAT_UPTIME},
    {"Clients", "connected_clients", MCR_STAT_CONNECTIONS},
    {"Clients", "maxclients", MCR_STAT_MAX_CONNECTIONS},
    {"Memory", "used_memory", MCR_STAT_MEMORY},
    {"Memory", "maxmemory", MCR_STAT_MAX_MEMORY},
    {"Persistence", "rdb_bgsave_in_progress", MCR_STAT_FLUSH_RUNNING},
    {"Persistence", "rdb_last_save_time", MCR_STAT_LAST_FLUSH_TIME},
    {"Persistence", "aof_current_size", MCR_STAT_JOURNAL_BYTES},
    {"Stats", "total_connections_received", MCR_STAT_ACCEPTED},
    {"Stats", "rejected_connections", MCR_STAT_REFUSED},
    {"Stats", "total_commands_processed", MCR_STAT_COMMANDS},
    {"Stats", "expired_keys", MCR_STAT_EXPIRED},
};

static bool asks_for(const struct mcr_redis_call *call, const char *section)
{
    for (size_t i = 0; i < call->count; i++)
        if (mcr_word_is(call->words[i], section))
            return true;
    return false;
}

static bool asks_for_all_of(const struct mcr_redis_call *call, const char *section)
{
    return asks_for(call, section) || asks_for(call, "all") || asks_for(call, "everything");
}

static void print_number(struct mcr_redis_call *call, const char *name, uint64_t number)
{
    mcr_redis_print(call, "%s:%" PRIu64 "\r\n", name, number);
}

static void start_section(struct mcr_redis_call *call, const char *section, const uint64_t *stats)
{
    mcr_redis_print(call, "%s# %s\r\n", strcmp(section, "Server") == 0 ? "" : "\r\n", section);
    for (size_t i = 0; i < MCR_COUNT(fields); i++)
        if (strcmp(fields[i].section, section) == 0)
            print_number(call, fields[i].name, stats[fields[i].stat]);
}

/* The daemon's own, even where a child answers. By the run id, Sentinel tells a restart. */
static struct {
    pid_t pid;
    uint32_t run_id[RUN_ID_WORDS];
} process;

/* Clients send a plain INFO on connecting, so only one that names the keyspace may scan it all. */
void mcr_redis_declare_info(struct mcr_redis_call *call)
{
    if (!process.pid) {
        process.pid = getpid();
        mcr_random_fill(process.run_id, sizeof process.run_id);
    }
    if (asks_for_all_of(call, "keyspace"))
        mcr_batch_add(mcr_redis_batch(call), MCR_OP_COUNT);
}

static void print_server(struct mcr_redis_call *call)
{
    mcr_redis_print(call,
                    "redis_version:" MCR_REDIS_VERSION "\r\nmemcounter_version:" PACKAGE_VERSION
                    "\r\nredis_mode:standalone\r\nprocess_id:%d\r\nrun_id:",
                    (int)process.pid);
    for (size_t i = 0; i < RUN_ID_WORDS; i++)
        mcr_redis_print(call, "%08" PRIx32, process.run_id[i]);
    mcr_redis_print(call, "\r\n");
}

/* How many counters or deadlines a database holds. Database 0 has all that the others do not. */
static struct mcr_store_totals totals_of(struct mcr_store *store, unsigned database)
{
    if (database > 0) {
        mcr_level_t id = mcr_store_find_name(store, mcr_redis_closing(database));
        return mcr_store_branch_totals(store, (struct mcr_key){&id, 1, mcr_set_of(0)});
    }
    struct mcr_store_totals totals = mcr_store_totals(store);
    for (unsigned other = 1; other < MCR_REDIS_DATABASES; other++) {
        struct mcr_store_totals part = totals_of(store, other);
        totals.counters -= part.counters;
        totals.deadlines -= part.deadlines;
    }
    return totals;
}

/* Unless it is `exact`, the counters of a database too large to walk at once stand for its keys. */
static bool print_keyspace(struct mcr_redis_call *call, size_t from, bool is_exact)
{
    for (unsigned database = 0; database < MCR_REDIS_DATABASES; database++) {
        if (mcr_redis_has_no_keys(call, database))
            continue;
        struct mcr_store_totals totals = totals_of(call->context->store, database);
        struct mcr_redis_page page;
        mcr_redis_page_init(&page, call);
        page.from = from;
        page.seen = totals.counters;
        if (totals.counters > 0 && (is_exact || totals.counters <= QUICK_COUNTERS_MAX)) {
            page.seen = 0;
            mcr_redis_count_keys(&page, database);
        }
        if (!mcr_redis_page_end(&page))
            return false;
        if (page.seen > 0)
            mcr_redis_print(call, "db%u:keys=%zu,expires=%" PRIu64 ",avg_ttl=0\r\n", database,
                            page.seen, MIN(totals.deadlines, page.seen));
    }
    return true;
}

/* Commands are not timed, but exporters need every field of the line. */
static void print_calls(struct mcr_redis_call *call)
{
    for (const struct mcr_redis_entry *entry = NULL; (entry = mcr_redis_next_entry(entry));)
        if (entry->calls > 0)
            mcr_redis_print(call, "cmdstat_%s:calls=%" PRIu64 ",usec=0,usec_per_call=0.00\r\n",
                            entry->command->name, entry->calls);
}

void mcr_redis_info(struct mcr_redis_call *call)
{
    const struct mcr_service *service = call->session->service;
    size_t from = call->output->length;
    uint64_t stats[MCR_STATS_MAX];
    mcr_stats_read(service->stats, stats);

    start_section(call, "Server", stats);
    print_server(call);
    start_section(call, "Clients", stats);
    start_section(call, "Memory", stats);
    mcr_redis_print(call, "maxmemory_policy:noeviction\r\n");
    start_section(call, "Persistence", stats);
    mcr_redis_print(call, "loading:0\r\naof_enabled:%d\r\nrdb_last_bgsave_status:%s\r\n",
                    mcr_journal_mode(mcr_database_journal(service->database)) != MCR_JOURNAL_OFF,
                    stats[MCR_STAT_LAST_FLUSH_SUCCESS] ? "ok" : "err");
    start_section(call, "Stats", stats);
    mcr_redis_print(call, "evicted_keys:0\r\n");
    start_section(call, "Replication", stats);
    if (mcr_redis_extension()->put_replication)
        mcr_redis_extension()->put_replication(call);
    else
        mcr_redis_print(call, "role:master\r\nconnected_slaves:0\r\n");
    start_section(call, "Cluster", stats);
    mcr_redis_print(call, "cluster_enabled:0\r\n");
    start_section(call, "Memcounter", stats);
    for (unsigned i = 0; i < mcr_stats_count(); i++)
        print_number(call, mcr_stat_specs[i].name, stats[i]);

    if (asks_for_all_of(call, "commandstats")) {
        start_section(call, "Commandstats", stats);
        print_calls(call);
    }
    bool is_exact = asks_for_all_of(call, "keyspace");
    if (is_exact || call->count == 0 || asks_for(call, "default")) {
        start_section(call, "Keyspace", stats);
        if (!print_keyspace(call, from, is_exact))
            return;
    }
    mcr_redis_wrap_string(call, from);
}
