#include "replication/clients.h"

#include "replication/refusals.h"

static struct mcr_rules refusing(enum mcr_access reading, enum mcr_access writing,
                                 const struct mcr_refusal *refusal)
{
    return (struct mcr_rules){.reading = reading,
                              .writing = writing,
                              .shortage = refusal->shortage,
                              .cause = refusal->cause};
}

static struct mcr_rules choose_rules(const struct mcr_failover *failover)
{
    const struct mcr_refusal *of_reads = mcr_refusal_of_reads(failover);
    if (!mcr_node_is_primary(&failover->node))
        return of_reads ? refusing(MCR_ACCESS_REFUSED, MCR_ACCESS_READ_ONLY, of_reads)
                        : (struct mcr_rules){.writing = MCR_ACCESS_READ_ONLY};
    const struct mcr_refusal *of_writes = mcr_refusal_of_writes(failover);
    if (of_writes)
        return refusing(of_reads ? MCR_ACCESS_REFUSED : MCR_ACCESS_OPEN, MCR_ACCESS_REFUSED,
                        of_writes);
    if (!mcr_writes_are_welcome(failover) || failover->has_stepped_down)
        return (struct mcr_rules){.reading = MCR_ACCESS_LATER, .writing = MCR_ACCESS_LATER};
    /* A write that has not run can be refused in the end, and leaves no doubt. */
    bool may_run = failover->leader.has_enough && !mcr_failover_is_probing(failover);
    return (struct mcr_rules){.writing = may_run ? MCR_ACCESS_OPEN : MCR_ACCESS_LATER};
}

void mcr_clients_set_gate(struct mcr_clients *clients)
{
    struct mcr_rules rules = choose_rules(clients->failover);
    bool is_torn = mcr_database_is_torn(clients->failover->node.database);
    if (is_torn)
        rules.reading = MCR_ACCESS_LATER;
    rules.hides_due_keys = !clients->failover->owns_clock;
    clients->service->children->are_barred = is_torn;
    mcr_gatekeeper_enforce(&clients->gatekeeper, rules);
}

static void give_up(struct mcr_clients *clients, const char *why)
{
    size_t count = mcr_holds_drop_doubtful(&clients->holds);
    if (count > 0)
        mcr_log(LOG_WARNING, "closed %zu connections whose writes are in doubt: %s", count, why);
    mcr_holds_confirm(&clients->holds, MCR_ALL_CONFIRMED);
}

static void release_as_primary(struct mcr_clients *clients)
{
    const struct mcr_failover *failover = clients->failover;
    const struct mcr_leader *leader = &failover->leader;
    const struct mcr_refusal *refusal = mcr_refusal_of_writes(failover);
    if (refusal && !clients->has_given_up) {
        mcr_log(LOG_ERR, "refusing writes: %s", refusal->cause);
        give_up(clients, "no replica has confirmed them");
    } else if (!refusal && clients->has_given_up) {
        mcr_log(LOG_NOTICE, "taking writes again");
    }
    clients->has_given_up = refusal != NULL;
    if (!refusal)
        mcr_holds_confirm(&clients->holds,
                          leader->acks > 0 ? leader->confirmed : MCR_ALL_CONFIRMED);
}

/*
 * A demoted primary's last writes are safe once the new primary has begun its term after them, and
 * this daemon's journal has that beginning too. So a planned handover leaves no client in doubt.
 */
static void release_after_demotion(struct mcr_clients *clients)
{
    struct mcr_failover *failover = clients->failover;
    const struct mcr_node *node = &failover->node;
    const struct mcr_follower *follower = &failover->follower;
    bool is_pulling = failover->state == MCR_FOLLOWING && follower->puller.link;
    if (is_pulling && !follower->puller.needs_copy && node->history.acks <= 1 &&
        mcr_history_term(&node->history) == follower->call.answer.term)
        mcr_holds_confirm(&clients->holds, MCR_ALL_CONFIRMED);
    else if ((is_pulling && follower->puller.needs_copy) ||
             mcr_failover_is_out_of_patience(failover) || failover->state != MCR_FOLLOWING)
        give_up(clients, "this daemon is no longer the primary that ran them");
    else
        return;
    failover->has_stepped_down = false;
}

void mcr_clients_release(struct mcr_clients *clients)
{
    const struct mcr_failover *failover = clients->failover;
    if (failover->state == MCR_CHANGING)
        return;
    if (failover->has_stepped_down)
        release_after_demotion(clients);
    if (failover->state == MCR_LEADING)
        release_as_primary(clients);
    else
        clients->has_given_up = false;
}
