/* Steps through a node's children, and has memory bring those that follow before they are read. */
#ifndef MCR_STORE_LOOKAHEAD_H
#define MCR_STORE_LOOKAHEAD_H

#include "store/node.h"

#define MCR_LOOKAHEAD_MAX 32U

struct mcr_lookahead {
    const struct mcr_node *node;
    mcr_level_t high;
    bool is_at_end;
    unsigned found;   /* children in the arrays */
    unsigned fetched; /* of those, how many have been prefetched whole */
    unsigned taken;   /* of those, how many have been handed over */
    mcr_level_t starts[MCR_LOOKAHEAD_MAX];
    mcr_child_t children[MCR_LOOKAHEAD_MAX];
};

/* From `first`, which is the child at `start`, to the last that starts at or before `high`. */
void mcr_lookahead_begin(struct mcr_lookahead *ahead, const struct mcr_node *node,
                         mcr_child_t first, mcr_level_t start, mcr_level_t high);

/*
 * The next child, or NULL. `*start` is that of the last one, and becomes its own. It looks no more
 * than `reach` children beyond it, and with 0 it prefetches nothing.
 */
mcr_child_t mcr_lookahead_next(struct mcr_lookahead *ahead, size_t reach, mcr_level_t *start);

/* The node may have changed, so the children that follow must be looked up again. */
void mcr_lookahead_forget(struct mcr_lookahead *ahead);

#endif
