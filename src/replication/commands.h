/* The Redis port's commands for replication: those of Sentinel, and the one that begins a link. */
#ifndef MCR_REPLICATION_COMMANDS_H
#define MCR_REPLICATION_COMMANDS_H

#include "replication/duty.h"

void mcr_commands_register(struct mcr_replication *own);

#endif
