/* A key and what was last found at it. Users set the key, and leave the rest to the store. */
#ifndef MCR_STORE_CURSOR_H
#define MCR_STORE_CURSOR_H

#include "store/key.h"

/* The most cursors that are located together. */
#define MCR_LOCATE_MAX 64

struct mcr_cursor {
    struct mcr_key key;
    uint64_t version; /* of the tree when the rest was true; 0 if it never was */
    struct mcr_node *node;
    struct mcr_leaf *leaf; /* NULL if no leaf covers the key */
    unsigned row;
    enum mcr_presence presence;
};

#endif
