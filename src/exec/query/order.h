/* Groups in the order of their levels. Names are compared by their bytes, which the store has. */
#ifndef MCR_EXEC_QUERY_ORDER_H
#define MCR_EXEC_QUERY_ORDER_H

#include "exec/query/groups.h"
#include "store/store.h"

/* Numbers ascending, then names. False if there is no memory. */
MCR_CHECKED bool mcr_sort_by_level(const struct mcr_store *store, struct mcr_group *groups,
                                   size_t count);

#endif
