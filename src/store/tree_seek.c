/* From a key to its row. */
#include "store/leaf_search.h"
#include "store/tree.h"

MCR_INLINE mcr_level_t level_in_node(const struct mcr_cursor *cursor)
{
    return cursor->key.levels[cursor->node->depth];
}

/* Moves the cursor to a child of its node. True if that is a node which it must pass through. */
MCR_INLINE bool descend(struct mcr_cursor *cursor, mcr_child_t child)
{
    if (!mcr_child_is_node(child)) {
        cursor->leaf = mcr_child_leaf(child);
        cursor->presence = MCR_MISSING;
        return false;
    }
    cursor->node = mcr_child_node(child);
    if (cursor->node->depth < cursor->key.depth)
        return true;
    cursor->leaf = NULL;
    cursor->presence = MCR_BRANCH;
    return false;
}

void mcr_tree_seek(struct mcr_tree *tree, struct mcr_cursor *cursor)
{
    cursor->version = tree->changes + 1;
    cursor->node = &tree->root;
    while (descend(cursor, mcr_node_find(cursor->node, level_in_node(cursor))))
        continue;
    if (cursor->leaf) {
        struct mcr_aim aim = mcr_leaf_aim(cursor->leaf, cursor->key);
        cursor->presence = mcr_leaf_find(cursor->leaf, cursor->key, aim, &cursor->row);
    }
}

/* Takes every cursor down to its leaf, a level at a time. */
static void descend_all(struct mcr_cursor **walking, unsigned count)
{
    mcr_child_t guesses[MCR_LOCATE_MAX];
    while (count > 0) {
        for (unsigned i = 0; i < count; i++) {
            guesses[i] = mcr_node_guess(walking[i]->node, level_in_node(walking[i]));
            __builtin_prefetch(guesses[i]);
            __builtin_prefetch((const void *)((uintptr_t)guesses[i] + MCR_CACHE_LINE - 1));
        }
        unsigned still = 0;
        for (unsigned i = 0; i < count; i++) {
            struct mcr_cursor *cursor = walking[i];
            if (descend(cursor, mcr_node_confirm(cursor->node, level_in_node(cursor), guesses[i])))
                walking[still++] = cursor;
        }
        count = still;
    }
}

void mcr_tree_seek_all(struct mcr_tree *tree, struct mcr_cursor *const *cursors, unsigned count)
{
    struct mcr_cursor *walking[MCR_LOCATE_MAX];
    struct mcr_aim aims[MCR_LOCATE_MAX];
    for (unsigned i = 0; i < count; i++) {
        walking[i] = cursors[i];
        cursors[i]->version = tree->changes + 1;
        cursors[i]->node = &tree->root;
    }
    descend_all(walking, count);

    unsigned arrived = 0;
    for (unsigned i = 0; i < count; i++) {
        struct mcr_cursor *cursor = cursors[i];
        if (cursor->leaf) {
            aims[arrived] = mcr_leaf_aim(cursor->leaf, cursor->key);
            mcr_leaf_prefetch(cursor->leaf, aims[arrived]);
            walking[arrived++] = cursor;
        }
    }
    for (unsigned i = 0; i < arrived; i++) {
        struct mcr_cursor *cursor = walking[i];
        cursor->presence = mcr_leaf_find(cursor->leaf, cursor->key, aims[i], &cursor->row);
    }
}
