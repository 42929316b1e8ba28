#include "replication/callers.h"

#include "replication/refusals.h"

/* Whether it is a replica that cannot get at the primary which it was given. */
static bool is_astray(const struct mcr_failover *failover)
{
    const struct mcr_follower *follower = &failover->follower;
    return failover->state == MCR_FOLLOWING && follower->has_failed &&
           (!follower->is_refusing || mcr_node_has_peers(&failover->node));
}

/* A term is promised to one candidate. A primary that has begun it needs no more promises. */
static bool is_outranked(const struct mcr_failover *failover, const struct mcr_greeting *caller)
{
    const struct mcr_node *node = &failover->node;
    if (caller->term != mcr_node_term(node))
        return caller->term > mcr_node_term(node);
    if (caller->sender.id == 0)
        return mcr_peer_equals(&node->role.primary, &caller->sender.name);
    if (mcr_history_term(&caller->history) != caller->term)
        return node->role.vote == caller->sender.id;
    return failover->state == MCR_JOINING || failover->state == MCR_TAKING_OVER ||
           is_astray(failover);
}

/*
 * For a daemon that is called as a member of a store which it does not hold. With no stream at all
 * it has lost its disk, unless it has been started as the replica of some other primary.
 */
static bool seems_to_have_lost_store(const struct mcr_node *node, const struct mcr_greeting *caller)
{
    if (node->has_lost_data || node->role.gives_way)
        return true;
    return !mcr_history_exists(&node->history) &&
           (mcr_node_is_primary(node) || mcr_node_has_peers(node) ||
            mcr_peer_equals(&node->role.primary, &caller->sender.name));
}

static void answer_candidate(struct mcr_failover *failover, struct mcr_feed *feed)
{
    struct mcr_node *node = &failover->node;
    const struct mcr_greeting *caller = &feed->greeting;
    bool is_same_store = mcr_history_is_same_stream(&node->history, &caller->history);
    bool yields = is_same_store
                      ? is_outranked(failover, caller)
                      : seems_to_have_lost_store(node, caller) && caller->term >= node->role.term;
    /* With --peers it has taken no writes since it lost anything, so these are another store's. */
    bool gives_way = !is_same_store && mcr_node_has_counters(node) && !mcr_node_has_peers(node);
    struct mcr_error error;
    if (!yields || mcr_failover_yield(failover, caller, gives_way, &error)) {
        mcr_feeds_answer(&failover->feeds, feed, yields ? MCR_HAS_YIELDED : 0);
        return;
    }
    mcr_log_limited(&node->log, "cannot hand over: %s", error.text);
    mcr_link_refuse(&feed->link, error.text);
}

static bool is_member(const struct mcr_node *node, const struct mcr_identity *daemon)
{
    return mcr_peer_list_find(&node->settings.peers, daemon) ||
           mcr_peer_list_find(&node->history.members, daemon);
}

/* A replica that takes this daemon for its primary, and has more, shows that data was lost. */
static bool shows_loss(const struct mcr_failover *failover, const struct mcr_greeting *replica,
                       enum mcr_relation relation)
{
    const struct mcr_node *node = &failover->node;
    bool has_synced = replica->traits & MCR_HAS_SYNCED;
    bool leads = failover->state == MCR_LEADING;
    if (!mcr_history_exists(&replica->history) || (leads && failover->leader.cause == MCR_BY_ORDER))
        return false;
    if (failover->state == MCR_JOINING || (mcr_node_has_peers(node) && mcr_node_is_empty(node)))
        return has_synced || relation == MCR_UNRELATED || relation == MCR_AHEAD;
    /* Every acknowledged write is on members, so a mere copy must not bring the primary down. */
    if (mcr_node_has_peers(node) && !is_member(node, &replica->sender))
        return false;
    if (relation == MCR_AHEAD)
        return leads &&
               (has_synced || (node->role.is_doubted && replica->term <= mcr_node_term(node)));
    return relation == MCR_UNRELATED && has_synced && replica->traits & MCR_HAS_COUNTERS;
}

static void check_for_loss(struct mcr_failover *failover, const struct mcr_greeting *replica,
                           enum mcr_relation relation)
{
    struct mcr_node *node = &failover->node;
    if (node->has_lost_data || !shows_loss(failover, replica, relation))
        return;
    struct mcr_peer_text name = mcr_peer_format(&replica->sender.name);
    mcr_log(LOG_ERR,
            "this daemon has lost data that its replica %s has. It refuses requests and fails "
            "PING, so that Sentinel promotes a replica. Without Sentinel, send REPLICAOF NO ONE "
            "to a replica, which loses nothing",
            name.text);
    node->has_lost_data = true;
}

