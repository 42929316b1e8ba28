/*
 * Removing keys. Thin leaves merge, thin nodes become leaves, and big branches are freed later.
 * Nothing is merged that would then take more memory, so a removal needs hardly any.
 */
#include <assert.h>

#include "store/leaf_outliers.h"
#include "store/pool.h"
#include "store/walk.h"

/*
 * A leaf or node with at most this many counters is thin. It is well below the size that splits, so
 * that a key that comes and goes repacks nothing.
 */
enum {
    THIN = MCR_ROWS_MAX / 2
};

/* What a removal counts for its work, in steps of some 50 ns. */
enum {
    STEPS_PER_LEAF = 4,
    STEPS_PER_REPACKING = 24,
    STEPS_PER_BRANCH = 16,
    STEPS_PER_REPORTED_KEY = 6,
};

struct mcr_garbage {
    struct mcr_garbage *next;
    struct mcr_node *node;
    mcr_level_t path[]; /* to the node, whose parent is gone */
};

/* One call of mcr_tree_carry_out. The walk reads `removal->reached`, so the new one is kept here.
 */
struct cutting {
    struct mcr_tree *tree;
    struct mcr_removal *removal;
    const struct mcr_filter *filter;
    struct mcr_entry reached;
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

static bool is_watched(const struct mcr_tree *tree, const struct mcr_leaf *leaf)
{
    return tree->watcher && tree->watcher->cares(tree->context, leaf->names != 0);
}

/* A leaf of the scratch table's rows, or NULL if it would be larger than what it replaces. */
static struct mcr_leaf *pack_within(size_t size, unsigned first)
{
    struct mcr_leaf *leaf = mcr_leaf_pack(&scratch, 0, scratch.count, first, 1);
    if (mcr_leaf_size(leaf) <= size)
        return leaf;
    mcr_leaf_free(leaf);
    return NULL;
}

/* Copies the rows of the leaf at `start` into the one before it, if that saves memory. */
static bool merge_with_previous(struct mcr_node *node, mcr_level_t start, struct mcr_leaf *leaf)
{
    mcr_child_t child = mcr_node_previous(node, &start);
    if (!child || mcr_child_is_node(child) || mcr_child_leaf(child)->count + leaf->count > THIN)
        return false;
    struct mcr_leaf *previous = mcr_child_leaf(child);
    mcr_table_clear(&scratch);
    mcr_leaf_unpack(previous, &scratch);
    mcr_leaf_unpack(leaf, &scratch);
    struct mcr_leaf *merged =
        pack_within(mcr_leaf_size(previous) + mcr_leaf_size(leaf) + MCR_LEAF_UPKEEP, node->depth);
    if (merged)
        mcr_node_replace(node, start, merged);
    return merged != NULL;
}

/*
 * Fits the leaf that covers `level` to what it still holds. False if that has changed its
 * neighbour too, because the leaf was empty or has been merged.
 */
static bool shrink_leaf(struct mcr_node *node, mcr_level_t level, struct mcr_leaf *leaf)
{
    mcr_node_floor(node, &level);
    if (leaf->count == 0 || merge_with_previous(node, level, leaf)) {
        mcr_node_detach(node, level);
        mcr_leaf_free(leaf);
        return false;
    }
    mcr_table_clear(&scratch);
    mcr_leaf_unpack(leaf, &scratch);
    mcr_node_replace(node, level, mcr_leaf_pack(&scratch, 0, scratch.count, node->depth, 1));
    return true;
}

static void cut_rows(struct mcr_tree *tree, const struct mcr_rows *rows)
{
    struct mcr_leaf *leaf = rows->leaf;
    mcr_level_t level = mcr_leaf_level(leaf, 0, rows->node->depth);
    mcr_tree_count_change(tree, leaf);
    mcr_leaf_remove(leaf, rows->numbers, rows->count);
    mcr_node_count(rows->node, -(int64_t)rows->count);
    bool is_roomy =
        leaf->count == 0 || leaf->capacity > leaf->count + 2 * mcr_leaf_spare_rows(leaf->count);
    if (is_roomy && !shrink_leaf(rows->node, level, leaf))
        mcr_tree_count_change(tree, NULL);
}

/* The watcher may look into the tree, so it hears of the keys once they are out of it. */
static void cut_and_report_rows(struct mcr_tree *tree, const struct mcr_rows *rows)
{
    struct mcr_entry gone[MCR_ROWS_MAX];
    for (unsigned i = 0; i < rows->count; i++)
        gone[i].key = mcr_rows_get(rows, i, gone[i].levels, &gone[i].value);
    cut_rows(tree, rows);
    tree->watcher->keys_went(tree->context, gone, rows->count, false);
}

static bool remove_rows(void *context, const struct mcr_rows *rows)
{
    struct cutting *cutting = context;
    struct mcr_removal *removal = cutting->removal;
    struct mcr_rows doomed = *rows;
    uint8_t kept[MCR_ROWS_MAX];
    if (cutting->filter)
        cutting->filter->narrow(cutting->filter->context, &doomed, kept);
    if (doomed.numbers == kept)
        removal->steps -= rows->count; /* the filter has looked at each */
    doomed.count = (unsigned)MIN(doomed.count, removal->left);
    bool reports = doomed.count > 0 && is_watched(cutting->tree, rows->leaf);
    removal->left -= doomed.count;
    removal->steps -= STEPS_PER_LEAF + (doomed.count > 0 ? STEPS_PER_REPACKING : 0) +
                      (reports ? STEPS_PER_REPORTED_KEY * doomed.count : 0);
    if (removal->steps <= 0)
        mcr_walk_reached(rows, &cutting->reached);
    if (reports)
        cut_and_report_rows(cutting->tree, &doomed);
    else if (doomed.count > 0)
        cut_rows(cutting->tree, &doomed);
    return removal->left > 0 && removal->steps > 0;
}

static bool passes_filter(const struct mcr_filter *filter, const struct mcr_node *node)
{
    mcr_level_t levels[MCR_TREE_LEVELS_MAX];
    return !filter || filter->passes_branch(filter->context, mcr_node_key(node, levels));
}

static bool remove_node(void *context, struct mcr_node *node)
{
    struct cutting *cutting = context;
    struct mcr_tree *tree = cutting->tree;
    struct mcr_removal *removal = cutting->removal;
    if (node->count > removal->left || removal->steps <= 0 || !passes_filter(cutting->filter, node))
        return false;
    removal->left -= node->count;
    removal->steps -= STEPS_PER_BRANCH;
    mcr_node_count(node->parent, -(int64_t)node->count);
    mcr_node_detach(node->parent, node->level);
    mcr_tree_count_change(tree, NULL);
    struct mcr_key key = mcr_node_key(node, discard(tree, node));
    if (tree->watcher && tree->watcher->branch_went)
        tree->watcher->branch_went(tree->context, key);
    return true;
}

/* Takes a node's first child away from it. */
static mcr_child_t pop_child(struct mcr_node *node, mcr_level_t *start)
{
    mcr_child_t child = mcr_node_first(node, start);
    if (child)
        mcr_node_detach(node, *start);
    return child;
}

/* Appends one half of a node to the scratch table, and adds up its size. False if it has nodes. */
static bool gather(const struct mcr_node *half, size_t *size)
{
    mcr_level_t start;
    for (mcr_child_t child = half ? mcr_node_first(half, &start) : NULL; child;
         child = mcr_node_next(half, &start)) {
        if (mcr_child_is_node(child))
            return false;
        mcr_leaf_unpack(mcr_child_leaf(child), &scratch);
        *size += mcr_leaf_size(mcr_child_leaf(child)) + MCR_LEAF_UPKEEP;
    }
    return true;
}

static void free_leaves(struct mcr_node *half)
{
    mcr_level_t start;
    for (mcr_child_t child; half && (child = pop_child(half, &start));)
        mcr_leaf_free(mcr_child_leaf(child));
}

/* Makes one leaf of a thin node, unless the node keeps outliers apart. */
static void collapse_if_thin(void *context, struct mcr_node *node)
{
    if (node->count > THIN)
        return;
    struct mcr_node *parent = node->parent;
    size_t size = MCR_NODE_UPKEEP;
    mcr_table_clear(&scratch);
    if (!gather(mcr_node_half(node, false), &size) || !gather(mcr_node_half(node, true), &size))
        return;
    assert(scratch.count == node->count);
    struct mcr_leaf *leaf = NULL;
    if (scratch.count > 0) {
        mcr_table_fill(&scratch, parent->depth, node->level);
        leaf = pack_within(size, parent->depth);
        if (!leaf)
            return;
    }
    free_leaves(node);
    free_leaves(node->twin);
    mcr_node_detach(parent, node->level);
    if (leaf)
        mcr_node_attach(parent, node->level, mcr_leaf_child(leaf));
    mcr_node_free(node);
    mcr_tree_count_change(((struct cutting *)context)->tree, NULL);
}

bool mcr_tree_carry_out(struct mcr_tree *tree, struct mcr_removal *removal,
                        const struct mcr_filter *filter)
{
    struct cutting cutting;
    cutting.tree = tree;
    cutting.removal = removal;
    cutting.filter = filter;
    struct mcr_walk walk = {.pattern = removal->pattern,
                            .after = removal->reached.key,
                            .visit = remove_rows,
                            .take_node = remove_node,
                            .leave_node = collapse_if_thin,
                            .context = &cutting};
    bool is_done = mcr_walk(tree, &walk) || removal->left == 0;
    if (!is_done) {
        removal->reached = cutting.reached;
        removal->reached.key.levels = removal->reached.levels;
    }
    if (tree->root.twin && tree->root.twin->children == 0) {
        mcr_node_free(tree->root.twin);
        tree->root.twin = NULL;
    }
    return is_done;
}

uint64_t mcr_tree_remove(struct mcr_tree *tree, struct mcr_pattern pattern, uint64_t limit)
{
    struct mcr_removal removal;
    mcr_removal_init(&removal, pattern, limit, INT64_MAX);
    mcr_tree_carry_out(tree, &removal, NULL);
    return limit - removal.left;
}

void mcr_tree_remove_at(struct mcr_tree *tree, const struct mcr_cursor *cursor)
{
    assert(cursor->version == tree->changes + 1 && cursor->presence == MCR_COUNTER);
    /* A node that gets thin may become a leaf, which only the walk sees to. */
    if (cursor->node->count <= THIN + 1) {
        mcr_tree_remove(tree, mcr_key_pattern(cursor->key), 1);
        return;
    }
    bool reports = is_watched(tree, cursor->leaf);
    uint8_t row = (uint8_t)cursor->row;
    cut_rows(tree, &(struct mcr_rows){
                       .count = 1, .numbers = &row, .leaf = cursor->leaf, .node = cursor->node});
    if (reports) {
        struct mcr_entry gone;
        gone.key = cursor->key;
        tree->watcher->keys_went(tree->context, &gone, 1, false);
    }
}

static void collect_leaf(struct mcr_tree *tree, const mcr_level_t *path, struct mcr_leaf *leaf)
{
    if (is_watched(tree, leaf)) {
        struct mcr_entry gone[MCR_ROWS_MAX];
        for (unsigned row = 0; row < leaf->count; row++) {
            uint8_t number = (uint8_t)row;
            struct mcr_rows one = {.count = 1, .numbers = &number, .path = path, .leaf = leaf};
            gone[row].key = mcr_rows_get(&one, 0, gone[row].levels, &gone[row].value);
        }
        tree->watcher->keys_went(tree->context, gone, leaf->count, true);
    }
    mcr_leaf_free(leaf);
}

bool mcr_tree_collect(struct mcr_tree *tree)
{
    struct mcr_garbage *garbage = tree->garbage;
    if (!garbage)
        return false;
    struct mcr_node *node = garbage->node;
    mcr_level_t start;
    mcr_child_t child = pop_child(node, &start);
    if (!child && node->twin)
        child = pop_child(node->twin, &start);
    if (!child) {
        tree->garbage = garbage->next;
        mcr_pool_free(garbage, garbage_size(node));
        mcr_node_free(node);
    } else if (mcr_child_is_node(child)) {
        mcr_level_t *path = discard(tree, mcr_child_node(child));
        memcpy(path, garbage->path, node->depth * sizeof *path);
        path[node->depth] = start;
    } else {
        collect_leaf(tree, garbage->path, mcr_child_leaf(child));
    }
    return true;
}
