#include "replication/refusals.h"

#define WAY_OUT                                                                                    \
    ". Bring them back. REPLICAOF NO ONE makes it go on without them, and loses any acknowledged " \
    "writes that only they have"

static const struct mcr_refusal lost_data = {MCR_NO_PRIMARY,
                                             "this daemon has lost data that another has"};
static const struct mcr_refusal replaced = {
    MCR_NO_PRIMARY, "another member has been promoted, and this one has yet to hear from it"};
static const struct mcr_refusal no_copy = {MCR_IS_LOADING,
                                           "this daemon has no copy of the store yet"};
static const struct mcr_refusal joining = {
    MCR_IS_LOADING, "other members of --peers have not answered, or have data" WAY_OUT};
static const struct mcr_refusal catching_up = {
    MCR_IS_LOADING,
    "this new primary is still taking the writes that it lacks from another member"};
static const struct mcr_refusal no_quorum = {
    MCR_NO_PRIMARY, "this new primary needs more members to show that it has every write" WAY_OUT};
static const struct mcr_refusal no_replicas = {MCR_NO_REPLICA,
                                               "this primary lacks its replicas" WAY_OUT};
static const struct mcr_refusal no_journal = {MCR_NO_JOURNAL,
                                              "this primary cannot write to its journal"};

static bool is_replaced(const struct mcr_failover *failover)
{
    return failover->state == MCR_LEADING && failover->leader.is_replaced;
}

const struct mcr_refusal *mcr_refusal_of_reads(const struct mcr_failover *failover)
{
    const struct mcr_node *node = &failover->node;
    if (node->has_lost_data || node->role.gives_way)
        return &lost_data;
    if ((!mcr_node_is_primary(node) || mcr_node_has_peers(node)) && mcr_node_is_empty(node))
        return &no_copy;
    return is_replaced(failover) ? &replaced : NULL;
}

const struct mcr_refusal *mcr_refusal_of_writes(const struct mcr_failover *failover)
{
    const struct mcr_node *node = &failover->node;
    if (node->has_lost_data && mcr_node_is_primary(node))
        return &lost_data;
    if (is_replaced(failover))
        return &replaced;
    if (!mcr_failover_is_out_of_patience(failover))
        return NULL;
    switch (failover->state) {
    case MCR_JOINING:
        return &joining;
    case MCR_TAKING_OVER:
        return failover->takeover.source ? &catching_up : &no_quorum;
    case MCR_LEADING:
        if (failover->leader.is_lacking)
            return &no_replicas;
        return failover->leader.needs_epoch && mcr_history_exists(&node->history) ? &no_journal
                                                                                  : NULL;
    default:
        return NULL;
    }
}

bool mcr_writes_are_welcome(const struct mcr_failover *failover)
{
    return failover->state == MCR_LEADING && !failover->leader.needs_epoch &&
           !mcr_refusal_of_writes(failover);
}
