/* The commands that add matches up by one of their levels: group, top, rank and distinct. */
#include "exec/query/grouping.h"

#include <assert.h>
#include <stdlib.h>

#include "exec/query/indexed.h"
#include "exec/query/order.h"
#include "exec/query/ranking.h"

struct grouping;

/*
 * Takes up to MCR_ROWS_MAX finished groups. Each group comes once, in no set order. False if time
 * ran out.
 */
typedef bool group_taker(struct grouping *grouping, const struct mcr_group *groups, size_t count);

struct grouping {
    struct mcr_query query;
    struct mcr_groups table;
    size_t groups_max;
    struct mcr_group open; /* without a table, the group that the scan is in */
    group_taker *take;

    struct mcr_ranking *ranking; /* for top */
    struct mcr_group ranked;     /* for rank */
    uint64_t count;              /* for rank and distinct */
};

/* Some rows of a leaf, whose grouped levels are all numbers or all names. */
struct columns {
    unsigned count;
    unsigned distinct; /* 1 if all have the first level, and otherwise `count` */
    bool are_names;
    bool has_fractions;
    mcr_level_t levels[MCR_ROWS_MAX];
    int64_t values[MCR_ROWS_MAX];
    uint64_t fractions[MCR_ROWS_MAX];
};

static bool add_to_table(struct grouping *grouping, const struct columns *rows)
{
    if (!mcr_context_may_hold_groups(grouping->query.context,
                                     grouping->table.count + rows->distinct))
        return false;
    grouping->query.lacks_memory = !mcr_groups_reserve(&grouping->table, rows->distinct);
    if (grouping->query.lacks_memory)
        return false;
    if (rows->distinct > 1) {
        mcr_groups_add(&grouping->table, rows->levels, rows->are_names, rows->values,
                       rows->has_fractions ? rows->fractions : NULL, rows->count);
    } else {
        struct mcr_group *slot = mcr_groups_get(&grouping->table, rows->levels[0], rows->are_names);
        struct mcr_group group = *slot;
        for (unsigned i = 0; i < rows->count; i++)
            mcr_group_add(&group, rows->values[i]);
        for (unsigned i = 0; rows->has_fractions && i < rows->count; i++)
            mcr_group_add_fraction(&group, rows->fractions[i]);
        *slot = group;
    }
    return grouping->table.count <= grouping->groups_max;
}

static bool add_to_runs(struct grouping *grouping, const struct columns *rows)
{
    struct mcr_group finished[MCR_ROWS_MAX];
    size_t finished_count = 0;
    struct mcr_group open = grouping->open;
    for (unsigned i = 0; i < rows->count; i++) {
        mcr_level_t level = rows->levels[rows->distinct > 1 ? i : 0];
        if (!open.used || open.level != level || open.is_name != rows->are_names) {
            if (open.used)
                finished[finished_count++] = open;
            open = (struct mcr_group){.level = level, .is_name = rows->are_names, .used = true};
        }
        mcr_group_add(&open, rows->values[i]);
        if (rows->has_fractions)
            mcr_group_add_fraction(&open, rows->fractions[i]);
    }
    grouping->open = open;
    return grouping->take(grouping, finished, finished_count);
}

/* Rows of one kind at a time. Those of a leaf ascend, so its numbers come before its names. */
static bool add_rows(struct grouping *grouping, const struct mcr_rows *all, bool uses_table)
{
    unsigned level = grouping->query.command->group_depth - 1U;
    for (unsigned are_names = 0; are_names <= 1; are_names++) {
        uint8_t numbers[MCR_ROWS_MAX];
        struct mcr_rows rows = mcr_rows_of_kind(all, level, are_names, numbers);
        if (rows.count == 0)
            continue;
        struct columns columns;
        columns.count = rows.count;
        columns.are_names = are_names;
        columns.distinct = mcr_rows_levels(&rows, level, columns.levels);
        mcr_rows_values(&rows, columns.values);
        columns.has_fractions = mcr_rows_fractions(&rows, columns.fractions);
        if (!(uses_table ? add_to_table(grouping, &columns) : add_to_runs(grouping, &columns)))
            return false;
    }
    return mcr_query_goes_on(grouping, all);
}

