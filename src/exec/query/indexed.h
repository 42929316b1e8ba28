/* The queries that an index can answer. Each is false, with nothing done, if it must scan. */
#ifndef MCR_EXEC_QUERY_INDEXED_H
#define MCR_EXEC_QUERY_INDEXED_H

#include "exec/query/query.h"

/* Makes the ranks among up to MCR_LOCATE_MAX commands quick. It is never required. */
void mcr_indexed_prefetch_ranks(struct mcr_store *store, const struct mcr_command *commands,
                                size_t count);

/* These set the command's answer. */
MCR_CHECKED bool mcr_indexed_distinct(struct mcr_query *query);
MCR_CHECKED bool mcr_indexed_rank(struct mcr_query *query, mcr_level_t level, bool is_name);

/* `*goes_on` is what the handler returns. */
MCR_CHECKED bool mcr_indexed_top(struct mcr_query *query, bool *goes_on);

#endif
