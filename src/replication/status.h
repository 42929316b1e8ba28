/* What operators, Sentinel and HAProxy are told. */
#ifndef MCR_REPLICATION_STATUS_H
#define MCR_REPLICATION_STATUS_H

#include "protocol/redis/call.h"
#include "replication/failover.h"

/* Adds replication's rows to the daemon's statistics. */
void mcr_status_add_stats(const struct mcr_failover *failover);

/* The lines of INFO's replication section. */
void mcr_status_print_info(const struct mcr_failover *failover, struct mcr_redis_call *call);

/* Whether it is a replica that takes the stream, as INFO and ROLE list them. */
bool mcr_status_is_listed(const struct mcr_feed *feed);

bool mcr_status_link_is_up(const struct mcr_failover *failover);

#endif
