/* The commands on a pattern. */
#include "exec/groups.h"
#include "exec/handlers.h"

enum {
    RANKING_MAX = 2000000,
};

struct query {
    struct mcr_context *context;
    const struct mcr_command *command;
    unsigned leaves;
    bool out_of_memory;
    mcr_wide_t total;
    uint64_t *pairs_end;
    size_t pair_count;
    struct mcr_groups groups;
    size_t groups_max;
};

static bool keep_going(void *argument, MCR_UNUSED const struct mcr_rows *rows)
{
    struct query *query = argument;
    return ++query->leaves % MCR_LEAVES_PER_CHECK != 0 || mcr_context_may_scan(query->context);
}

static bool scan(struct query *query, struct mcr_pattern pattern, mcr_visitor *visit)
{
    const struct mcr_command *command = query->command;
    struct mcr_key after = MCR_NO_KEY;
    if (command->after_depth)
        after = (struct mcr_key){command->high + pattern.depth, command->after_depth};
    return mcr_context_may_scan(query->context) &&
           mcr_store_scan(query->context->store, pattern, after, visit, query);
}

static bool add_rows(void *argument, const struct mcr_rows *rows)
{
    int64_t values[MCR_ROWS_MAX];
    /* Summed as halves, neither of which can overflow. */
    int64_t high = 0;
    int64_t low = 0;
    mcr_rows_values(rows, values);
    for (unsigned i = 0; i < rows->count; i++) {
        high += values[i] >> 32;
        low += values[i] & UINT32_MAX;
    }
    ((struct query *)argument)->total += (mcr_wide_t)high * (INT64_C(1) << 32) + low;
    return keep_going(argument, rows);
}

bool mcr_run_sum(struct mcr_context *context, struct mcr_command *command)
{
    struct query query = {.context = context, .command = command};
    if (!scan(&query, mcr_command_pattern(command), add_rows))
        return mcr_stop(command, MCR_TOO_BIG);
    if (!mcr_fits_counter(query.total))
        return mcr_decline(command, MCR_OVERFLOW);
    return mcr_answer(command, (int64_t)query.total);
}

bool mcr_run_count(struct mcr_context *context, struct mcr_command *command)
{
    struct query query = {.context = context};
    uint64_t count = 0;
    if (!mcr_context_may_scan(context) ||
        !mcr_store_count(context->store, mcr_command_pattern(command), &count, keep_going, &query))
        return mcr_stop(command, MCR_TOO_BIG);
    return mcr_answer(command, (int64_t)count);
}

static bool list_rows(void *argument, const struct mcr_rows *rows)
{
    struct query *query = argument;
    for (unsigned i = 0; i < rows->count; i++) {
        if (query->pair_count == query->context->pairs_left)
            return false;
        int64_t value;
        uint64_t *pair = query->pairs_end;
        pair[0] = mcr_rows_get(rows, i, &pair[1], &value).depth;
        pair[pair[0] + 1] = (uint64_t)value;
        query->pairs_end += pair[0] + 2;
        if (++query->pair_count == query->command->limit)
            return false;
    }
    return keep_going(argument, rows);
}

bool mcr_run_list(struct mcr_context *context, struct mcr_command *command)
{
    struct query query = {.context = context, .command = command, .pairs_end = context->pairs_end};
    bool finished = scan(&query, mcr_command_pattern(command), list_rows);
    if (!finished && !(command->limit && query.pair_count == command->limit))
        return mcr_stop(command, MCR_TOO_BIG);
    return mcr_answer_pairs(context, command, MCR_ANSWER_KEYS, query.pairs_end, query.pair_count);
}

static bool group_rows(void *argument, const struct mcr_rows *rows)
{
    struct query *query = argument;
    mcr_level_t levels[MCR_ROWS_MAX];
    int64_t values[MCR_ROWS_MAX];
    if (rows->count == 0)
        return keep_going(argument, rows);
    unsigned count = mcr_rows_levels(rows, query->command->group_depth - 1U, levels);
    query->out_of_memory = !mcr_groups_reserve(&query->groups, count);
    if (query->out_of_memory)
        return false;
    mcr_rows_values(rows, values);
    if (count == 1)
        mcr_groups_add_run(&query->groups, levels[0], values, rows->count);
    else
        mcr_groups_add(&query->groups, levels, values, count);
    return query->groups.count <= query->groups_max && keep_going(argument, rows);
}

/* Stars up to the grouping depth leave out the shorter keys. */
static bool scan_groups(struct query *query)
{
    struct mcr_pattern given = mcr_command_pattern(query->command);
    mcr_level_t low[MCR_STORAGE_LEVELS_MAX];
    mcr_level_t high[MCR_STORAGE_LEVELS_MAX];
    unsigned depth = MAX(given.depth, query->command->group_depth);
    for (unsigned i = 0; i < depth; i++) {
        low[i] = i < given.depth ? given.low[i] : 0;
        high[i] = i < given.depth ? given.high[i] : MCR_LEVEL_MAX;
    }
    return scan(query, (struct mcr_pattern){low, high, depth}, group_rows);
}

static bool answer_groups(struct mcr_context *context, struct mcr_command *command,
                          const struct mcr_groups *groups)
{
    if (groups->count > context->pairs_left)
        return mcr_stop(command, MCR_TOO_BIG);
    uint64_t *end = context->pairs_end;
    for (size_t i = 0; i < groups->count; i++) {
        const struct mcr_group *group = &groups->slots[i];
        if (group->carries != 0 || !mcr_fits_counter(group->total))
            return mcr_decline(command, MCR_OVERFLOW);
        *end++ = group->level;
        *end++ = (uint64_t)group->total;
    }
    return mcr_answer_pairs(context, command, MCR_ANSWER_GROUPS, end, groups->count);
}

static bool run_grouping(struct mcr_context *context, struct mcr_command *command, bool ranks)
{
    struct query query = {.context = context,
                          .command = command,
                          .groups_max = ranks ? RANKING_MAX - 1 : context->pairs_left};
    bool go_on;
    if (scan_groups(&query)) {
        if (ranks)
            mcr_groups_keep_largest(&query.groups, command->limit);
        else
            mcr_groups_sort_by_level(&query.groups);
        go_on = answer_groups(context, command, &query.groups);
    } else if (query.out_of_memory) {
        mcr_stats_count_shortage(context->stats, MCR_NO_MEMORY,
                                 "out of memory for a query's groups");
        go_on = mcr_stop(command, MCR_INTERNAL_ERROR);
    } else {
        go_on = mcr_stop(command, MCR_TOO_BIG);
    }
    mcr_groups_free(&query.groups);
    return go_on;
}

bool mcr_run_group(struct mcr_context *context, struct mcr_command *command)
{
    return run_grouping(context, command, false);
}

bool mcr_run_top(struct mcr_context *context, struct mcr_command *command)
{
    return run_grouping(context, command, true);
}

bool mcr_run_del(struct mcr_context *context, struct mcr_command *command)
{
    if (!command->counter_only && !mcr_context_may_scan(context))
        return mcr_stop(command, MCR_TOO_BIG);
    struct mcr_pattern pattern = mcr_command_pattern(command);
    uint64_t removed =
        mcr_store_remove(context->store, pattern, command->limit ? command->limit : MCR_NO_LIMIT);
    if (removed)
        mcr_journal_add(context->journal, (struct mcr_change){MCR_CHANGE_REMOVE, pattern, removed});
    return mcr_answer(command, (int64_t)removed);
}
