/* Calls to other daemons, each repeated until its greeting is answered. */
#ifndef MCR_REPLICATION_CALLS_H
#define MCR_REPLICATION_CALLS_H

#include "replication/node.h"

#define MCR_CALL_PAUSE (50 * MCR_MILLISECOND)

/* All zeros but for `peer` is ready for use. */
struct mcr_call {
    struct mcr_peer peer;
    struct mcr_link link;
    int64_t call_at;
    unsigned lookups; /* of its name, since the last answer */
    bool was_tried;
    bool has_answered;
    struct mcr_greeting answer;
};

/* All zeros is empty. There is room for the members of a history beside those of another list. */
struct mcr_calls {
    size_t count;
    struct mcr_call all[2 * MCR_MEMBERS_MAX];
};

/*
 * Dials if the call is due, and greets. True when the answer has just come. If the link has failed
 * instead, the owner hangs up.
 */
bool mcr_call_pursue(struct mcr_call *call, struct mcr_node *node, enum mcr_purpose purpose);

/* Forgets the answer. The next call is due at that time, or later to spare the DNS server. */
void mcr_call_hang_up(struct mcr_call *call, int64_t call_at);

/* The call to that peer, which is added if there is none. NULL if there is no room. */
struct mcr_call *mcr_calls_to(struct mcr_calls *calls, const struct mcr_peer *peer);

/* Adds a call to each of the list but this daemon. */
void mcr_calls_add(struct mcr_calls *calls, const struct mcr_node *node,
                   const struct mcr_peer_list *list);

void mcr_calls_end(struct mcr_calls *calls);

MCR_INLINE void mcr_calls_flush(struct mcr_calls *calls)
{
    for (size_t i = 0; i < calls->count; i++)
        mcr_link_flush(&calls->all[i].link);
}

#endif
