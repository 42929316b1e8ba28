#include "store/walk.h"

#include "store/leaf_search.h"

struct walker {
    struct mcr_tree *tree;
    const struct mcr_walk *walk;
    mcr_level_t path[MCR_TREE_LEVELS_MAX];
};

#define FOUR(n) (n), (n) + 1, (n) + 2, (n) + 3
#define SIXTEEN(n) FOUR(n), FOUR((n) + 4), FOUR((n) + 8), FOUR((n) + 12)
#define SIXTY_FOUR(n) SIXTEEN(n), SIXTEEN((n) + 16), SIXTEEN((n) + 32), SIXTEEN((n) + 48)

static const uint8_t every_row[MCR_ROWS_MAX] = {SIXTY_FOUR(0), SIXTY_FOUR(64), SIXTY_FOUR(128),
                                                SIXTY_FOUR(192)};

/* Narrows the rows, into `kept`, to those with a level from `low` to `high`. */
static void keep_range(struct mcr_rows *rows, uint8_t *kept, unsigned level, mcr_level_t low,
                       mcr_level_t high)
{
    const struct mcr_leaf *leaf = rows->leaf;
    struct mcr_column column = leaf->columns[level - leaf->first];
    mcr_level_t top = column.base | mcr_mask(column.bits);
    if (low <= column.base && top <= high)
        return;
    const uint8_t *first_row = mcr_leaf_row(leaf, 0);
    const uint8_t *numbers = rows->numbers;
    size_t stride = leaf->stride;
    unsigned offered = low <= top && column.base <= high ? rows->count : 0;
    unsigned count = 0;
    for (unsigned i = 0; i < offered; i++) {
        /* NOLINTNEXTLINE(clang-analyzer-core.uninitialized.Assign): rows->count of them are set */
        uint8_t number = numbers[i];
        kept[count] = number;
        count += mcr_column_read(column, first_row + number * stride) - low <= high - low;
    }
    rows->numbers = kept;
    rows->count = count;
}

static void keep_deep(struct mcr_rows *rows, uint8_t *kept, unsigned depth)
{
    unsigned count = 0;
    for (unsigned i = 0; i < rows->count; i++) {
        kept[count] = rows->numbers[i];
        count += mcr_leaf_depth(rows->leaf, rows->numbers[i]) >= depth;
    }
    rows->numbers = kept;
    rows->count = count;
}

/* Sets `rows` to the run that the first column and the lower bound allow. */
static void keep_run(struct mcr_rows *rows, const struct mcr_walk *walk, bool bounded)
{
    const struct mcr_leaf *leaf = rows->leaf;
    unsigned from = 0;
    unsigned to = leaf->count;
    if (leaf->first < walk->pattern.depth) {
        mcr_level_t high = walk->pattern.high[leaf->first];
        from = mcr_leaf_first_from(leaf, walk->pattern.low[leaf->first]);
        to = high < MCR_LEVEL_MAX ? mcr_leaf_first_from(leaf, high + 1) : to;
    }
    if (bounded) {
        unsigned row = 0;
        bool same = mcr_leaf_search(leaf, walk->after, &row) == MCR_COUNTER;
        from = MIN(MAX(from, row + same), to);
    }
    rows->numbers = every_row + from;
    rows->count = walk->pattern.depth <= leaf->width ? to - from : 0;
}

static bool walk_leaf(struct walker *walker, struct mcr_node *node, struct mcr_leaf *leaf,
                      bool bounded)
{
    const struct mcr_walk *walk = walker->walk;
    const struct mcr_pattern *pattern = &walk->pattern;
    struct mcr_rows rows = {.path = walker->path, .leaf = leaf, .node = node};
    uint8_t kept[MCR_ROWS_MAX];
    keep_run(&rows, walk, bounded);
    for (unsigned level = leaf->first + 1U; level < pattern->depth && rows.count > 0; level++)
        keep_range(&rows, kept, level, pattern->low[level], pattern->high[level]);
    if (leaf->mixed && pattern->depth > leaf->first + 1U)
        keep_deep(&rows, kept, pattern->depth);
    return walk->visit(walk->context, &rows);
}

/* Whether every key under a node of that depth matches, given that the path to it does. */
static bool matches_all(const struct mcr_pattern *pattern, unsigned depth)
{
    return pattern->depth <= depth || (pattern->depth == depth + 1 && pattern->low[depth] == 0 &&
                                       pattern->high[depth] == MCR_LEVEL_MAX);
}

