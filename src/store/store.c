/* The store's life, and reading, writing and scanning its counters and deadlines. */
#include "store/naming.h"
#include "store/pool.h"
#include "store/removal.h"

static void init(struct mcr_store *store, uint64_t expired)
{
    *store = (struct mcr_store){.expired = expired, .lookup_depth = MCR_STORAGE_LEVELS_MAX};
    store->counters = (struct mcr_tree){.names = &store->names,
                                        .watcher = &mcr_counters_watcher,
                                        .context = store,
                                        .writes = &store->counter_writes};
    mcr_deadlines_init(&store->deadlines, &store->names);
    mcr_orders_init(&store->orders, &store->counters);
}

static void free_contents(struct mcr_store *store)
{
    mcr_store_remove(store, MCR_EVERY_KEY, MCR_NO_LIMIT);
    while (mcr_store_tidy(store))
        continue;
    mcr_names_free(&store->names);
    mcr_buffer_free(&store->position.record);
}

/* Apart from its caller, whose usual path then needs no stack frame. */
#define MCR_SLOW_PATH __attribute__((noinline))

struct mcr_store *mcr_store_create(void)
{
    struct mcr_store *store = mcr_pool_alloc(sizeof *store);
    init(store, 0);
    return store;
}

void mcr_store_destroy(struct mcr_store *store)
{
    free_contents(store);
    mcr_pool_free(store, sizeof *store);
}

void mcr_store_clear(struct mcr_store *store)
{
    free_contents(store);
    init(store, store->expired);
}

struct mcr_position *mcr_store_position(struct mcr_store *store)
{
    return &store->position;
}

uint64_t mcr_store_flags(const struct mcr_store *store)
{
    return store->flags;
}

void mcr_store_set_flags(struct mcr_store *store, uint64_t flags)
{
    store->flags = flags;
}

struct mcr_store_totals mcr_store_totals(const struct mcr_store *store)
{
    struct mcr_store_totals totals = {.counters = store->counters.root.count,
                                      .names = store->names.texts.count,
                                      .expired = store->expired};
    totals.deadlines = mcr_deadlines_count(&store->deadlines);
    totals.orders = mcr_orders_count(&store->orders);
    return totals;
}

void mcr_store_locate(struct mcr_store *store, struct mcr_cursor *const *cursors, unsigned count)
{
    if (store->names.texts.count > 0 || store->names.dropped > 0)
        mcr_store_resolve_all(store, cursors, count);
    mcr_tree_seek_all(&store->counters, cursors, count);
}

void mcr_store_locate_deadlines(struct mcr_store *store, struct mcr_cursor *const *cursors,
                                unsigned count)
{
    mcr_deadlines_locate(&store->deadlines, cursors, count);
}

MCR_SLOW_PATH static enum mcr_presence seek_and_read(struct mcr_store *store,
                                                     struct mcr_cursor *cursor, int64_t *value)
{
    if (cursor->key.names)
        mcr_store_resolve(store, cursor);
    return mcr_tree_read(&store->counters, cursor, value);
}

enum mcr_presence mcr_store_read(struct mcr_store *store, struct mcr_cursor *cursor, int64_t *value)
{
    if (cursor->version != store->counters.changes + 1)
        return seek_and_read(store, cursor, value);
    return mcr_tree_read(&store->counters, cursor, value);
}

bool mcr_store_is_beside_sibling(const struct mcr_cursor *cursor)
{
    const struct mcr_leaf *leaf = cursor->leaf;
    struct mcr_key key = cursor->key;
    if (!leaf)
        return false;
    unsigned row = cursor->row > 0 ? cursor->row - 1 : 0;
    for (unsigned level = leaf->first; level < MIN(key.depth - 1, leaf->width); level++)
        if (mcr_leaf_level(leaf, row, level) != key.levels[level])
            return false;
    return mcr_leaf_shape(leaf, row) == mcr_key_shape(key);
}

bool mcr_store_has(struct mcr_store *store, struct mcr_cursor *cursor)
{
    int64_t value;
    enum mcr_presence presence = mcr_store_read(store, cursor, &value);
    return presence == MCR_COUNTER || presence == MCR_BRANCH;
}

MCR_SLOW_PATH static void write_in_full(struct mcr_store *store, struct mcr_cursor *cursor,
                                        struct mcr_amount value)
{
    if (cursor->presence == MCR_MISSING && cursor->key.names)
        mcr_store_take_names(store, cursor);
    if (cursor->node->has_index)
        mcr_index_note_write(cursor, value);
    mcr_tree_write_amount(&store->counters, cursor, value);
    /* A marked branch gets its index as it grows, or else when it is first read. */
    if (store->orders.deepest > 0 && cursor->presence == MCR_MISSING) {
        struct mcr_node *node = mcr_node_whole(cursor->node);
        if (node->count % MCR_ROWS_MAX == 0)
            mcr_orders_review(&store->orders, node);
    }
}

