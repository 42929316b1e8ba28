#include "store/naming.h"

#include <assert.h>
#include <stdio.h>

#include "store/internal.h"
#include "store/names/bookmarks.h"

#define LOST_PREFIX "lost name "

/* A key or pattern with spellings lends its levels for the ids to be written into. */
MCR_INLINE mcr_level_t *writable(const mcr_level_t *levels)
{
    return (mcr_level_t *)levels;
}

mcr_level_t mcr_store_find_name(struct mcr_store *store, struct mcr_name name)
{
    return mcr_names_find(&store->names, name);
}

struct mcr_name mcr_store_name(const struct mcr_store *store, mcr_level_t id)
{
    return mcr_names_text(&store->names, id);
}

void mcr_store_prefetch_names(const struct mcr_store *store, const mcr_level_t *ids, size_t count)
{
    for (size_t i = 0; i < count; i++)
        mcr_texts_prefetch_place(&store->names.texts, (uint32_t)ids[i]);
    for (size_t i = 0; i < count; i++)
        mcr_texts_prefetch_text(&store->names.texts, (uint32_t)ids[i]);
}

void mcr_store_resolve(struct mcr_store *store, struct mcr_cursor *cursor)
{
    if (!cursor->key.names || !cursor->spellings)
        return;
    mcr_level_t *levels = writable(cursor->key.levels);
    bool ids_hold = cursor->names_dropped == store->names.dropped;
    for (mcr_level_set_t left = cursor->key.names; left;) {
        unsigned level = mcr_set_pop(&left);
        if (!ids_hold || levels[level] == MCR_NO_NAME)
            levels[level] = mcr_names_find(&store->names, cursor->spellings[level]);
    }
    cursor->names_dropped = store->names.dropped;
}

void mcr_store_resolve_all(struct mcr_store *store, struct mcr_cursor *const *cursors,
                           unsigned count)
{
    struct mcr_name_query queries[MCR_LOCATE_MAX * MCR_NAMED_LEVELS_MAX];
    size_t asked = 0;
    for (unsigned i = 0; i < count; i++) {
        struct mcr_cursor *cursor = cursors[i];
        if (!cursor->key.names || !cursor->spellings)
            continue;
        for (mcr_level_set_t left = cursor->key.names; left;) {
            unsigned level = mcr_set_pop(&left);
            queries[asked++] = (struct mcr_name_query){&cursor->spellings[level],
                                                       &writable(cursor->key.levels)[level]};
        }
        cursor->names_dropped = store->names.dropped;
    }
    if (asked > 0)
        mcr_names_find_all(&store->names, queries, asked);
}

void mcr_store_resolve_pattern(struct mcr_store *store, struct mcr_pattern pattern)
{
    for (mcr_level_set_t left = pattern.names; left;) {
        unsigned level = mcr_set_pop(&left);
        if (!mcr_pattern_is_span(&pattern, level))
            writable(pattern.low)[level] = writable(pattern.high)[level] =
                mcr_names_find(&store->names, pattern.bounds[level]);
    }
}

/* The id at that level of the key that a new one will follow, if both are of one top branch. */
static uint32_t neighbour_of(const struct mcr_cursor *cursor, unsigned level)
{
    const struct mcr_leaf *leaf = cursor->leaf;
    if (!leaf || level < leaf->first)
        return MCR_NO_NAME;
    unsigned row = cursor->row > 0 ? cursor->row - 1 : 0;
    bool is_akin =
        leaf->first > 0 || level == 0 || mcr_leaf_level(leaf, row, 0) == cursor->key.levels[0];
    if (!is_akin || !mcr_set_has(mcr_key_of_shape(NULL, mcr_leaf_shape(leaf, row)).names, level))
        return MCR_NO_NAME;
    return (uint32_t)mcr_leaf_level(leaf, row, level);
}

/* Names at one level of one top branch are likely to share columns. */
static uint64_t family_of(struct mcr_key key, unsigned level)
{
    return level == 0 ? 0 : (key.levels[0] * 0x9e3779b97f4a7c15 >> 32) + level;
}

