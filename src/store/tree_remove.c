/*
 * Removing keys. Thin leaves merge, thin nodes become leaves, and big branches are freed later.
 * Nothing is merged that would then take more memory, so a removal needs hardly any.
 */
#include <assert.h>

#include "store/indexes/index.h"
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

enum {
    DISCARDED_ROWS_MIN = 32
};

struct mcr_garbage {
    struct mcr_garbage *next;
    mcr_child_t child;
    mcr_level_t path[]; /* to the child, whose parent may be gone */
};

struct removal {
    struct mcr_tree *tree;
    uint64_t left;    /* how many more matches it may take */
    uint64_t indexed; /* how many it has taken from nodes that have an index */
};

static struct mcr_table scratch;

static size_t garbage_size(mcr_child_t child)
{
    unsigned depth =
        mcr_child_is_node(child) ? mcr_child_node(child)->depth : mcr_child_leaf(child)->first;
    return sizeof(struct mcr_garbage) + depth * sizeof(mcr_level_t);
}

/* Puts a child into `garbage`, and returns the path for the caller to fill. */
static mcr_level_t *discard(struct mcr_tree *tree, mcr_child_t child, struct mcr_garbage *garbage)
{
    garbage->next = tree->garbage;
    garbage->child = child;
    tree->garbage = garbage;
    return garbage->path;
}

static mcr_level_t *discard_node(struct mcr_tree *tree, struct mcr_node *node)
{
    mcr_child_t child = mcr_node_child(node);
    return discard(tree, child, mcr_pool_alloc(garbage_size(child)));
}

static bool needs_keys_now(const struct mcr_tree *tree)
{
    return tree->watcher && tree->watcher->needs_keys_now(tree->context);
}

static bool has_watched_names(const struct mcr_tree *tree, const struct mcr_leaf *leaf)
{
    return tree->watcher && leaf->names != 0;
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
    mcr_node_lose(rows->node, rows->count, mcr_rows_total(rows));
    mcr_leaf_remove(leaf, rows->numbers, rows->count);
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

/* Releasing a leaf's names takes far longer than cutting it off. False if it must be done now. */
static bool discard_leaf(struct mcr_tree *tree, const struct mcr_rows *rows)
{
    struct mcr_leaf *leaf = rows->leaf;
    mcr_child_t child = mcr_leaf_child(leaf);
    bool goes_whole = rows->count == leaf->count && leaf->count >= DISCARDED_ROWS_MIN;
    struct mcr_garbage *garbage = goes_whole ? mcr_pool_try(garbage_size(child)) : NULL;
    if (!garbage)
        return false;
    mcr_level_t start = mcr_leaf_level(leaf, 0, leaf->first);
    mcr_node_floor(rows->node, &start);
    mcr_node_detach(rows->node, start);
    mcr_node_lose(rows->node, rows->count, mcr_rows_total(rows));
    mcr_tree_count_change(tree, NULL);
    memcpy(discard(tree, child, garbage), rows->path, leaf->first * sizeof *rows->path);
    return true;
}

static bool remove_rows(void *context, const struct mcr_rows *matches)
{
    struct removal *removal = context;
    struct mcr_tree *tree = removal->tree;
    struct mcr_rows rows = *matches;
    rows.count = (unsigned)MIN(rows.count, removal->left);
    removal->left -= rows.count;
    if (rows.count == 0)
        return removal->left > 0;
    if (rows.node->has_index) {
        mcr_index_note_removal(&rows, removal->indexed);
        removal->indexed += rows.count;
    }
    bool is_urgent = needs_keys_now(tree);
    if (!is_urgent && !has_watched_names(tree, rows.leaf))
        cut_rows(tree, &rows);
    else if (is_urgent || !discard_leaf(tree, &rows))
        cut_and_report_rows(tree, &rows);
    return removal->left > 0;
}

static bool remove_node(void *context, struct mcr_node *node)
{
    struct removal *removal = context;
    struct mcr_tree *tree = removal->tree;
    if (node->count > removal->left)
        return false;
    removal->left -= node->count;
    mcr_node_lose(node->parent, node->count, node->total);
    mcr_node_detach(node->parent, node->level);
    mcr_tree_count_change(tree, NULL);
    struct mcr_key key = mcr_node_key(node, discard_node(tree, node));
    if (tree->watcher)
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
    mcr_tree_count_change(((struct removal *)context)->tree, NULL);
}

uint64_t mcr_tree_remove(struct mcr_tree *tree, struct mcr_pattern pattern, uint64_t limit)
{
    struct removal removal = {tree, limit, 0};
    mcr_walk(tree, &(struct mcr_walk){.pattern = pattern,
                                      .visit = remove_rows,
                                      .take_node = remove_node,
                                      .leave_node = collapse_if_thin,
                                      .context = &removal});
    if (tree->root.twin && tree->root.twin->children == 0) {
        mcr_node_free(tree->root.twin);
        tree->root.twin = NULL;
    }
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
    bool reports = has_watched_names(tree, cursor->leaf) || needs_keys_now(tree);
    uint8_t row = (uint8_t)cursor->row;
    struct mcr_rows rows = {
        .count = 1, .numbers = &row, .leaf = cursor->leaf, .node = cursor->node};
    if (rows.node->has_index)
        mcr_index_note_removal(&rows, 0);
    cut_rows(tree, &rows);
    if (reports) {
        struct mcr_entry gone;
        gone.key = cursor->key;
        tree->watcher->keys_went(tree->context, &gone, 1, false);
    }
}

static void collect_leaf(struct mcr_tree *tree, const mcr_level_t *path, struct mcr_leaf *leaf)
{
    if (has_watched_names(tree, leaf)) {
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

static void drop_garbage(struct mcr_tree *tree)
{
    struct mcr_garbage *garbage = tree->garbage;
    tree->garbage = garbage->next;
    size_t size = garbage_size(garbage->child);
    if (mcr_child_is_node(garbage->child))
        mcr_node_free(mcr_child_node(garbage->child));
    else
        collect_leaf(tree, garbage->path, mcr_child_leaf(garbage->child));
    mcr_pool_free(garbage, size);
}

bool mcr_tree_collect(struct mcr_tree *tree)
{
    struct mcr_garbage *garbage = tree->garbage;
    if (!garbage)
        return false;
    struct mcr_node *node =
        mcr_child_is_node(garbage->child) ? mcr_child_node(garbage->child) : NULL;
    mcr_level_t start;
    mcr_child_t child = node ? pop_child(node, &start) : NULL;
    if (!child && node && node->twin)
        child = pop_child(node->twin, &start);
    if (!child) {
        drop_garbage(tree);
    } else if (mcr_child_is_node(child)) {
        mcr_level_t *path = discard_node(tree, mcr_child_node(child));
        memcpy(path, garbage->path, node->depth * sizeof *path);
        path[node->depth] = start;
    } else {
        collect_leaf(tree, garbage->path, mcr_child_leaf(child));
    }
    return true;
}
