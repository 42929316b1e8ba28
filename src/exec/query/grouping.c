/* The commands that add matches up by one of their levels: group, top, rank and distinct. */
#include "exec/query/grouping.h"

#include <assert.h>
#include <stdlib.h>

#include "base/buffer.h"
#include "exec/query/adding.h"
#include "exec/query/indexed.h"
#include "exec/query/order.h"
#include "exec/query/ranking.h"

struct grouping {
    struct mcr_query query;
    struct mcr_buffer list;      /* for group: an array of them */
    struct mcr_ranking *ranking; /* for top */
    struct mcr_group ranked;     /* for rank */
    uint64_t count;              /* for rank and distinct */
    const struct mcr_group *bar; /* for top and rank: no group with a lower total matters */
};

static bool take_all(struct grouping *grouping, mcr_group_taker *take)
{
    struct mcr_wanted_groups wanted = {
        .take = take, .context = grouping, .most = SIZE_MAX, .bar = grouping->bar};
    return mcr_add_up(&grouping->query, wanted);
}

static void prefetch_names(const struct mcr_store *store, const struct mcr_group *groups,
                           size_t count)
{
    mcr_level_t ids[MCR_ROWS_MAX];
    size_t named = 0;
    for (size_t i = 0; i < count; i++)
        if (groups[i].is_name)
            ids[named++] = groups[i].level;
    if (named > 0)
        mcr_store_prefetch_names(store, ids, named);
}

bool mcr_answer_groups(struct mcr_query *query, const struct mcr_group *groups, size_t count)
{
    if (count > query->context->pairs_left)
        return mcr_query_give_up(query);
    for (size_t i = 0; i < count; i++) {
        if (i % MCR_ROWS_MAX == 0)
            prefetch_names(query->context->store, &groups[i], MIN(count - i, (size_t)MCR_ROWS_MAX));
        struct mcr_amount total;
        if (!mcr_amount_of_total(mcr_group_total(&groups[i]), &total))
            return mcr_decline(query->command, MCR_OVERFLOW);
        if (!mcr_query_add_pair(query, mcr_group_key(&groups[i]), total))
            return mcr_query_give_up(query);
    }
    return mcr_query_answer_pairs(query);
}

bool mcr_answer_by_level(struct mcr_query *query, struct mcr_group *groups, size_t count)
{
    query->lacks_memory = !mcr_sort_by_level(query->context->store, groups, count);
    if (query->lacks_memory)
        return mcr_query_give_up(query);
    return mcr_answer_groups(query, groups, count);
}

static bool take_for_group(void *context, const struct mcr_group *groups, size_t count)
{
    struct grouping *grouping = context;
    struct mcr_buffer *list = &grouping->list;
    grouping->count += count;
    if (grouping->count > grouping->query.context->pairs_left ||
        !mcr_context_may_hold_groups(grouping->query.context, grouping->count))
        return false;
    grouping->query.lacks_memory = !mcr_buffer_append(list, groups, count * sizeof *groups);
    return !grouping->query.lacks_memory;
}

bool mcr_run_group(struct mcr_context *context, struct mcr_command *command)
{
    struct grouping grouping = {.query = {.context = context, .command = command}};
    struct mcr_query *query = &grouping.query;
    struct mcr_wanted_groups wanted = {
        .take = take_for_group, .context = &grouping, .most = context->pairs_left};
    bool go_on = mcr_add_up(query, wanted)
                     ? mcr_answer_by_level(query, (void *)grouping.list.data, grouping.count)
                     : mcr_query_give_up(query);
    mcr_buffer_free(&grouping.list);
    return go_on;
}

/* False if time ran out. */
static bool take_ranking_steps(struct grouping *grouping)
{
    while (!mcr_ranking_step(grouping->ranking))
        if (!mcr_context_may_scan(grouping->query.context))
            return false;
    return true;
}

static bool take_for_top(void *context, const struct mcr_group *groups, size_t count)
{
    struct grouping *grouping = context;
    mcr_ranking_offer(grouping->ranking, groups, count);
    return take_ranking_steps(grouping);
}

