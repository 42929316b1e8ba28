/* Patterns. They borrow their levels and their names. */
#ifndef MCR_STORE_PATTERN_H
#define MCR_STORE_PATTERN_H

#include "store/key.h"

/*
 * Matches the keys of at least `depth` levels whose first levels each fit. Level i is one of:
 *
 *   a range of numbers  low[i] to high[i]
 *   a star              in `stars`; low[i] is 0 and high[i] is MCR_LEVEL_MAX
 *   one name            in `names`; low[i] and high[i] are its id
 *   a span of names     in `names`; low[i] is 0 and high[i] is MCR_LEVEL_MAX. It runs from
 *                       bounds[i] to bounds[bounds_depth + i] by their bytes, or, if that has no
 *                       text, holds the names that start with bounds[i]
 */
struct mcr_pattern {
    const mcr_level_t *low;
    const mcr_level_t *high;
    const struct mcr_name *bounds;
    uint16_t depth;
    uint16_t bounds_depth; /* the depth that `bounds` was laid out for */
    mcr_level_set_t names;
    mcr_level_set_t stars;
    bool hides_state; /* no bucket and no word of a sketch matches */
};

#define MCR_EVERY_KEY ((struct mcr_pattern){0})

/* The key itself, or everything under it. */
MCR_INLINE struct mcr_pattern mcr_key_pattern(struct mcr_key key)
{
    return (struct mcr_pattern){
        .low = key.levels, .high = key.levels, .depth = (uint16_t)key.depth, .names = key.names};
}

/* The key that a pattern of single levels spells. */
MCR_INLINE struct mcr_key mcr_pattern_key(struct mcr_pattern pattern)
{
    return (struct mcr_key){pattern.low, pattern.depth, pattern.names};
}

/* The pattern for the keys of that depth which lie above, at or under the matches of another. */
MCR_INLINE struct mcr_pattern mcr_pattern_at_depth(struct mcr_pattern pattern, unsigned depth)
{
    pattern.depth = (uint16_t)MIN(pattern.depth, depth);
    pattern.names &= mcr_set_of_first(depth);
    pattern.stars &= mcr_set_of_first(depth);
    return pattern;
}

MCR_INLINE bool mcr_pattern_is_span(const struct mcr_pattern *pattern, unsigned level)
{
    return mcr_set_has(pattern->names, level) && pattern->low[level] != pattern->high[level];
}

/* Whether each of its levels is one number or one name. */
MCR_INLINE bool mcr_pattern_is_key(const struct mcr_pattern *pattern)
{
    for (unsigned level = 0; level < pattern->depth; level++)
        if (pattern->low[level] != pattern->high[level])
            return false;
    return pattern->depth > 0;
}

/* The length of all the texts that bound its spans. */
MCR_INLINE size_t mcr_pattern_span_bytes(const struct mcr_pattern *pattern)
{
    size_t bytes = 0;
    for (mcr_level_set_t left = pattern->names; left;) {
        unsigned level = mcr_set_pop(&left);
        if (mcr_pattern_is_span(pattern, level))
            bytes += pattern->bounds[level].length +
                     pattern->bounds[pattern->bounds_depth + level].length;
    }
    return bytes;
}

MCR_INLINE bool mcr_span_holds(const struct mcr_pattern *pattern, unsigned level,
                               struct mcr_name name)
{
    struct mcr_name first = pattern->bounds[level];
    struct mcr_name last = pattern->bounds[pattern->bounds_depth + level];
    if (!last.text)
        return name.length >= first.length && memcmp(name.text, first.text, first.length) == 0;
    return mcr_name_compare(first, name) <= 0 && mcr_name_compare(name, last) <= 0;
}

#endif
