/*
 * A page of a B+ tree: some neighbouring members, packed as the rows of a leaf.
 *
 * Finding a new member's place among its ties would read half a dozen names, each from anywhere in
 * memory. So it is put at the end, and the page is sorted only when it is read or split.
 */
#ifndef MCR_STORE_INDEXES_PAGE_H
#define MCR_STORE_INDEXES_PAGE_H

#include "store/indexes/sort_key.h"

#define MCR_PAGE_ROWS 128

/* The most bytes that a page takes. Its keys have a level that is always 0, and the member's. */
#define MCR_PAGE_SIZE_MAX mcr_leaf_size_max(MCR_PAGE_ROWS, 2)

struct mcr_page {
    struct mcr_leaf *leaf;
    unsigned sorted; /* so many of its first rows are in order */
};

struct mcr_page mcr_page_new(const struct mcr_member *member);

/* The page must not be full. */
void mcr_page_add(struct mcr_page *page, const struct mcr_member *member);
void mcr_page_remove(struct mcr_page *page, const struct mcr_member *member);

void mcr_page_sort(struct mcr_page *page, const struct mcr_collation *collation);

/* Takes the upper half out of a sorted page. */
struct mcr_page mcr_page_split(struct mcr_page *page);

/* Adds the rows of the next page, and frees that. */
void mcr_page_merge(struct mcr_page *page, struct mcr_page next);

/* The row of a member that is there. */
unsigned mcr_page_find(const struct mcr_page *page, const struct mcr_member *member);

/* Among the rows that are in order. */
unsigned mcr_page_count_below(const struct mcr_page *page, struct mcr_amount value, bool or_equal);

MCR_INLINE struct mcr_member mcr_page_member(const struct mcr_page *page, unsigned row)
{
    const struct mcr_leaf *leaf = page->leaf;
    bool is_name = mcr_key_of_shape(NULL, mcr_leaf_shape(leaf, row)).names != 0;
    return (struct mcr_member){mcr_leaf_amount(leaf, row), mcr_leaf_level(leaf, row, 1), is_name};
}

#endif
