/*
 * Adding keys. A leaf that is full, or has outliers, splits by range. It bursts into a node once it
 * is one branch.
 */
#include <assert.h>

#include "store/leaf_outliers.h"
#include "store/tree.h"

static struct mcr_table scratch;

/* The level above `low` and up to `high` with the most low zeros. It keeps columns narrow. */
static mcr_level_t roundest_between(mcr_level_t low, mcr_level_t high)
{
    return high & ~(mcr_mask(mcr_bit_width(low ^ high)) >> 1);
}

/* The end of the rows from `from` on that have the same kind of level at that depth. */
static unsigned end_of_kind(const struct mcr_table *table, unsigned depth, unsigned from,
                            unsigned to)
{
    while (mcr_table_has_name(table, to - 1, depth) != mcr_table_has_name(table, from, depth))
        to--;
    return to;
}

static const struct mcr_tree *tree_of(const struct mcr_node *node)
{
    while (node->parent)
        node = node->parent;
    return (const struct mcr_tree *)node; /* which starts with its root */
}

static struct mcr_share share_of_rows(const struct mcr_node *node, const struct mcr_table *table,
                                      unsigned from, unsigned to)
{
    struct mcr_share share = {.count = to - from};
    mcr_level_t mark = mcr_tree_sketch_mark(tree_of(node));
    for (unsigned row = from; row < to; row++)
        share.total.whole += table->values[row];
    for (unsigned row = from; table->has_fractions && row < to; row++) {
        struct mcr_amount stored = mcr_table_amount(table, row);
        share.total.whole -= stored.whole;
        mcr_total_add(&share.total, mcr_untagged(stored));
        share.has_state |= mcr_is_tag(stored.fraction);
    }
    for (unsigned row = from; mark != MCR_NO_NAME && row < to; row++) {
        unsigned depth = mcr_key_of_shape(NULL, table->shapes[row]).depth;
        share.has_state |= depth > 2 && mcr_table_has_name(table, row, depth - 2) &&
                           table->levels[depth - 2][row] == mark;
    }
    return share;
}

static struct mcr_share share_of_one(const struct mcr_tree *tree, struct mcr_key key,
                                     struct mcr_amount value)
{
    bool is_word = mcr_may_be_word(key) && key.levels[key.depth - 2] == mcr_tree_sketch_mark(tree);
    return (struct mcr_share){1, mcr_total_of(mcr_untagged(value)),
                              is_word || mcr_is_tag(value.fraction)};
}

/* For a new node, whose ancestors have those rows already. */
static void start_with(struct mcr_node *node, const struct mcr_table *table, unsigned from,
                       unsigned to)
{
    struct mcr_share share = share_of_rows(node, table, from, to);
    node->count = share.count;
    node->total = share.total;
    node->may_hold_state = share.has_state;
}

static void place(struct mcr_node *node, mcr_level_t start, const struct mcr_table *table,
                  unsigned from, unsigned to);

/* Makes a node for rows that all have one level in the parent. */
static void burst(struct mcr_node *parent, const struct mcr_table *table, unsigned from,
                  unsigned to)
{
    unsigned depth = parent->depth + 1U;
    struct mcr_node *node = mcr_node_create(parent, table->levels[parent->depth][from],
                                            mcr_table_has_name(table, from, depth));
    start_with(node, table, from, to);
    int64_t latest = 0;
    for (unsigned row = from; row < to; row++)
        latest = MAX(latest, table->values[row]);
    node->latest = latest;
    unsigned middle = end_of_kind(table, depth, from, to);
    place(node, 0, table, from, middle);
    if (middle < to) {
        struct mcr_node *twin = mcr_node_make_half(node, true);
        start_with(twin, table, middle, to);
        place(twin, 0, table, middle, to);
    }
}

/*
 * A leaf of the rows, or NULL if they are too many or would waste its room. In the last case
 * `*outlier` is the row to part from the others.
 */
