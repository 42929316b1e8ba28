/* The sending end. A feed gives one daemon or tool that has called a full copy, the stream, or
 * both. */
#ifndef MCR_REPLICATION_FEEDS_H
#define MCR_REPLICATION_FEEDS_H

#include "replication/node.h"

/* Room for every replica, for its next call beside its last, and for backups. */
#define MCR_FEEDS_MAX (4 * MCR_MEMBERS_MAX)

#define MCR_NAME_IS_TAKEN "two daemons announce the same address; give each its own --announce"

enum mcr_feed_state {
    MCR_FEED_NEW,
    MCR_FEED_GREETED, /* the owner of the feeds answers, or refuses on the link */
    MCR_FEED_ANSWERED,
    MCR_FEED_WANTS_SNAPSHOT,
    MCR_FEED_AWAITS_SNAPSHOT,
    MCR_FEED_COPYING,
    MCR_FEED_STREAMING,
    MCR_FEED_OUTDATED /* it could not read what is next; the refusal waits, to slow its calls */
};

struct mcr_feed {
    struct mcr_link link;
    enum mcr_feed_state state;
    struct mcr_greeting greeting; /* with the caller's name, whatever its release */
    uint64_t generation;          /* of the snapshot that it waits for */
    int copy_fd;
    uint64_t copy_size;
    uint64_t copy_sent;
    uint64_t first; /* the offset at which its stream began */
    uint64_t next;  /* the offset from which it has yet to be sent the stream */
    int64_t told_head_at;

    uint64_t acked;
    int64_t synced_at; /* it has all that the stream had at this time; 0 until it has caught up */
    uint64_t goal;     /* where the stream ended at `goal_at` */
    int64_t goal_at;
};

/* All zeros but for `node` is ready for use. */
struct mcr_feeds {
    struct mcr_node *node;
    size_t count;
    struct mcr_feed *all[MCR_FEEDS_MAX];
    uint64_t drops;    /* how many have been freed, so that a pointer to one can be kept */
    uint64_t unfit_at; /* where a caller of an older format last had to stop, or 0 */
    struct mcr_log_limit log;
};

/* Takes over a socket on which REPLICATE was answered. */
void mcr_feeds_adopt(struct mcr_feeds *feeds, int fd);

/* Takes in what has arrived, and drops the feeds that have failed. */
void mcr_feeds_listen(struct mcr_feeds *feeds);

void mcr_feeds_answer(struct mcr_feeds *feeds, struct mcr_feed *feed, unsigned more_traits);

/* Offers the frame that the journal has just written. */
void mcr_feeds_offer(struct mcr_feeds *feeds, uint64_t start, struct mcr_source changes);

/* Call after the commit. True if there is more to send at once. */
bool mcr_feeds_send(struct mcr_feeds *feeds);

/* Ends those that have had an answer, since what they were told no longer holds. */
void mcr_feeds_dismiss(struct mcr_feeds *feeds, const char *reason);
void mcr_feeds_free(struct mcr_feeds *feeds);

/* The earliest offset that some feed has yet to send. */
uint64_t mcr_feeds_wanted(const struct mcr_feeds *feeds);

/* Whether the caller has asked for the stream or for a full copy. */
MCR_INLINE bool mcr_feed_has_asked(const struct mcr_feed *feed)
{
    return feed->state == MCR_FEED_WANTS_SNAPSHOT || feed->state == MCR_FEED_AWAITS_SNAPSHOT ||
           feed->state == MCR_FEED_COPYING || feed->state == MCR_FEED_STREAMING;
}

/* Whether it is a replica that has accepted this daemon as its primary. */
MCR_INLINE bool mcr_feed_is_replica(const struct mcr_feed *feed)
{
    return mcr_feed_has_asked(feed) && feed->greeting.purpose == MCR_TO_FOLLOW &&
           !feed->link.has_failed;
}

#endif
