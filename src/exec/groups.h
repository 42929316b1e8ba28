/* Exact totals by level, for `group` and `top`. All zeros is an empty set. */
#ifndef MCR_EXEC_GROUPS_H
#define MCR_EXEC_GROUPS_H

#include "store/key.h"

struct mcr_group {
    mcr_level_t level;
    int64_t total;   /* modulo 2^64 */
    int32_t carries; /* the exact total is this many times 2^64 more */
    bool used;
};

struct mcr_groups {
    struct mcr_group *slots; /* a hash table until it is sorted */
    size_t capacity;
    size_t count;
    uint64_t seed;
};

/* Makes room for that many more groups. */
MCR_CHECKED bool mcr_groups_reserve(struct mcr_groups *groups, size_t more);

/* Adds up to MCR_ROWS_MAX values, each to the group of its level. */
void mcr_groups_add(struct mcr_groups *groups, const mcr_level_t *levels, const int64_t *values,
                    unsigned count);

/* Adds values that all have one level. */
void mcr_groups_add_run(struct mcr_groups *groups, mcr_level_t level, const int64_t *values,
                        unsigned count);

/* Each leaves `count` groups in order at the start of the slots. */
void mcr_groups_sort_by_level(struct mcr_groups *groups);
void mcr_groups_keep_largest(struct mcr_groups *groups, size_t limit);

void mcr_groups_free(struct mcr_groups *groups);

#endif
