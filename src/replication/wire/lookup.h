/*
 * Finds a peer's address. A name goes to the system's resolver each time, so a change to DNS or to
 * the hosts file shows at once. That resolver blocks, so it runs in a thread.
 */
#ifndef MCR_REPLICATION_WIRE_LOOKUP_H
#define MCR_REPLICATION_WIRE_LOOKUP_H

#include "replication/wire/peer.h"

/*
 * Returns a descriptor that becomes readable when the result is there, or -1 with errno set.
 * Closing it gives up. Of several addresses, the first of that family is preferred.
 */
MCR_CHECKED int mcr_lookup_begin(const struct mcr_peer *peer, int family);

MCR_CHECKED bool mcr_lookup_read(int fd, struct mcr_address *address, struct mcr_error *error);

#endif
