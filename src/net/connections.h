/*
 * The connection pool, fixed at start. Requests run as they are read, but their replies leave only
 * in mcr_connections_send, after the journal has the pass's changes.
 */
#ifndef MCR_NET_CONNECTIONS_H
#define MCR_NET_CONNECTIONS_H

#include <event2/event.h>

#include "net/companion.h"

struct mcr_connections;

/* NULL if there is no memory. Past `buffer_bytes_max`, those with the largest buffers are closed.
 */
MCR_CHECKED struct mcr_connections *mcr_connections_new(struct event_base *base,
                                                        struct mcr_service *service, size_t size,
                                                        size_t buffer_bytes_max);
void mcr_connections_free(struct mcr_connections *pool);

void mcr_connections_set_companion(struct mcr_connections *pool,
                                   const struct mcr_companion *companion);

/* How many slots the pool has, and which of them a session is in. */
size_t mcr_connections_size(const struct mcr_connections *pool);
size_t mcr_connections_slot_of(const struct mcr_session *session);

/*
 * Takes over a socket. If the pool is full, tells the client so and closes it, or with
 * `may_overflow` gives it a moment as a session that `is_over_limit`. NULL if it is closed.
 */
struct mcr_session *mcr_connections_add(struct mcr_connections *pool, int fd,
                                        const struct mcr_front *front, bool may_overflow);

/* Call before the sockets are polled. */
void mcr_connections_begin_pass(struct mcr_connections *pool);

/* Spends the rest of the pass on those that are waiting for a long turn or a child. */
void mcr_connections_resume(struct mcr_connections *pool);

void mcr_connections_send(struct mcr_connections *pool);

/* True if the next pass has work even if no socket is ready. */
bool mcr_connections_end_pass(struct mcr_connections *pool);

/* Releases the reply that was held for the snapshot that has just ended, if there is one. */
void mcr_connections_end_flush(struct mcr_connections *pool, bool saved);

/* Call a few times a second. Closes those that have gone, or take too long over the password. */
void mcr_connections_tick(struct mcr_connections *pool);

/* No further request runs. Replies, and the one held for a flush, still go out. */
void mcr_connections_stop(struct mcr_connections *pool);

/* Whether some reply has yet to be sent. */
bool mcr_connections_have_output(const struct mcr_connections *pool);

#endif
