/* The Redis port's commands for replication: those of Sentinel, and the one that begins a link. */
#ifndef MCR_REPLICATION_COMMANDS_H
#define MCR_REPLICATION_COMMANDS_H

#include "replication/failover.h"

/* `wake` is called after each command that gives replication work. It must set the gate. */
void mcr_commands_register(struct mcr_failover *own, void (*wake)(void *context), void *context);

/* Whether the session has ended with REPLICATE. */
bool mcr_commands_has_asked_for_link(const struct mcr_session *session);

#endif
