/* A key and what was last found at it. Users set the first two fields, and zero the version. */
#ifndef MCR_STORE_CURSOR_H
#define MCR_STORE_CURSOR_H

#include "store/key.h"

/* The most cursors that are located together. */
#define MCR_LOCATE_MAX 64

struct mcr_cursor {
    struct mcr_key key;
    /*
     * The text of each level that is a name, at that level's index; NULL if the key has the ids
     * already. With spellings, those levels start as MCR_NO_NAME and the store writes the ids in.
     */
    const struct mcr_name *spellings;
    uint64_t version;       /* of the tree when the rest was true; 0 if it never was */
    uint64_t names_dropped; /* how many names had gone when the ids were looked up */
    struct mcr_node *node;
    struct mcr_leaf *leaf; /* NULL if no leaf covers the key */
    unsigned row;
    enum mcr_presence presence;
};

#endif
