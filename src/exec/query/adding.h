/* Adds the matches of a query up by the level at its DEPTH, and hands the groups over. */
#ifndef MCR_EXEC_QUERY_ADDING_H
#define MCR_EXEC_QUERY_ADDING_H

#include "exec/query/groups.h"
#include "exec/query/query.h"

/* Takes up to MCR_ROWS_MAX finished groups. Each comes once, in no set order. False to give up. */
typedef bool mcr_group_taker(void *context, const struct mcr_group *groups, size_t count);

struct mcr_wanted_groups {
    mcr_group_taker *take;
    void *context;
    size_t most;
    /* While this is set and `used`, a group with a lower total may be left out. */
    const struct mcr_group *bar;
};

/* False if the taker gave up, time or memory ran out, or it saw that the groups are too many. */
MCR_CHECKED bool mcr_add_up(struct mcr_query *query, struct mcr_wanted_groups wanted);

#endif
