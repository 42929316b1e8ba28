/* Keys and patterns. Both borrow their levels. */
#ifndef MCR_STORE_KEY_H
#define MCR_STORE_KEY_H

#include "base/compiler.h"
#include "mcr_config.h"

/* Judy's Word_t. */
typedef uint64_t mcr_level_t;
#define MCR_LEVEL_MAX UINT64_MAX

/* The expiry queue puts two levels of its own before a key. */
#define MCR_TREE_LEVELS_MAX (MCR_STORAGE_LEVELS_MAX + 2)

struct mcr_key {
    const mcr_level_t *levels;
    unsigned depth;
};

/* Matches the keys of at least `depth` levels that begin with levels from low[i] to high[i]. */
struct mcr_pattern {
    const mcr_level_t *low;
    const mcr_level_t *high;
    unsigned depth;
};

#define MCR_NO_KEY ((struct mcr_key){NULL, 0})
#define MCR_EVERY_KEY ((struct mcr_pattern){NULL, NULL, 0})

/* What a tree has at a key. */
enum mcr_presence {
    MCR_MISSING,
    MCR_COUNTER,
    MCR_BRANCH,
    MCR_UNDER_COUNTER
};

/* The key itself, or everything under it. */
MCR_INLINE struct mcr_pattern mcr_key_pattern(struct mcr_key key)
{
    return (struct mcr_pattern){key.levels, key.levels, key.depth};
}

/* How many leading levels two keys have in common. */
MCR_INLINE unsigned mcr_key_shared(struct mcr_key a, struct mcr_key b)
{
    unsigned shared = 0;
    while (shared < a.depth && shared < b.depth && a.levels[shared] == b.levels[shared])
        shared++;
    return shared;
}

/* Whether `a` sorts before `b`, with neither a prefix of the other. */
MCR_INLINE bool mcr_key_precedes(struct mcr_key a, struct mcr_key b)
{
    unsigned shared = mcr_key_shared(a, b);
    return shared < a.depth && shared < b.depth && a.levels[shared] < b.levels[shared];
}

#endif
