#include "replication/clients.h"

const char *mcr_clients_lack_of_data(const struct mcr_replication *replication)
{
    const struct mcr_node *node = &replication->node;
    if (node->has_lost_data || node->role.gives_way)
        return "this daemon has lost data that another has";
    if (!mcr_node_is_primary(node) && !mcr_history_exists(&node->history) &&
        !mcr_node_has_counters(node))
        return "this replica has no copy of the store yet";
    return NULL;
}

const char *mcr_clients_refusal(const struct mcr_replication *replication)
{
    if (replication->node.has_lost_data && mcr_node_is_primary(&replication->node))
        return "this primary has lost data that a replica has";
    if (replication->duty == MCR_TAKING_OVER && mcr_duty_is_out_of_patience(replication) &&
        replication->takeover.source)
        return "this new primary is still taking the writes that it lacks from another member";
    if (replication->duty == MCR_TAKING_OVER && mcr_duty_is_out_of_patience(replication))
        return "too few members have answered this new primary to show that it has every write; "
               "REPLICAOF NO ONE lets it go on alone";
    if (replication->duty != MCR_LEADING)
        return NULL;
    if (replication->leader.is_lacking)
        return "this primary lacks its replicas; REPLICAOF NO ONE lets it go on alone";
    if (replication->leader.needs_epoch && mcr_duty_is_out_of_patience(replication) &&
        mcr_history_exists(&replication->node.history))
        return "this primary cannot write to its journal";
    return NULL;
}

bool mcr_clients_may_write(const struct mcr_replication *replication)
{
    return replication->duty == MCR_LEADING && !replication->leader.needs_epoch &&
           !mcr_clients_refusal(replication);
}

static struct mcr_rules choose_rules(const struct mcr_replication *replication)
{
    const struct mcr_node *node = &replication->node;
    if (mcr_clients_lack_of_data(replication))
        return (struct mcr_rules){.reading = MCR_ACCESS_REFUSED,
                                  .writing = mcr_node_is_primary(node) ? MCR_ACCESS_REFUSED
                                                                       : MCR_ACCESS_READ_ONLY,
                                  .cause = mcr_clients_lack_of_data(replication)};
    if (!mcr_node_is_primary(node))
        return (struct mcr_rules){.writing = MCR_ACCESS_READ_ONLY};
    if (mcr_clients_refusal(replication))
        return (struct mcr_rules){.writing = MCR_ACCESS_REFUSED,
                                  .cause = mcr_clients_refusal(replication)};
    if (!mcr_clients_may_write(replication))
        return (struct mcr_rules){.reading = MCR_ACCESS_LATER, .writing = MCR_ACCESS_LATER};
    /* A write that has not run can be refused in the end, and leaves no doubt. */
    return (struct mcr_rules){.writing = replication->leader.has_enough ? MCR_ACCESS_OPEN
                                                                        : MCR_ACCESS_LATER};
}

void mcr_clients_set_gate(struct mcr_replication *replication)
{
    struct mcr_rules rules = choose_rules(replication);
    bool is_torn = mcr_database_is_torn(replication->node.database);
    if (is_torn)
        rules.reading = MCR_ACCESS_LATER;
    rules.hides_due_keys = !replication->owns_clock;
    replication->service->children->are_barred = is_torn;
    mcr_gatekeeper_enforce(&replication->gatekeeper, rules);
}

static void give_up(struct mcr_replication *replication, const char *why)
{
    size_t count = mcr_holds_drop_doubtful(&replication->holds);
    if (count > 0)
        mcr_log(LOG_WARNING, "closed %zu connections whose writes are in doubt: %s", count, why);
    mcr_holds_confirm(&replication->holds, MCR_ALL_CONFIRMED);
}

static void release_as_primary(struct mcr_replication *replication)
{
    const struct mcr_leader *leader = &replication->leader;
    bool must_give_up = leader->is_lacking || replication->node.has_lost_data;
    if (must_give_up && !replication->has_given_up) {
        mcr_log(LOG_ERR, "refusing writes: %s", mcr_clients_refusal(replication));
        give_up(replication, "no replica has confirmed them");
    } else if (!must_give_up && replication->has_given_up) {
        mcr_log(LOG_NOTICE, "taking writes again");
    }
    replication->has_given_up = must_give_up;
    if (!must_give_up)
        mcr_holds_confirm(&replication->holds,
                          leader->acks > 0 ? leader->confirmed : MCR_ALL_CONFIRMED);
}

/*
 * A demoted primary's last writes are safe once the new primary has begun its term after them, and
 * this daemon's journal has that beginning too. So a planned handover leaves no client in doubt.
 */
static void release_after_demotion(struct mcr_replication *replication)
{
    const struct mcr_node *node = &replication->node;
    const struct mcr_follower *follower = &replication->follower;
    bool is_pulling = replication->duty == MCR_FOLLOWING && follower->puller.link;
    if (is_pulling && !follower->puller.needs_copy && node->history.acks <= 1 &&
        mcr_history_term(&node->history) == follower->primary_term)
        mcr_holds_confirm(&replication->holds, MCR_ALL_CONFIRMED);
    else if ((is_pulling && follower->puller.needs_copy) ||
             mcr_duty_is_out_of_patience(replication) || replication->duty != MCR_FOLLOWING)
        give_up(replication, "this daemon is no longer the primary that ran them");
    else
        return;
    replication->is_stepping_down = false;
}

void mcr_clients_release(struct mcr_replication *replication)
{
    if (replication->duty == MCR_CHANGING)
        return;
    if (replication->is_stepping_down)
        release_after_demotion(replication);
    if (replication->duty == MCR_LEADING)
        release_as_primary(replication);
    else
        replication->has_given_up = false;
}
