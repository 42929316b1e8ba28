/* Merging the sketches that a pattern matches: uniques and sketch. */
#include <assert.h>
#include <stdlib.h>

#include "base/buffer.h"
#include "exec/query/grouping.h"
#include "exec/sketch/sketch.h"
#include "store/lanes.h"

enum {
    FEW_WORDS_MAX = 256
};

/* A group's words. It lists them as they come while they are few, so small groups stay small. */
struct merger {
    struct mcr_sketch_word *few;
    unsigned few_count;
    uint64_t *all; /* NULL until there are too many */
};

struct merging {
    struct mcr_query query;
    unsigned shortest; /* a word of a sketch whose key the pattern matches has this many levels */
    mcr_level_t mark;
    uint64_t *words;           /* without a DEPTH */
    struct mcr_groups groups;  /* with one; a total is the number of the group's merger */
    struct mcr_buffer mergers; /* an array */
};

static bool is_word(const struct merging *merging, struct mcr_key key)
{
    if (key.depth < merging->shortest)
        return false;
    unsigned mark = key.depth - MCR_SKETCH_LEVELS;
    return mcr_set_has(key.names, mark) && key.levels[mark] == merging->mark &&
           !mcr_set_has(key.names, mark + 1) && key.levels[mark + 1] < MCR_SKETCH_WORDS;
}

static struct merger *merger_at(const struct merging *merging, int64_t number)
{
    return (struct merger *)merging->mergers.data + number;
}

/* NULL if there is no room for another group. */
static struct merger *merger_for(struct merging *merging, struct mcr_key key)
{
    unsigned level = merging->query.command->group_depth - 1U;
    size_t count = merging->groups.count;
    merging->query.lacks_memory = !mcr_groups_reserve(&merging->groups, 1) ||
                                  !mcr_buffer_reserve(&merging->mergers, sizeof(struct merger));
    if (merging->query.lacks_memory)
        return NULL;
    struct mcr_group *group =
        mcr_groups_get(&merging->groups, key.levels[level], mcr_set_has(key.names, level));
    if (merging->groups.count > count) {
        group->total = (int64_t)count;
        *merger_at(merging, group->total) = (struct merger){0};
        merging->mergers.length += sizeof(struct merger);
    }
    return merging->groups.count <= merging->query.context->pairs_left
               ? merger_at(merging, group->total)
               : NULL;
}

static void merge_word(uint64_t *words, struct mcr_sketch_word word)
{
    words[word.index] = mcr_registers_merge_one(words[word.index], word.registers);
}

static bool add_to_merger(struct merger *merger, struct mcr_sketch_word word)
{
    unsigned count = merger->few_count;
    if (!merger->all && count == FEW_WORDS_MAX) {
        merger->all = calloc(MCR_SKETCH_WORDS, sizeof *merger->all);
        for (unsigned i = 0; merger->all && i < count; i++)
            merge_word(merger->all, merger->few[i]);
        if (!merger->all)
            return false;
    }
    if (merger->all) {
        merge_word(merger->all, word);
        return true;
    }
    /* The list has room up to the next power of two. */
    if (powerof2(count)) {
        struct mcr_sketch_word *grown = realloc(merger->few, MAX(2 * count, 1) * sizeof *grown);
        if (!grown)
            return false;
        merger->few = grown;
    }
    merger->few[merger->few_count++] = word;
    return true;
}

/* Reads the values where they lie, since copying them out first would take longer than merging. */
MCR_VECTORIZED static void merge_array(uint64_t *words, struct mcr_row_array array, unsigned count)
{
    assert(count % MCR_LANES == 0);
    const uint8_t *at = array.values;
    for (unsigned done = 0; done < count; done += MCR_LANES, at += MCR_LANES * array.stride) {
        mcr_lanes_t values = MCR_LOAD_LANES(at, array.stride);
        mcr_registers_merge(&words[done], (const uint64_t *)&values, MCR_LANES);
    }
}

/*
 * Most leaves hold only words, of one sketch or of several, and so need no look at each row's key.
 * False, with nothing merged, for any other leaf, or if its rows belong to several groups. The key
 * of its first match is a word.
 */
static bool merge_leaf(uint64_t *words, const struct mcr_rows *rows, struct mcr_key first,
                       unsigned group_depth)
{
    struct mcr_row_array array;
    if (rows->count % MCR_LANES == 0 && mcr_rows_as_array(rows, &array)) {
        merge_array(&words[array.first_level], array, rows->count);
        return true;
    }
    if (!mcr_rows_are_alike(rows) ||
        mcr_rows_column(rows, first.depth - MCR_SKETCH_LEVELS).bits > 0 ||
        (group_depth > 0 && mcr_rows_column(rows, group_depth - 1).bits > 0))
        return false;
    struct mcr_row_cells cells;
    mcr_rows_read(rows, first.depth - 1, &cells);
    for (unsigned i = 0; i < rows->count; i++)
        if (cells.levels[i] < MCR_SKETCH_WORDS)
            merge_word(words, (struct mcr_sketch_word){(uint64_t)cells.values[i],
                                                       (unsigned)cells.levels[i]});
    return true;
}