/*
 * Where single levels follow a range, as in 7-*-1-42, the walk is one seek under each child, and
 * each would wait for memory in turn. Prefetches those from `start` on, and says how far it got.
 */
static mcr_level_t look_ahead(const struct walker *walker, struct mcr_node *node, mcr_level_t start)
{
    static mcr_level_t keys[MCR_LOCATE_MAX][MCR_TREE_LEVELS_MAX];
    static struct mcr_cursor cursors[MCR_LOCATE_MAX];
    const struct mcr_pattern *pattern = &walker->walk->pattern;
    unsigned depth = node->depth + 1U;
    while (depth < pattern->depth && pattern->low[depth] == pattern->high[depth])
        depth++;
    if (depth == node->depth + 1U)
        return MCR_LEVEL_MAX;

    struct mcr_cursor *pointers[MCR_LOCATE_MAX];
    unsigned count = 0;
    mcr_level_t reached;
    do {
        memcpy(keys[count], pattern->low, depth * sizeof(mcr_level_t));
        memcpy(keys[count], walker->path, node->depth * sizeof(mcr_level_t));
        keys[count][node->depth] = reached = start;
        cursors[count].key = (struct mcr_key){keys[count], depth};
        pointers[count] = &cursors[count];
    } while (++count < MCR_LOCATE_MAX && mcr_node_next(node, &start) &&
             start <= pattern->high[node->depth]);
    mcr_tree_prefetch_all(walker->tree, pointers, count);
    return reached;
}

static bool walk_node(struct walker *walker, struct mcr_node *node, bool bounded);

/* `bounded` says that the path so far is a proper prefix of the key to start after. */
static bool walk_child(struct walker *walker, struct mcr_node *parent, mcr_child_t child,
                       bool bounded)
{
    if (!mcr_child_is_node(child))
        return walk_leaf(walker, parent, mcr_child_leaf(child), bounded);
    const struct mcr_walk *walk = walker->walk;
    struct mcr_node *node = mcr_child_node(child);
    walker->path[parent->depth] = node->level;
    bounded = bounded && node->level == walk->after.levels[parent->depth] &&
              node->depth < walk->after.depth;
    if (!bounded && walk->take_node && matches_all(&walk->pattern, node->depth) &&
        walk->take_node(walk->context, node))
        return true;
    bool go_on = walk_node(walker, node, bounded);
    if (walk->leave_node)
        walk->leave_node(walk->context, node);
    return go_on;
}

static bool walk_node(struct walker *walker, struct mcr_node *node, bool bounded)
{
    const struct mcr_walk *walk = walker->walk;
    bool restricted = node->depth < walk->pattern.depth;
    mcr_level_t low = restricted ? walk->pattern.low[node->depth] : 0;
    mcr_level_t high = restricted ? walk->pattern.high[node->depth] : MCR_LEVEL_MAX;
    if (bounded)
        low = MAX(low, walk->after.levels[node->depth]);
    if (low >= high) {
        mcr_child_t only = low == high ? mcr_node_find(node, low) : NULL;
        return !only || walk_child(walker, node, only, bounded);
    }

    mcr_level_t start = low;
    mcr_child_t child = mcr_node_floor(node, &start);
    if (!child || (mcr_child_is_node(child) && start < low)) {
        start = low;
        child = mcr_node_next(node, &start);
    }
    for (mcr_level_t prefetched = start; child && start <= high;
         child = mcr_node_next(node, &start)) {
        if (start > prefetched && mcr_child_is_node(child))
            prefetched = look_ahead(walker, node, start);
        if (!walk_child(walker, node, child, bounded && start <= low))
            return false;
    }
    return true;
}

bool mcr_walk(struct mcr_tree *tree, const struct mcr_walk *walk)
{
    struct walker walker;
    walker.tree = tree;
    walker.walk = walk;
    return walk_node(&walker, &tree->root, walk->after.depth > 0);
}

static bool take_first(void *context, const struct mcr_rows *rows)
{
    struct mcr_entry *entry = context;
    if (rows->count > 0)
        entry->key = mcr_rows_get(rows, 0, entry->levels, &entry->value);
    return rows->count == 0;
}

bool mcr_walk_next(struct mcr_tree *tree, struct mcr_pattern pattern, struct mcr_entry *entry)
{
    struct mcr_walk walk = {
        .pattern = pattern, .after = entry->key, .visit = take_first, .context = entry};
    return !mcr_walk(tree, &walk);
}