static bool answer_top(struct grouping *grouping)
{
    grouping->bar = mcr_ranking_bar(grouping->ranking);
    if (!take_all(grouping, take_for_top))
        return mcr_query_give_up(&grouping->query);
    mcr_ranking_finish(grouping->ranking);
    if (!take_ranking_steps(grouping))
        return mcr_query_give_up(&grouping->query);
    size_t count;
    const struct mcr_group *groups = mcr_ranking_groups(grouping->ranking, &count);
    size_t skipped = MIN(count, grouping->query.command->skip);
    return mcr_answer_groups(&grouping->query, groups + skipped, count - skipped);
}

bool mcr_run_top(struct mcr_context *context, struct mcr_command *command)
{
    bool go_on;
    if (mcr_indexed_top(&(struct mcr_query){.context = context, .command = command}, &go_on))
        return go_on;
    /* There are no more groups than counters, so a huge SKIP takes no more memory than they do. */
    uint64_t skip = MIN(command->skip, mcr_store_totals(context->store).counters);
    struct mcr_ranking *ranking = mcr_ranking_new(context->store, skip + command->limit);
    struct grouping grouping = {
        .query = {.context = context, .command = command, .lacks_memory = !ranking},
        .ranking = ranking};
    go_on = ranking ? answer_top(&grouping) : mcr_query_give_up(&grouping.query);
    free(ranking);
    return go_on;
}

static bool take_for_distinct(void *context, MCR_UNUSED const struct mcr_group *groups,
                              size_t count)
{
    struct grouping *grouping = context;
    grouping->count += count;
    return true;
}

bool mcr_run_distinct(struct mcr_context *context, struct mcr_command *command)
{
    struct grouping grouping = {.query = {.context = context, .command = command}};
    if (mcr_indexed_distinct(&grouping.query))
        return true;
    if (!take_all(&grouping, take_for_distinct))
        return mcr_query_give_up(&grouping.query);
    return mcr_answer(command, (int64_t)grouping.count);
}

/* Narrows the pattern at one level to a single number or name. False if that does not fit it. */
static bool narrow(const struct mcr_store *store, struct mcr_pattern *pattern,
                   struct mcr_pattern_room *room, unsigned level, const struct mcr_group *group)
{
    if (group->is_name && (group->level == MCR_NO_NAME || !mcr_set_of(level)))
        return false;
    if (!mcr_set_has(pattern->stars, level) &&
        (mcr_set_has(pattern->names, level) != group->is_name || group->level < room->low[level] ||
         group->level > room->high[level]))
        return false;
    if (mcr_pattern_is_span(pattern, level) &&
        !mcr_span_holds(pattern, level, mcr_store_name(store, group->level)))
        return false;
    room->low[level] = room->high[level] = group->level;
    pattern->stars &= ~mcr_set_of(level);
    pattern->names |= group->is_name ? mcr_set_of(level) : 0;
    return true;
}

static bool take_for_rank(void *context, const struct mcr_group *groups, size_t count)
{
    struct grouping *grouping = context;
    grouping->count +=
        mcr_count_outranking(grouping->query.context->store, groups, count, &grouping->ranked);
    return true;
}

bool mcr_run_rank(struct mcr_context *context, struct mcr_command *command)
{
    struct mcr_cursor level = mcr_command_after(command);
    assert(level.key.depth == 1);
    struct grouping grouping = {
        .query = {.context = context, .command = command},
        .ranked = {.level = level.key.levels[0], .is_name = level.key.names, .used = true}};
    struct mcr_group *ranked = &grouping.ranked;
    if (ranked->is_name)
        ranked->level = mcr_store_find_name(context->store, level.spellings[0]);
    if (mcr_indexed_rank(&grouping.query, ranked->level, ranked->is_name))
        return true;

    struct mcr_pattern_room room;
    struct mcr_pattern pattern = mcr_query_pattern(&grouping.query, &room);
    struct mcr_total total;
    bool exists = narrow(context->store, &pattern, &room, command->group_depth - 1U, ranked);
    if (exists && !mcr_query_sum(&grouping.query, pattern, &total, &exists))
        return mcr_query_give_up(&grouping.query);
    if (!exists)
        return mcr_decline(command, MCR_NOT_FOUND);
    mcr_group_add_total(ranked, total);
    grouping.bar = ranked;
    if (!take_all(&grouping, take_for_rank))
        return mcr_query_give_up(&grouping.query);
    return mcr_answer(command, (int64_t)grouping.count + 1);
}
