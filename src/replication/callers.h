/* Answering the daemons and tools that have called, and acting on what their greetings show. */
#ifndef MCR_REPLICATION_CALLERS_H
#define MCR_REPLICATION_CALLERS_H

#include "replication/failover.h"

void mcr_callers_answer(struct mcr_failover *failover);

#endif
