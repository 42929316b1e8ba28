#include "replication/duty.h"

#include <inttypes.h>

#include "replication/clients.h"

void mcr_duty_end(struct mcr_replication *replication)
{
    mcr_follower_end(&replication->follower);
    mcr_takeover_end(&replication->takeover);
    /* What this daemon removed by its own clock is part of its stream. */
    if (replication->owns_clock)
        mcr_node_publish_expiry(&replication->node);
    replication->owns_clock = false;
}

static void set_duty(struct mcr_replication *replication, enum mcr_duty duty)
{
    replication->duty = duty;
    replication->duty_since = replication->node.now;
}

bool mcr_duty_is_out_of_patience(const struct mcr_replication *replication)
{
    return replication->node.now - replication->duty_since > MCR_PATIENCE;
}

static void lead(struct mcr_replication *replication, enum mcr_lead_cause cause)
{
    set_duty(replication, MCR_LEADING);
    mcr_leader_begin(&replication->leader, &replication->node, &replication->feeds, cause);
}

static void follow(struct mcr_replication *replication)
{
    struct mcr_peer_text name = mcr_peer_format(&replication->node.role.primary);
    mcr_log(LOG_NOTICE, "following %s as a replica", name.text);
    set_duty(replication, MCR_FOLLOWING);
    mcr_follower_begin(&replication->follower, &replication->node);
}

static void take_over(struct mcr_replication *replication, bool may_outbid)
{
    mcr_log(LOG_NOTICE, "taking over as the primary, for term %" PRIu64,
            replication->node.role.term);
    set_duty(replication, MCR_TAKING_OVER);
    mcr_takeover_begin(&replication->takeover, &replication->node, may_outbid);
}

void mcr_duty_resume(struct mcr_replication *replication)
{
    struct mcr_node *node = &replication->node;
    bool has_members = replication->has_role_file && mcr_history_exists(&node->history);
    node->may_have_lost_data = has_members && mcr_node_is_primary(node);
    node->has_lost_data = has_members && node->role.gives_way;
    if (!mcr_node_is_primary(node))
        follow(replication);
    else if (has_members && node->role.term > mcr_history_term(&node->history))
        take_over(replication, false);
    else
        lead(replication, has_members ? MCR_BY_RESTART : MCR_AS_FOUNDER);
}

static void act_on_role(struct mcr_replication *replication)
{
    struct mcr_node *node = &replication->node;
    mcr_duty_end(replication);
    if (replication->goes_alone) {
        mcr_log(LOG_WARNING, "going on without the replicas that are away, as ordered");
        node->has_lost_data = false;
        lead(replication, MCR_BY_ORDER);
        return;
    }
    mcr_feeds_dismiss(&replication->feeds, "the primary has changed");
    if (!mcr_node_is_primary(node))
        follow(replication);
    else if (mcr_history_exists(&node->history))
        take_over(replication, true);
    else
        lead(replication, MCR_AS_FOUNDER);
}

static bool change_role(struct mcr_replication *replication, struct mcr_role role, bool goes_alone,
                        struct mcr_error *error)
{
    role.is_ordered = true;
    if (!mcr_node_set_role(&replication->node, &role, error))
        return false;
    mcr_replication_activate(replication);
    bool may_hold_replies = replication->duty == MCR_LEADING ||
                            (replication->duty == MCR_CHANGING && replication->goes_alone);
    if (may_hold_replies && !goes_alone)
        replication->is_stepping_down = true;
    replication->goes_alone = goes_alone;
    replication->duty = MCR_CHANGING;
    mcr_clients_set_gate(replication);
    return true;
}

/* The role of a replica of that primary. */
static struct mcr_role role_under(const struct mcr_node *node, const struct mcr_peer *primary)
{
    struct mcr_role role = node->role;
    if (!mcr_peer_equals(&role.primary, primary))
        role.has_synced = false;
    if (node->has_lost_data)
        role.gives_way = true;
    role.primary = *primary;
    return role;
}

bool mcr_duty_follow(struct mcr_replication *replication, const struct mcr_peer *primary,
                     struct mcr_error *error)
{
    struct mcr_node *node = &replication->node;
    struct mcr_role role = role_under(node, primary);
    if (!mcr_peer_equals(&node->role.primary, primary))
        return change_role(replication, role, false, error);
    role.is_ordered = true;
    return node->role.is_ordered || mcr_node_set_role(node, &role, error);
}

