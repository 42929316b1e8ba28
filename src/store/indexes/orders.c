#include "store/indexes/orders.h"

#include "store/internal.h"

void mcr_orders_init(struct mcr_orders *orders, struct mcr_tree *counters)
{
    *orders = (struct mcr_orders){.indexes = {.counters = counters}};
    for (unsigned i = 0; i < MCR_STORAGE_LEVELS_MAX; i++)
        orders->by_depth[i].names = counters->names;
}

uint64_t mcr_orders_count(const struct mcr_orders *orders)
{
    uint64_t count = 0;
    for (unsigned i = 0; i < orders->deepest; i++)
        count += orders->by_depth[i].root.count;
    return count;
}

enum mcr_order mcr_orders_get(struct mcr_orders *orders, struct mcr_key key)
{
    int64_t order = MCR_UNORDERED;
    struct mcr_tree *tree = &orders->by_depth[key.depth - 1];
    if (tree->root.count > 0)
        mcr_tree_read(tree, &(struct mcr_cursor){.key = key}, &order);
    return (enum mcr_order)order;
}

void mcr_orders_remove(struct mcr_orders *orders, struct mcr_key key)
{
    int64_t order;
    struct mcr_tree *tree = &orders->by_depth[key.depth - 1];
    struct mcr_cursor cursor = {.key = key};
    if (tree->root.count > 0 && mcr_tree_read(tree, &cursor, &order) == MCR_COUNTER)
        mcr_tree_remove_at(tree, &cursor);
}

void mcr_orders_review(struct mcr_orders *orders, struct mcr_node *node)
{
    if (node->has_index || node->depth == 0 || node->count <= MCR_ROWS_MAX)
        return;
    mcr_level_t levels[MCR_TREE_LEVELS_MAX];
    enum mcr_order order = mcr_orders_get(orders, mcr_node_key(node, levels));
    if (order != MCR_UNORDERED)
        mcr_index_start(&orders->indexes, node, order);
}

bool mcr_orders_collect(struct mcr_orders *orders)
{
    for (unsigned i = 0; i < orders->deepest; i++)
        if (mcr_tree_collect(&orders->by_depth[i]))
            return true;
    return mcr_indexes_collect(&orders->indexes);
}

bool mcr_orders_are_tidy(const struct mcr_orders *orders)
{
    for (unsigned i = 0; i < orders->deepest; i++)
        if (orders->by_depth[i].garbage)
            return false;
    return !orders->indexes.by_state[MCR_INDEX_DROPPED];
}

bool mcr_store_build_index(struct mcr_store *store)
{
    /* Collecting the garbage drops the indexes of the branches that have been removed. */
    return store->orders.indexes.by_state[MCR_INDEX_BUILDING] &&
           (mcr_tree_collect(&store->counters) || mcr_indexes_build(&store->orders.indexes));
}

enum mcr_order mcr_store_order(struct mcr_store *store, struct mcr_key key)
{
    return mcr_orders_get(&store->orders, key);
}

void mcr_store_set_order(struct mcr_store *store, struct mcr_key key, enum mcr_order order)
{
    struct mcr_orders *orders = &store->orders;
    struct mcr_tree *tree = &orders->by_depth[key.depth - 1];
    struct mcr_cursor mark = {.key = key};
    int64_t old;
    mcr_tree_read(tree, &mark, &old);
    if (old == order)
        return;
    if (order == MCR_UNORDERED)
        mcr_tree_remove_at(tree, &mark);
    else
        mcr_tree_write(tree, &mark, order);
    orders->deepest = MAX(orders->deepest, key.depth);

    struct mcr_node *node = mcr_tree_node_at(&store->counters, key);
    if (node) {
        mcr_index_drop(node);
        mcr_orders_review(orders, node);
    }
}

void mcr_store_finish_index(struct mcr_store *store, struct mcr_key key)
{
    struct mcr_node *node = mcr_tree_node_at(&store->counters, key);
    if (node)
        mcr_index_finish(node);
}

bool mcr_store_scan_orders(struct mcr_store *store, mcr_visitor *visit, void *context)
{
    struct mcr_walk walk = {.visit = visit, .context = context};
    for (unsigned i = 0; i < store->orders.deepest; i++)
        if (!mcr_walk(&store->orders.by_depth[i], &walk))
            return false;
    return true;
}
