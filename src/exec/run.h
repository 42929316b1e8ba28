/* Running the commands of a request that has been admitted. */
#ifndef MCR_EXEC_RUN_H
#define MCR_EXEC_RUN_H

#include "exec/context.h"

/* The context's request is part of the batch. True if it has begun a snapshot. */
bool mcr_run_request(struct mcr_context *context, struct mcr_batch *batch);

#endif
