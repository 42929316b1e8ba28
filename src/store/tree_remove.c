/* Removing keys. Thin leaves merge, thin nodes become leaves, and big branches are freed later. */
#include "store/pool.h"
#include "store/walk.h"

/* Well below the size that splits, so that a key that comes and goes repacks nothing. */
enum {
    THIN = MCR_ROWS_MAX / 2
};

struct mcr_garbage {
    struct mcr_garbage *next;
    struct mcr_node *node;
    mcr_level_t path[]; /* to the node, whose parent is gone */
};

struct removal {
    struct mcr_tree *tree;
    uint64_t left;
};

static struct mcr_table scratch;

static size_t garbage_size(const struct mcr_node *node)
{
    return sizeof(struct mcr_garbage) + node->depth * sizeof(mcr_level_t);
}

/* Returns the new garbage's path, for the caller to fill. */
static mcr_level_t *discard(struct mcr_tree *tree, struct mcr_node *node)
{
    struct mcr_garbage *garbage = mcr_pool_alloc(garbage_size(node));
    garbage->next = tree->garbage;
    garbage->node = node;
    tree->garbage = garbage;
    return garbage->path;
}

static void announce(const struct mcr_tree *tree, const struct mcr_rows *rows, uint8_t row,
                     bool late)
{
    struct mcr_rows one = {.count = 1, .numbers = &row, .path = rows->path, .leaf = rows->leaf};
    struct mcr_entry entry;
    entry.key = mcr_rows_get(&one, 0, entry.levels, &entry.value);
    tree->on_removal(tree->context, entry.key, entry.value, late);
}

/* Frees the leaf that covers `level`, or fits its memory to what it still holds. */
static void shrink_leaf(struct mcr_node *node, mcr_level_t level, struct mcr_leaf *leaf)
{
    if (leaf->count > 0 && leaf->capacity <= leaf->count + 2 * mcr_leaf_spare_rows(leaf->count))
        return;
    mcr_node_floor(node, &level);
    mcr_level_t target = level;
    mcr_table_clear(&scratch);
    if (leaf->count > 0) {
        mcr_child_t previous = mcr_node_previous(node, &target);
        if (previous && !mcr_child_is_node(previous) &&
            mcr_child_leaf(previous)->count + leaf->count <= THIN)
            mcr_leaf_unpack(mcr_child_leaf(previous), &scratch);
        else
            target = level;
        mcr_leaf_unpack(leaf, &scratch);
        mcr_node_replace(node, target, mcr_leaf_pack(&scratch, 0, scratch.count, node->depth, 1));
        if (target == level)
            return;
    }
    mcr_node_detach(node, level);
    mcr_leaf_free(leaf);
}

static bool remove_rows(void *context, const struct mcr_rows *rows)
{
    struct removal *removal = context;
    unsigned count = (unsigned)MIN(rows->count, removal->left);
    if (count == 0)
        return removal->left > 0;
    for (unsigned i = 0; removal->tree->on_removal && i < count; i++)
        announce(removal->tree, rows, rows->numbers[i], false);
    mcr_level_t level = mcr_leaf_level(rows->leaf, 0, rows->node->depth);
    mcr_leaf_remove(rows->leaf, rows->numbers, count);
    mcr_node_count(rows->node, -(int64_t)count);
    shrink_leaf(rows->node, level, rows->leaf);
    removal->left -= count;
    return removal->left > 0;
}

static bool remove_node(void *context, struct mcr_node *node)
{
    struct removal *removal = context;
    if (node->count > removal->left)
        return false;
    removal->left -= node->count;
    mcr_node_count(node->parent, -(int64_t)node->count);
    mcr_node_detach(node->parent, node->level);
    mcr_level_t *path = discard(removal->tree, node);
    for (; node->parent; node = node->parent)
        path[node->depth - 1] = node->level;
    return true;
}

/* Takes a node's first child away from it. */
static mcr_child_t pop_child(struct mcr_node *node, mcr_level_t *start)
{
    *start = 0;
    mcr_child_t child = mcr_node_floor(node, start);
    if (!child) {
        *start = 0;
        child = mcr_node_next(node, start);
    }
    if (child)
        mcr_node_detach(node, *start);
    return child;
}

/* A node this thin has only leaves: any node below it was thin first. */
static void collapse_if_thin(MCR_UNUSED void *context, struct mcr_node *node)
{
    if (node->count > THIN)
        return;
    struct mcr_node *parent = node->parent;
    mcr_level_t start;
    mcr_table_clear(&scratch);
    for (mcr_child_t child; (child = pop_child(node, &start));) {
        mcr_leaf_unpack(mcr_child_leaf(child), &scratch);
        mcr_leaf_free(mcr_child_leaf(child));
    }
    mcr_node_detach(parent, node->level);
    if (scratch.count > 0) {
        mcr_table_fill(&scratch, parent->depth, node->level);
        struct mcr_leaf *leaf = mcr_leaf_pack(&scratch, 0, scratch.count, parent->depth, 1);
        mcr_node_attach(parent, node->level, mcr_leaf_child(leaf));
    }
    mcr_node_free(node);
}

uint64_t mcr_tree_remove(struct mcr_tree *tree, struct mcr_pattern pattern, uint64_t limit)
{
    struct removal removal = {tree, limit};
    struct mcr_walk walk = {.pattern = pattern,
                            .visit = remove_rows,
                            .take_node = remove_node,
                            .leave_node = collapse_if_thin,
                            .context = &removal};
    mcr_walk(tree, &walk);
    tree->changes += limit - removal.left;
    return limit - removal.left;
}

bool mcr_tree_collect(struct mcr_tree *tree)
{
    struct mcr_garbage *garbage = tree->garbage;
    if (!garbage)
        return false;
    struct mcr_node *node = garbage->node;
    mcr_level_t start;
    mcr_child_t child = pop_child(node, &start);
    if (!child) {
        tree->garbage = garbage->next;
        mcr_pool_free(garbage, garbage_size(node));
        mcr_node_free(node);
    } else if (mcr_child_is_node(child)) {
        mcr_level_t *path = discard(tree, mcr_child_node(child));
        memcpy(path, garbage->path, node->depth * sizeof *path);
        path[node->depth] = start;
    } else {
        struct mcr_rows rows = {.path = garbage->path, .leaf = mcr_child_leaf(child)};
        for (unsigned row = 0; tree->on_removal && row < rows.leaf->count; row++)
            announce(tree, &rows, (uint8_t)row, true);
        mcr_leaf_free(rows.leaf);
    }
    return true;
}
