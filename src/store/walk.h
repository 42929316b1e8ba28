/* The one traversal of a tree: in key order, seeking into ranges, skipping what cannot match. */
#ifndef MCR_STORE_WALK_H
#define MCR_STORE_WALK_H

#include "store/rows.h"
#include "store/tree.h"

/* A callback may remove the child that it is given, or merge it into an earlier one. */
struct mcr_walk {
    struct mcr_pattern pattern;
    struct mcr_key after; /* only keys greater than this */
    mcr_visitor *visit;
    /*
     * If set, a node at that depth or deeper whose keys all match is visited as a whole, with no
     * rows, unless it may hold state.
     */
    unsigned totals_from;
    /* If set, is offered each node whose keys all match. True means that it dealt with them. */
    bool (*take_node)(void *context, struct mcr_node *node);
    /* If set, is called when the walk has been through a node other than the root. */
    void (*leave_node)(void *context, struct mcr_node *node);
    void *context;
};

/* False if the visitor ended it. */
bool mcr_walk(struct mcr_tree *tree, const struct mcr_walk *walk);

/* Sets `entry` to a key after which a later walk goes on from these rows. */
void mcr_walk_reached(const struct mcr_rows *rows, struct mcr_entry *entry);

/* Moves `entry` to the first match after its key, which may be MCR_NO_KEY. False if none. */
bool mcr_walk_next(struct mcr_tree *tree, struct mcr_pattern pattern, struct mcr_entry *entry);

#endif
