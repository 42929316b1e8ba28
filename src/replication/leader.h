/*
 * Being the primary: which replicas count, and how much of the stream enough of them have. Those
 * that count are the members in the stream's history. They follow --peers, and change in no other
 * way but by an operator's order; without that option, every replica that catches up becomes one.
 */
#ifndef MCR_REPLICATION_LEADER_H
#define MCR_REPLICATION_LEADER_H

#include "replication/feeds.h"

/* Why a daemon begins to lead. */
enum mcr_lead_cause {
    MCR_BY_RESTART, /* it goes on with its term, once replicas have accepted its stream */
    MCR_BY_TAKEOVER,
    MCR_AS_FOUNDER,
    MCR_BY_ORDER /* whatever the options say, it waits for no more replicas than it has */
};

/* A member other than the primary. Its acknowledgements can confirm writes. */
struct mcr_voter {
    struct mcr_peer peer;
    const struct mcr_feed *feed; /* or NULL */
    bool is_attached;
    uint64_t acked;
    int64_t seen_at;      /* when it last had a link, or the leader began */
    int64_t synced_at;    /* 0 until it has caught up in this epoch */
    uint64_t counts_from; /* it counts once the others have the record that ends here */
};

struct mcr_leader {
    struct mcr_node *node;
    struct mcr_feeds *feeds;
    enum mcr_lead_cause cause;
    bool needs_epoch; /* nothing may be written before it has begun one */
    size_t count;
    struct mcr_voter voters[MCR_REPLICAS_MAX];
    size_t acks;
    size_t inherited_acks; /* these hold too, until the epoch's first record is confirmed */
    uint64_t epoch_start;  /* where that record ends */
    uint64_t drops;        /* of the feeds, when the voters last found theirs */
    int64_t review_at;     /* when the members may next change */
    bool forgets_absent;   /* by order, at that time */

    int64_t began_at;
    int64_t worked_at;
    uint64_t confirmed; /* enough replicas have the stream up to here */
    size_t in_step;     /* how many that count are attached, and keep up */
    bool has_enough;    /* enough of them are attached now */
    bool had_enough;    /* at some time */
    bool is_replaced;   /* a member has shown that another has led a later term */
    bool is_lacking;    /* too few have been in step for MCR_PATIENCE */
};

/* The members may include this daemon. */
void mcr_leader_begin(struct mcr_leader *leader, struct mcr_node *node, struct mcr_feeds *feeds,
                      enum mcr_lead_cause cause, const struct mcr_peer_list *members);

/* Call after the feeds have listened. It may put a record into the stream. */
void mcr_leader_work(struct mcr_leader *leader);

#endif
