/* Keys. They borrow their levels. */
#ifndef MCR_STORE_KEY_H
#define MCR_STORE_KEY_H

#include <string.h>

#include "base/compiler.h"
#include "mcr_config.h"

/* A number, or the id that the store has given to a name. It is Judy's Word_t. */
typedef uint64_t mcr_level_t;
#define MCR_LEVEL_MAX UINT64_MAX

/* The expiry queue puts two levels of its own before a key. */
#define MCR_TREE_LEVELS_MAX (MCR_STORAGE_LEVELS_MAX + 2)

/* Some of a key's levels, a bit for each. The lowest bit is the first level. */
typedef uint32_t mcr_level_set_t;

/* A build with more levels than this allows only numbers in the others. */
#define MCR_NAMED_LEVELS_MAX MIN(MCR_STORAGE_LEVELS_MAX, 30)

/* The id of a name that the store does not have. No stored key has it. */
#define MCR_NO_NAME UINT32_MAX

#define MCR_NAME_SIZE_MAX 1024

/* The bytes of a name, borrowed. */
struct mcr_name {
    const char *text;
    size_t length;
};

/* Keys sort level by level: numbers ascending, then names by their ids. */
struct mcr_key {
    const mcr_level_t *levels;
    unsigned depth;
    mcr_level_set_t names; /* the levels that are names */
};

#define MCR_NO_KEY ((struct mcr_key){NULL, 0, 0})

/* A key with room for its levels, and its value. */
struct mcr_entry {
    struct mcr_key key;
    int64_t value;
    mcr_level_t levels[MCR_TREE_LEVELS_MAX];
};

/* What a tree has at a key. */
enum mcr_presence {
    MCR_MISSING,
    MCR_COUNTER,
    MCR_BRANCH,
    MCR_UNDER_COUNTER,
    MCR_STATE /* from mcr_store_read_amount alone: see kinds.h */
};

MCR_INLINE bool mcr_set_has(mcr_level_set_t set, unsigned level)
{
    return (MCR_TREE_LEVELS_MAX < 32 || level < 32) && (set >> level & 1);
}

/* The set of one level, or the empty set if no name may be that deep. */
MCR_INLINE mcr_level_set_t mcr_set_of(unsigned level)
{
    return MCR_TREE_LEVELS_MAX < 32 || level < 32 ? UINT32_C(1) << level : 0;
}

MCR_INLINE mcr_level_set_t mcr_set_of_first(unsigned count)
{
    return mcr_set_of(count) - 1;
}

/* Takes the first level out of a set that is not empty. */
MCR_INLINE unsigned mcr_set_pop(mcr_level_set_t *set)
{
    unsigned level = (unsigned)__builtin_ctz(*set);
    *set &= *set - 1;
    return level;
}

/* Orders names by their bytes, as memcmp does. */
MCR_INLINE int mcr_name_compare(struct mcr_name a, struct mcr_name b)
{
    int order = memcmp(a.text, b.text, MIN(a.length, b.length));
    return order ? order : (a.length > b.length) - (a.length < b.length);
}

MCR_INLINE bool mcr_name_equals(struct mcr_name a, struct mcr_name b)
{
    return a.length == b.length && memcmp(a.text, b.text, a.length) == 0;
}

/* The key's first `depth` levels, or all of it if it has fewer. */
MCR_INLINE struct mcr_key mcr_key_prefix(struct mcr_key key, unsigned depth)
{
    return (struct mcr_key){key.levels, MIN(key.depth, depth), key.names & mcr_set_of_first(depth)};
}

/* A key's depth and which of its levels are names, as one word. Leaves and files store it so. */
MCR_INLINE uint64_t mcr_key_shape(struct mcr_key key)
{
    return key.depth | (uint64_t)key.names << 8;
}

MCR_INLINE struct mcr_key mcr_key_of_shape(const mcr_level_t *levels, uint64_t shape)
{
    return (struct mcr_key){levels, shape & 0xff, (mcr_level_set_t)(shape >> 8)};
}

/* Whether a word from a file is the shape of a key, however deep. */
MCR_INLINE bool mcr_shape_is_sound(uint64_t shape)
{
    unsigned depth = shape & 0xff;
    return depth > 0 && shape >> 8 >> MIN(depth, (unsigned)MCR_NAMED_LEVELS_MAX) == 0;
}

/* How many leading levels two keys have in common. */
MCR_INLINE unsigned mcr_key_shared(struct mcr_key a, struct mcr_key b)
{
    unsigned shared = 0;
    while (shared < a.depth && shared < b.depth && a.levels[shared] == b.levels[shared] &&
           !mcr_set_has(a.names ^ b.names, shared))
        shared++;
    return shared;
}

/* Whether `a` sorts before `b`, with neither a prefix of the other. */
MCR_INLINE bool mcr_key_precedes(struct mcr_key a, struct mcr_key b)
{
    unsigned shared = mcr_key_shared(a, b);
    if (shared == a.depth || shared == b.depth)
        return false;
    if (mcr_set_has(a.names ^ b.names, shared))
        return mcr_set_has(b.names, shared);
    return a.levels[shared] < b.levels[shared];
}

#endif
