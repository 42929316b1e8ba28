/* Key shapes: each gives every index from 0 up a key of its own. */
#ifndef LOAD_SHAPE_H
#define LOAD_SHAPE_H

#include <stdbool.h>
#include <stdint.h>

enum {
    KEY_LEVELS_MAX = 16,
    KEY_NAME_MAX = 40 /* with its closing zero */
};

struct key {
    uint64_t identity; /* the key packed into one number, for a server that stores hashes */
    int depth;
    uint64_t levels[KEY_LEVELS_MAX];   /* for a name, a number that can stand in for it */
    const char *names[KEY_LEVELS_MAX]; /* NULL for a number */
    bool is_text;                      /* it has a name, so Redis gets it with colons */
    bool has_field;                    /* its last level is a field of a hash */
    char spelled[KEY_LEVELS_MAX][KEY_NAME_MAX];
};

typedef void shape_fn(uint64_t index, struct key *key);

/* NULL if there is no such shape. */
shape_fn *shape_find(const char *name);

#endif