static bool merge_rows(void *context, const struct mcr_rows *rows)
{
    struct merging *merging = context;
    for (unsigned i = 0; i < rows->count; i++) {
        struct mcr_entry entry;
        entry.key = mcr_rows_get(rows, i, entry.levels, &entry.value);
        if (!is_word(merging, entry.key))
            continue;
        struct merger whole = {.all = merging->words};
        struct merger *merger = merging->words ? &whole : merger_for(merging, entry.key);
        if (!merger)
            return false;
        unsigned group_depth = merging->words ? 0 : merging->query.command->group_depth;
        if (i == 0 && merger->all && merge_leaf(merger->all, rows, entry.key, group_depth))
            break;
        struct mcr_sketch_word word = {(uint64_t)entry.value,
                                       (unsigned)entry.levels[entry.key.depth - 1]};
        merging->query.lacks_memory = !add_to_merger(merger, word);
        if (merging->query.lacks_memory)
            return false;
    }
    return mcr_query_goes_on(context, rows);
}

static bool scan(struct merging *merging, struct mcr_pattern pattern)
{
    merging->shortest = pattern.depth + MCR_SKETCH_LEVELS;
    merging->mark = mcr_store_find_name(merging->query.context->store, MCR_SKETCH_MARK);
    return merging->mark == MCR_NO_NAME ||
           mcr_query_scan(&merging->query, pattern, MCR_NO_KEY, merge_rows);
}

bool mcr_sketch_merge(struct mcr_query *query, struct mcr_pattern pattern,
                      uint64_t words[MCR_SKETCH_WORDS])
{
    struct merging merging = {.query = *query, .words = words};
    return scan(&merging, pattern);
}

/* `words` is all zeros, before and after. Only the listed ones are touched, as they are few. */
static int64_t estimate_few(const struct merger *merger, uint64_t words[MCR_SKETCH_WORDS])
{
    uint64_t used[FEW_WORDS_MAX];
    size_t used_count = 0;
    for (unsigned i = 0; i < merger->few_count; i++)
        merge_word(words, merger->few[i]);
    for (unsigned i = 0; i < merger->few_count; i++) {
        uint64_t *word = &words[merger->few[i].index];
        if (*word != 0)
            used[used_count++] = *word;
        *word = 0;
    }
    return mcr_registers_estimate(used, used_count);
}

/* Turns each group's total into its estimate. False if time ran out. */
static bool estimate_groups(struct merging *merging)
{
    uint64_t words[MCR_SKETCH_WORDS] = {0};
    mcr_groups_gather(&merging->groups);
    for (size_t slot = 0; slot < merging->groups.count; slot++) {
        struct mcr_group *group = &merging->groups.slots[slot];
        const struct merger *merger = merger_at(merging, group->total);
        group->total = merger->all ? mcr_registers_estimate(merger->all, MCR_SKETCH_WORDS)
                                   : estimate_few(merger, words);
        if (!mcr_query_goes_on(merging, NULL))
            return false;
    }
    return true;
}

static bool run_by_level(struct mcr_context *context, struct mcr_command *command)
{
    struct merging merging = {.query = {.context = context, .command = command}};
    struct mcr_pattern_room room;
    bool go_on =
        scan(&merging, mcr_query_pattern(&merging.query, &room)) && estimate_groups(&merging)
            ? mcr_answer_by_level(&merging.query, merging.groups.slots, merging.groups.count)
            : mcr_query_give_up(&merging.query);
    for (size_t i = 0; i < merging.groups.count; i++) {
        free(merger_at(&merging, (int64_t)i)->few);
        free(merger_at(&merging, (int64_t)i)->all);
    }
    mcr_buffer_free(&merging.mergers);
    mcr_groups_free(&merging.groups);
    return go_on;
}

bool mcr_run_uniques(struct mcr_context *context, struct mcr_command *command)
{
    if (command->group_depth > 0)
        return run_by_level(context, command);
    struct mcr_query query = {.context = context, .command = command};
    _Alignas(8 * MCR_LANES) uint64_t words[MCR_SKETCH_WORDS] = {0};
    if (!mcr_sketch_merge(&query, mcr_command_resolve(context->store, command), words))
        return mcr_query_give_up(&query);
    return mcr_answer(command, mcr_registers_estimate(words, MCR_SKETCH_WORDS));
}

bool mcr_run_sketch(struct mcr_context *context, struct mcr_command *command)
{
    struct mcr_query query = {.context = context, .command = command};
    _Alignas(8 * MCR_LANES) uint64_t words[MCR_SKETCH_WORDS] = {0};
    if (!mcr_sketch_merge(&query, mcr_command_resolve(context->store, command), words))
        return mcr_query_give_up(&query);
    for (mcr_level_t index = 0; index < MCR_SKETCH_WORDS; index++)
        if (words[index] != 0 && !mcr_query_add_pair(&query, (struct mcr_key){&index, 1, 0},
                                                     mcr_whole((int64_t)words[index])))
            return mcr_query_give_up(&query);
    return mcr_query_answer_pairs(&query);
}
