/* Key shapes: each gives every index from 0 up a key of its own. */
#ifndef LOAD_SHAPE_H
#define LOAD_SHAPE_H

#include <stdint.h>

enum {
    KEY_LEVELS_MAX = 16
};

struct key {
    uint64_t identity; /* the key packed into one number, for a server that stores hashes */
    int depth;
    uint64_t levels[KEY_LEVELS_MAX];
};

typedef void shape_fn(uint64_t index, struct key *key);

/* NULL if there is no such shape. */
shape_fn *shape_find(const char *name);

#endif
