/*
 * The counters directly under a branch, in order of value. Here they are its members.
 *
 * A branch is marked as indexed or as a sorted set, and keeps the mark for as long as it lasts.
 * Only the mark is stored. Members are written and removed as any counter is, and the order
 * follows.
 */
#ifndef MCR_STORE_INDEXES_SORTED_H
#define MCR_STORE_INDEXES_SORTED_H

#include "store/store.h"

/* How a branch orders the members that have equal values. The numbers are stored in files. */
enum mcr_order {
    MCR_UNORDERED,
    MCR_INDEXED,    /* numbers ascending, then names by their bytes */
    MCR_SORTED_SET, /* by the bytes of a number's digits or of a name, as Redis spells a field */
};

/* The key's ids are resolved. Anything but a marked branch is MCR_UNORDERED. */
enum mcr_order mcr_store_order(struct mcr_store *store, struct mcr_key key);

/* The key is a branch. Requests use mcr_write_order. */
void mcr_store_set_order(struct mcr_store *store, struct mcr_key key, enum mcr_order order);

/* Builds the rest of a sorted set's index now, which its next read would otherwise have to do. */
void mcr_store_finish_index(struct mcr_store *store, struct mcr_key key);

/* Visits every marked branch, with its order as its value. False if the visitor ended it. */
bool mcr_store_scan_orders(struct mcr_store *store, mcr_visitor *visit, void *context);

struct mcr_member {
    struct mcr_amount value;
    mcr_level_t level; /* a number, or a name's id */
    bool is_name;
};

/* A counter as a member of the branch that it is in. */
MCR_INLINE struct mcr_member mcr_member_of(struct mcr_key key, struct mcr_amount value)
{
    unsigned last = key.depth - 1;
    return (struct mcr_member){value, key.levels[last], mcr_set_has(key.names, last)};
}

/*
 * A marked branch's members, the lowest first. Places count from 0. It is valid until the store
 * changes or another is opened.
 */
struct mcr_sorted {
    uint64_t count;
    struct mcr_btree *btree;
};

/* Quick, unless the branch's index must first be built. False if there is no memory for that. */
MCR_CHECKED bool mcr_sorted_open(struct mcr_store *store, struct mcr_key branch,
                                 struct mcr_sorted *sorted);

struct mcr_indexed {
    struct mcr_sorted sorted;
    bool has_native_ties; /* its order is that of MCR_INDEXED */
};

/* False unless the branch has an index that is built, and no counter but its members. */
MCR_CHECKED bool mcr_sorted_find_index(struct mcr_store *store, struct mcr_key branch,
                                       struct mcr_indexed *found);

/* How many members are below a value, or with `or_equal` not above it. */
uint64_t mcr_sorted_count_below(const struct mcr_sorted *sorted, struct mcr_amount value,
                                bool or_equal);

/* The place of a member that is there, with that value. */
uint64_t mcr_sorted_place(const struct mcr_sorted *sorted, struct mcr_member member);

/* Makes that quick for the members among some cursors that have just been located. */
void mcr_sorted_prefetch_places(struct mcr_cursor *const *cursors, unsigned count);

/* Copies the members from a place on, which must all be there, and prefetches their names. */
void mcr_sorted_read(const struct mcr_sorted *sorted, uint64_t from, size_t count,
                     struct mcr_member *members);

#endif
