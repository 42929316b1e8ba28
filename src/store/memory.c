/* The store's dealings with its pool: reserving for a request, and defragmenting. */
#include "store/internal.h"
#include "store/judy.h"
#include "store/pool.h"

enum {
    /* A new node, with the Judy array of its first children. */
    NODE_MAX = sizeof(struct mcr_node) + 2 * (size_t)MCR_HEAP_OVERHEAD + 64,
};

/*
 * The most that one write allocates in a tree with keys that deep. It replaces a leaf by at most
 * two, which may hang from a chain of new nodes. One key can widen every column of every row.
 * Outliers make more leaves, but only where those take less memory.
 */
static size_t write_max(unsigned depth)
{
    size_t leaves = mcr_leaf_size_max(MCR_ROWS_MAX + 1, depth) + mcr_leaf_size_max(2, depth);
    return leaves + 2 * (size_t)MCR_HEAP_OVERHEAD + (size_t)(depth + 1) * NODE_MAX +
           MCR_JUDY_INSERT_MAX;
}

bool mcr_store_reserve(struct mcr_store *store, struct mcr_growth growth)
{
    size_t size = growth.counters * write_max(MAX(growth.depth, store->counters.deepest));
    if (growth.deadlines > 0) {
        unsigned queued_depth = MAX(growth.depth + 2, store->deadlines.queue.deepest);
        size += growth.deadlines * (write_max(growth.depth) + write_max(queued_depth));
    }
    if (store->orders.deepest > 0)
        size += growth.counters * mcr_btree_change_max();
    if (growth.names > 0 && growth.counters > 0)
        size += mcr_names_need(&store->names, growth.names, growth.longest_name);
    store->orders.indexes.reserved = size;
    return mcr_pool_reserve(size);
}

/* The store's trees one after another, and then NULL. */
static struct mcr_tree *nth_tree(struct mcr_store *store, unsigned nth)
{
    if (nth == 0)
        return &store->counters;
    if (nth == 1)
        return &store->deadlines.queue;
    nth -= 2;
    if (nth < 2 * MCR_STORAGE_LEVELS_MAX)
        return nth % 2 ? &store->orders.by_depth[nth / 2] : &store->deadlines.by_depth[nth / 2];
    return NULL;
}

bool mcr_store_defragment(struct mcr_store *store)
{
    enum mcr_heap_step step = mcr_heap_defragment();
    if (step != MCR_HEAP_MOVING)
        return step == MCR_HEAP_BUSY;
    struct mcr_tree *tree = nth_tree(store, store->trees_swept);
    if (tree) {
        if (mcr_tree_sweep(tree, &store->sweep))
            store->trees_swept++;
    } else if (!store->has_swept_indexes) {
        store->has_swept_indexes = mcr_indexes_sweep(&store->orders.indexes);
    } else if (mcr_names_sweep(&store->names, &store->names_sweep)) {
        store->trees_swept = 0;
        store->has_swept_indexes = false;
        mcr_heap_end_moves();
    }
    return true;
}

void mcr_store_defragment_fully(struct mcr_store *store)
{
    while (mcr_store_defragment(store))
        continue;
}
