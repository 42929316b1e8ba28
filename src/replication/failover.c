#include "replication/failover.h"

#include <inttypes.h>

#include "replication/recall.h"

#define EXPIRY_PAUSE (20 * MCR_MILLISECOND)

static const struct mcr_peer_list nobody;

static void end_probe(struct mcr_failover *failover)
{
    mcr_link_close(&failover->probe.link);
    failover->probe = (struct mcr_call){0};
}

static void leave_state(struct mcr_failover *failover)
{
    mcr_follower_end(&failover->follower);
    mcr_takeover_end(&failover->takeover);
    mcr_calls_end(&failover->recalls);
    /* What this daemon removed by its own clock is part of its stream. */
    if (failover->owns_clock)
        mcr_node_publish_expiry(&failover->node);
    failover->owns_clock = false;
}

void mcr_failover_end(struct mcr_failover *failover)
{
    leave_state(failover);
    end_probe(failover);
    mcr_survey_end(&failover->survey);
}

static void enter(struct mcr_failover *failover, enum mcr_state state)
{
    failover->state = state;
    failover->state_since = failover->node.now;
}

bool mcr_failover_is_out_of_patience(const struct mcr_failover *failover)
{
    return failover->node.now - failover->state_since > MCR_PATIENCE;
}

static void lead(struct mcr_failover *failover, enum mcr_lead_cause cause,
                 const struct mcr_peer_list *members)
{
    mcr_survey_end(&failover->survey);
    enter(failover, MCR_LEADING);
    mcr_leader_begin(&failover->leader, &failover->node, &failover->feeds, cause, members);
}

static void follow(struct mcr_failover *failover)
{
    struct mcr_peer_text name = mcr_peer_format(&failover->node.role.primary);
    mcr_log(LOG_NOTICE, "following %s as a replica", name.text);
    if (!mcr_replication_is_configured(&failover->node.settings))
        mcr_log(LOG_WARNING,
                "without its files this daemon would not know that it is one of a set; "
                "start it with --peers");
    enter(failover, MCR_FOLLOWING);
    mcr_follower_begin(&failover->follower, &failover->node, &failover->survey);
}

static void take_over(struct mcr_failover *failover, enum mcr_bid bid)
{
    mcr_log(LOG_NOTICE, "taking over as the primary, for term %" PRIu64, failover->node.role.term);
    enter(failover, MCR_TAKING_OVER);
    mcr_takeover_begin(&failover->takeover, &failover->node, bid);
}

/* For a primary that has no members to go on with. */
static void begin_afresh(struct mcr_failover *failover)
{
    if (mcr_node_has_peers(&failover->node))
        enter(failover, MCR_JOINING);
    else
        lead(failover, MCR_AS_FOUNDER, &nobody);
}

void mcr_failover_begin(struct mcr_failover *failover)
{
    struct mcr_node *node = &failover->node;
    bool has_members = node->role.term > 0 && mcr_history_exists(&node->history);
    failover->feeds.node = failover->survey.node = node;
    node->has_lost_data = has_members && node->role.gives_way;
    if (!mcr_node_is_primary(node))
        follow(failover);
    else if (!has_members)
        begin_afresh(failover);
    else if (node->role.term > mcr_history_term(&node->history))
        take_over(failover, MCR_BID_QUIETLY);
    else
        lead(failover, MCR_BY_RESTART, &node->history.members);
}

static void act_on_role(struct mcr_failover *failover)
{
    struct mcr_node *node = &failover->node;
    leave_state(failover);
    mcr_feeds_dismiss(&failover->feeds, "the primary has changed");
    if (!mcr_node_is_primary(node)) {
        follow(failover);
    } else if (failover->keeps_own_data) {
        mcr_log(LOG_WARNING, "going on with this daemon's own data, as ordered");
        node->has_lost_data = false;
        lead(failover, MCR_BY_ORDER, &nobody);
    } else if (mcr_history_exists(&node->history)) {
        take_over(failover, failover->bid);
    } else {
        begin_afresh(failover);
    }
}

