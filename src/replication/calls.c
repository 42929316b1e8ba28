#include "replication/calls.h"

/* A name that has led nowhere so often is looked up only about twice a second. */
#define QUICK_LOOKUPS_MAX 100
#define LOOKUP_PAUSE (400 * MCR_MILLISECOND)

static void greet(struct mcr_call *call, struct mcr_node *node, enum mcr_purpose purpose)
{
    struct mcr_greeting greeting;
    if (purpose != MCR_TO_LOOK)
        mcr_node_learn_name(node, &call->link);
    mcr_node_describe(node, purpose, &greeting);
    greeting.caller = greeting.sender.name;
    if (purpose == MCR_TO_LOOK)
        greeting.traits |= MCR_WANTS_NO_COPY;
    mcr_link_greet(&call->link, &greeting);
}

bool mcr_call_pursue(struct mcr_call *call, struct mcr_node *node, enum mcr_purpose purpose)
{
    struct mcr_link *link = &call->link;
    if (call->has_answered || node->now < call->call_at)
        return false;
    if (!link->is_open) {
        mcr_link_dial(link, &node->dialer, &call->peer);
        call->lookups += link->is_looking_up;
    }
    if (!link->is_looking_up && !link->has_failed && link->spoke_at == 0)
        greet(call, node, purpose);
    call->has_answered = mcr_link_await_greeting(link, &call->answer);
    if (!call->has_answered)
        return false;
    call->lookups = 0;
    if (call->answer.sender.id == 0)
        call->answer.sender.name = call->peer;
    return true;
}

void mcr_call_hang_up(struct mcr_call *call, int64_t call_at)
{
    mcr_link_close(&call->link);
    call->has_answered = false;
    call->was_tried = true;
    call->call_at = call_at + (call->lookups > QUICK_LOOKUPS_MAX ? LOOKUP_PAUSE : 0);
}

struct mcr_call *mcr_calls_to(struct mcr_calls *calls, const struct mcr_peer *peer)
{
    for (size_t i = 0; i < calls->count; i++)
        if (mcr_peer_equals(peer, &calls->all[i].peer))
            return &calls->all[i];
    if (calls->count == MCR_COUNT(calls->all))
        return NULL;
    calls->all[calls->count] = (struct mcr_call){.peer = *peer};
    return &calls->all[calls->count++];
}

void mcr_calls_add(struct mcr_calls *calls, const struct mcr_node *node,
                   const struct mcr_peer_list *list)
{
    const struct mcr_peer *own = mcr_peer_list_find(list, &node->role.self);
    for (size_t i = 0; i < list->count; i++)
        if (&list->all[i] != own)
            mcr_calls_to(calls, &list->all[i]);
}

void mcr_calls_end(struct mcr_calls *calls)
{
    while (calls->count > 0)
        mcr_link_close(&calls->all[--calls->count].link);
}
