#include "exec/query/query.h"

/* A few leaves may have megabytes of names, so copying those keeps the time too. */
#define NAME_BYTES_PER_CHECK ((size_t)1 << 20)

struct mcr_pattern mcr_query_pattern(const struct mcr_query *query, struct mcr_pattern_room *room)
{
    struct mcr_pattern given = mcr_command_resolve(query->context->store, query->command);
    struct mcr_pattern pattern = given;
    pattern.low = room->low;
    pattern.high = room->high;
    pattern.depth = MAX(given.depth, query->command->group_depth);
    for (unsigned i = 0; i < pattern.depth; i++) {
        room->low[i] = i < given.depth ? given.low[i] : 0;
        room->high[i] = i < given.depth ? given.high[i] : MCR_LEVEL_MAX;
        pattern.stars |= i < given.depth ? 0 : mcr_set_of(i);
    }
    return pattern;
}

bool mcr_query_goes_on(void *query, MCR_UNUSED const struct mcr_rows *rows)
{
    struct mcr_query *own = query;
    return ++own->leaves % MCR_LEAVES_PER_CHECK != 0 || mcr_context_may_scan(own->context);
}

bool mcr_query_scan(struct mcr_query *query, struct mcr_pattern pattern, struct mcr_key after,
                    mcr_visitor *visit)
{
    return mcr_context_may_scan(query->context) &&
           mcr_store_scan(query->context->store, pattern, after, visit, query);
}

bool mcr_query_scan_totals(struct mcr_query *query, struct mcr_pattern pattern, unsigned depth,
                           mcr_visitor *visit)
{
    return mcr_context_may_scan(query->context) &&
           mcr_store_scan_totals(query->context->store, pattern, depth, visit, query);
}

struct summing {
    struct mcr_query query;
    struct mcr_total total;
    bool has_matches;
};

static bool add_rows(void *context, const struct mcr_rows *rows)
{
    struct summing *summing = context;
    if (rows->count > 0 || rows->is_node) {
        mcr_total_join(&summing->total, mcr_rows_total(rows));
        summing->has_matches = true;
    }
    return mcr_query_goes_on(context, rows);
}

bool mcr_query_sum(struct mcr_query *query, struct mcr_pattern pattern, struct mcr_total *total,
                   bool *has_matches)
{
    struct summing summing = {.query = *query};
    bool is_whole = mcr_query_scan_totals(&summing.query, pattern, 1, add_rows);
    *total = summing.total;
    *has_matches = summing.has_matches;
    return is_whole;
}

/* A later command of the request may remove the name, so the answer needs a copy. */
static bool copy_name(struct mcr_query *query, uint64_t *level)
{
    struct mcr_arena *arena = &query->context->pair_names;
    struct mcr_name name = mcr_store_name(query->context->store, *level);
    size_t checks = arena->used / NAME_BYTES_PER_CHECK;
    if (arena->used >= MCR_PAIR_NAMES_MAX)
        return false;
    struct mcr_pair_name *copy = mcr_arena_alloc(arena, sizeof *copy + name.length);
    query->lacks_memory = !copy;
    if (!copy)
        return false;
    copy->length = (uint16_t)name.length;
    memcpy(copy->text, name.text, name.length);
    *level = (uintptr_t)copy;
    return arena->used / NAME_BYTES_PER_CHECK == checks || mcr_context_may_scan(query->context);
}

bool mcr_query_add_pair(struct mcr_query *query, struct mcr_key key, struct mcr_amount value)
{
    if (query->pair_count == query->context->pairs_left)
        return false;
    uint64_t *pair = query->pairs_end ? query->pairs_end : query->context->pairs_end;
    pair[0] = mcr_key_shape(key);
    for (unsigned level = 0; level < key.depth; level++)
        pair[1 + level] = key.levels[level];
    pair[1 + key.depth] = (uint64_t)value.whole;
    pair[2 + key.depth] = value.fraction;
    for (mcr_level_set_t left = key.names; left;)
        if (!copy_name(query, &pair[1 + mcr_set_pop(&left)]))
            return false;
    query->pairs_end = pair + MCR_PAIR_WORDS(key.depth);
    query->pair_count++;
    return true;
}

bool mcr_query_answer_pairs(const struct mcr_query *query)
{
    if (query->pair_count == 0)
        return mcr_decline(query->command, MCR_NOT_FOUND);
    return mcr_answer_pairs(query->context, query->command, MCR_ANSWER_KEYS, query->pairs_end,
                            query->pair_count);
}

bool mcr_query_give_up(const struct mcr_query *query)
{
    if (!query->lacks_memory)
        return mcr_stop(query->command, MCR_TOO_BIG);
    mcr_stats_count_shortage(query->context->stats, MCR_NO_MEMORY,
                             "out of memory for a query's answer");
    return mcr_stop(query->command, MCR_INTERNAL_ERROR);
}
