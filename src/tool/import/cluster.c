#include "tool/import/cluster.h"

#include <stdlib.h>
#include <string.h>

/* A line of CLUSTER NODES: ID IP:PORT@BUS[,NAME] FLAGS PRIMARY PING PONG EPOCH LINK [SLOTS...] */
struct node {
    const char *host; /* empty if the server has not learnt its own address */
    int port;
    bool is_myself;
    const char *slots; /* NULL if it has none, as a replica */
};

enum {
    ADDRESS_WORD = 1,
    FLAGS_WORD = 2,
    WORDS_BEFORE_SLOTS = 8
};

/* Cuts the next line out of the text. False at the end. */
static bool next_node(char **text, struct node *node)
{
    char *line = strsep(text, "\n");
    char *words[WORDS_BEFORE_SLOTS];
    for (size_t i = 0; i < WORDS_BEFORE_SLOTS; i++)
        if (!(words[i] = strsep(&line, " ")))
            return false;
    char *address = strsep(&words[ADDRESS_WORD], "@,");
    char *colon = strrchr(address, ':');
    if (colon)
        *colon = '\0';
    *node = (struct node){.host = address,
                          .port = colon ? (int)strtol(colon + 1, NULL, 10) : 0,
                          .is_myself = strstr(words[FLAGS_WORD], "myself") != NULL,
                          .slots = line};
    return true;
}

static bool add_primary(struct mcr_import_cluster *cluster, const struct node *node,
                        struct mcr_remote *redis)
{
    struct mcr_import_primary *all =
        reallocarray(cluster->primaries, cluster->count + 1, sizeof *all);
    if (!all)
        return MCR_FAIL(redis->error, "out of memory");
    cluster->primaries = all;
    struct mcr_import_primary *added = &all[cluster->count++];
    *added = (struct mcr_import_primary){.host = strdup(node->host[0] ? node->host : redis->host),
                                         .port = node->port,
                                         .slots = strdup(node->slots)};
    return (added->host && added->slots) || MCR_FAIL(redis->error, "out of memory");
}

/* A user may be denied CLUSTER NODES, but never HELLO. A server that lacks HELLO has no users. */
static bool check_is_alone(struct mcr_remote *redis, const redisReply *refusal)
{
    redisReply *hello = mcr_remote_try(redis, "HELLO 2");
    if (!hello)
        return false;
    bool is_cluster = false;
    for (size_t i = 0; i + 1 < hello->elements; i += 2)
        if (mcr_remote_is(hello->element[i], "mode"))
            is_cluster = mcr_remote_is(hello->element[i + 1], "cluster");
    freeReplyObject(hello);
    return !is_cluster ||
           MCR_FAIL(redis->error,
                    "%s is part of a cluster, so the import needs CLUSTER NODES (in an ACL, "
                    "+cluster|nodes). It answered: %s",
                    redis->address, refusal->str ? refusal->str : "no text");
}

bool mcr_import_cluster_read(struct mcr_import_cluster *cluster, struct mcr_remote *redis)
{
    redisReply *nodes = mcr_remote_try(redis, "CLUSTER NODES");
    if (!nodes)
        return false;
    bool ok = true;
    if (nodes->type == REDIS_REPLY_STRING) {
        struct node node;
        for (char *text = nodes->str; ok && next_node(&text, &node);)
            ok = !node.slots || add_primary(cluster, &node, redis);
    } else {
        ok = check_is_alone(redis, nodes);
    }
    freeReplyObject(nodes);
    return ok;
}

void mcr_import_cluster_free(struct mcr_import_cluster *cluster)
{
    for (size_t i = 0; i < cluster->count; i++) {
        free(cluster->primaries[i].host);
        free(cluster->primaries[i].slots);
    }
    free(cluster->primaries);
}

bool mcr_import_primary_check(const struct mcr_import_primary *primary, struct mcr_remote *redis)
{
    redisReply *nodes = mcr_remote_ask(redis, "CLUSTER NODES");
    if (!nodes)
        return false;
    bool is_settled = false;
    struct node node;
    for (char *text = nodes->str; next_node(&text, &node);)
        if (node.is_myself && node.slots)
            is_settled = strcmp(node.slots, primary->slots) == 0 && !strchr(node.slots, '[');
    freeReplyObject(nodes);
    return is_settled ||
           MCR_FAIL(redis->error, "the slots of %s are moving or have moved, so keys may be missed",
                    redis->address);
}
