/* Why requests cannot be served in the daemon's present state. */
#ifndef MCR_REPLICATION_REFUSALS_H
#define MCR_REPLICATION_REFUSALS_H

#include "exec/stats.h"
#include "replication/failover.h"

struct mcr_refusal {
    enum mcr_shortage shortage;
    const char *cause; /* for the log */
};

/* Why its counters must not be read or backed up, or NULL. */
const struct mcr_refusal *mcr_refusal_of_reads(const struct mcr_failover *failover);

/* Why it refuses writes though it is the primary, or NULL. */
const struct mcr_refusal *mcr_refusal_of_writes(const struct mcr_failover *failover);

/* Whether a write would run now, or may be expected to in a moment. */
bool mcr_writes_are_welcome(const struct mcr_failover *failover);

#endif
