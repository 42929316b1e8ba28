/*
 * Becoming the primary, once Sentinel or an operator has said so. The candidate asks the other
 * members to follow it in a new term, which fences the old primary, and takes from them whatever it
 * lacks. A write was acknowledged by `acks` + 1 members, so hearing from all but `acks` of them
 * finds every such write. tests/daemon/replication/failover.pml checks these rules.
 */
#ifndef MCR_REPLICATION_TAKEOVER_H
#define MCR_REPLICATION_TAKEOVER_H

#include "replication/puller.h"

/* The call that asks one member to follow this daemon. It is repeated until it is answered. */
struct mcr_member_call {
    struct mcr_peer peer;
    struct mcr_link link;
    int64_t call_at;
    bool was_tried;
    bool has_answered;
    struct mcr_greeting answer;
};

struct mcr_takeover {
    struct mcr_node *node;
    int64_t began_at;
    bool may_outbid; /* the order is fresh, so no later promotion can have overtaken it */
    size_t count;
    struct mcr_member_call calls[2 * MCR_MEMBERS_MAX];
    struct mcr_puller puller;
    struct mcr_member_call *source; /* of the puller */
};

void mcr_takeover_begin(struct mcr_takeover *takeover, struct mcr_node *node, bool may_outbid);

/* Also safe on one that is all zeros. */
void mcr_takeover_end(struct mcr_takeover *takeover);

/* Call before the commit. True once the candidate has every acknowledged write, and may lead. */
bool mcr_takeover_work(struct mcr_takeover *takeover);

/* Whether some other member follows now, and has a copy of the store. */
bool mcr_takeover_has_followers(const struct mcr_takeover *takeover);

/*
 * While leading, it goes on calling the members that are away. One that comes back as a primary,
 * with its old role or with no files, is then turned before many clients have found it.
 */
void mcr_takeover_add_absentee(struct mcr_takeover *takeover, struct mcr_node *node,
                               const struct mcr_peer *peer);
void mcr_takeover_call_absentees(struct mcr_takeover *takeover);

/* Call after the commit. */
void mcr_takeover_send(struct mcr_takeover *takeover);

#endif
