/* Exact totals by level, in a hash table. All zeros is an empty one. */
#ifndef MCR_EXEC_QUERY_GROUPS_H
#define MCR_EXEC_QUERY_GROUPS_H

#include "store/amount.h"
#include "store/key.h"

struct mcr_group {
    mcr_level_t level;
    int64_t total; /* the whole part, modulo 2^64 */
    uint64_t fraction;
    int32_t carries; /* the exact whole part is this many times 2^64 more */
    bool is_name;
    bool used;
};

struct mcr_groups {
    struct mcr_group *slots;
    size_t capacity;
    size_t count;
    uint64_t seed;
};

MCR_INLINE void mcr_group_add(struct mcr_group *group, int64_t value)
{
    if (__builtin_add_overflow(group->total, value, &group->total))
        group->carries += value < 0 ? -1 : 1;
}

MCR_INLINE void mcr_group_add_fraction(struct mcr_group *group, uint64_t fraction)
{
    bool carries = group->fraction + fraction >= MCR_ONE;
    group->fraction += fraction - (carries ? MCR_ONE : 0);
    mcr_group_add(group, carries);
}

MCR_INLINE struct mcr_total mcr_group_total(const struct mcr_group *group)
{
    return (struct mcr_total){(mcr_wide_t)group->carries * ((mcr_wide_t)1 << 64) + group->total,
                              group->fraction};
}

MCR_INLINE void mcr_group_add_total(struct mcr_group *group, struct mcr_total total)
{
    mcr_total_join(&total, mcr_group_total(group));
    group->total = (int64_t)total.whole;
    group->fraction = total.fraction;
    group->carries = (int32_t)((total.whole - group->total) >> 64);
}

/* The group's level as a key of its own. */
MCR_INLINE struct mcr_key mcr_group_key(const struct mcr_group *group)
{
    return (struct mcr_key){&group->level, 1, group->is_name};
}

/* Zeros for a query's own use, or NULL. A big block goes straight back to the kernel. */
void *mcr_query_memory(size_t size);
void mcr_query_memory_free(void *memory, size_t size);

/* Makes room for that many more groups. */
MCR_CHECKED bool mcr_groups_reserve(struct mcr_groups *groups, size_t more);

/* The group of a level, which starts at 0. It stays in its place until more room is reserved. */
struct mcr_group *mcr_groups_get(struct mcr_groups *groups, mcr_level_t level, bool is_name);

/* Adds up to MCR_ROWS_MAX values, each to the group of its level. `fractions` may be NULL. */
void mcr_groups_add(struct mcr_groups *groups, const mcr_level_t *levels, bool are_names,
                    const int64_t *values, const uint64_t *fractions, unsigned count);

/* Moves the `count` groups to the start of the slots. It is no hash table afterwards. */
void mcr_groups_gather(struct mcr_groups *groups);

void mcr_groups_free(struct mcr_groups *groups);

#endif
