#include "store/leaf_search.h"

/* How a row's key stands to another key, in sort order. */
enum relation {
    BEFORE,
    PREFIX,
    SAME,
    EXTENSION,
    AFTER
};

static enum relation relate(const struct mcr_leaf *leaf, unsigned row, struct mcr_key key)
{
    struct mcr_key shape = mcr_key_of_shape(NULL, mcr_leaf_shape(leaf, row));
    unsigned depth = shape.depth;
    for (unsigned level = leaf->first; level < depth && level < key.depth; level++) {
        if (mcr_set_has(shape.names ^ key.names, level))
            return mcr_set_has(key.names, level) ? BEFORE : AFTER;
        mcr_level_t own = mcr_leaf_level(leaf, row, level);
        if (own != key.levels[level])
            return own < key.levels[level] ? BEFORE : AFTER;
    }
    if (depth == key.depth)
        return SAME;
    return depth < key.depth ? PREFIX : EXTENSION;
}

enum mcr_presence mcr_leaf_search(const struct mcr_leaf *leaf, struct mcr_key key, unsigned *row)
{
    unsigned low = *row;
    unsigned high = leaf->count;
    /* The first row is tried first: after a search by head it is usually the one. */
    for (unsigned probe = low; low < high; probe = (low + high) / 2) {
        enum relation relation = relate(leaf, probe, key);
        if (relation == SAME) {
            *row = probe;
            return MCR_COUNTER;
        }
        if (relation < SAME)
            low = probe + 1;
        else
            high = probe;
    }
    *row = low;
    if (low < leaf->count && relate(leaf, low, key) == EXTENSION)
        return MCR_BRANCH;
    return low > 0 && relate(leaf, low - 1, key) == PREFIX ? MCR_UNDER_COUNTER : MCR_MISSING;
}

unsigned mcr_leaf_first_from(const struct mcr_leaf *leaf, mcr_level_t level)
{
    struct mcr_column column = leaf->columns[0];
    if (level <= column.base)
        return 0;
    if (level - column.base > mcr_mask(column.bits))
        return leaf->count;
    return mcr_leaf_bisect(leaf, mcr_leaf_window(leaf, (level - column.base) << column.shift));
}
