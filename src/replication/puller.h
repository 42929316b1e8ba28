/* The receiving end: loads a full copy, applies and journals the stream, and acknowledges it. */
#ifndef MCR_REPLICATION_PULLER_H
#define MCR_REPLICATION_PULLER_H

#include "replication/node.h"

/* All zeros is idle. A fault fails the link, which stays its owner's. */
struct mcr_puller {
    struct mcr_node *node;
    struct mcr_link *link; /* NULL when idle */
    bool sets_aside;       /* the store has something that the source lacks */
    bool needs_copy;       /* until one is loaded, the store's stream is not the source's */
    bool has_copied;       /* a full copy was begun on this link */
    bool is_blocked;       /* by its own disk */
    bool has_heard_time;
    int copy_fd;
    uint64_t copy_size;
    uint64_t written_back; /* of the copy, so that its sync is short */
    size_t applied;        /* of the next message, which waits for expired keys to go */
    uint64_t head;         /* where the source's stream ends, as last heard */
    uint64_t acked;
};

/* Asks for what the store lacks, given how its stream stands to the one that ends at `head`. */
void mcr_puller_begin(struct mcr_puller *puller, struct mcr_node *node, struct mcr_link *link,
                      enum mcr_relation relation, uint64_t head);

/* Call before the commit. True if there is more to do at once. */
bool mcr_puller_work(struct mcr_puller *puller);

/* Call after the commit. */
void mcr_puller_acknowledge(struct mcr_puller *puller);

/* Call before the link is closed. It finishes a request that is half applied. */
void mcr_puller_end(struct mcr_puller *puller);

/* Whether the store has the source's stream up to that offset. */
bool mcr_puller_has_reached(const struct mcr_puller *puller, uint64_t offset);

#endif
