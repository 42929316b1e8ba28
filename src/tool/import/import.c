/* The action that copies counters, hashes and sorted sets from a running Redis into memcounter. */
#include <inttypes.h>
#include <signal.h>
#include <stdlib.h>

#include "store/spelling.h"
#include "tool/import/cluster.h"
#include "tool/import/target.h"
#include "tool/tool.h"

struct import {
    struct mcr_remote redis; /* of a cluster, one primary after another */
    struct mcr_import_cluster cluster;
    struct mcr_import_target target;
    uint64_t outcomes[MCR_IMPORT_OUTCOMES];
    uint64_t seen;
    uint64_t total; /* keys in the database, whether they match or not */
};

/*
 * Imported into itself, or from its own replica, a daemon would double every counter. A Redis may
 * deny INFO, but a memcounter never does.
 */
static bool check_kind(struct mcr_remote *remote, bool wants_memcounter)
{
    redisReply *info = mcr_remote_try(remote, "INFO server");
    if (!info)
        return false;
    bool is_memcounter = info->str && strstr(info->str, "memcounter_version:");
    freeReplyObject(info);
    return is_memcounter == wants_memcounter ||
           MCR_FAIL(remote->error, "%s is %s memcounter; name the Redis first, then the memcounter",
                    remote->address, is_memcounter ? "a" : "not a");
}

/* Software often keeps its counters in another database than its users expect. */
static bool survey_databases(struct import *import)
{
    redisReply *info = mcr_remote_try(&import->redis, "INFO keyspace");
    if (!info)
        return false;
    import->seen = import->total = 0;
    for (char *at = info->str; at && (at = strstr(at, "\ndb"));) {
        long database = strtol(at + strlen("\ndb"), &at, 10);
        if (strncmp(at, ":keys=", strlen(":keys=")) != 0)
            continue;
        uint64_t keys = strtoull(at + strlen(":keys="), &at, 10);
        if (database == import->redis.database)
            import->total = keys;
        else
            printf("not looked at: database %ld, with %" PRIu64 " keys\n", database, keys);
    }
    freeReplyObject(info);
    return true;
}

static bool connect_both(struct import *import, const char *from, const char *to)
{
    struct mcr_remote *redis = &import->redis;
    struct mcr_remote *memcounter = &import->target.remote;
    if (!mcr_remote_parse(redis, from) || !mcr_remote_open(redis) || !check_kind(redis, false) ||
        !mcr_import_cluster_read(&import->cluster, redis))
        return false;
    memcounter->database = redis->database;
    return mcr_remote_parse(memcounter, to) && mcr_remote_open(memcounter) &&
           check_kind(memcounter, true) && mcr_import_target_prepare(&import->target);
}

static void print_left_out(const redisReply *key, const char *reason)
{
    char text[MCR_NAME_TEXT_MAX + MCR_PADDING];
    struct mcr_name name = {key->str, MIN(key->len, (size_t)MCR_NAME_SIZE_MAX)};
    *mcr_spell_name(text, name) = '\0';
    mcr_progress_clear();
    printf("left out %s%s: %s\n", text, name.length < key->len ? "..." : "", reason);
}

static bool copy_step(struct import *import, const struct mcr_import_step *step)
{
    const struct mcr_import_key *end = step->keys + step->count;
    for (const struct mcr_import_key *key = step->keys; key < end; key++)
        if (!key->is_gone && !key->obstacle)
            mcr_import_target_send(&import->target, key);
    for (const struct mcr_import_key *key = step->keys; key < end; key++) {
        enum mcr_import_outcome outcome = MCR_IMPORT_REFUSED;
        struct mcr_error reason;
        if (key->is_gone)
            continue;
        if (!key->obstacle && !mcr_import_target_read(&import->target, key, &outcome, &reason))
            return false;
        if (outcome == MCR_IMPORT_REFUSED)
            print_left_out(key->name, key->obstacle ? key->obstacle : reason.text);
        import->outcomes[outcome]++;
    }
    import->seen += step->count;
    mcr_progress_show(NULL, "of the database's keys matched", import->seen, import->total);
    return true;
}

static bool copy_server(struct import *import, const char *pattern)
{
    struct mcr_import_step step = {0};
    bool ok = survey_databases(import);
    for (bool is_last = false; ok && !is_last; is_last = ok && mcr_import_step_is_last(&step))
        ok = mcr_import_step_next(&step, &import->redis, pattern) && copy_step(import, &step);
    mcr_import_step_free(&step);
    return ok;
}

static bool visit(struct import *import, const struct mcr_import_primary *primary)
{
    return mcr_remote_move(&import->redis, primary->host, primary->port) &&
           mcr_import_primary_check(primary, &import->redis);
}

static bool copy_cluster(struct import *import, const char *pattern)
{
    const struct mcr_import_cluster *cluster = &import->cluster;
    printf("primaries in the cluster: %zu\n", cluster->count);
    for (size_t i = 0; i < cluster->count; i++)
        if (!visit(import, &cluster->primaries[i]) || !copy_server(import, pattern))
            return false;
    for (size_t i = 0; i < cluster->count; i++)
        if (!visit(import, &cluster->primaries[i]))
            return false;
    return true;
}

static bool copy_all(struct import *import, const char *pattern)
{
    bool ok = import->cluster.count ? copy_cluster(import, pattern) : copy_server(import, pattern);
    const uint64_t *outcomes = import->outcomes;
    mcr_progress_clear();
    printf("%" PRIu64 " keys copied, %" PRIu64 " added to keys that memcounter had, %" PRIu64
           " brought up to date, %" PRIu64 " unchanged, %" PRIu64 " left out\n",
           outcomes[MCR_IMPORT_CREATED], outcomes[MCR_IMPORT_MERGED], outcomes[MCR_IMPORT_UPDATED],
           outcomes[MCR_IMPORT_UNCHANGED], outcomes[MCR_IMPORT_REFUSED]);
    if (!ok)
        printf("the import is not complete; it is safe to run it again\n");
    return ok;
}

bool mcr_tool_import(struct mcr_load *load, char **arguments)
{
    struct import import = {
        .redis = {.password_variable = "REDISCLI_AUTH", .error = load->error},
        .target.remote = {.password_variable = "MEMCOUNTER_AUTH", .error = load->error}};
    (void)signal(SIGPIPE, SIG_IGN);
    bool ok = connect_both(&import, arguments[0], arguments[1]) && copy_all(&import, arguments[2]);
    if (import.outcomes[MCR_IMPORT_REFUSED] > 0)
        mcr_tool_note_omission();
    mcr_import_cluster_free(&import.cluster);
    mcr_remote_close(&import.redis);
    mcr_remote_close(&import.target.remote);
    return ok;
}
