/*
 * The stream is the payloads of a store's journal frames, end to end, and an offset counts its
 * bytes. A history says whose writes it holds. It travels in the stream itself, as the record that
 * disk/format/layout.h leaves to replication, so it is atomic with the data.
 *
 * An epoch is one unbroken run of one primary, so two streams with the same epoch agree for as far
 * as both have it. A term is one more with each promotion; a restart begins an epoch in the same
 * term. The members are the primary and the replicas whose acknowledgements count.
 *
 * Encoded, in numbers: the stream's id; how many epochs; for each, oldest first, its id, term and
 * start; how many replicas must acknowledge; how many members; each as a peer, the primary first.
 */
#ifndef MCR_REPLICATION_WIRE_HISTORY_H
#define MCR_REPLICATION_WIRE_HISTORY_H

#include "replication/wire/peer.h"

#define MCR_EPOCHS_MAX 64
#define MCR_HISTORY_SIZE_MAX                                                                       \
    ((4 + 3 * MCR_EPOCHS_MAX) * MCR_NUMBER_MAX + MCR_MEMBERS_MAX * MCR_PEER_SIZE_MAX)

struct mcr_epoch {
    uint64_t id; /* random */
    uint64_t term;
    uint64_t start; /* an offset */
};

/* All zeros for a store that has never had a replica. */
struct mcr_history {
    uint64_t stream_id;
    size_t epoch_count;
    struct mcr_epoch epochs[MCR_EPOCHS_MAX];
    size_t acks;
    struct mcr_peer_list members; /* the primary first */
};

/* How one stream stands to another that it is to follow. */
enum mcr_relation {
    MCR_PREFIX,     /* the other has all of it */
    MCR_SUPERSEDED, /* it has more, but the other went through a promotion since */
    MCR_AHEAD,      /* it has more, and no promotion explains that */
    MCR_UNRELATED
};

MCR_INLINE bool mcr_history_exists(const struct mcr_history *history)
{
    return history->epoch_count > 0;
}

/* The term of the last epoch, or 0. */
uint64_t mcr_history_term(const struct mcr_history *history);

/* Makes the stream if there is none, and forgets the oldest epoch if there are too many. */
void mcr_history_begin_epoch(struct mcr_history *history, uint64_t term, uint64_t start);

bool mcr_history_is_same_stream(const struct mcr_history *a, const struct mcr_history *b);

/* Orders the copies of a stream: by their last term, then by their length. */
mcr_uwide_t mcr_history_recency(const struct mcr_history *history, uint64_t offset);

enum mcr_relation mcr_history_compare(const struct mcr_history *own, uint64_t own_offset,
                                      const struct mcr_history *other, uint64_t other_offset);

char *mcr_history_encode(char *to, const struct mcr_history *history);
MCR_CHECKED bool mcr_history_decode(struct mcr_source *source, struct mcr_history *history);

#endif
