/* The Redis port's commands for replication: those of Sentinel, and the one that begins a link. */
#ifndef MCR_REPLICATION_COMMANDS_H
#define MCR_REPLICATION_COMMANDS_H

#include "replication/duty.h"

void mcr_commands_register(struct mcr_replication *own);

/* Whether the session has ended with REPLICATE. */
bool mcr_commands_has_asked_for_link(const struct mcr_session *session);

#endif
