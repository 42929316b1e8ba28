#include "replication/leader.h"

#include <inttypes.h>

/* How far behind a replica may be, and count as caught up. */
#define CAUGHT_UP_LAG MCR_SECOND

/*
 * As many as the list can lose and still have a majority, and at least one. With no list it is one,
 * unless the daemon is the only member.
 */
static size_t default_acks(const struct mcr_leader *leader)
{
    const struct mcr_node *node = leader->node;
    if (mcr_node_has_peers(node))
        return MAX((node->settings.peers.count - 1) / 2, 1);
    return MIN(leader->count, 1);
}

/* Only an order, or a list of two, lets a primary wait for fewer replicas than are wanted. */
static size_t choose_acks(const struct mcr_leader *leader)
{
    const struct mcr_replication_settings *settings = &leader->node->settings;
    size_t wanted =
        settings->acks == MCR_ACKS_UNSET ? default_acks(leader) : (size_t)settings->acks;
    bool may_be_alone = leader->cause == MCR_BY_ORDER || mcr_node_is_one_of_two(leader->node);
    return may_be_alone ? MIN(wanted, leader->count) : wanted;
}

void mcr_leader_begin(struct mcr_leader *leader, struct mcr_node *node, struct mcr_feeds *feeds,
                      enum mcr_lead_cause cause, const struct mcr_peer_list *members)
{
    *leader = (struct mcr_leader){.node = node,
                                  .feeds = feeds,
                                  .cause = cause,
                                  .needs_epoch = mcr_history_exists(&node->history) ||
                                                 mcr_node_has_peers(node),
                                  .epoch_start = UINT64_MAX,
                                  .began_at = node->now,
                                  .worked_at = node->now};
    const struct mcr_peer *own = mcr_peer_list_find(members, &node->role.self);
    for (size_t i = 0; i < members->count && leader->count < MCR_REPLICAS_MAX; i++)
        if (&members->all[i] != own)
            leader->voters[leader->count++] =
                (struct mcr_voter){.peer = members->all[i], .seen_at = node->now};
    leader->acks = choose_acks(leader);
    /* A candidate that has only the old record must meet a member that has the new one. */
    if ((cause == MCR_BY_RESTART || cause == MCR_BY_TAKEOVER) && leader->acks > 0)
        leader->inherited_acks =
            MIN(leader->count, node->history.acks + (mcr_node_as_member(node) ? 0 : 1));
    leader->has_enough = leader->had_enough = leader->acks == 0;
}

static size_t needed_acks(const struct mcr_leader *leader)
{
    return leader->confirmed >= leader->epoch_start ? leader->acks
                                                    : MAX(leader->acks, leader->inherited_acks);
}

static bool is_voter(const struct mcr_leader *leader, const struct mcr_peer *peer)
{
    for (size_t i = 0; i < leader->count; i++)
        if (mcr_peer_equals(&leader->voters[i].peer, peer))
            return true;
    return false;
}

/* That of the replica with the voter's name, or else of one that had it and has no other place. */
static const struct mcr_feed *find_feed(const struct mcr_leader *leader,
                                        const struct mcr_voter *voter)
{
    const struct mcr_feed *renamed = NULL;
    for (size_t i = 0; i < leader->feeds->count; i++) {
        const struct mcr_feed *feed = leader->feeds->all[i];
        const struct mcr_identity *replica = &feed->greeting.sender;
        if (!mcr_feed_is_replica(feed))
            continue;
        if (mcr_peer_equals(&replica->name, &voter->peer))
            return feed;
        if (mcr_peer_equals(&replica->former_name, &voter->peer) &&
            !is_voter(leader, &replica->name) &&
            !mcr_peer_list_has(&leader->node->settings.peers, &voter->peer))
            renamed = feed;
    }
    return renamed;
}

/* The role's file must say that this is a primary with replicas before the stream does. */
static bool store_term(struct mcr_node *node, uint64_t term, struct mcr_error *error)
{
    struct mcr_role role = node->role;
    role.term = term;
    return (node->has_role_file && node->role.term == term) ||
           mcr_node_set_role(node, &role, error);
}

