/* The two orders of groups. Names are compared by their bytes, which the store has. */
#ifndef MCR_EXEC_QUERY_ORDER_H
#define MCR_EXEC_QUERY_ORDER_H

#include "exec/query/groups.h"
#include "store/store.h"

/* Numbers ascending, then names. False if there is no memory. */
MCR_CHECKED bool mcr_sort_by_level(const struct mcr_store *store, struct mcr_group *groups,
                                   size_t count);

/* How many of up to MCR_ROWS_MAX groups have a larger total, or the same and a lower level. */
size_t mcr_count_outranking(const struct mcr_store *store, const struct mcr_group *groups,
                            size_t count, const struct mcr_group *other);

/* The highest-ranking groups so far. `heap` has room for `limit`, and the counts start at 0. */
struct mcr_ranking {
    const struct mcr_store *store;
    struct mcr_group *heap;
    size_t limit;
    size_t count;
    size_t sorted; /* how many of the lowest are in their final places */
};

/* Takes up to MCR_ROWS_MAX groups. */
void mcr_ranking_offer(struct mcr_ranking *ranking, const struct mcr_group *groups, size_t count);

/* Takes a short step in sorting the heap, the highest first. True once it is sorted. */
MCR_CHECKED bool mcr_ranking_sort_some(struct mcr_ranking *ranking);

#endif
