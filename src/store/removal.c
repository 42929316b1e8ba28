/* Removing counters, with what is attached to their keys: deadlines, and the marks of orders. */
#include "store/removal.h"

/* In mid-removal, a branch that has lost its last counter may still have its node. */
static bool is_gone(struct mcr_store *store, struct mcr_key branch)
{
    struct mcr_cursor cursor = {.key = branch};
    mcr_tree_seek(&store->counters, &cursor);
    return cursor.presence == MCR_MISSING || (!cursor.leaf && cursor.node->count == 0);
}

/* The deepest level at which a removed key's attachments have yet to be looked up; 0 for none. */
static unsigned lookup_depth(const struct mcr_store *store)
{
    unsigned depth = MIN(store->lookup_depth, MAX(store->deadlines.deepest, store->orders.deepest));
    while (depth > 0 && store->deadlines.by_depth[depth - 1].root.count == 0 &&
           store->orders.by_depth[depth - 1].root.count == 0)
        depth--;
    return depth;
}

/* Drops the attachments of a removed key and of its branches that are gone, between two depths. */
static void drop_attachments(struct mcr_store *store, struct mcr_key key, unsigned above,
                             unsigned deepest)
{
    if (key.depth <= deepest)
        mcr_deadlines_remove(&store->deadlines, key);
    for (unsigned depth = MIN(key.depth - 1, deepest); depth > above; depth--) {
        struct mcr_key branch = mcr_key_prefix(key, depth);
        if (!mcr_store_has_attachment(store, branch))
            continue;
        if (!is_gone(store, branch))
            return;
        mcr_deadlines_remove(&store->deadlines, branch);
        mcr_orders_remove(&store->orders, branch);
    }
}

static bool needs_keys_now(void *store)
{
    return lookup_depth(store) > 0;
}

/* Keys that come late have lost their attachments already. */
static void keys_went(void *context, const struct mcr_entry *gone, unsigned count, bool late)
{
    struct mcr_store *store = context;
    unsigned deepest = late ? 0 : lookup_depth(store);
    for (unsigned i = 0; i < count; i++) {
        struct mcr_key key = gone[i].key;
        if (key.names)
            mcr_names_use_key(&store->names, key, -1);
        if (deepest > 0)
            drop_attachments(store, key, i > 0 ? mcr_key_shared(key, gone[i - 1].key) : 0, deepest);
    }
}

/* Removes the attachments at and under the matches, a leaf or a node at a time. */
static void drop_attachments_under(struct mcr_store *store, struct mcr_pattern pattern)
{
    unsigned deepest = lookup_depth(store);
    for (unsigned depth = MAX(pattern.depth, 1); depth <= deepest; depth++) {
        if (store->deadlines.by_depth[depth - 1].root.count > 0)
            mcr_tree_remove(&store->deadlines.by_depth[depth - 1], pattern, MCR_NO_LIMIT);
        if (store->orders.by_depth[depth - 1].root.count > 0)
            mcr_tree_remove(&store->orders.by_depth[depth - 1], pattern, MCR_NO_LIMIT);
    }
}

static void branch_went(void *store, struct mcr_key branch)
{
    drop_attachments_under(store, mcr_key_pattern(branch));
    drop_attachments(store, branch, 0, lookup_depth(store));
}

const struct mcr_watcher mcr_counters_watcher = {
    .needs_keys_now = needs_keys_now, .keys_went = keys_went, .branch_went = branch_went};

bool mcr_store_remove_counter(struct mcr_store *store, struct mcr_cursor *cursor)
{
    int64_t value;
    if (mcr_store_read(store, cursor, &value) != MCR_COUNTER)
        return false;
    mcr_tree_remove_at(&store->counters, cursor);
    return true;
}

static bool count_rows(void *left, const struct mcr_rows *rows)
{
    return (*(int64_t *)left -= rows->count) >= 0;
}

static bool count_node(void *left, struct mcr_node *node)
{
    *(int64_t *)left -= (int64_t)node->count;
    return true;
}

/* A journal gives each removal its exact count as the limit. */
static bool has_at_most(struct mcr_store *store, struct mcr_pattern pattern, uint64_t limit)
{
    int64_t left = (int64_t)MIN(limit, INT64_MAX);
    struct mcr_walk walk = {
        .pattern = pattern, .visit = count_rows, .take_node = count_node, .context = &left};
    return mcr_walk(&store->counters, &walk) && left >= 0;
}

/*
 * When all the matches go, the same pattern takes their attachments, and only those above it are
 * looked up key by key. They go first, while the store still has the names in their keys.
 */
uint64_t mcr_store_remove(struct mcr_store *store, struct mcr_pattern pattern, uint64_t limit)
{
    if (limit == MCR_NO_LIMIT || (needs_keys_now(store) && has_at_most(store, pattern, limit))) {
        drop_attachments_under(store, pattern);
        store->lookup_depth = MAX(pattern.depth, 1U) - 1;
    }
    uint64_t removed = mcr_tree_remove(&store->counters, pattern, limit);
    store->lookup_depth = MCR_STORAGE_LEVELS_MAX;
    return removed;
}
