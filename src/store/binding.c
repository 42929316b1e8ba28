/* Names that come from a file or a primary, and so must get the ids that they had there. */
#include <stdio.h>

#include "store/internal.h"
#include "store/naming.h"

#define LOST_PREFIX "lost name "

MCR_VECTORIZED static mcr_level_set_t named_levels(const struct mcr_table *table)
{
    uint64_t shapes = 0;
#pragma GCC unroll 4
    for (size_t row = 0; row < table->count; row++)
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
    if (store->names.texts.count == 0)
        return;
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

/* The id or the name now belongs to another, so the removal of its earlier keys was lost. */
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
        /* A use that comes and goes removes the names which were bound only for this key. */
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
