/* From a key to its row. */
#include "store/leaf_search.h"
#include "store/tree.h"

enum {
    TOP_BREADTH = 256, /* the top of a tree ends where it would be this many children wide */
    PREFETCHED_TAIL_MAX = 1024,
};

MCR_INLINE mcr_level_t level_in_node(const struct mcr_cursor *cursor)
{
    return cursor->key.levels[cursor->node->depth];
}

/* Moves the cursor into the half of a node that has its kind of level. False if none has. */
MCR_INLINE bool enter(struct mcr_cursor *cursor, struct mcr_node *node)
{
    cursor->node = node;
    if (MCR_LIKELY(node->holds_names == mcr_set_has(cursor->key.names, node->depth)))
        return true;
    if (node->twin) {
        cursor->node = node->twin;
        return true;
    }
    cursor->leaf = NULL;
    cursor->presence = MCR_MISSING;
    return false;
}

/* Moves the cursor to a child of its node. True if that is a node which it must pass through. */
MCR_INLINE bool descend(struct mcr_cursor *cursor, mcr_child_t child)
{
    if (!mcr_child_is_node(child)) {
        cursor->leaf = mcr_child_leaf(child);
        cursor->presence = MCR_MISSING;
        return false;
    }
    struct mcr_node *node = mcr_child_node(child);
    if (node->depth < cursor->key.depth)
        return enter(cursor, node);
    cursor->node = node;
    cursor->leaf = NULL;
    cursor->presence = MCR_BRANCH;
    return false;
}

static void find_in_leaf(struct mcr_cursor *cursor)
{
    struct mcr_aim aim = mcr_leaf_aim(cursor->leaf, cursor->key);
    cursor->presence = mcr_leaf_find(cursor->leaf, cursor->key, aim, &cursor->row);
}

MCR_INLINE void pass_nodes(struct mcr_tree *tree, struct mcr_cursor *cursor)
{
    for (bool goes_on = enter(cursor, &tree->root); goes_on;)
        goes_on = descend(cursor, mcr_node_find(cursor->node, level_in_node(cursor)));
}

void mcr_tree_seek(struct mcr_tree *tree, struct mcr_cursor *cursor)
{
    cursor->version = tree->changes + 1;
    pass_nodes(tree, cursor);
    if (cursor->leaf)
        find_in_leaf(cursor);
}

struct mcr_node *mcr_tree_node_at(struct mcr_tree *tree, struct mcr_key branch)
{
    struct mcr_cursor cursor = {.key = branch};
    pass_nodes(tree, &cursor);
    return cursor.presence == MCR_BRANCH ? cursor.node : NULL;
}

static bool is_untouched(struct mcr_tree *tree, const struct mcr_cursor *cursor)
{
    struct mcr_write_run *run = tree->writes;
    if (!run || run->end != tree->changes || cursor->version <= run->start || !cursor->leaf)
        return false;
    /* A name that was unknown may have been given its id. */
    if (cursor->key.names && cursor->presence != MCR_COUNTER &&
        (cursor->version <= run->named_at || run->names_ever != mcr_tree_names_ever(tree)))
        return false;
    uint64_t writes_since = tree->changes + 1 - cursor->version;
    uint16_t age_of_stamp = (uint16_t)(run->end - *mcr_write_stamp(run, cursor->leaf));
    return age_of_stamp >= writes_since;
}

void mcr_tree_refresh(struct mcr_tree *tree, struct mcr_cursor *cursor)
{
    if (is_untouched(tree, cursor))
        cursor->version = tree->changes + 1;
    else
        mcr_tree_seek(tree, cursor);
}

/* Fetches the header of a leaf with keys like the cursor's, which is also enough of a node. */
MCR_INLINE void prefetch_child(const struct mcr_cursor *cursor, mcr_child_t child)
{
    size_t columns = cursor->key.depth - cursor->node->depth;
    if (child)
        mcr_prefetch(child, sizeof(struct mcr_leaf) + columns * sizeof(struct mcr_column));
}

/* The top of a tree is in the cache anyway. True if the cursor must go on from a node below it. */
MCR_INLINE bool cross_the_top(struct mcr_tree *tree, struct mcr_cursor *cursor)
{
    struct mcr_cursor own = {.key = cursor->key};
    bool goes_on = enter(&own, &tree->root);
    for (uint64_t breadth = own.node->children; goes_on && breadth <= TOP_BREADTH;
         breadth *= own.node->children)
        goes_on = descend(&own, mcr_node_find(own.node, level_in_node(&own)));
    cursor->version = tree->changes + 1;
    cursor->node = own.node;
    cursor->leaf = own.leaf;
    cursor->presence = own.presence;
    return goes_on;
}

