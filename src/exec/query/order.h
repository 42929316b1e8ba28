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

/* The highest-ranking groups so far. `heap` has room for `limit`, and `count` starts at 0. */
struct mcr_ranking {
    const struct mcr_store *store;
    struct mcr_group *heap;
    size_t limit;
    size_t count;
};

/* Takes up to MCR_ROWS_MAX groups. */
void mcr_ranking_offer(struct mcr_ranking *ranking, const struct mcr_group *groups, size_t count);

/* Leaves the groups in the heap's place, the highest first. */
void mcr_ranking_sort(struct mcr_ranking *ranking);

#endif
