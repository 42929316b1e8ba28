/*
 * A leaf's rows are all as wide as its widest, so one long key or one huge value among many small
 * ones makes each of them pay. Such a row, an outlier, is better off in a leaf of its own.
 */
#ifndef MCR_STORE_LEAF_OUTLIERS_H
#define MCR_STORE_LEAF_OUTLIERS_H

#include "store/leaf.h"

/* About what a leaf costs beside its own block, in the heap and in its node, and what a node does.
 */
#define MCR_LEAF_UPKEEP 48
#define MCR_NODE_UPKEEP 216

enum mcr_outliers {
    MCR_NO_OUTLIERS,
    MCR_OUTLIERS_MAY_STAY, /* for now: look again when the leaf has grown */
    MCR_OUTLIERS_MUST_GO
};

/*
 * Judges a leaf that was just packed from the table's rows, starting at `from`. If its outliers
 * must go, `*row` is one of them in the table.
 */
enum mcr_outliers mcr_leaf_find_outliers(const struct mcr_leaf *leaf, const struct mcr_table *table,
                                         unsigned from, unsigned *row);

#endif
