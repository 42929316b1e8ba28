#include "replication/recall.h"

#define RECALL_PAUSE (100 * MCR_MILLISECOND)

/* After this, an address that --peers does not list may have gone to some other daemon. */
#define RECALL_TIME_MAX (600 * MCR_SECOND)

static bool is_absent(const struct mcr_leader *leader, const struct mcr_peer *peer)
{
    const struct mcr_node *node = leader->node;
    bool is_listed = mcr_peer_list_has(&node->settings.peers, peer);
    for (size_t i = 0; i < leader->count; i++) {
        int64_t away = node->now - leader->voters[i].seen_at;
        if (mcr_peer_equals(&leader->voters[i].peer, peer))
            return away >= RECALL_PAUSE && (is_listed || away < RECALL_TIME_MAX);
    }
    for (size_t i = 0; i < leader->feeds->count; i++)
        if (mcr_feed_is_replica(leader->feeds->all[i]) &&
            mcr_peer_equals(&leader->feeds->all[i]->greeting.sender.name, peer))
            return false;
    return is_listed;
}

static bool is_anyone_absent(const struct mcr_leader *leader)
{
    for (size_t i = 0; i < leader->count; i++)
        if (leader->voters[i].seen_at < leader->node->now)
            return true;
    return leader->count + 1 < leader->node->settings.peers.count;
}

static void recall(struct mcr_call *call, struct mcr_leader *leader)
{
    struct mcr_node *node = leader->node;
    const struct mcr_history *theirs = &call->answer.history;
    if (mcr_call_pursue(call, node, MCR_TO_TAKE_OVER) &&
        mcr_history_is_same_stream(&node->history, theirs) &&
        mcr_history_term(theirs) > mcr_node_term(node))
        leader->is_replaced = true;
    if (call->has_answered || call->link.has_failed)
        mcr_call_hang_up(call, node->now + RECALL_PAUSE);
}

void mcr_recall_absent(struct mcr_calls *calls, struct mcr_leader *leader)
{
    struct mcr_node *node = leader->node;
    if (!is_anyone_absent(leader) || node->has_lost_data || !mcr_history_exists(&node->history)) {
        mcr_calls_end(calls);
        return;
    }
    mcr_calls_add(calls, node, &node->settings.peers);
    mcr_calls_add(calls, node, &node->history.members);
    for (size_t i = 0; i < calls->count; i++) {
        if (is_absent(leader, &calls->all[i].peer))
            recall(&calls->all[i], leader);
        else
            mcr_link_close(&calls->all[i].link);
    }
}
