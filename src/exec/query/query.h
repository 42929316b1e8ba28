/* What the commands on a pattern share: scanning within the request's time, and lists of pairs. */
#ifndef MCR_EXEC_QUERY_QUERY_H
#define MCR_EXEC_QUERY_QUERY_H

#include "exec/handlers.h"

/* A visitor's context starts with this. Set the first two fields, and zero the others. */
struct mcr_query {
    struct mcr_context *context;
    struct mcr_command *command;
    unsigned leaves;
    bool lacks_memory;
    uint64_t *pairs_end; /* NULL until it has a pair */
    size_t pair_count;
};

/* Room for a pattern that a query has changed. */
struct mcr_pattern_room {
    mcr_level_t low[MCR_STORAGE_LEVELS_MAX];
    mcr_level_t high[MCR_STORAGE_LEVELS_MAX];
};

/* The command's pattern, with stars added up to its DEPTH, which leave out the shorter keys. */
struct mcr_pattern mcr_query_pattern(const struct mcr_query *query, struct mcr_pattern_room *room);

/* A visitor that only keeps the time. Every other ends with it. */
bool mcr_query_goes_on(void *query, const struct mcr_rows *rows);

/* False if the visitor ended it, or there was no time to begin. */
MCR_CHECKED bool mcr_query_scan(struct mcr_query *query, struct mcr_pattern pattern,
                                struct mcr_key after, mcr_visitor *visit);

/* The same for mcr_store_scan_totals. */
MCR_CHECKED bool mcr_query_scan_totals(struct mcr_query *query, struct mcr_pattern pattern,
                                       unsigned depth, mcr_visitor *visit);

/* The exact total of the matches. False if time ran out. */
MCR_CHECKED bool mcr_query_sum(struct mcr_query *query, struct mcr_pattern pattern,
                               struct mcr_total *total, bool *has_matches);

/* Adds a pair to the answer, with a copy of its names. False if the reply has no room for it. */
MCR_CHECKED bool mcr_query_add_pair(struct mcr_query *query, struct mcr_key key,
                                    struct mcr_amount value);

/* The two ways in which such a handler returns, beside those of handlers.h. */
bool mcr_query_answer_pairs(const struct mcr_query *query);
bool mcr_query_give_up(const struct mcr_query *query);

#endif
