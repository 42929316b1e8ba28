/* Groups by rank. One outranks another if it has a larger total, or the same and a lower level. */
#ifndef MCR_EXEC_QUERY_RANKING_H
#define MCR_EXEC_QUERY_RANKING_H

#include "exec/query/groups.h"
#include "store/store.h"

/* How many of up to MCR_ROWS_MAX groups outrank the other. */
size_t mcr_count_outranking(const struct mcr_store *store, const struct mcr_group *groups,
                            size_t count, const struct mcr_group *other);

/*
 * Finds the `limit` highest-ranking groups. It collects candidates, and now and then cuts them down
 * to the limit. Cutting and sorting are done in short steps, so that the caller can keep the time.
 */
struct mcr_ranking;

/* NULL if there is no memory. The caller frees it with free(). */
struct mcr_ranking *mcr_ranking_new(const struct mcr_store *store, size_t limit);

/* Takes up to MCR_ROWS_MAX groups. Each of these two must be followed by all of its steps. */
void mcr_ranking_offer(struct mcr_ranking *ranking, const struct mcr_group *groups, size_t count);
void mcr_ranking_finish(struct mcr_ranking *ranking);

/* Once this is `used`, it is a group that any further one must outrank. It rises with the offers.
 */
const struct mcr_group *mcr_ranking_bar(const struct mcr_ranking *ranking);

/* Does some of the work that is due. True once none is left. */
MCR_CHECKED bool mcr_ranking_step(struct mcr_ranking *ranking);

/* The groups of a finished ranking, the highest first. */
const struct mcr_group *mcr_ranking_groups(const struct mcr_ranking *ranking, size_t *count);

#endif
