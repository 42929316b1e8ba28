/*
 * A frozen store refuses every write until it is unfrozen, so that a copy of it stays whole. The
 * flag is stored with the counters, and so outlasts a restart and a failover.
 */
#ifndef MCR_EXEC_FREEZE_H
#define MCR_EXEC_FREEZE_H

#include "exec/context.h"

MCR_INLINE bool mcr_is_frozen(const struct mcr_store *store)
{
    return mcr_store_flags(store) & MCR_STORE_FROZEN;
}

/* For a frozen store: false, and logged, if the context's request writes more than that flag. */
MCR_CHECKED bool mcr_freeze_admits(const struct mcr_context *context);

#endif
