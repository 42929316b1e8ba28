/* The store as two sorted arrays, where every operation is the obvious slow one. */
#ifndef MCR_TESTS_MODEL_H
#define MCR_TESTS_MODEL_H

#include "store/naming.h"

enum {
    MODEL_CAPACITY = 40000
};

struct model_entry {
    unsigned depth;
    mcr_level_set_t names;
    mcr_level_t levels[MCR_STORAGE_LEVELS_MAX];
    int64_t value;
};

struct model_map {
    size_t count;
    struct model_entry *entries[MODEL_CAPACITY];
};

/* Its keys hold the ids of a real store, which it asks only for the texts that a span needs. */
struct model {
    const struct mcr_store *store;
    struct model_map counters;
    struct model_map deadlines;
};

struct mcr_key model_key(const struct model_entry *entry);
int model_compare(struct mcr_key a, struct mcr_key b);
bool model_matches(const struct model *model, struct mcr_pattern pattern, struct mcr_key key);

/* 0 if the key is not there. */
int64_t model_get(const struct model_map *map, struct mcr_key key);
void model_put(struct model_map *map, struct mcr_key key, int64_t value);
void model_drop(struct model_map *map, struct mcr_key key);

enum mcr_presence model_presence(const struct model *model, struct mcr_key key);
uint64_t model_remove(struct model *model, struct mcr_pattern pattern, uint64_t limit);
void model_expire(struct model *model, int64_t now);

#endif
