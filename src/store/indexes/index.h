/*
 * The index of a marked branch. It is only a cache, and hangs from the branch's node: a branch that
 * fits one leaf has none. It is built in short steps, in the order of the keys, and meanwhile
 * follows the changes to the members that it has come to.
 */
#ifndef MCR_STORE_INDEXES_INDEX_H
#define MCR_STORE_INDEXES_INDEX_H

#include "store/indexes/btree.h"
#include "store/tree.h"

enum mcr_index_state {
    MCR_INDEX_BUILDING,
    MCR_INDEX_BUILT,
    MCR_INDEX_DROPPED,
    MCR_INDEX_STATES
};

/* All the indexes of one tree of counters. With that tree and otherwise zeros, there are none. */
struct mcr_indexes {
    struct mcr_tree *counters;
    struct mcr_index *by_state[MCR_INDEX_STATES]; /* the first of each list */
    size_t reserved;         /* for the present request; building leaves that much */
    struct mcr_index *swept; /* the built one that the sweep is in */
    uint64_t swept_place;
};

struct mcr_index {
    struct mcr_btree btree;
    uint64_t unlike_native; /* how many members of a sorted set `top` might put elsewhere */
    enum mcr_index_state state;
    unsigned depth;           /* of the branch */
    struct mcr_entry reached; /* the branch's key, and then the last key that building has passed */
    struct mcr_indexes *owner;
    struct mcr_index *previous;
    struct mcr_index *next;
};

/* Gives a branch's node an index, unless there is no memory. A small one is built at once. */
void mcr_index_start(struct mcr_indexes *indexes, struct mcr_node *node, enum mcr_order order);

/* Builds the rest of a node's index, or drops it for lack of memory. */
void mcr_index_finish(struct mcr_node *node);

/* Takes a node's index away, if it has one. The tidying frees it. */
void mcr_index_drop(struct mcr_node *node);

/* This and the next come before a change in either half of a node that has an index. */
void mcr_index_note_write(const struct mcr_cursor *cursor, struct mcr_amount value);

/*
 * Once one removal has taken a large part of a native index, that is built again in the background,
 * and queries scan meanwhile. A sorted set cannot be read without its index, so it follows to the
 * end.
 */
void mcr_index_note_removal(const struct mcr_rows *rows, uint64_t taken_before);

/* Each takes a short step, and is false if none was due. Building needs a tree with no garbage. */
bool mcr_indexes_build(struct mcr_indexes *indexes);
bool mcr_indexes_collect(struct mcr_indexes *indexes);

/* Moves some blocks out of draining chunks. True at the end, which resets the sweep. */
bool mcr_indexes_sweep(struct mcr_indexes *indexes);

#endif
