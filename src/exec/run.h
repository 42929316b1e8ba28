/* Running the commands of a request that has been admitted. */
#ifndef MCR_EXEC_RUN_H
#define MCR_EXEC_RUN_H

#include "exec/context.h"

/* The context's request is part of the batch. True if it has begun a snapshot. */
bool mcr_run_request(struct mcr_context *context, struct mcr_batch *batch);

/* The steps of that, for a procedure. It cannot run a flush. */

/* Empties the room for the answers that are lists. */
void mcr_run_begin(struct mcr_context *context);

/* Runs some of the request's commands, until one of them stops the rest. */
void mcr_run_commands(struct mcr_context *context, struct mcr_batch *batch,
                      struct mcr_request request);

/* Locates the batch's keys from `first` on, past the end of the request too. */
void mcr_run_locate(struct mcr_context *context, struct mcr_batch *batch, size_t first);

#endif
