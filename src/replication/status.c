#include "replication/status.h"

#include <inttypes.h>

#include "replication/refusals.h"

enum {
    /* Sentinel promotes the lowest priority above 0. */
    PRIORITY_NEVER = 0,
    PRIORITY_USUAL = 100
};

enum {
    STAT_IS_REPLICA,
    STAT_REPLICAS,
    STAT_REPLICA_ACKS,
    STAT_LACKS_REPLICAS,
    STAT_PRIMARY_LINK_UP,
    STAT_REFUSES_PRIMARY,
    STAT_REPLICATION_LAG_BYTES,
    STAT_REPLICATION_LAG_TIME,
    STAT_COPIES_SENT,
    STAT_COPIES_LOADED,
    STATS
};

static const struct mcr_stat_spec stat_specs[STATS] = {
    [STAT_IS_REPLICA] = {"is_replica", "1 on a replica, 0 on a primary."},
    [STAT_REPLICAS] = {"replicas", "Replicas that are connected, keep up and count."},
    [STAT_REPLICA_ACKS] = {"replica_acks", "Replicas that must have a write before its reply."},
    [STAT_LACKS_REPLICAS] =
        {"lacks_replicas",
         "1 while a primary refuses writes for want of its replicas, or of their data."},
    [STAT_PRIMARY_LINK_UP] = {"primary_link_up",
                              "1 while a replica has caught up and takes its primary's stream."},
    [STAT_REFUSES_PRIMARY] = {"refuses_primary",
                              "1 while a replica refuses a primary that lacks its data."},
    [STAT_REPLICATION_LAG_BYTES] =
        {"replication_lag_bytes",
         "Bytes of changes that this replica, or the furthest one, lacks."},
    [STAT_REPLICATION_LAG_TIME] = {"replication_lag_milliseconds",
                                   "How long ago that replica last had every change."},
    [STAT_COPIES_SENT] = {"full_copies_sent_total", "Full copies begun for replicas and backups."},
    [STAT_COPIES_LOADED] = {"full_copies_loaded_total", "Full copies that this daemon has loaded."},
};

bool mcr_status_is_listed(const struct mcr_feed *feed)
{
    return mcr_feed_is_replica(feed) && feed->state == MCR_FEED_STREAMING && feed->synced_at;
}

bool mcr_status_link_is_up(const struct mcr_failover *failover)
{
    return failover->state == MCR_FOLLOWING && !failover->follower.down_since;
}

/* How long ago a replica last had everything. Between heartbeats nothing is known, or amiss. */
static int64_t lag_since(const struct mcr_node *node, int64_t synced_at, bool has_all)
{
    int64_t lag = node->now - synced_at;
    return has_all && lag < MCR_SECOND ? 0 : MAX(lag, 0);
}

struct lag {
    uint64_t bytes;
    int64_t time;
};

static struct lag lag_as_replica(const struct mcr_failover *failover)
{
    const struct mcr_follower *follower = &failover->follower;
    uint64_t offset = mcr_node_offset(&failover->node);
    uint64_t bytes = follower->puller.head - MIN(offset, follower->puller.head);
    return (struct lag){bytes, lag_since(&failover->node, follower->synced_at,
                                         bytes == 0 && !follower->down_since)};
}

/* That of the replica which is furthest behind. */
static struct lag lag_as_primary(const struct mcr_failover *failover)
{
    const struct mcr_node *node = &failover->node;
    struct lag lag = {0, 0};
    for (size_t i = 0; i < failover->feeds.count; i++) {
        const struct mcr_feed *feed = failover->feeds.all[i];
        if (!mcr_status_is_listed(feed))
            continue;
        uint64_t bytes = mcr_node_offset(node) - feed->acked;
        lag.bytes = MAX(lag.bytes, bytes);
        lag.time = MAX(lag.time, lag_since(node, feed->synced_at, bytes == 0));
    }
    return lag;
}