void mcr_store_take_names(struct mcr_store *store, struct mcr_cursor *cursor)
{
    struct mcr_names *names = &store->names;
    mcr_level_t *levels = writable(cursor->key.levels);
    bool has_moved = cursor->spellings && cursor->names_dropped != names->dropped;
    if (has_moved)
        mcr_store_resolve(store, cursor);
    bool has_added = false;
    for (mcr_level_set_t left = cursor->key.names; left;) {
        unsigned level = mcr_set_pop(&left);
        if (levels[level] == MCR_NO_NAME) {
            assert(cursor->spellings);
            struct mcr_name name = cursor->spellings[level];
            /* A key may have the same new name twice. */
            uint32_t id = has_added ? mcr_names_find(names, name) : MCR_NO_NAME;
            if (id == MCR_NO_NAME)
                id = mcr_names_add(names, name, neighbour_of(cursor, level),
                                   family_of(cursor->key, level));
            levels[level] = id;
            has_added = true;
        }
        mcr_names_use(names, (uint32_t)levels[level], 1);
    }
    if (has_moved || has_added)
        mcr_tree_seek(&store->counters, cursor);
    assert(cursor->presence == MCR_MISSING);
}

static mcr_level_set_t named_levels(const struct mcr_table *table)
{
    uint64_t shapes = 0;
    for (unsigned row = 0; row < table->count; row++)
        shapes |= table->shapes[row];
    return mcr_key_of_shape(NULL, shapes).names;
}

/* The end of the run of rows, from `row` on, that have the same shape and level in a column. */
static unsigned end_of_run(const struct mcr_table *table, unsigned level, unsigned row)
{
    unsigned end = row + 1;
    while (end < table->count && table->levels[level][end] == table->levels[level][row] &&
           table->shapes[end] == table->shapes[row])
        end++;
    return end;
}

void mcr_store_use_names_of(struct mcr_store *store, const struct mcr_table *table)
{
    for (mcr_level_set_t left = named_levels(table); left;) {
        unsigned level = mcr_set_pop(&left);
        for (unsigned row = 0, end; row < table->count; row = end) {
            end = end_of_run(table, level, row);
            if (mcr_table_has_name(table, row, level))
                mcr_names_use(&store->names, (uint32_t)table->levels[level][row], end - row);
        }
    }
}

static bool make_up_name(struct mcr_store *store, mcr_level_t id)
{
    char text[sizeof LOST_PREFIX + 20];
    int length = snprintf(text, sizeof text, LOST_PREFIX "%ju", (uintmax_t)id);
    return mcr_texts_has(&store->names.texts, id) ||
           mcr_names_bind(&store->names, id, (struct mcr_name){text, (size_t)length});
}

bool mcr_store_has_names_of(struct mcr_store *store, const struct mcr_table *table, bool makes_up)
{
    for (mcr_level_set_t left = named_levels(table); left;) {
        unsigned level = mcr_set_pop(&left);
        for (unsigned row = 0; row < table->count; row = end_of_run(table, level, row)) {
            mcr_level_t id = table->levels[level][row];
            if (mcr_table_has_name(table, row, level) && !mcr_texts_has(&store->names.texts, id) &&
                !(makes_up && make_up_name(store, id)))
                return false;
        }
    }
    return true;
}

void mcr_store_hold_names(struct mcr_store *store, struct mcr_key key, bool holds)
{
    mcr_names_use_key(&store->names, key, holds ? 1 : -1);
}

void mcr_store_bookmark(struct mcr_store *store, struct mcr_key key)
{
    for (mcr_level_set_t left = key.names; left;) {
        mcr_level_t id = key.levels[mcr_set_pop(&left)];
        mcr_bookmarks_add(store->names.bookmarks, mcr_name_hash(mcr_store_name(store, id)),
                          (uint32_t)id);
    }
}

bool mcr_store_place(struct mcr_store *store, struct mcr_pattern pattern, struct mcr_cursor *after)
{
    struct mcr_names *names = &store->names;
    bool ids_never_changed = names->dropped == 0 && !names->has_past;
    for (mcr_level_set_t left = after->key.names; left;) {
        unsigned level = mcr_set_pop(&left);
        struct mcr_name name = after->spellings[level];
        mcr_level_t *id = &writable(after->key.levels)[level];
        if (mcr_set_has(pattern.names, level) && !mcr_pattern_is_span(&pattern, level) &&
            mcr_name_equals(pattern.bounds[level], name)) {
            *id = pattern.low[level];
            continue;
        }
        uint64_t hash = mcr_name_hash(name);
        *id = ids_never_changed ? mcr_names_find(names, name)
                                : mcr_bookmarks_find(names->bookmarks, hash);
        if (*id == MCR_NO_NAME)
            return false;
        mcr_bookmarks_pass(names->bookmarks, hash);
    }
    return true;
}

