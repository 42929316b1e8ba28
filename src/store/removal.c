#include "store/removal.h"

#include "store/cover.h"

enum {
    STEPS_AT_ONCE = 8000, /* about 0.4 ms; a removal that needs more is left pending */
    STEPS_PER_TIDY = 400,
};

static bool has_deadlines(const struct mcr_store *store)
{
    return mcr_deadlines_count(&store->deadlines) > 0;
}

/* In mid-removal, a branch that has lost its last counter may still have its node. */
static bool is_gone(struct mcr_store *store, struct mcr_key branch)
{
    struct mcr_cursor cursor = {.key = branch};
    mcr_tree_seek(&store->counters, &cursor);
    return cursor.presence == MCR_MISSING || (!cursor.leaf && cursor.node->count == 0);
}

/* Drops the deadlines of those of a removed key's branches, deeper than `shared`, that are gone. */
static void drop_orphans(struct mcr_store *store, struct mcr_key key, unsigned shared)
{
    for (unsigned depth = MIN(key.depth - 1, store->deadlines.deepest); depth > shared; depth--) {
        struct mcr_key branch = mcr_key_prefix(key, depth);
        if (!mcr_deadlines_get(&store->deadlines, branch))
            continue;
        if (!is_gone(store, branch))
            return;
        mcr_deadlines_remove(&store->deadlines, branch);
    }
}

static bool cares(void *context, bool has_names)
{
    const struct mcr_store *store = context;
    return has_names || store->spared.root.count > 0 || has_deadlines(store);
}

/* Keys that come late were under a branch, whose deadlines went with it. */
static void keys_went(void *context, const struct mcr_entry *gone, unsigned count, bool late)
{
    struct mcr_store *store = context;
    if (!late && store->spared.root.count > 0)
        mcr_cover_forget(store, gone, count);
    for (unsigned i = 0; i < count; i++) {
        struct mcr_key key = gone[i].key;
        if (key.names)
            mcr_names_use_key(&store->names, key, -1);
        if (late || !has_deadlines(store))
            continue;
        mcr_deadlines_remove(&store->deadlines, key);
        drop_orphans(store, key, i > 0 ? mcr_key_shared(key, gone[i - 1].key) : 0);
    }
}

static void branch_went(void *context, struct mcr_key branch)
{
    struct mcr_store *store = context;
    mcr_tree_remove(&store->spared, mcr_key_pattern(branch), MCR_NO_LIMIT);
    for (unsigned depth = branch.depth; depth <= store->deadlines.deepest; depth++)
        mcr_tree_remove(&store->deadlines.by_depth[depth - 1], mcr_key_pattern(branch),
                        MCR_NO_LIMIT);
    drop_orphans(store, branch, 0);
}

const struct mcr_watcher mcr_counters_watcher = {
    .cares = cares, .keys_went = keys_went, .branch_went = branch_went};

bool mcr_store_remove_counter(struct mcr_store *store, struct mcr_cursor *cursor)
{
    int64_t value;
    if (mcr_store_read(store, cursor, &value) != MCR_COUNTER ||
        (store->pending.oldest && mcr_cover_is_possible(store, cursor->key)))
        return false;
    mcr_tree_remove_at(&store->counters, cursor);
    return true;
}

uint64_t mcr_store_remove(struct mcr_store *store, struct mcr_pattern pattern, uint64_t limit)
{
    return mcr_tree_remove(&store->counters, pattern, limit);
}

/* Whether a removal can begin at once, because it takes nothing that a pending one covers. */
static bool is_clear(struct mcr_store *store, struct mcr_pattern pattern)
{
    if (!mcr_pending_any(store, pattern, NULL, NULL))
        return true;
    if (!mcr_pattern_is_key(&pattern))
        return false;
    struct mcr_cursor cursor = {.key = mcr_pattern_key(pattern)};
    mcr_tree_seek(&store->counters, &cursor);
    return cursor.presence == MCR_MISSING || cursor.presence == MCR_UNDER_COUNTER;
}

bool mcr_store_begin_removal(struct mcr_store *store, struct mcr_pattern pattern, uint64_t limit,
                             bool defers, uint64_t *removed)
{
    /* One whole key is a leaf's rows or one node, which is quick whatever its size. */
    bool is_quick = limit == MCR_NO_LIMIT && mcr_pattern_is_key(&pattern);
    struct mcr_removal removal;
    mcr_removal_init(&removal, pattern, limit, is_quick ? INT64_MAX : STEPS_AT_ONCE);
    bool is_done = (is_quick || !defers) && is_clear(store, pattern) &&
                   mcr_tree_carry_out(&store->counters, &removal, NULL);
    *removed = limit - removal.left;
    return is_done || limit == 0 || !mcr_pending_add(store, &removal, limit);
}

/* Works on the oldest pending removal. If that ends it, sets `*removed` to all that it took. */
static void advance(struct mcr_store *store, int64_t steps, uint64_t *removed)
{
    struct mcr_pending *pending = store->pending.oldest;
    struct mcr_removal *removal = &pending->removal;
    struct mcr_filter filter = mcr_cover_filter(pending);
    removal->steps = steps;
    if (mcr_tree_carry_out(&store->counters, removal, &filter) ||
        mcr_key_precedes(pending->last.key, removal->reached.key)) {
        *removed = pending->limit - removal->left;
        mcr_pending_drop_oldest(store);
    }
}

bool mcr_removal_tidy(struct mcr_store *store)
{
    uint64_t removed;
    if (store->pending.oldest) {
        advance(store, STEPS_PER_TIDY, &removed);
        return true;
    }
    return store->spared.root.count > 0 &&
           mcr_tree_remove(&store->spared, MCR_EVERY_KEY, MCR_ROWS_MAX) > 0;
}

uint64_t mcr_store_finish_removals(struct mcr_store *store)
{
    uint64_t removed = 0;
    while (store->pending.oldest)
        advance(store, INT64_MAX, &removed);
    return removed;
}