/* Makes this daemon the candidate for the next term after `above`. */
static bool bid(struct mcr_replication *replication, uint64_t above, bool goes_alone,
                struct mcr_error *error)
{
    struct mcr_role role = {.self = replication->node.role.self, .term = above + 1};
    return change_role(replication, role, goes_alone, error);
}

/* Whether a promotion is under way, and may yet find writes that only another member has. */
static bool is_gathering(const struct mcr_replication *replication)
{
    if (replication->duty == MCR_TAKING_OVER)
        return replication->takeover.source || !mcr_duty_is_out_of_patience(replication);
    return replication->duty == MCR_CHANGING;
}

bool mcr_duty_promote(struct mcr_replication *replication, bool is_operator,
                      struct mcr_error *error)
{
    struct mcr_node *node = &replication->node;
    if (!mcr_node_is_primary(node))
        return bid(replication, mcr_node_term(node), false, error);
    if (is_gathering(replication))
        return true;
    if (!mcr_history_exists(&node->history) && replication->leader.acks == 0 &&
        !node->has_lost_data)
        return true;
    /* Sentinel has chosen a primary that is stuck. It may bid anew if that takes another's word. */
    bool may_bid = mcr_clients_refusal(replication) && !node->has_lost_data &&
                   node->history.member_count > node->history.acks + 1;
    uint64_t term = MAX(mcr_node_term(node), replication->highest_term_seen);
    return (!is_operator && !may_bid) || bid(replication, term, is_operator, error);
}

static bool is_same_store(const struct mcr_node *node, const struct mcr_greeting *other)
{
    return mcr_history_exists(&node->history) && mcr_history_exists(&other->history) &&
           node->history.stream_id == other->history.stream_id;
}

/*
 * For a daemon that is called as a member of a store which it does not hold. With no stream at all
 * it has lost its disk, unless it has been started as the replica of some other primary.
 */
static bool seems_to_have_lost_store(const struct mcr_node *node, bool follows_the_caller)
{
    return node->has_lost_data || node->role.gives_way ||
           (!mcr_history_exists(&node->history) &&
            (mcr_node_is_primary(node) || follows_the_caller));
}

/* Fences this daemon: it promises the candidate's term, and follows the candidate. */
static void answer_candidate(struct mcr_replication *replication, struct mcr_feed *feed)
{
    struct mcr_node *node = &replication->node;
    const struct mcr_greeting *candidate = &feed->greeting;
    bool is_following = mcr_peer_equals(&node->role.primary, &candidate->caller);
    bool has_lost_store =
        !is_same_store(node, candidate) && seems_to_have_lost_store(node, is_following);
    bool is_outranked = is_same_store(node, candidate) &&
                        (candidate->term > mcr_node_term(node) ||
                         (candidate->term == mcr_node_term(node) && is_following));
    if (!has_lost_store && !is_outranked) {
        mcr_feeds_answer(&replication->feeds, feed, 0);
        return;
    }
    struct mcr_role role = role_under(node, &candidate->caller);
    struct mcr_error error;
    role.term = candidate->term;
    if (has_lost_store)
        role.gives_way = true;
    bool is_change = !is_following || node->role.term != role.term;
    if (is_change && !change_role(replication, role, false, &error)) {
        mcr_log_limited(&replication->feeds.log, "cannot hand over: %s", error.text);
        mcr_link_refuse(&feed->link, error.text);
        return;
    }
    if (is_change)
        act_on_role(replication);
    mcr_feeds_answer(&replication->feeds, feed, MCR_HAS_YIELDED);
}

/* A replica that has had more from this address than is here now shows that data was lost. */
static bool shows_loss(const struct mcr_replication *replication,
                       const struct mcr_greeting *replica, enum mcr_relation relation)
{
    bool has_synced = replica->traits & MCR_HAS_SYNCED;
    if (relation == MCR_AHEAD)
        return replication->duty == MCR_LEADING &&
               (has_synced || replication->node.may_have_lost_data);
    return relation == MCR_UNRELATED && has_synced && replica->traits & MCR_HAS_COUNTERS &&
           mcr_history_exists(&replica->history);
}