/* Puts the leader's members into the stream, with a new epoch if one is due. */
static bool publish(const struct mcr_leader *leader)
{
    struct mcr_node *node = leader->node;
    struct mcr_history history = node->history;
    struct mcr_peer_list *members = &history.members;
    struct mcr_error error;
    mcr_database_commit(node->database);
    if (leader->needs_epoch)
        mcr_history_begin_epoch(&history, MAX(mcr_node_term(node), 1), mcr_node_offset(node));
    history.acks = leader->acks;
    members->count = 0;
    if (node->role.self.name.port)
        members->all[members->count++] = node->role.self.name;
    for (size_t i = 0; i < leader->count; i++)
        members->all[members->count++] = leader->voters[i].peer;
    if ((leader->count > 0 && !store_term(node, mcr_history_term(&history), &error)) ||
        !mcr_node_publish(node, &history, &error)) {
        mcr_log_limited(&node->log, "replication is held up: %s", error.text);
        return false;
    }
    /* After a power cut, it must still know whom to ask for the writes that it has lost. */
    if (history.acks > 0)
        mcr_journal_file_sync(mcr_journal_file(mcr_database_journal(node->database)));
    return true;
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
 * A restarted primary may have been replaced, and then can go on as a replica with no full copy if
 * it writes nothing. If it may have lost the end of its stream, any one replica may have that end.
 */
static bool may_begin_epoch(const struct mcr_leader *leader)
{
    if (leader->cause != MCR_BY_RESTART || leader->acks == 0)
        return true;
    for (size_t i = 0; i < leader->count && leader->node->role.is_doubted; i++)
        if (!find_feed(leader, &leader->voters[i]))
            return false;
    return count_replicas(leader->feeds) >= leader->acks;
}

static void begin_epoch(struct mcr_leader *leader)
{
    struct mcr_node *node = leader->node;
    if (node->has_lost_data || !may_begin_epoch(leader) || !publish(leader))
        return;
    leader->needs_epoch = false;
    leader->epoch_start = mcr_node_offset(node);
    node->role.is_doubted = node->role.is_new = false;
    mcr_node_save_role(node);
    mcr_log(LOG_NOTICE, "leading term %" PRIu64 " from offset %" PRIu64, mcr_node_term(node),
            mcr_node_offset(node));
}

/* Makes `next`, a copy of the leader with other voters, the leader. */
static bool change_voters(struct mcr_leader *leader, struct mcr_leader *next)
{
    next->acks = choose_acks(next);
    if (!publish(next))
        return false;
    *leader = *next;
    for (size_t i = 0; i < leader->count; i++)
        leader->voters[i].feed = NULL;
    return true;
}

static bool may_count(const struct mcr_node *node, const struct mcr_peer *replica)
{
    return !mcr_node_has_peers(node) || mcr_peer_list_has(&node->settings.peers, replica);
}

static void rename_voter(struct mcr_leader *leader, size_t index, const struct mcr_peer *name)
{
    struct mcr_leader next = *leader;
    struct mcr_peer_text before = mcr_peer_format(&leader->voters[index].peer);
    struct mcr_peer_text after = mcr_peer_format(name);
    next.voters[index].peer = *name;
    if (change_voters(leader, &next))
        mcr_log(LOG_NOTICE, "the member %s is now %s", before.text, after.text);
}

static void add_voter(struct mcr_leader *leader, const struct mcr_feed *feed)
{
    struct mcr_leader next = *leader;
    size_t index = next.count++;
    next.voters[index] = (struct mcr_voter){.peer = feed->greeting.sender.name};
    bool others_can_confirm = leader->acks > 0 && leader->count >= leader->acks;
    if (leader->acks == 0)
        next.confirmed = feed->acked;
    if (!change_voters(leader, &next))
        return;
    /* A member that has not heard of this one might be promoted without asking it. */
    if (others_can_confirm)
        leader->voters[index].counts_from = mcr_node_offset(leader->node);
    struct mcr_peer_text name = mcr_peer_format(&feed->greeting.sender.name);
    mcr_log(LOG_NOTICE, "the replica %s has caught up; replies wait for %zu of %zu", name.text,
            leader->acks, leader->count);
}

static void admit(struct mcr_leader *leader, const struct mcr_feed *feed)
{
    for (size_t i = 0; i < leader->count; i++) {
        if (find_feed(leader, &leader->voters[i]) == feed) {
            rename_voter(leader, i, &feed->greeting.sender.name);
            return;
        }
    }
    bool has_caught_up = feed->synced_at && leader->node->now - feed->synced_at < CAUGHT_UP_LAG;
    if (has_caught_up && leader->count < MCR_REPLICAS_MAX &&
        (leader->in_step >= leader->acks || leader->count < leader->acks))
        add_voter(leader, feed);
}

static void admit_replicas(struct mcr_leader *leader)
{
    for (size_t i = 0; i < leader->feeds->count; i++) {
        const struct mcr_feed *feed = leader->feeds->all[i];
        const struct mcr_peer *name = &feed->greeting.sender.name;
        if (mcr_feed_is_replica(feed) && !is_voter(leader, name) && may_count(leader->node, name))
            admit(leader, feed);
    }
}

/* One that --peers no longer lists stays until another has its place: three never pass as two. */
static bool is_to_go(const struct mcr_leader *leader, const struct mcr_voter *voter)
{
    const struct mcr_node *node = leader->node;
    if (!mcr_node_has_peers(node))
        return leader->forgets_absent && !find_feed(leader, voter);
    return leader->count >= MIN(node->settings.peers.count, (size_t)MCR_REPLICAS_MAX) &&
           leader->in_step >= leader->acks + (voter->is_attached ? 1 : 0) &&
           !may_count(node, &voter->peer);
}

static void remove_a_voter(struct mcr_leader *leader)
{
    for (size_t i = 0; i < leader->count; i++) {
        if (!is_to_go(leader, &leader->voters[i]))
            continue;
        struct mcr_peer_text name = mcr_peer_format(&leader->voters[i].peer);
        struct mcr_leader next = *leader;
        next.voters[i] = next.voters[--next.count];
        if (change_voters(leader, &next))
            mcr_log(LOG_NOTICE, "%s is no longer a member", name.text);
        return;
    }
    leader->forgets_absent = false;
}

/* No replica can be heard while a long write holds the loop, so that time is not held against it.
 */
static void discount_stall(struct mcr_leader *leader)
{
    int64_t stall = leader->node->now - leader->worked_at;
    leader->worked_at = leader->node->now;
    if (stall < MCR_SECOND)
        return;
    leader->began_at += stall;
    for (size_t i = 0; i < leader->count; i++)
        if (leader->voters[i].synced_at)
            leader->voters[i].synced_at += stall;
}

static void track_voters(struct mcr_leader *leader)
{
    for (struct mcr_voter *voter = leader->voters; voter < leader->voters + leader->count;
         voter++) {
        if (!voter->feed || leader->drops != leader->feeds->drops ||
            !mcr_feed_is_replica(voter->feed))
            voter->feed = find_feed(leader, voter);
        const struct mcr_feed *feed = voter->feed;
        voter->is_attached = feed && feed->state == MCR_FEED_STREAMING;
        voter->acked = feed ? feed->acked : 0;
        if (feed) {
            voter->seen_at = leader->node->now;
            voter->synced_at = MAX(voter->synced_at, feed->synced_at);
        }
    }
    leader->drops = leader->feeds->drops;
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
        if (counts(leader, voter) && count_holders(leader, voter->acked) >= needed_acks(leader))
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
    leader->has_enough = attached >= needed_acks(leader);
    if (leader->has_enough)
        leader->had_enough = true;
    leader->is_lacking = recent < needed_acks(leader) && now - leader->began_at > MCR_PATIENCE;
}

void mcr_leader_work(struct mcr_leader *leader)
{
    struct mcr_node *node = leader->node;
    if (!mcr_history_exists(&node->history) && !mcr_node_has_peers(node))
        leader->needs_epoch = count_replicas(leader->feeds) > 0;
    if (leader->needs_epoch)
        begin_epoch(leader);
    if (!leader->needs_epoch && !node->has_lost_data && node->now >= leader->review_at) {
        leader->review_at = node->now + MCR_MILLISECOND;
        admit_replicas(leader);
        remove_a_voter(leader);
    }
    discount_stall(leader);
    track_voters(leader);
    confirm(leader);
    count_voters(leader);
}
