/*
 * The changes of role. The role says whether the daemon is the primary, and is stored. The state is
 * what it is doing about that just now.
 */
#ifndef MCR_REPLICATION_FAILOVER_H
#define MCR_REPLICATION_FAILOVER_H

#include "replication/follower.h"
#include "replication/leader.h"
#include "replication/takeover.h"

enum mcr_state {
    MCR_CHANGING, /* the role has changed, and the next loop pass acts on that */
    MCR_JOINING,  /* it is one of --peers, and finds out whether it is to found the set */
    MCR_FOLLOWING,
    MCR_TAKING_OVER,
    MCR_LEADING
};

struct mcr_failover {
    struct mcr_node node;
    struct mcr_feeds feeds;
    struct mcr_survey survey;
    struct mcr_follower follower;
    struct mcr_takeover takeover;
    struct mcr_leader leader;
    struct mcr_calls recalls;
    struct mcr_call probe; /* to where REPLICAOF points, while that may be this daemon itself */

    enum mcr_state state;
    int64_t state_since;
    enum mcr_bid bid;           /* that the change leads to, on a primary */
    bool keeps_own_data;        /* the change is an order to lead with no word from the others */
    uint64_t highest_term_seen; /* of any replica that has called */
    bool has_stepped_down;      /* it was leading; whoever settles the held replies clears this */
    bool is_stopping;
    bool owns_clock;   /* it decides when keys expire */
    int64_t expiry_at; /* when expiry is next put into the stream */
};

/* Enters the state that the node's role gives after a start. */
void mcr_failover_begin(struct mcr_failover *failover);

/* Ends the links that it made. */
void mcr_failover_end(struct mcr_failover *failover);

/* Call once a pass, when the feeds have listened and before the callers are answered. */
void mcr_failover_work(struct mcr_failover *failover);

/* Call after that, and before the commit. True if there is more to do at once. */
bool mcr_failover_pull(struct mcr_failover *failover);

/* Call after the commit. True if there is more to do at once. */
bool mcr_failover_send(struct mcr_failover *failover);

/* The two forms of REPLICAOF. Writes must stop until the next pass has acted on them. */
MCR_CHECKED bool mcr_failover_follow(struct mcr_failover *failover, const struct mcr_peer *primary,
                                     struct mcr_error *error);
MCR_CHECKED bool mcr_failover_promote(struct mcr_failover *failover, bool is_operator,
                                      struct mcr_error *error);

/* Promises the caller's term, and follows it. With `gives_way`, its own data may be set aside. */
MCR_CHECKED bool mcr_failover_yield(struct mcr_failover *failover,
                                    const struct mcr_greeting *caller, bool gives_way,
                                    struct mcr_error *error);

/* Makes this primary the candidate for the term after that one. */
MCR_CHECKED bool mcr_failover_bid_again(struct mcr_failover *failover, uint64_t term,
                                        struct mcr_error *error);

/* Whether its present state began more than MCR_PATIENCE ago. */
bool mcr_failover_is_out_of_patience(const struct mcr_failover *failover);

MCR_INLINE bool mcr_failover_is_probing(const struct mcr_failover *failover)
{
    return failover->probe.peer.port != 0;
}

#endif
