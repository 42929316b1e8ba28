/* The marks of the branches that are kept in order. One may lie under another, as deadlines do. */
#ifndef MCR_STORE_INDEXES_ORDERS_H
#define MCR_STORE_INDEXES_ORDERS_H

#include "store/indexes/index.h"

struct mcr_orders {
    unsigned deepest; /* no deeper branch has ever had one */
    struct mcr_indexes indexes;
    struct mcr_tree by_depth[MCR_STORAGE_LEVELS_MAX]; /* key to enum mcr_order; depth 1 is first */
};

void mcr_orders_init(struct mcr_orders *orders, struct mcr_tree *counters);

uint64_t mcr_orders_count(const struct mcr_orders *orders);
enum mcr_order mcr_orders_get(struct mcr_orders *orders, struct mcr_key key);

/* For a branch that is gone. It need not have had a mark. */
void mcr_orders_remove(struct mcr_orders *orders, struct mcr_key key);

/* Gives a node its index if its branch is marked, and has outgrown a leaf. */
void mcr_orders_review(struct mcr_orders *orders, struct mcr_node *node);

/* Frees a little of what was removed. False if there was nothing. */
bool mcr_orders_collect(struct mcr_orders *orders);
bool mcr_orders_are_tidy(const struct mcr_orders *orders);

#endif