static struct mcr_leaf *try_to_pack(const struct mcr_node *node, const struct mcr_table *table,
                                    unsigned from, unsigned to, unsigned spare_rows,
                                    unsigned *outlier)
{
    if (to - from > MCR_ROWS_MAX)
        return NULL;
    struct mcr_leaf *leaf = mcr_leaf_pack(table, from, to, node->depth, spare_rows);
    enum mcr_outliers outliers = mcr_leaf_find_outliers(leaf, table, from, outlier);
    leaf->may_have_outliers = outliers == MCR_OUTLIERS_MAY_STAY;
    if (outliers != MCR_OUTLIERS_MUST_GO)
        return leaf;
    mcr_leaf_free(leaf);
    return NULL;
}

/* Places rows that do not make one leaf, as a node or in two parts. */
static void divide(struct mcr_node *node, mcr_level_t start, const struct mcr_table *table,
                   unsigned from, unsigned to, unsigned outlier)
{
    const mcr_level_t *levels = table->levels[node->depth];
    if (levels[from] == levels[to - 1]) {
        burst(node, table, from, to);
        return;
    }
    mcr_level_t split = to - from > MCR_ROWS_MAX ? roundest_between(levels[from], levels[to - 1])
                                                 : MAX(levels[outlier], levels[from] + 1);
    unsigned middle = from;
    while (levels[middle] < split)
        middle++;
    place(node, start, table, from, middle);
    place(node, split, table, middle, to);
}

/* Hangs rows from a node, at `start` and beyond, where it has no children. */
static void place(struct mcr_node *node, mcr_level_t start, const struct mcr_table *table,
                  unsigned from, unsigned to)
{
    unsigned outlier = from;
    struct mcr_leaf *leaf = try_to_pack(node, table, from, to, 1, &outlier);
    if (leaf)
        mcr_node_attach(node, start, mcr_leaf_child(leaf));
    else
        divide(node, start, table, from, to, outlier);
}

/* Replaces the leaf that covers `level` with the rows of the scratch table. */
static void repack(struct mcr_node *node, mcr_level_t level)
{
    unsigned outlier = 0;
    struct mcr_leaf *leaf = try_to_pack(node, &scratch, 0, scratch.count,
                                        mcr_leaf_spare_rows(scratch.count) / 2, &outlier);
    if (leaf) {
        mcr_node_replace(node, level, leaf);
        return;
    }
    mcr_leaf_free(mcr_child_leaf(mcr_node_floor(node, &level)));
    mcr_node_detach(node, level);
    divide(node, level, &scratch, 0, scratch.count, outlier);
}

/* Stretches the next leaf down over the gap that `level` lies in. NULL if no leaf comes next. */
static struct mcr_leaf *cover_gap(struct mcr_node *node, mcr_level_t level, mcr_level_t *gap)
{
    *gap = level;
    *gap = mcr_node_floor(node, gap) ? *gap + 1 : 0;
    mcr_child_t next = mcr_node_next(node, &level);
    if (!next || mcr_child_is_node(next))
        return NULL;
    mcr_node_attach(node, *gap, next);
    mcr_node_detach(node, level);
    return mcr_child_leaf(next);
}

static void insert(const struct mcr_tree *tree, struct mcr_cursor *cursor, struct mcr_amount value)
{
    struct mcr_node *node =
        mcr_node_make_half(cursor->node, mcr_set_has(cursor->key.names, cursor->node->depth));
    mcr_level_t level = cursor->key.levels[node->depth];
    mcr_level_t gap = 0;
    struct mcr_leaf *leaf = cursor->leaf ? cursor->leaf : cover_gap(node, level, &gap);
    unsigned row = cursor->leaf ? cursor->row : 0;
    mcr_node_gain(node, share_of_one(tree, cursor->key, value));

    bool needs_review = leaf && leaf->may_have_outliers && leaf->count == leaf->capacity;
    if (leaf && !needs_review && mcr_leaf_accepts(leaf, cursor->key, value)) {
        struct mcr_leaf *grown = mcr_leaf_insert(leaf, row, cursor->key, value);
        if (grown != leaf)
            mcr_node_replace(node, level, grown);
        return;
    }
    mcr_table_clear(&scratch);
    if (leaf)
        mcr_leaf_unpack(leaf, &scratch);
    mcr_table_insert(&scratch, row, cursor->key, 0);
    mcr_table_set_amount(&scratch, row, value);
    if (leaf)
        repack(node, level);
    else
        place(node, gap, &scratch, 0, 1);
}