static void check_for_loss(struct mcr_replication *replication, const struct mcr_greeting *replica,
                           enum mcr_relation relation)
{
    struct mcr_node *node = &replication->node;
    bool is_overruled =
        replication->duty == MCR_LEADING && replication->leader.cause == MCR_BY_ORDER;
    if (node->has_lost_data || is_overruled || !shows_loss(replication, replica, relation))
        return;
    struct mcr_peer_text name = mcr_peer_format(&replica->caller);
    mcr_log(LOG_ERR,
            "this daemon has lost data that its replica %s has. It refuses requests and fails "
            "PING, so that Sentinel promotes a replica. Without Sentinel, send REPLICAOF NO ONE "
            "to a replica",
            name.text);
    node->has_lost_data = true;
}

static void answer_replica(struct mcr_replication *replication, struct mcr_feed *feed)
{
    struct mcr_node *node = &replication->node;
    const struct mcr_greeting *replica = &feed->greeting;
    mcr_database_commit(node->database);
    enum mcr_relation relation = mcr_history_compare(&replica->history, replica->offset,
                                                     &node->history, mcr_node_offset(node));
    check_for_loss(replication, replica, relation);
    if (relation != MCR_UNRELATED)
        replication->highest_term_seen = MAX(replication->highest_term_seen, replica->term);
    /* It made a promise to a candidate that came to nothing, and was then sent back here. */
    struct mcr_error error;
    if (replication->duty == MCR_LEADING && relation == MCR_PREFIX && !node->has_lost_data &&
        replica->term > mcr_node_term(node) && bid(replication, replica->term, false, &error))
        return;
    mcr_feeds_answer(&replication->feeds, feed, 0);
}

static void answer_callers(struct mcr_replication *replication)
{
    struct mcr_node *node = &replication->node;
    for (size_t i = 0; i < replication->feeds.count; i++) {
        struct mcr_feed *feed = replication->feeds.all[i];
        enum mcr_duty duty = replication->duty;
        if (feed->state != MCR_FEED_GREETED || feed->link.has_failed || duty == MCR_CHANGING)
            continue;
        if (feed->greeting.purpose == MCR_TO_BACK_UP && mcr_clients_lack_of_data(replication))
            mcr_link_refuse(&feed->link, mcr_clients_lack_of_data(replication));
        else if (feed->greeting.purpose == MCR_TO_BACK_UP)
            mcr_feeds_answer(&replication->feeds, feed, 0);
        else if (mcr_journal_mode(mcr_database_journal(node->database)) == MCR_JOURNAL_OFF)
            mcr_link_refuse(&feed->link, "replication needs the journal, which is off there");
        else if (feed->greeting.purpose == MCR_TO_TAKE_OVER)
            answer_candidate(replication, feed);
        else if (duty != MCR_TAKING_OVER) /* it gets its answer once the term has begun */
            answer_replica(replication, feed);
    }
}

static void work_as_primary(struct mcr_replication *replication)
{
    struct mcr_node *node = &replication->node;
    struct mcr_leader *leader = &replication->leader;
    mcr_takeover_call_absentees(&replication->takeover);
    mcr_leader_work(leader);
    for (size_t i = 0; i < leader->count; i++) {
        if (leader->voters[i].has_left)
            mcr_takeover_add_absentee(&replication->takeover, node, &leader->voters[i].peer);
        leader->voters[i].has_left = false;
    }
    replication->owns_clock = !leader->needs_epoch && !replication->is_stopping;
    /* A snapshot must not lack keys that the stream still has. */
    if (replication->owns_clock &&
        (node->now >= replication->tick_at || mcr_database_is_flushing(node->database)))
        mcr_node_publish_expiry(node);
}

bool mcr_duty_work(struct mcr_replication *replication)
{
    if (replication->duty == MCR_CHANGING)
        act_on_role(replication);
    mcr_feeds_listen(&replication->feeds);
    if (replication->duty == MCR_TAKING_OVER && mcr_takeover_work(&replication->takeover)) {
        lead(replication,
             mcr_takeover_has_followers(&replication->takeover) ? MCR_BY_TAKEOVER : MCR_AS_FOUNDER);
        replication->node.has_lost_data = false;
    }
    /* The term's first record must be in the stream before the waiting replicas are answered. */
    if (replication->duty == MCR_LEADING)
        work_as_primary(replication);
    answer_callers(replication);
    if (replication->duty == MCR_FOLLOWING)
        return mcr_follower_work(&replication->follower);
    return mcr_database_is_torn(replication->node.database);
}