static bool visit_for_table(void *grouping, const struct mcr_rows *rows)
{
    return add_rows(grouping, rows, true);
}

static bool visit_for_runs(void *grouping, const struct mcr_rows *rows)
{
    return add_rows(grouping, rows, false);
}

static bool scan(struct grouping *grouping, struct mcr_pattern pattern, mcr_visitor *visit)
{
    pattern.hides_state = true;
    return mcr_query_scan(&grouping->query, pattern, MCR_NO_KEY, visit);
}

/* Hands every group to the taker. False if time or memory ran out. */
static bool take_all(struct grouping *grouping)
{
    struct mcr_pattern_room room;
    struct mcr_pattern pattern = mcr_query_pattern(&grouping->query, &room);
    struct mcr_pattern above =
        mcr_pattern_at_depth(pattern, grouping->query.command->group_depth - 1U);
    /* Under a single branch, the keys of a group follow each other, and need no table. */
    if (above.depth == 0 || mcr_pattern_is_key(&above))
        return scan(grouping, pattern, visit_for_runs) &&
               (!grouping->open.used || grouping->take(grouping, &grouping->open, 1));
    struct mcr_groups *table = &grouping->table;
    grouping->groups_max = SIZE_MAX;
    bool is_whole = scan(grouping, pattern, visit_for_table);
    if (is_whole)
        mcr_groups_gather(table);
    for (size_t done = 0; is_whole && done < table->count; done += MCR_ROWS_MAX)
        is_whole = grouping->take(grouping, &table->slots[done],
                                  MIN(table->count - done, (size_t)MCR_ROWS_MAX));
    mcr_groups_free(table);
    return is_whole;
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

bool mcr_answer_by_level(struct mcr_query *query, struct mcr_groups *groups)
{
    mcr_groups_gather(groups);
    query->lacks_memory = !mcr_sort_by_level(query->context->store, groups->slots, groups->count);
    if (query->lacks_memory)
        return mcr_query_give_up(query);
    return mcr_answer_groups(query, groups->slots, groups->count);
}

bool mcr_run_group(struct mcr_context *context, struct mcr_command *command)
{
    struct grouping grouping = {.query = {.context = context, .command = command},
                                .groups_max = context->pairs_left};
    struct mcr_pattern_room room;
    bool go_on = scan(&grouping, mcr_query_pattern(&grouping.query, &room), visit_for_table)
                     ? mcr_answer_by_level(&grouping.query, &grouping.table)
                     : mcr_query_give_up(&grouping.query);
    mcr_groups_free(&grouping.table);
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

static bool take_for_top(struct grouping *grouping, const struct mcr_group *groups, size_t count)
{
    mcr_ranking_offer(grouping->ranking, groups, count);
    return take_ranking_steps(grouping);
}

static bool answer_top(struct grouping *grouping)
{
    if (!take_all(grouping))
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
        .take = take_for_top,
        .ranking = ranking};
    go_on = ranking ? answer_top(&grouping) : mcr_query_give_up(&grouping.query);
    free(ranking);
    return go_on;
}

static bool take_for_distinct(struct grouping *grouping, MCR_UNUSED const struct mcr_group *groups,
                              size_t count)
{
    grouping->count += count;
    return true;
}

bool mcr_run_distinct(struct mcr_context *context, struct mcr_command *command)
{
    struct grouping grouping = {.query = {.context = context, .command = command},
                                .take = take_for_distinct};
    if (mcr_indexed_distinct(&grouping.query))
        return true;
    if (!take_all(&grouping))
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

static bool take_for_rank(struct grouping *grouping, const struct mcr_group *groups, size_t count)
{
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
        .take = take_for_rank,
        .ranked = {.level = level.key.levels[0], .is_name = level.key.names}};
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
    ranked->total = (int64_t)total.whole;
    ranked->fraction = total.fraction;
    ranked->carries = (int32_t)((total.whole - ranked->total) >> 64);
    if (!take_all(&grouping))
        return mcr_query_give_up(&grouping.query);
    return mcr_answer(command, (int64_t)grouping.count + 1);
}
