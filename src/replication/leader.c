#include "replication/leader.h"

#include <inttypes.h>

/* How far behind a replica may be, and count as caught up. */
#define CAUGHT_UP_LAG MCR_SECOND

/* How long the members of the term before have to come. The old primary is mostly dead. */
#define ARRIVAL_TIME MCR_SECOND

void mcr_leader_begin(struct mcr_leader *leader, struct mcr_node *node, struct mcr_feeds *feeds,
                      enum mcr_lead_cause cause)
{
    const struct mcr_history *history = &node->history;
    *leader = (struct mcr_leader){.node = node,
                                  .feeds = feeds,
                                  .cause = cause,
                                  .needs_epoch = mcr_history_exists(history),
                                  .began_at = node->now};
    bool inherits = cause == MCR_BY_RESTART || cause == MCR_BY_TAKEOVER;
    for (size_t i = 0; inherits && i < history->member_count; i++)
        if (!mcr_peer_equals(&history->members[i], &node->role.self) &&
            leader->count < MCR_REPLICAS_MAX)
            leader->voters[leader->count++].peer = history->members[i];
    if (node->acks_option != MCR_ACKS_UNSET && cause != MCR_BY_ORDER)
        leader->acks = (size_t)node->acks_option;
    else
        leader->acks = leader->count > 0 ? 1 : 0;
    leader->has_enough = leader->had_enough = leader->acks == 0;
}

static const struct mcr_feed *find_feed(const struct mcr_feeds *feeds, const struct mcr_peer *peer)
{
    for (size_t i = 0; i < feeds->count; i++)
        if (mcr_feed_is_replica(feeds->all[i]) &&
            mcr_peer_equals(&feeds->all[i]->greeting.caller, peer))
            return feeds->all[i];
    return NULL;
}

static void track_voters(struct mcr_leader *leader)
{
    for (struct mcr_voter *voter = leader->voters; voter < leader->voters + leader->count;
         voter++) {
        const struct mcr_feed *feed = find_feed(leader->feeds, &voter->peer);
        if (voter->is_attached && !feed)
            voter->has_left = true;
        voter->is_attached = feed && feed->state == MCR_FEED_STREAMING;
        voter->acked = feed ? feed->acked : 0;
        voter->synced_at = MAX(voter->synced_at, feed ? feed->synced_at : 0);
    }
}

/* The role's file must say that this is a primary with replicas before the stream does. */
static bool remember_self(struct mcr_leader *leader, const struct mcr_feed *feed,
                          struct mcr_error *error)
{
    struct mcr_node *node = leader->node;
    struct mcr_role role = node->role;
    struct mcr_address own = {.length = sizeof own.local};
    if (getsockname(feed->link.fd, &own.any, &own.length) != 0)
        return MCR_FAIL(error, "cannot tell this daemon's own address: %m");
    role.self = mcr_peer_at(&own, node->port);
    role.term = mcr_node_term(node);
    return mcr_peer_equals(&role.self, &node->role.self) || mcr_node_set_role(node, &role, error);
}

/* Puts the leader's members into the stream, with a new epoch if one is due. */
static bool publish(struct mcr_leader *leader)
{
    struct mcr_node *node = leader->node;
    struct mcr_history history = node->history;
    struct mcr_error error;
    mcr_database_commit(node->database);
    if (leader->needs_epoch)
        mcr_history_begin_epoch(&history, MAX(mcr_node_term(node), 1), mcr_node_offset(node));
    history.acks = leader->acks;
    history.member_count = 0;
    if (node->role.self.port)
        history.members[history.member_count++] = node->role.self;
    for (size_t i = 0; i < leader->count; i++)
        history.members[history.member_count++] = leader->voters[i].peer;
    if (mcr_node_publish(node, &history, &error))
        return true;
    mcr_log_limited(&leader->log, "replication is held up: %s", error.text);
    return false;
}

static size_t count_replicas(const struct mcr_feeds *feeds)
{
    size_t count = 0;
    for (size_t i = 0; i < feeds->count; i++)
        if (mcr_feed_is_replica(feeds->all[i]))
            count++;
    return count;
}

/*
 * A restarted primary may have lost the end of its stream, which only one replica may have. It may
 * also have been replaced, and then can go on as a replica with no full copy if it writes nothing.
 */
static bool may_begin_epoch(const struct mcr_leader *leader)
{
    if (leader->cause != MCR_BY_RESTART || leader->acks == 0)
        return true;
    size_t accepted = 0;
    for (size_t i = 0; i < leader->count; i++)
        if (find_feed(leader->feeds, &leader->voters[i].peer))
            accepted++;
    return count_replicas(leader->feeds) >= leader->acks &&
           (accepted == leader->count || leader->node->now - leader->began_at >= MCR_DOUBT_TIME);
}

static void begin_epoch(struct mcr_leader *leader)
{
    struct mcr_node *node = leader->node;
    if (node->has_lost_data || !may_begin_epoch(leader) || !publish(leader))
        return;
    leader->needs_epoch = node->may_have_lost_data = false;
    mcr_log(LOG_NOTICE, "leading term %" PRIu64 " from offset %" PRIu64, mcr_node_term(node),
            mcr_node_offset(node));
}

static bool is_voter(const struct mcr_leader *leader, const struct mcr_peer *peer)
{
    for (size_t i = 0; i < leader->count; i++)
        if (mcr_peer_equals(&leader->voters[i].peer, peer))
            return true;
    return false;
}

