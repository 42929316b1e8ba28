/*
 * Keeps replies back until replicas have the changes that they show. A reply that used the store
 * waits until the stream, as far as it went at the next commit, is confirmed.
 */
#ifndef MCR_REPLICATION_HOLDS_H
#define MCR_REPLICATION_HOLDS_H

#include "replication/gate.h"

#define MCR_ALL_CONFIRMED UINT64_MAX

/*
 * What one client is waiting for. Its held output is in two parts, so that a client that never
 * pauses still gets replies: the older part leaves as soon as what it shows is confirmed.
 */
struct mcr_hold {
    struct mcr_session *session;
    struct mcr_store_use use; /* since its output was last looked at */
    uint64_t wrote;           /* the offset at which its own changes end */
    uint64_t shows;           /* the offset that all its output waits for */
    uint64_t older_shows;     /* the offset that the older part waits for */
    size_t older_length;
    bool is_listed;
    TAILQ_ENTRY(mcr_hold) link;
};

struct mcr_holds {
    struct mcr_hold *slots;        /* one for each of the connection pool's */
    TAILQ_HEAD(, mcr_hold) listed; /* those that wait, or whose use has yet to be looked at */
    uint64_t confirmed;            /* at first MCR_ALL_CONFIRMED, so that nothing waits */
};

/* False if there is no memory. */
MCR_CHECKED bool mcr_holds_init(struct mcr_holds *holds, size_t connections);
void mcr_holds_free(struct mcr_holds *holds);

void mcr_holds_add_use(struct mcr_holds *holds, struct mcr_session *session,
                       struct mcr_store_use use);

/* Call after a commit, when the stream ends at `offset`. Says how many waiting bytes may leave. */
size_t mcr_holds_release(struct mcr_holds *holds, const struct mcr_session *session, size_t waiting,
                         uint64_t offset);

/* Call when a session ends. */
void mcr_holds_forget(struct mcr_holds *holds, const struct mcr_session *session);

/* Wakes the sessions whose replies need no more of the stream than this. */
void mcr_holds_confirm(struct mcr_holds *holds, uint64_t offset);

/* Drops the sessions whose writes are not confirmed, and says how many. Call after a commit. */
size_t mcr_holds_drop_doubtful(struct mcr_holds *holds);

#endif
