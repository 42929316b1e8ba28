/* Being the primary: which replicas count, and how much of the stream enough of them have. */
#ifndef MCR_REPLICATION_LEADER_H
#define MCR_REPLICATION_LEADER_H

#include "replication/feeds.h"

/* Why a daemon begins to lead. */
enum mcr_lead_cause {
    MCR_BY_RESTART,  /* with the members that it had, once they have accepted its stream */
    MCR_BY_TAKEOVER, /* with the members that its predecessor had */
    MCR_AS_FOUNDER,  /* with no members */
    MCR_BY_ORDER     /* the same, and whatever --replica-acks says, it need not wait for any */
};

/* A replica that has caught up, so that its acknowledgements can confirm writes. */
struct mcr_voter {
    struct mcr_peer peer;
    bool is_attached;
    bool has_left; /* its link has just ended; the leader's owner clears this */
    uint64_t acked;
    int64_t synced_at;    /* 0 until it has caught up in this epoch */
    uint64_t counts_from; /* it counts once the others have the record that ends here */
};

struct mcr_leader {
    struct mcr_node *node;
    struct mcr_feeds *feeds;
    enum mcr_lead_cause cause;
    bool needs_epoch; /* nothing may be written before it has begun one */
    size_t acks;
    size_t count;
    struct mcr_voter voters[MCR_REPLICAS_MAX];
    struct mcr_log_limit log;

    int64_t began_at;
    uint64_t confirmed; /* enough replicas have the stream up to here */
    size_t in_step;     /* how many that count are attached, and keep up */
    bool has_enough;    /* enough of them are attached now */
    bool had_enough;    /* at some time */
    bool is_lacking;    /* too few have been in step for MCR_PATIENCE */
};

void mcr_leader_begin(struct mcr_leader *leader, struct mcr_node *node, struct mcr_feeds *feeds,
                      enum mcr_lead_cause cause);

/* Call after the feeds have listened. It may put a record into the stream. */
void mcr_leader_work(struct mcr_leader *leader);

#endif