/*
 * It has promised a later term to another, and was then sent here. It can follow only in a term
 * after that, for which this daemon must first take whatever was acknowledged meanwhile.
 */
static bool needs_new_term(const struct mcr_failover *failover, const struct mcr_greeting *replica)
{
    const struct mcr_node *node = &failover->node;
    if (!mcr_history_is_same_stream(&node->history, &replica->history))
        return false;
    if (failover->state == MCR_LEADING)
        return !node->has_lost_data && replica->term > mcr_node_term(node);
    bool is_promised_elsewhere = replica->sender.id != 0 && replica->vote != node->role.self.id;
    return failover->state == MCR_TAKING_OVER &&
           (replica->term > mcr_node_term(node) ||
            (replica->term == mcr_node_term(node) && is_promised_elsewhere));
}

/* With no option to tell it, a primary that lost its files would acknowledge writes alone. */
static bool takes_replica(const struct mcr_node *node, const struct mcr_greeting *replica)
{
    return mcr_replication_is_configured(&node->settings) ||
           (node->has_role_file && (mcr_history_is_same_stream(&node->history, &replica->history) ||
                                    is_member(node, &replica->sender)));
}

static void answer_replica(struct mcr_failover *failover, struct mcr_feed *feed)
{
    struct mcr_node *node = &failover->node;
    const struct mcr_greeting *replica = &feed->greeting;
    struct mcr_error error;
    mcr_database_commit(node->database);
    enum mcr_relation relation = mcr_history_compare(&replica->history, replica->offset,
                                                     &node->history, mcr_node_offset(node));
    if (failover->state != MCR_TAKING_OVER)
        check_for_loss(failover, replica, relation);
    if (relation != MCR_UNRELATED)
        failover->highest_term_seen = MAX(failover->highest_term_seen, replica->term);
    if (needs_new_term(failover, replica) &&
        mcr_failover_bid_again(failover, replica->term, &error))
        return;
    if (failover->state == MCR_TAKING_OVER)
        return; /* it gets its answer once the term has begun */
    if (failover->state == MCR_JOINING && !node->has_lost_data)
        mcr_link_refuse(&feed->link, "this member has yet to hear from all of --peers");
    else if (failover->state == MCR_LEADING && !node->has_lost_data &&
             !takes_replica(node, replica))
        mcr_link_refuse(&feed->link, "this daemon takes no new replica. Start every daemon of the "
                                     "set with --peers, and the list of their Redis addresses");
    else
        mcr_feeds_answer(&failover->feeds, feed, 0);
}

static void answer(struct mcr_failover *failover, struct mcr_feed *feed)
{
    const struct mcr_node *node = &failover->node;
    const struct mcr_greeting *caller = &feed->greeting;
    if (caller->purpose == MCR_TO_LOOK) {
        const struct mcr_refusal *refusal = mcr_refusal_of_reads(failover);
        if (refusal && !(caller->traits & MCR_WANTS_NO_COPY))
            mcr_link_refuse(&feed->link, refusal->cause);
        else
            mcr_feeds_answer(&failover->feeds, feed,
                             failover->state == MCR_JOINING ? MCR_IS_JOINING : 0);
    } else if (!mcr_node_has_journal(node)) {
        mcr_link_refuse(&feed->link, "replication needs the journal, which is off there");
    } else if (mcr_identity_equals(&caller->sender, &node->role.self)) {
        mcr_link_refuse(&feed->link, "that address leads back to this daemon itself");
    } else if (mcr_peer_equals(&caller->sender.name, &node->role.self.name)) {
        mcr_link_refuse(&feed->link, MCR_NAME_IS_TAKEN);
    } else if (caller->purpose == MCR_TO_TAKE_OVER) {
        answer_candidate(failover, feed);
    } else {
        answer_replica(failover, feed);
    }
}

void mcr_callers_answer(struct mcr_failover *failover)
{
    for (size_t i = 0; i < failover->feeds.count && failover->state != MCR_CHANGING; i++) {
        struct mcr_feed *feed = failover->feeds.all[i];
        if (feed->state == MCR_FEED_GREETED && !feed->link.has_failed)
            answer(failover, feed);
    }
}
