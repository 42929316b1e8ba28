/*
 * The queue of pending removals: those that have taken effect, but that the tidying has yet to
 * carry out. They are numbered from 1 as they begin, and are carried out in that order.
 */
#ifndef MCR_STORE_PENDING_H
#define MCR_STORE_PENDING_H

#include "base/queue.h"
#include "store/tree.h"

struct mcr_store;

struct mcr_pending {
    struct mcr_pending *next;
    LIST_ENTRY(mcr_pending) by_stem;
    struct mcr_store *store;
    uint64_t number;
    size_t size;
    uint64_t limit; /* so far it has taken this many counters, less `removal.left` */
    struct mcr_removal removal;
    struct mcr_entry last; /* it covers no key after this one; MCR_NO_KEY if there is no such end */

    /* What the removal's pattern borrows. */
    mcr_level_t levels[2 * MCR_STORAGE_LEVELS_MAX];
    struct mcr_name bounds[2 * MCR_STORAGE_LEVELS_MAX];
    char texts[];
};

/* All zeros is empty. A pattern's stem is the single numbers and names that it starts with. */
struct mcr_pending_queue {
    struct mcr_pending *oldest;
    struct mcr_pending *newest; /* stale while there is no oldest */
    uint64_t last_number;
    unsigned longest_stem;
    LIST_HEAD(mcr_stem_list, mcr_pending) by_stem[256]; /* indexed by a hash */
};

/*
 * Queues a copy of a removal that began with that limit. False if its pattern has a name that the
 * store lacks, and so matches nothing.
 */
bool mcr_pending_add(struct mcr_store *store, const struct mcr_removal *removal, uint64_t limit);

void mcr_pending_drop_oldest(struct mcr_store *store);

/* Two patterns meet if some key could fit both, as far as the shorter one goes. */
bool mcr_pending_meets(const struct mcr_pending *pending, struct mcr_pattern pattern);

typedef bool mcr_pending_test(const struct mcr_pending *pending, void *context);

/* Whether a pending removal meets the pattern and passes the test, if one is given. */
bool mcr_pending_any(const struct mcr_store *store, struct mcr_pattern pattern,
                     mcr_pending_test *test, void *context);

/*
 * The depth of the shortest pattern that matches the key, among the pending removals with a number
 * above `after_number`. It is more than the key's depth if none does.
 */
unsigned mcr_pending_matching_depth(const struct mcr_store *store, struct mcr_key key,
                                    uint64_t after_number);

#endif