static void add_voter(struct mcr_leader *leader, const struct mcr_feed *feed)
{
    struct mcr_node *node = leader->node;
    struct mcr_error error;
    if (!remember_self(leader, feed, &error)) {
        mcr_log_limited(&leader->log, "replication is held up: %s", error.text);
        return;
    }
    struct mcr_leader next = *leader;
    struct mcr_voter *voter = &next.voters[next.count++];
    *voter = (struct mcr_voter){.peer = feed->greeting.caller,
                                .is_attached = true,
                                .acked = feed->acked,
                                .synced_at = feed->synced_at};
    next.acks = node->acks_option == MCR_ACKS_UNSET ? 1 : (size_t)node->acks_option;
    if (leader->cause == MCR_BY_ORDER)
        next.acks = MIN(next.acks, next.count);
    if (!publish(&next)) {
        leader->log = next.log;
        return;
    }
    /* A member that has not heard of this one might be promoted without asking it. */
    if (leader->acks > 0 && leader->count >= leader->acks)
        voter->counts_from = mcr_node_offset(node);
    if (leader->acks == 0)
        next.confirmed = voter->acked;
    *leader = next;
    struct mcr_peer_text name = mcr_peer_format(&feed->greeting.caller);
    mcr_log(LOG_NOTICE, "the replica %s has caught up; replies wait for %zu of %zu", name.text,
            leader->acks, leader->count);
}

static void add_new_voters(struct mcr_leader *leader)
{
    for (size_t i = 0; i < leader->feeds->count && leader->count < MCR_REPLICAS_MAX; i++) {
        const struct mcr_feed *feed = leader->feeds->all[i];
        if (mcr_feed_is_replica(feed) && feed->synced_at &&
            leader->node->now - feed->synced_at < CAUGHT_UP_LAG &&
            !is_voter(leader, &feed->greeting.caller))
            add_voter(leader, feed);
    }
}

static bool is_away(const struct mcr_leader *leader, const struct mcr_voter *voter)
{
    if (voter->synced_at)
        return leader->node->now - voter->synced_at > MCR_PATIENCE;
    return leader->node->now - leader->began_at > ARRIVAL_TIME;
}

/*
 * Each member that is away is one more that a candidate must do without. The last replica of two
 * members may take over with nobody's word, so with --replica-acks three never become two.
 */
static void remove_absent_voter(struct mcr_leader *leader)
{
    size_t kept = leader->node->acks_option == MCR_ACKS_UNSET ? 1 : leader->acks + 1;
    if (leader->count <= kept || !leader->has_enough || leader->is_lacking)
        return;
    for (size_t i = 0; i < leader->count; i++) {
        if (!is_away(leader, &leader->voters[i]))
            continue;
        struct mcr_peer_text name = mcr_peer_format(&leader->voters[i].peer);
        struct mcr_leader next = *leader;
        next.voters[i] = next.voters[--next.count];
        bool is_published = publish(&next);
        leader->log = next.log;
        if (is_published) {
            *leader = next;
            mcr_log(LOG_WARNING, "%s no longer counts as a replica until it catches up", name.text);
        }
        return;
    }
}

static bool counts(const struct mcr_leader *leader, const struct mcr_voter *voter)
{
    return voter->counts_from <= leader->confirmed;
}

/* How many of the voters that count have the stream up to that offset. */
static size_t count_holders(const struct mcr_leader *leader, uint64_t offset)
{
    size_t holders = 0;
    for (size_t i = 0; i < leader->count; i++)
        if (counts(leader, &leader->voters[i]) && leader->voters[i].acked >= offset)
            holders++;
    return holders;
}

static void confirm(struct mcr_leader *leader)
{
    uint64_t confirmed = leader->confirmed;
    for (size_t i = 0; i < leader->count; i++) {
        const struct mcr_voter *voter = &leader->voters[i];
        if (counts(leader, voter) && count_holders(leader, voter->acked) >= leader->acks)
            confirmed = MAX(confirmed, voter->acked);
    }
    leader->confirmed = confirmed;
}

/* Works out whether there are enough voters to take writes. */
static void count_voters(struct mcr_leader *leader)
{
    int64_t now = leader->node->now;
    size_t attached = 0;
    size_t recent = 0;
    leader->in_step = 0;
    for (size_t i = 0; i < leader->count; i++) {
        const struct mcr_voter *voter = &leader->voters[i];
        if (!counts(leader, voter))
            continue;
        bool is_recent = voter->synced_at && now - voter->synced_at <= MCR_PATIENCE;
        if (voter->is_attached)
            attached++;
        if (is_recent)
            recent++;
        if (is_recent && voter->is_attached)
            leader->in_step++;
    }
    leader->has_enough = attached >= leader->acks;
    if (leader->has_enough)
        leader->had_enough = true;
    leader->is_lacking = recent < leader->acks && now - leader->began_at > MCR_PATIENCE;
}

void mcr_leader_work(struct mcr_leader *leader)
{
    struct mcr_node *node = leader->node;
    if (!mcr_history_exists(&node->history))
        leader->needs_epoch = count_replicas(leader->feeds) > 0;
    if (leader->needs_epoch)
        begin_epoch(leader);
    track_voters(leader);
    if (!leader->needs_epoch && !node->has_lost_data) {
        add_new_voters(leader);
        remove_absent_voter(leader);
    }
    confirm(leader);
    count_voters(leader);
    /* The members that a newcomer waited for are gone, and it is all that there is. */
    for (size_t i = 0; leader->is_lacking && i < leader->count; i++)
        leader->voters[i].counts_from = 0;
}
