/*
 * Members in order: a B+ tree whose nodes count what lies under each child, so that a member leads
 * to its place and a place to its member. Reading may sort a page.
 */
#ifndef MCR_STORE_INDEXES_BTREE_H
#define MCR_STORE_INDEXES_BTREE_H

#include "store/indexes/sort_key.h"

/* With a collation and otherwise zeros, it is empty. Its members' names must stay in the store. */
struct mcr_btree {
    struct mcr_collation collation;
    struct mcr_btree_node *root;
    unsigned height; /* how many nodes lie above each page */
    uint64_t count;
};

/* The most that one change allocates. */
size_t mcr_btree_change_max(void);

void mcr_btree_add(struct mcr_btree *btree, const struct mcr_member *member);

/* These three take a member that is there, with that value. */
void mcr_btree_remove(struct mcr_btree *btree, const struct mcr_member *member);
void mcr_btree_change(struct mcr_btree *btree, const struct mcr_member *member,
                      struct mcr_amount value);
uint64_t mcr_btree_place(struct mcr_btree *btree, const struct mcr_member *member);

/* Makes it quick to find each of up to MCR_LOCATE_MAX members in its tree, a moment later. */
void mcr_btree_prefetch_all(struct mcr_btree *const *btrees, const struct mcr_member *members,
                            unsigned count);

/* As those of sorted.h. */
uint64_t mcr_btree_count_below(struct mcr_btree *btree, struct mcr_amount value, bool or_equal);
void mcr_btree_read(struct mcr_btree *btree, uint64_t from, size_t count,
                    struct mcr_member *members);

/* Frees the last page, if there is one, and reads no name. */
void mcr_btree_free_some(struct mcr_btree *btree);

/* Moves the blocks on the way to a place out of draining chunks. Returns the next page's place. */
uint64_t mcr_btree_sweep(struct mcr_btree *btree, uint64_t place);

#endif