/* Takes the cursors down a level at a time. Returns how many reach a leaf, which it lists. */
MCR_INLINE size_t descend_all(struct mcr_tree *tree, struct mcr_cursor *const *cursors,
                              size_t count, struct mcr_cursor **arrived)
{
    struct mcr_cursor *walking[MCR_LOCATE_MAX];
    mcr_child_t guesses[MCR_LOCATE_MAX];
    size_t walkers = 0;
    size_t arrivals = 0;
    for (size_t i = 0; i < count; i++) {
        struct mcr_cursor *cursor = cursors[i];
        if (cross_the_top(tree, cursor)) {
            mcr_node_prefetch(cursor->node, level_in_node(cursor));
            walking[walkers++] = cursor;
        } else if (cursor->leaf) {
            prefetch_child(cursor, mcr_leaf_child(cursor->leaf));
            arrived[arrivals++] = cursor;
        }
    }
    while (walkers > 0) {
        for (size_t i = 0; i < walkers; i++) {
            guesses[i] = mcr_node_guess(walking[i]->node, level_in_node(walking[i]));
            prefetch_child(walking[i], guesses[i]);
        }
        count = walkers;
        walkers = 0;
        for (size_t i = 0; i < count; i++) {
            struct mcr_cursor *cursor = walking[i];
            if (descend(cursor,
                        mcr_node_confirm(cursor->node, level_in_node(cursor), guesses[i]))) {
                mcr_node_prefetch(cursor->node, level_in_node(cursor));
                walking[walkers++] = cursor;
            } else if (cursor->leaf) {
                arrived[arrivals++] = cursor;
            }
        }
    }
    return arrivals;
}

void mcr_tree_prefetch_all(struct mcr_tree *tree, struct mcr_cursor *const *cursors, unsigned count)
{
    struct mcr_cursor *arrived[MCR_LOCATE_MAX];
    size_t arrivals = descend_all(tree, cursors, count, arrived);
    for (size_t i = 0; i < arrivals; i++)
        mcr_leaf_prefetch(arrived[i]->leaf, mcr_leaf_aim(arrived[i]->leaf, arrived[i]->key));
}

/* A search of one leaf's window. */
struct probe {
    const uint8_t *row;
    size_t stride;
    uint64_t mask;
    uint64_t head;
};

/*
 * Moves each probe to the last row of its window that is not above its head. A step must wait for
 * the one before it, so all probes take each step together.
 */
static void bisect_all(struct probe *probes, size_t count)
{
    for (size_t half = MCR_WINDOW_ROWS / 2; half > 0; half /= 2) {
        for (struct probe *probe = probes; probe < probes + count; probe++) {
            size_t step = half * probe->stride;
            size_t goes = (mcr_load64(probe->row + step) & probe->mask) <= probe->head;
            probe->row += -goes & step;
        }
    }
}

/* For a probe that did not find its key. False if the key may lie outside the window. */
MCR_INLINE bool place_missing(struct mcr_cursor *cursor, const struct probe *probe)
{
    const struct mcr_leaf *leaf = cursor->leaf;
    bool is_after = (mcr_load64(probe->row) & probe->mask) < probe->head;
    cursor->row += is_after;
    cursor->presence = MCR_MISSING;
    if (is_after ? cursor->row < leaf->count &&
                       (mcr_load64(probe->row + probe->stride) & probe->mask) <= probe->head
                 : cursor->row > 0)
        return false;
    /* If the key is then written, the later rows move. */
    size_t later_size = (leaf->count - cursor->row) * probe->stride;
    mcr_prefetch(probe->row, MIN(later_size, (size_t)PREFETCHED_TAIL_MAX));
    return true;
}

void mcr_tree_seek_all(struct mcr_tree *tree, struct mcr_cursor *const *cursors, unsigned count)
{
    struct mcr_cursor *arrived[MCR_LOCATE_MAX];
    struct mcr_cursor *probing[MCR_LOCATE_MAX];
    struct probe probes[MCR_LOCATE_MAX];
    size_t arrivals = descend_all(tree, cursors, count, arrived);
    size_t probe_count = 0;
    size_t others = 0;
    for (size_t i = 0; i < arrivals; i++) {
        struct mcr_cursor *cursor = arrived[i];
        const struct mcr_leaf *leaf = cursor->leaf;
        struct mcr_aim aim = mcr_leaf_aim(leaf, cursor->key);
        mcr_leaf_prefetch(leaf, aim);
        if (aim.is_certain) {
            cursor->row = aim.from;
            cursor->presence = MCR_COUNTER;
        } else if (aim.is_whole_key && aim.count == MCR_WINDOW_ROWS) {
            probing[probe_count] = cursor;
            probes[probe_count++] = (struct probe){mcr_leaf_row(leaf, aim.from), leaf->stride,
                                                   mcr_mask(leaf->head_bits), aim.head};
        } else {
            arrived[others++] = cursor;
        }
    }
    bisect_all(probes, probe_count);
    for (size_t i = 0; i < probe_count; i++) {
        struct mcr_cursor *cursor = probing[i];
        const struct probe *probe = &probes[i];
        cursor->row =
            (unsigned)(probe->row - mcr_leaf_row(cursor->leaf, 0)) / (unsigned)probe->stride;
        cursor->presence = MCR_COUNTER;
        if ((mcr_load64(probe->row) & probe->mask) != probe->head && !place_missing(cursor, probe))
            arrived[others++] = cursor;
    }
    for (size_t i = 0; i < others; i++)
        find_in_leaf(arrived[i]);
}
