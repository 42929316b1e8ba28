/* What the daemon's state means to its clients: which requests run, and which replies leave. */
#ifndef MCR_REPLICATION_CLIENTS_H
#define MCR_REPLICATION_CLIENTS_H

#include "replication/failover.h"
#include "replication/holds.h"

struct mcr_clients {
    struct mcr_failover *failover;
    struct mcr_service *service;
    struct mcr_gatekeeper gatekeeper;
    struct mcr_holds holds;
    bool has_given_up; /* on the writes that lack their replicas */
};

void mcr_clients_set_gate(struct mcr_clients *clients);

/* Call after a commit: lets go of the replies that need wait no longer. */
void mcr_clients_release(struct mcr_clients *clients);

#endif
