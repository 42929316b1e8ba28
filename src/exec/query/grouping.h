/* What the commands that arrange matches by one of their levels share. */
#ifndef MCR_EXEC_QUERY_GROUPING_H
#define MCR_EXEC_QUERY_GROUPING_H

#include "exec/query/groups.h"
#include "exec/query/query.h"

/* Answers with the totals of these groups, in this order. */
bool mcr_answer_groups(struct mcr_query *query, const struct mcr_group *groups, size_t count);

/* The same, after sorting them by their levels. */
bool mcr_answer_by_level(struct mcr_query *query, struct mcr_group *groups, size_t count);

#endif