static void read_stats(const void *owner, uint64_t *values)
{
    const struct mcr_failover *failover = owner;
    const struct mcr_node *node = &failover->node;
    bool leads = failover->state == MCR_LEADING;
    bool follows = failover->state == MCR_FOLLOWING;
    struct lag lag = follows ? lag_as_replica(failover) : lag_as_primary(failover);
    values[STAT_IS_REPLICA] = !mcr_node_is_primary(node);
    values[STAT_REPLICAS] = leads ? failover->leader.in_step : 0;
    values[STAT_REPLICA_ACKS] = leads ? failover->leader.acks : 0;
    values[STAT_LACKS_REPLICAS] = mcr_refusal_of_writes(failover) != NULL;
    values[STAT_PRIMARY_LINK_UP] = mcr_status_link_is_up(failover);
    values[STAT_REFUSES_PRIMARY] = follows && failover->follower.is_refusing;
    values[STAT_REPLICATION_LAG_BYTES] = lag.bytes;
    values[STAT_REPLICATION_LAG_TIME] = (uint64_t)(lag.time / MCR_MILLISECOND);
    values[STAT_COPIES_SENT] = node->copies_sent;
    values[STAT_COPIES_LOADED] = node->copies_loaded;
}

void mcr_status_add_stats(const struct mcr_failover *failover)
{
    mcr_stats_extend((struct mcr_stats_extension){
        .specs = stat_specs, .count = STATS, .read = read_stats, .owner = failover});
}

static void print_replica(const struct mcr_failover *failover, struct mcr_redis_call *call)
{
    const struct mcr_node *node = &failover->node;
    const struct mcr_follower *follower = &failover->follower;
    bool is_up = mcr_status_link_is_up(failover);
    bool is_fit = mcr_node_as_member(node) && !node->role.gives_way && !node->has_lost_data &&
                  !follower->is_blocked;
    mcr_redis_print(call,
                    "role:slave\r\nmaster_host:%s\r\nmaster_port:%u\r\nmaster_link_status:%s\r\n",
                    node->role.primary.host, node->role.primary.port, is_up ? "up" : "down");
    /* As in Redis, -1 is "never up", and does not keep Sentinel from promoting it. */
    if (!is_up && failover->state == MCR_FOLLOWING)
        mcr_redis_print(call, "master_link_down_since_seconds:%" PRId64 "\r\n",
                        follower->was_up ? (node->now - follower->down_since) / MCR_SECOND : -1);
    mcr_redis_print(call,
                    "master_sync_in_progress:%d\r\nslave_repl_offset:%" PRIu64
                    "\r\nslave_priority:%d\r\nslave_read_only:1\r\n",
                    follower->puller.needs_copy, mcr_node_offset(node),
                    is_fit ? PRIORITY_USUAL : PRIORITY_NEVER);
}

void mcr_status_print_info(const struct mcr_failover *failover, struct mcr_redis_call *call)
{
    const struct mcr_node *node = &failover->node;
    if (mcr_node_is_primary(node))
        mcr_redis_print(call, "role:master\r\n");
    else
        print_replica(failover, call);
    size_t listed = 0;
    for (size_t i = 0; i < failover->feeds.count; i++)
        if (mcr_status_is_listed(failover->feeds.all[i]))
            listed++;
    mcr_redis_print(call, "connected_slaves:%zu\r\n", listed);
    for (size_t i = 0, number = 0; i < failover->feeds.count; i++) {
        const struct mcr_feed *feed = failover->feeds.all[i];
        if (mcr_status_is_listed(feed))
            mcr_redis_print(
                call, "slave%zu:ip=%s,port=%u,state=online,offset=%" PRIu64 ",lag=%" PRId64 "\r\n",
                number++, feed->greeting.sender.name.host, feed->greeting.sender.name.port,
                feed->acked, (node->now - feed->synced_at) / MCR_SECOND);
    }
    if (node->has_role_file) {
        struct mcr_peer_list_text members = mcr_peer_list_format(&node->history.members);
        mcr_redis_print(call, "member_id:%016" PRIx64 "\r\nmembers:%s\r\n", node->role.self.id,
                        members.text);
    }
    mcr_redis_print(call,
                    "master_repl_offset:%" PRIu64 "\r\nterm:%" PRIu64 "\r\naccepts_writes:%d\r\n",
                    mcr_node_offset(node), mcr_node_term(node),
                    mcr_writes_are_welcome(failover) && failover->leader.had_enough);
}
