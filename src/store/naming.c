#include "store/naming.h"

#include <assert.h>

#include "store/internal.h"
#include "store/names/bookmarks.h"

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
    mcr_names_resolve_all(&store->names, cursors, count);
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

void mcr_store_hold_names(struct mcr_store *store, struct mcr_key key, bool holds)
{
    mcr_names_use_key(&store->names, key, holds ? 1 : -1);
}

static void release_bookmarks(struct mcr_store *store, const struct mcr_cursor *after)
{
    for (mcr_level_set_t left = after->key.names; left;)
        mcr_bookmarks_release(store->names.bookmarks,
                              mcr_name_hash(after->spellings[mcr_set_pop(&left)]));
}

/* The id that a name had when a page ended on it, or MCR_NO_NAME if that is not known. */
static mcr_level_t id_at_page_end(struct mcr_names *names, struct mcr_name name, int64_t now)
{
    if (names->dropped == 0 && !names->has_loaded_ids)
        return mcr_names_find(names, name);
    /* In this order, since a child that moves the bookmark first puts it in doubt. */
    uint64_t hash = mcr_name_hash(name);
    uint32_t id = mcr_bookmarks_find(names->bookmarks, hash);
    return mcr_bookmarks_is_in_doubt(names->bookmarks, hash, now) ? MCR_NO_NAME : id;
}

static bool spells_out(const struct mcr_pattern *pattern, unsigned level, struct mcr_name name)
{
    return mcr_set_has(pattern->names, level) && !mcr_pattern_is_span(pattern, level) &&
           mcr_name_equals(pattern->bounds[level], name);
}

bool mcr_store_begin_page(struct mcr_store *store, struct mcr_pattern pattern,
                          struct mcr_cursor *after, int64_t now)
{
    mcr_level_t *levels = writable(after->key.levels);
    for (mcr_level_set_t left = after->key.names; left;) {
        unsigned level = mcr_set_pop(&left);
        if (spells_out(&pattern, level, after->spellings[level])) {
            levels[level] = pattern.low[level];
            continue;
        }
        levels[level] = id_at_page_end(&store->names, after->spellings[level], now);
        if (levels[level] == MCR_NO_NAME) {
            release_bookmarks(store, after);
            return false;
        }
    }
    return true;
}

void mcr_store_end_page(struct mcr_store *store, const struct mcr_cursor *after,
                        struct mcr_key last, int64_t now)
{
    release_bookmarks(store, after);
    for (mcr_level_set_t left = last.names; left;) {
        mcr_level_t id = last.levels[mcr_set_pop(&left)];
        mcr_bookmarks_add(store->names.bookmarks, mcr_name_hash(mcr_store_name(store, id)),
                          (uint32_t)id, now);
    }
}
