/* Hooks for an optional part of the daemon that works in the loop. The classic daemon has none. */
#ifndef MCR_NET_COMPANION_H
#define MCR_NET_COMPANION_H

#include "protocol/session.h"

struct mcr_companion {
    void *owner;

    /* These return true to ask for another pass at once, or for more time before the stop. */
    bool (*work)(void *owner);    /* once a pass, when the sockets have been read */
    bool (*send)(void *owner);    /* after each commit, and before any reply leaves */
    bool (*wind_up)(void *owner); /* in each pass after a stop was asked for */

    /* The session has had a turn, or else a child process has added to its output. */
    void (*served)(void *owner, struct mcr_session *session, bool by_child);
    /* Of the `waiting` bytes at the end of the output, says how many may now leave. */
    size_t (*release)(void *owner, struct mcr_session *session, size_t waiting);
    /* The session is ending. True if the companion takes the socket, and will close it. */
    bool (*end)(void *owner, struct mcr_session *session, int fd);
};

#endif