void mcr_tree_count_change(struct mcr_tree *tree, const struct mcr_leaf *leaf)
{
    struct mcr_write_run *run = tree->writes;
    if (run && run->end != tree->changes)
        run->start = tree->changes;
    tree->changes++;
    if (!run || !leaf)
        return;
    run->end = tree->changes;
    if (run->names_ever != mcr_tree_names_ever(tree))
        run->named_at = run->end;
    run->names_ever = mcr_tree_names_ever(tree);
    *mcr_write_stamp(run, leaf) = (uint16_t)run->end;
}

void mcr_tree_reshape(struct mcr_tree *tree, struct mcr_cursor *cursor, struct mcr_amount value)
{
    assert(cursor->version == tree->changes + 1);
    assert(cursor->presence == MCR_MISSING || cursor->presence == MCR_COUNTER);
    /* A write outside any leaf may stretch one that the cursor does not know. */
    mcr_tree_count_change(tree, cursor->leaf);
    if (cursor->presence == MCR_MISSING) {
        tree->deepest = MAX(tree->deepest, cursor->key.depth);
        insert(tree, cursor, value);
        return;
    }
    mcr_table_clear(&scratch);
    mcr_leaf_unpack(cursor->leaf, &scratch);
    mcr_table_set_amount(&scratch, cursor->row, value);
    repack(cursor->node, cursor->key.levels[cursor->node->depth]);
}

/* The deepest node on the tree's right edge that the row `from` belongs under. Cuts `*to` to it. */
static struct mcr_node *last_node_for(struct mcr_node *node, const struct mcr_table *table,
                                      unsigned from, unsigned *to)
{
    for (;;) {
        *to = end_of_kind(table, node->depth, from, *to);
        node = mcr_node_make_half(node, mcr_table_has_name(table, from, node->depth));
        const mcr_level_t *levels = table->levels[node->depth];
        mcr_level_t start = MCR_LEVEL_MAX;
        mcr_child_t last = mcr_node_floor(node, &start);
        if (!mcr_child_is_node(last) || start != levels[from])
            return node;
        node = mcr_child_node(last);
        while (levels[*to - 1] != start)
            --*to;
    }
}

static void append_to(struct mcr_node *node, const struct mcr_table *table, unsigned from,
                      unsigned to)
{
    mcr_level_t level = table->levels[node->depth][from];
    mcr_level_t last_level = MCR_LEVEL_MAX;
    mcr_child_t last = mcr_node_floor(node, &last_level);
    mcr_node_gain(node, share_of_rows(node, table, from, to));
    if (last && !mcr_child_is_node(last)) {
        struct mcr_leaf *leaf = mcr_child_leaf(last);
        last_level = mcr_leaf_level(leaf, leaf->count - 1U, node->depth);
        if (last_level == level || leaf->count + to - from <= MCR_ROWS_MAX / 4) {
            mcr_table_clear(&scratch);
            mcr_leaf_unpack(leaf, &scratch);
            mcr_table_copy(&scratch, table, from, to);
            repack(node, level);
            return;
        }
    }
    place(node, last ? roundest_between(last_level, level) : 0, table, from, to);
}

void mcr_tree_append(struct mcr_tree *tree, const struct mcr_table *table)
{
    assert(table->count <= MCR_ROWS_MAX);
    tree->changes++;
    tree->deepest = MAX(tree->deepest, table->width);
    for (unsigned from = 0; from < table->count;) {
        unsigned to = table->count;
        struct mcr_node *node = last_node_for(&tree->root, table, from, &to);
        append_to(node, table, from, to);
        from = to;
    }
}
