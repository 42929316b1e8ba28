/*
 * An ordered map from keys to amounts in which no key is a prefix of another: nested JudyL
 * nodes, with packed leaves hanging from them. Counters and deadlines both live in such trees.
 */
#ifndef MCR_STORE_TREE_H
#define MCR_STORE_TREE_H

#include "store/cursor.h"
#include "store/names/names.h"
#include "store/node.h"
#include "store/pattern.h"
#include "store/rows.h"

/* Hears of what leaves a tree. */
struct mcr_watcher {
    /* If not, it hears only of keys with names, and perhaps late. */
    bool (*needs_keys_now)(void *context);
    /* Keys in order, just after they went, or `late`, when their garbage is collected. */
    void (*keys_went)(void *context, const struct mcr_entry *gone, unsigned count, bool late);
    /* If set, hears at once of a branch that went whole. */
    void (*branch_went)(void *context, struct mcr_key branch);
};

#define MCR_WRITE_STAMPS 256

/*
 * A write moves the rows of one leaf only, and so do most removals. During a run of such changes,
 * the cursors in the other leaves stay right, which saves most of a batch from being sought twice.
 */
struct mcr_write_run {
    uint64_t start;                    /* the tree's `changes` before the first of them */
    uint64_t end;                      /* and after the last */
    uint64_t names_ever;               /* how many the store had ever had, at the last write */
    uint64_t named_at;                 /* `end` after the last write that found more of them */
    uint16_t stamps[MCR_WRITE_STAMPS]; /* the low bits of `end` after a write, by its leaf's hash */
};

MCR_INLINE uint16_t *mcr_write_stamp(struct mcr_write_run *run, const struct mcr_leaf *leaf)
{
    return &run->stamps[((uintptr_t)leaf * 0x9e3779b97f4a7c15 >> 32) % MCR_WRITE_STAMPS];
}

/* All zeros is an empty tree. */
struct mcr_tree {
    struct mcr_node root;
    uint64_t changes;              /* counts the moves of rows; they outdate cursors */
    uint64_t scanned;              /* how many rows its walks have looked at */
    struct mcr_garbage *garbage;   /* removed children that mcr_tree_collect has yet to free */
    unsigned deepest;              /* no key has ever had more levels */
    const struct mcr_names *names; /* for patterns that need the texts */
    const struct mcr_watcher *watcher;
    void *context;
    int64_t value_base;           /* a walk adds this to the values that the leaves hold */
    struct mcr_write_run *writes; /* NULL in a tree whose cursors are not kept across writes */
};

MCR_INLINE uint64_t mcr_tree_names_ever(const struct mcr_tree *tree)
{
    return tree->names ? tree->names->texts.count + tree->names->dropped : 0;
}

/* The id of the mark of sketches; MCR_NO_NAME while the store has none. */
MCR_INLINE mcr_level_t mcr_tree_sketch_mark(const struct mcr_tree *tree)
{
    return tree->names && tree->names->sketch_id ? tree->names->sketch_id - 1 : MCR_NO_NAME;
}

/* tree_seek.c */

void mcr_tree_seek(struct mcr_tree *tree, struct mcr_cursor *cursor);

/* The node of a branch; NULL if it is missing, or lies within a leaf. */
struct mcr_node *mcr_tree_node_at(struct mcr_tree *tree, struct mcr_key branch);

/* The same as mcr_tree_seek, unless the changes since the cursor was sought have not touched it. */
void mcr_tree_refresh(struct mcr_tree *tree, struct mcr_cursor *cursor);

/* Seeks up to MCR_LOCATE_MAX keys side by side, so that their cache misses overlap. */
void mcr_tree_seek_all(struct mcr_tree *tree, struct mcr_cursor *const *cursors, unsigned count);

/* Only brings their rows into the cache. The cursors are of no use afterwards. */
void mcr_tree_prefetch_all(struct mcr_tree *tree, struct mcr_cursor *const *cursors,
                           unsigned count);

/* What is at the cursor's key. `*value` is a counter's whole part, or else 0. */
MCR_INLINE enum mcr_presence mcr_tree_read(struct mcr_tree *tree, struct mcr_cursor *cursor,
                                           int64_t *value)
{
    if (cursor->version != tree->changes + 1)
        mcr_tree_refresh(tree, cursor);
    *value = cursor->presence == MCR_COUNTER ? mcr_leaf_value(cursor->leaf, cursor->row) : 0;
    return cursor->presence;
}

/* tree_grow.c */

/* Outdates the cursors in a leaf whose rows are about to move, or all of them if it is NULL. */
void mcr_tree_count_change(struct mcr_tree *tree, const struct mcr_leaf *leaf);

/* What to reserve for a single write in any tree. */
#define MCR_AMPLE_FOR_ONE_WRITE (4 * mcr_leaf_size_max(MCR_ROWS_MAX, MCR_TREE_LEVELS_MAX))

/* The part of mcr_tree_write that moves rows. */
void mcr_tree_reshape(struct mcr_tree *tree, struct mcr_cursor *cursor, struct mcr_amount value);

/* Stores a value at a cursor that has just been read as missing, or as a counter. */
MCR_INLINE void mcr_tree_write_amount(struct mcr_tree *tree, struct mcr_cursor *cursor,
                                      struct mcr_amount value)
{
    if (MCR_LIKELY(cursor->presence == MCR_COUNTER))
        mcr_node_note_change(cursor->node, mcr_leaf_stored(cursor->leaf, cursor->row), value);
    if (MCR_LIKELY(cursor->presence == MCR_COUNTER && mcr_leaf_fits_value(cursor->leaf, value)))
        mcr_leaf_set_value(cursor->leaf, cursor->row, value);
    else
        mcr_tree_reshape(tree, cursor, value);
}

MCR_INLINE void mcr_tree_write(struct mcr_tree *tree, struct mcr_cursor *cursor, int64_t value)
{
    mcr_tree_write_amount(tree, cursor, mcr_whole(value));
}

/* Adds up to MCR_ROWS_MAX keys, each of which follows every key before it. */
void mcr_tree_append(struct mcr_tree *tree, const struct mcr_table *table);

/* tree_sweep.c */

/* How far a sweep has come. The tree may change between its steps. All zeros is the start. */
struct mcr_sweep {
    unsigned depth;
    mcr_level_set_t in_twin; /* the depths at which it has come to the node's twin */
    mcr_level_t levels[MCR_TREE_LEVELS_MAX];
};

/* Moves some blocks out of draining chunks. True at the tree's end, which resets the sweep. */
bool mcr_tree_sweep(struct mcr_tree *tree, struct mcr_sweep *sweep);

/* tree_remove.c */

/* Removes the first `limit` matches, and says how many went. Big parts become garbage. */
uint64_t mcr_tree_remove(struct mcr_tree *tree, struct mcr_pattern pattern, uint64_t limit);

/* Removes the counter that has just been read at a cursor. */
void mcr_tree_remove_at(struct mcr_tree *tree, const struct mcr_cursor *cursor);

/* Frees one leaf's worth of garbage. False if there was none. */
bool mcr_tree_collect(struct mcr_tree *tree);

#endif