static bool change_role(struct mcr_failover *failover, struct mcr_role role,
                        struct mcr_error *error)
{
    role.is_ordered = true;
    if (!mcr_node_set_role(&failover->node, &role, error))
        return false;
    end_probe(failover);
    if (failover->state == MCR_LEADING)
        failover->has_stepped_down = true;
    failover->keeps_own_data = false;
    failover->state = MCR_CHANGING;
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

/* Sentinel may know one daemon by two addresses, and then tells it to follow the other. */
static bool may_be_own_address(const struct mcr_node *node, const struct mcr_peer *peer)
{
    if (mcr_peer_list_has(&node->settings.peers, peer) ||
        (mcr_peer_list_has(&node->history.members, peer) &&
         !mcr_peer_equals(peer, &node->role.self.former_name)))
        return false;
    return peer->port == node->role.self.name.port ||
           peer->port == ntohs(node->settings.address.v4.sin_port) ||
           (mcr_node_is_primary(node) && node->history.members.count > 1);
}

bool mcr_failover_follow(struct mcr_failover *failover, const struct mcr_peer *primary,
                         struct mcr_error *error)
{
    struct mcr_node *node = &failover->node;
    struct mcr_role role = role_under(node, primary);
    end_probe(failover);
    if (mcr_peer_equals(&node->role.primary, primary)) {
        role.is_ordered = true;
        return node->role.is_ordered || mcr_node_set_role(node, &role, error);
    }
    if (!may_be_own_address(node, primary))
        return change_role(failover, role, error);
    failover->probe.peer = *primary;
    return true;
}

static void probe(struct mcr_failover *failover)
{
    struct mcr_node *node = &failover->node;
    struct mcr_call *call = &failover->probe;
    struct mcr_error error;
    if (!mcr_call_pursue(call, node, MCR_TO_LOOK) && !call->link.has_failed)
        return;
    struct mcr_peer_text name = mcr_peer_format(&call->peer);
    if (call->has_answered && mcr_identity_equals(&call->answer.sender, &node->role.self))
        mcr_log(LOG_WARNING,
                "ignored REPLICAOF %s, which is this daemon itself. Sentinel must know each daemon "
                "by the one address that it announces",
                name.text);
    else if (!change_role(failover, role_under(node, &call->peer), &error))
        mcr_log(LOG_ERR, "REPLICAOF failed: %s", error.text);
    end_probe(failover);
}

bool mcr_failover_yield(struct mcr_failover *failover, const struct mcr_greeting *caller,
                        bool gives_way, struct mcr_error *error)
{
    struct mcr_node *node = &failover->node;
    struct mcr_role role = role_under(node, &caller->sender.name);
    if (mcr_peer_equals(&node->role.primary, &role.primary) && node->role.term == caller->term)
        return true;
    role.term = caller->term;
    role.vote = caller->sender.id;
    role.gives_way = role.gives_way || gives_way;
    if (!change_role(failover, role, error))
        return false;
    act_on_role(failover);
    return true;
}

/* Makes this daemon the candidate for the term after `above`. With no stream it asks nobody. */
static bool bid(struct mcr_failover *failover, uint64_t above, enum mcr_bid how,
                struct mcr_error *error)
{
    struct mcr_role role = failover->node.role;
    role.primary = (struct mcr_peer){0};
    if (mcr_history_exists(&failover->node.history) || how == MCR_BID_BY_FORCE)
        role.term = above + 1;
    role.vote = role.self.id;
    role.is_doubted = role.is_doubted || role.gives_way || failover->node.has_lost_data;
    role.has_synced = role.gives_way = false;
    failover->bid = how;
    return change_role(failover, role, error);
}

bool mcr_failover_bid_again(struct mcr_failover *failover, uint64_t term, struct mcr_error *error)
{
    return bid(failover, term, MCR_BID_ON_ORDER, error);
}

/* Whether a primary lacks other members, and is no longer in the middle of asking them. */
static bool is_stuck(const struct mcr_failover *failover)
{
    const struct mcr_leader *leader = &failover->leader;
    switch (failover->state) {
    case MCR_JOINING:
        return failover->node.has_lost_data || mcr_failover_is_out_of_patience(failover);
    case MCR_TAKING_OVER:
        return !failover->takeover.source && mcr_failover_is_out_of_patience(failover);
    case MCR_LEADING:
        return failover->node.has_lost_data || !leader->has_enough || leader->is_lacking ||
               leader->is_replaced;
    default:
        return false;
    }
}

bool mcr_failover_promote(struct mcr_failover *failover, bool is_operator, struct mcr_error *error)
{
    struct mcr_node *node = &failover->node;
    end_probe(failover);
    if (!mcr_node_is_primary(node))
        return bid(failover, mcr_node_term(node), MCR_BID_ON_ORDER, error);
    if (!is_stuck(failover)) {
        failover->leader.forgets_absent = is_operator;
        return true;
    }
    uint64_t term = MAX(mcr_node_term(node), failover->highest_term_seen);
    bool can_ask = failover->state == MCR_TAKING_OVER ||
                   (failover->state == MCR_LEADING && mcr_history_exists(&node->history) &&
                    !node->has_lost_data);
    /* Sentinel has chosen a primary that is stuck, perhaps because it has been replaced. */
    if (!is_operator)
        return !can_ask || bid(failover, term, MCR_BID_ON_ORDER, error);
    if (!bid(failover, term, MCR_BID_BY_FORCE, error))
        return false;
    failover->keeps_own_data = !can_ask;
    return true;
}

static void join(struct mcr_failover *failover)
{
    struct mcr_node *node = &failover->node;
    struct mcr_survey *survey = &failover->survey;
    if (mcr_survey_ask(survey, &node->settings.peers))
        return;
    if (node->has_lost_data || !mcr_survey_elects_this_daemon(survey)) {
        mcr_survey_repeat(survey);
        return;
    }
    mcr_log(LOG_NOTICE, "no other member has newer data, so this one becomes the primary");
    node->role.term = MAX(mcr_node_term(node), mcr_survey_term(survey, NULL)) + 1;
    node->role.vote = node->role.self.id;
    mcr_node_save_role(node);
    lead(failover, MCR_AS_FOUNDER, &node->settings.peers);
}

static void finish_takeover(struct mcr_failover *failover)
{
    bool is_forced = failover->takeover.bid == MCR_BID_BY_FORCE;
    struct mcr_peer_list members = mcr_takeover_members(&failover->takeover);
    mcr_takeover_end(&failover->takeover);
    if (is_forced)
        mcr_log(LOG_WARNING, "going on without the members that are away, as ordered");
    failover->node.has_lost_data = false;
    lead(failover, is_forced ? MCR_BY_ORDER : MCR_BY_TAKEOVER, &members);
}

/* It may have lost the end of its stream, and not every member has come to say that it has not. */
static bool is_left_in_doubt(const struct mcr_failover *failover)
{
    const struct mcr_node *node = &failover->node;
    return failover->leader.cause == MCR_BY_RESTART && failover->leader.needs_epoch &&
           node->role.is_doubted && !node->has_lost_data &&
           mcr_failover_is_out_of_patience(failover);
}

static void work_as_primary(struct mcr_failover *failover)
{
    struct mcr_node *node = &failover->node;
    struct mcr_error error;
    mcr_leader_work(&failover->leader);
    mcr_recall_absent(&failover->recalls, &failover->leader);
    failover->owns_clock = !failover->leader.needs_epoch && !failover->is_stopping;
    /* A snapshot must not lack keys that the stream still has. */
    if (failover->owns_clock &&
        (node->now >= failover->expiry_at || mcr_database_is_flushing(node->database))) {
        mcr_node_publish_expiry(node);
        failover->expiry_at = node->now + EXPIRY_PAUSE;
    }
    if (is_left_in_doubt(failover) && !bid(failover, mcr_node_term(node), MCR_BID_QUIETLY, &error))
        mcr_log_limited(&node->log, "replication is held up: %s", error.text);
}

void mcr_failover_work(struct mcr_failover *failover)
{
    if (mcr_failover_is_probing(failover))
        probe(failover);
    if (failover->state == MCR_CHANGING)
        act_on_role(failover);
    mcr_survey_work(&failover->survey);
    if (failover->state == MCR_JOINING)
        join(failover);
    if (failover->state == MCR_TAKING_OVER && mcr_takeover_work(&failover->takeover))
        finish_takeover(failover);
    /* The term's first record must be in the stream before the waiting replicas are answered. */
    if (failover->state == MCR_LEADING)
        work_as_primary(failover);
}

bool mcr_failover_pull(struct mcr_failover *failover)
{
    if (failover->state == MCR_FOLLOWING)
        return mcr_follower_work(&failover->follower);
    return mcr_database_is_torn(failover->node.database);
}

bool mcr_failover_send(struct mcr_failover *failover)
{
    bool has_more = mcr_feeds_send(&failover->feeds);
    if (failover->follower.call.link.is_open)
        mcr_follower_send(&failover->follower);
    if (failover->takeover.calls.count > 0)
        mcr_takeover_send(&failover->takeover);
    mcr_calls_flush(&failover->recalls);
    mcr_calls_flush(&failover->survey.calls);
    if (mcr_failover_is_probing(failover))
        mcr_link_flush(&failover->probe.link);
    return has_more || failover->state == MCR_CHANGING;
}
