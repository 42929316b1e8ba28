/* What the daemon's duty means to its clients: which requests run, and which replies leave. */
#ifndef MCR_REPLICATION_CLIENTS_H
#define MCR_REPLICATION_CLIENTS_H

#include "replication/duty.h"

void mcr_clients_set_gate(struct mcr_replication *replication);

/* Call after a commit: lets go of the replies that need wait no longer. */
void mcr_clients_release(struct mcr_replication *replication);

/* Why its counters must not be read or backed up, or NULL. */
const char *mcr_clients_lack_of_data(const struct mcr_replication *replication);

/* Why it refuses writes though it is the primary, or NULL. */
const char *mcr_clients_refusal(const struct mcr_replication *replication);

/* Whether a write would run now, or may be expected to in a moment. */
bool mcr_clients_may_write(const struct mcr_replication *replication);

#endif
