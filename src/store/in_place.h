/* The commonest write, with no call: a whole counter that has been located gets another value. */
#ifndef MCR_STORE_IN_PLACE_H
#define MCR_STORE_IN_PLACE_H

#include "store/kinds.h"
#include "store/store.h"
#include "store/tree.h"

/* A store starts with its tree of counters. */
MCR_INLINE struct mcr_tree *mcr_store_counters(struct mcr_store *store)
{
    return (struct mcr_tree *)store;
}

/* False says nothing about the key, which must then be read in the usual way. */
MCR_CHECKED MCR_INLINE bool mcr_store_read_in_place(struct mcr_store *store,
                                                    const struct mcr_cursor *cursor, int64_t *value)
{
    if (cursor->version != mcr_store_counters(store)->changes + 1 ||
        cursor->presence != MCR_COUNTER || cursor->leaf->places > 0 || mcr_is_at_word(cursor))
        return false;
    *value = mcr_leaf_value(cursor->leaf, cursor->row);
    return true;
}

/* For a cursor that has just been read so, as `old`. On false, nothing has changed. */
MCR_CHECKED MCR_INLINE bool mcr_store_write_in_place(const struct mcr_cursor *cursor, int64_t old,
                                                     int64_t value)
{
    if (cursor->node->has_index || !mcr_leaf_fits_value(cursor->leaf, mcr_whole(value)))
        return false;
    mcr_leaf_set_value(cursor->leaf, cursor->row, mcr_whole(value));
    mcr_node_note_change(cursor->node, mcr_whole(old), mcr_whole(value));
    return true;
}

#endif