MCR_INLINE void write_value(struct mcr_store *store, struct mcr_cursor *cursor,
                            struct mcr_amount value)
{
    if (MCR_LIKELY(cursor->presence == MCR_COUNTER
                       ? !cursor->node->has_index
                       : !cursor->key.names && store->orders.deepest == 0))
        mcr_tree_write_amount(&store->counters, cursor, value);
    else
        write_in_full(store, cursor, value);
}

MCR_SLOW_PATH void mcr_store_write_amount(struct mcr_store *store, struct mcr_cursor *cursor,
                                          struct mcr_amount value)
{
    write_value(store, cursor, value);
}

void mcr_store_write(struct mcr_store *store, struct mcr_cursor *cursor, int64_t value)
{
    if (MCR_LIKELY(cursor->presence != MCR_COUNTER || cursor->leaf->places == 0))
        write_value(store, cursor, mcr_whole(value));
    else
        mcr_store_write_amount(store, cursor, mcr_whole(value));
}

void mcr_store_append(struct mcr_store *store, const struct mcr_table *table)
{
    mcr_store_use_names_of(store, table);
    mcr_tree_append(&store->counters, table);
}

bool mcr_store_scan(struct mcr_store *store, struct mcr_pattern pattern, struct mcr_key after,
                    mcr_visitor *visit, void *context)
{
    struct mcr_walk walk = {.pattern = pattern, .after = after, .visit = visit, .context = context};
    return mcr_walk(&store->counters, &walk);
}

bool mcr_store_scan_totals(struct mcr_store *store, struct mcr_pattern pattern, unsigned depth,
                           mcr_visitor *visit, void *context)
{
    struct mcr_walk walk = {
        .pattern = pattern, .totals_from = depth, .visit = visit, .context = context};
    walk.pattern.hides_state = true;
    return mcr_walk(&store->counters, &walk);
}

struct tally {
    uint64_t count;
    mcr_visitor *visit;
    void *context;
};

static bool tally_rows(void *context, const struct mcr_rows *rows)
{
    struct tally *tally = context;
    tally->count += rows->count;
    return !tally->visit || tally->visit(tally->context, rows);
}

static bool tally_node(void *context, struct mcr_node *node)
{
    ((struct tally *)context)->count += node->count;
    return true;
}

static struct mcr_walk counting_walk(struct mcr_pattern pattern, struct tally *tally)
{
    return (struct mcr_walk){
        .pattern = pattern, .visit = tally_rows, .take_node = tally_node, .context = tally};
}

bool mcr_store_count(struct mcr_store *store, struct mcr_pattern pattern, uint64_t *count,
                     mcr_visitor *visit, void *context)
{
    struct tally tally = {0, visit, context};
    struct mcr_walk walk = counting_walk(pattern, &tally);
    bool finished = mcr_walk(&store->counters, &walk);
    *count += tally.count;
    return finished;
}

uint64_t mcr_store_scanned(const struct mcr_store *store)
{
    return store->counters.scanned;
}

static uint64_t count_stored(struct mcr_tree *tree, struct mcr_key key)
{
    struct tally tally = {0};
    struct mcr_walk walk = counting_walk(mcr_key_pattern(key), &tally);
    mcr_walk(tree, &walk);
    return tally.count;
}

struct mcr_store_totals mcr_store_branch_totals(struct mcr_store *store, struct mcr_key key)
{
    struct mcr_store_totals totals = {.counters = count_stored(&store->counters, key)};
    for (unsigned depth = key.depth; depth <= store->deadlines.deepest; depth++)
        totals.deadlines += count_stored(&store->deadlines.by_depth[depth - 1], key);
    return totals;
}

int64_t mcr_store_deadline(struct mcr_store *store, struct mcr_key key)
{
    return mcr_deadlines_get(&store->deadlines, key);
}

void mcr_store_set_deadline(struct mcr_store *store, struct mcr_key key, int64_t time)
{
    if (time)
        mcr_deadlines_set(&store->deadlines, key, time, store->now);
    else
        mcr_deadlines_remove(&store->deadlines, key);
}

bool mcr_store_scan_deadlines(struct mcr_store *store, mcr_visitor *visit, void *context)
{
    struct mcr_walk walk = {.visit = visit, .context = context};
    for (unsigned i = 0; i < store->deadlines.deepest; i++)
        if (!mcr_walk(&store->deadlines.by_depth[i], &walk))
            return false;
    return true;
}
