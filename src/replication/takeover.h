/*
 * Becoming the primary, once Sentinel or an operator has said so. The candidate asks the other
 * members to follow it in a new term, which fences the old primary, and takes from them whatever it
 * lacks. A write was acknowledged by `acks` + 1 members, so hearing from all but `acks` of them
 * finds every such write. tests/daemon/replication/failover.pml checks these rules.
 */
#ifndef MCR_REPLICATION_TAKEOVER_H
#define MCR_REPLICATION_TAKEOVER_H

#include "replication/calls.h"
#include "replication/puller.h"

enum mcr_bid {
    MCR_BID_QUIETLY,  /* nobody has just ordered it, so a later promotion may stand */
    MCR_BID_ON_ORDER, /* it outbids a term that is as high as its own */
    MCR_BID_BY_FORCE  /* the same, and it does without the members that do not answer */
};

struct mcr_takeover {
    struct mcr_node *node;
    int64_t began_at;
    enum mcr_bid bid;
    bool has_outbid;
    struct mcr_calls calls;
    struct mcr_puller puller;
    struct mcr_call *source; /* of the puller */
};

void mcr_takeover_begin(struct mcr_takeover *takeover, struct mcr_node *node, enum mcr_bid bid);

/* Also safe on one that is all zeros. */
void mcr_takeover_end(struct mcr_takeover *takeover);

/* Call before the commit. True once the candidate has every acknowledged write, and may lead. */
bool mcr_takeover_work(struct mcr_takeover *takeover);

/* Then: the members with which it goes on. */
struct mcr_peer_list mcr_takeover_members(const struct mcr_takeover *takeover);

/* Call after the commit. */
void mcr_takeover_send(struct mcr_takeover *takeover);

#endif
