/*
 * An index has the lowest value first and `top` the highest, but both have equal values in
 * ascending order of their levels. So `top` takes the runs of equal values from the last to the
 * first, and each run from its start.
 */
#include "exec/query/indexed.h"

#include "store/indexes/sorted.h"

/* The branch of which a pattern matches all: `7`, or `7-*`. It has no levels if there is none. */
static struct mcr_key whole_branch(struct mcr_pattern pattern)
{
    if (pattern.depth > 0 && mcr_set_has(pattern.stars, pattern.depth - 1U))
        pattern = mcr_pattern_at_depth(pattern, pattern.depth - 1U);
    return mcr_pattern_is_key(&pattern) ? mcr_pattern_key(pattern) : MCR_NO_KEY;
}

/* For a command whose groups are the members of one branch. */
static bool find_index(const struct mcr_query *query, struct mcr_key *branch,
                       struct mcr_indexed *index)
{
    struct mcr_store *store = query->context->store;
    *branch = whole_branch(mcr_command_resolve(store, query->command));
    return branch->depth > 0 && branch->depth + 1 == query->command->group_depth &&
           mcr_sorted_find_index(store, *branch, index);
}

bool mcr_indexed_distinct(struct mcr_query *query)
{
    struct mcr_key branch;
    struct mcr_indexed index;
    return find_index(query, &branch, &index) &&
           mcr_answer(query->command, (int64_t)index.sorted.count);
}

bool mcr_indexed_rank(struct mcr_query *query, mcr_level_t level, bool is_name)
{
    struct mcr_key branch;
    struct mcr_indexed index;
    if (!find_index(query, &branch, &index) || !index.has_native_ties)
        return false;
    mcr_level_t levels[MCR_STORAGE_LEVELS_MAX];
    memcpy(levels, branch.levels, branch.depth * sizeof *levels);
    levels[branch.depth] = level;
    mcr_level_set_t name = is_name ? mcr_set_of(branch.depth) : 0;
    struct mcr_cursor cursor = {.key = {levels, branch.depth + 1, branch.names | name}};
    struct mcr_member member = {.level = level, .is_name = is_name};
    if ((is_name && !name) ||
        mcr_store_read_amount(query->context->store, &cursor, &member.value) != MCR_COUNTER)
        return mcr_decline(query->command, MCR_NOT_FOUND);

    const struct mcr_sorted *sorted = &index.sorted;
    uint64_t place = mcr_sorted_place(sorted, member);
    uint64_t above = sorted->count - mcr_sorted_count_below(sorted, member.value, true);
    uint64_t ties_ahead = place - mcr_sorted_count_below(sorted, member.value, false);
    return mcr_answer(query->command, (int64_t)(above + ties_ahead + 1));
}

/* The key of the member that `rank` asks about, by its spellings. */
struct ranked_key {
    struct mcr_cursor cursor;
    mcr_level_t levels[MCR_STORAGE_LEVELS_MAX];
    struct mcr_name spellings[MCR_STORAGE_LEVELS_MAX];
};

static bool spell_ranked(const struct mcr_command *command, struct ranked_key *ranked)
{
    struct mcr_key branch = whole_branch(mcr_command_pattern(command));
    struct mcr_cursor level = mcr_command_after(command);
    if (branch.depth == 0 || branch.depth + 1 != command->group_depth || !level.key.levels ||
        branch.depth >= MCR_NAMED_LEVELS_MAX)
        return false;
    memcpy(ranked->levels, branch.levels, branch.depth * sizeof *branch.levels);
    memcpy(ranked->spellings, command->cursor.spellings, branch.depth * sizeof *ranked->spellings);
    ranked->levels[branch.depth] = level.key.levels[0];
    ranked->spellings[branch.depth] = level.spellings[0];
    mcr_level_set_t names = branch.names | level.key.names << branch.depth;
    ranked->cursor = (struct mcr_cursor){.key = {ranked->levels, branch.depth + 1, names},
                                         .spellings = ranked->spellings};
    return true;
}

void mcr_indexed_prefetch_ranks(struct mcr_store *store, const struct mcr_command *commands,
                                size_t count)
{
    static struct ranked_key keys[MCR_LOCATE_MAX];
    struct mcr_cursor *cursors[MCR_LOCATE_MAX];
    unsigned found = 0;
    for (size_t i = 0; i < count; i++)
        if (commands[i].op == MCR_OP_RANK && spell_ranked(&commands[i], &keys[i]))
            cursors[found++] = &keys[i].cursor;
    if (found < 2)
        return;
    mcr_store_locate(store, cursors, found);
    mcr_sorted_prefetch_places(cursors, found);
}

static bool add_pairs(struct mcr_query *query, const struct mcr_member *members, size_t count)
{
    for (const struct mcr_member *member = members; member < members + count; member++)
        if (!mcr_query_add_pair(query, (struct mcr_key){&member->level, 1, member->is_name},
                                member->value))
            return false;
    return true;
}

/*
 * Adds what `top` has where the index, read backwards, has `count` places from `from` on. A run
 * that goes on beyond those gives the members at the mirrored places.
 */
static bool add_stretch(struct mcr_query *query, const struct mcr_sorted *sorted, uint64_t from,
                        size_t count)
{
    struct mcr_member members[MCR_ROWS_MAX];
    mcr_sorted_read(sorted, from, count, members);
    for (size_t end = count, start; end > 0; end = start) {
        struct mcr_amount value = members[end - 1].value;
        for (start = end - 1;
             start > 0 && mcr_amount_compare(members[start - 1].value, value) == 0;)
            start--;
        uint64_t before =
            start == 0 && from > 0 ? from - mcr_sorted_count_below(sorted, value, false) : 0;
        uint64_t after = end == count && from + count < sorted->count
                             ? mcr_sorted_count_below(sorted, value, true) - (from + count)
                             : 0;
        if (before != after)
            mcr_sorted_read(sorted, from + start + after - before, end - start, &members[start]);
        if (!add_pairs(query, &members[start], end - start))
            return false;
    }
    return true;
}

static bool add_places(struct mcr_query *query, const struct mcr_sorted *sorted)
{
    uint64_t end = sorted->count - MIN(sorted->count, query->command->skip);
    uint64_t start = end - MIN(end, query->command->limit);
    while (end > start) {
        size_t count = MIN(end - start, (uint64_t)MCR_ROWS_MAX);
        end -= count;
        if (!add_stretch(query, sorted, end, count) ||
            (end > start && !mcr_context_may_scan(query->context)))
            return false;
    }
    return true;
}

bool mcr_indexed_top(struct mcr_query *query, bool *goes_on)
{
    struct mcr_key branch;
    struct mcr_indexed index;
    if (!find_index(query, &branch, &index) || !index.has_native_ties)
        return false;
    *goes_on =
        add_places(query, &index.sorted) ? mcr_query_answer_pairs(query) : mcr_query_give_up(query);
    return true;
}