bool mcr_store_first_name_from(const struct mcr_store *store, mcr_level_t *id,
                               struct mcr_name *name)
{
    if (!mcr_texts_first_from(&store->names.texts, id))
        return false;
    *name = mcr_store_name(store, *id);
    return true;
}

void mcr_store_expect_names(struct mcr_store *store, uint64_t count)
{
    if (!store->names.index.shards)
        mcr_name_index_expect(&store->names.index, count);
}

void mcr_store_prefetch_binding(const struct mcr_store *store, struct mcr_name name)
{
    mcr_name_index_prefetch(&store->names.index, mcr_name_hash(name));
}

bool mcr_store_bind_name(struct mcr_store *store, mcr_level_t id, struct mcr_name name)
{
    return mcr_names_bind(&store->names, id, name);
}

void mcr_store_drop_unused_names(struct mcr_store *store)
{
    mcr_names_drop_unused(&store->names);
}

/* Does the tidying that is due, without moving the time. */
static void tidy_fully(struct mcr_store *store)
{
    mcr_store_expire_until(store, store->now);
}

static void remove_keys_with(struct mcr_store *store, mcr_level_t id)
{
    mcr_level_t low[MCR_NAMED_LEVELS_MAX] = {0};
    mcr_level_t high[MCR_NAMED_LEVELS_MAX];
    for (unsigned level = 0; level < MCR_NAMED_LEVELS_MAX; level++) {
        low[level] = high[level] = id;
        struct mcr_pattern pattern = {.low = low,
                                      .high = high,
                                      .depth = (uint16_t)(level + 1),
                                      .names = mcr_set_of(level),
                                      .stars = mcr_set_of_first(level)};
        mcr_store_remove(store, pattern, MCR_NO_LIMIT);
        low[level] = 0;
        high[level] = MCR_LEVEL_MAX;
    }
    tidy_fully(store);
}

/* The id or the name has gone to another, so the removal of its earlier keys must have been lost.
 */
static void make_way(struct mcr_store *store, mcr_level_t id, struct mcr_name name)
{
    mcr_level_t other = mcr_store_find_name(store, name);
    if (other != MCR_NO_NAME && other != id)
        remove_keys_with(store, other);
    if (other == id || !mcr_texts_has(&store->names.texts, id))
        return;
    struct mcr_name holder = mcr_store_name(store, id);
    bool is_made_up = holder.length > strlen(LOST_PREFIX) &&
                      memcmp(holder.text, LOST_PREFIX, strlen(LOST_PREFIX)) == 0;
    if (is_made_up)
        mcr_names_rename(&store->names, (uint32_t)id, name);
    else
        remove_keys_with(store, id);
}

bool mcr_store_try_to_bind_key(struct mcr_store *store, struct mcr_key key,
                               const struct mcr_name *spellings)
{
    for (mcr_level_set_t left = key.names; left;) {
        unsigned level = mcr_set_pop(&left);
        mcr_level_t id = key.levels[level];
        if (spellings ? mcr_store_bind_name(store, id, spellings[level]) : make_up_name(store, id))
            continue;
        struct mcr_key bound = mcr_key_prefix(key, level);
        mcr_names_use_key(&store->names, bound, 1);
        mcr_names_use_key(&store->names, bound, -1);
        return false;
    }
    return true;
}

bool mcr_store_bind_key(struct mcr_store *store, struct mcr_key key,
                        const struct mcr_name *spellings, bool force)
{
    if (mcr_store_try_to_bind_key(store, key, spellings))
        return true;
    /* The writer of the change may have been further with its tidying. */
    tidy_fully(store);
    for (mcr_level_set_t left = force && spellings ? key.names : 0; left;) {
        unsigned level = mcr_set_pop(&left);
        make_way(store, key.levels[level], spellings[level]);
    }
    return mcr_store_try_to_bind_key(store, key, spellings);
}
