/*
 * A "change" in a journal. It starts with a number: 8 times a shape, plus its kind. The shape is
 * that of group.h, and gives a depth d and which of the d levels are names.
 *
 *   0  set       d numbers, the key; a signed number, the counter's new value
 *   4  create    as a set, and then a text for each name in the key: from here on its id stands for
 *                that text. Every counter with names begins so
 *   3, 7         (the shape is not 0) as 0 and 4, for a value with a fraction. The signed number is
 *                the value rounded down, and a number follows it: 32 times the digits after the
 *                point, plus how many they are, 1 to 17; or else 0, and then all 18 as a number.
 *                A tag of store/kinds.h is written so too: 1.01 as the digits 101, in two places
 *   5  remove    d numbers, the lowest level that matches at each depth; d more, the highest; a
 *                number n; a number, 1 if exactly n matches went or 0 if at most n did, in key
 *                order; a number, with bit i set where any number or name matches at depth i.
 *                Then, for each name whose lowest and highest differ, the names that match
 *                there: a text; and a number, 0 for the names that start so, or 1 and a second
 *                text for the names from the first to the second. The deadlines of all that is
 *                gone go too
 *   1  remove    as kind 5 up to n, which is exact
 *   2  deadline  d numbers, the key; a number, its deadline in ms since 1970, or 0 for none
 *   3  expiry    (the shape is 0) a number, a time: whatever has a deadline up to then is removed
 *   6  order     d numbers, a branch; a number, 1 if it is indexed, 2 if it is a sorted set, or 0.
 *                The mark goes with the branch. With the shape 0, this is no change but the tag of
 *                a record: see layout.h
 *   7  skew      (the shape is 0) a signed number: the wall clock has been set, and is now this
 *                many ms ahead of the store's time, in which all other times are given
 *   2  flags     (the shape is 0) a number, the store's new flags: see store/store.h
 *
 * An expiry precedes the first change after a deadline has passed, so replay reads no clock.
 * Version 1 has no names, and only kinds 0 to 3. Version 2 has no fractions, flags or orders.
 */
#ifndef MCR_DISK_FORMAT_CHANGE_H
#define MCR_DISK_FORMAT_CHANGE_H

#include <assert.h>

#include "disk/format/layout.h"
#include "store/change.h"

enum {
    MCR_CHANGE_LONG_REMOVE = 5,
    MCR_FLAGS_TAG = 2,
    MCR_FRACTION_BITS = 3, /* in the kind of a set or a create */
};

/* The most bytes that a change of that depth takes, beside the bytes of its texts. */
MCR_INLINE size_t mcr_change_size_max(size_t depth)
{
    return MCR_NUMBER_MAX * (2 * depth + 4);
}

/* What a file needs for one text, beside the text itself. */
#define MCR_TEXT_OVERHEAD 3

MCR_INLINE char *mcr_fraction_put(char *to, uint64_t fraction)
{
    unsigned places = mcr_fraction_places(fraction);
    if (places == MCR_PLACES_MAX)
        return mcr_number_put(mcr_number_put(to, 0), fraction);
    return mcr_number_put(to, fraction / mcr_fraction_unit(places) * 32 + places);
}

MCR_CHECKED MCR_INLINE bool mcr_fraction_get(struct mcr_source *source, uint64_t *fraction)
{
    uint64_t number = mcr_number_get(source);
    if (number == 0)
        return mcr_fraction_of_digits(mcr_number_get(source), MCR_PLACES_MAX, fraction);
    return number % 32 < MCR_PLACES_MAX &&
           mcr_fraction_of_digits(number / 32, number % 32, fraction);
}

MCR_INLINE char *mcr_change_encode_long_remove(char *to, const struct mcr_change *change)
{
    const struct mcr_pattern *pattern = &change->keys;
    to = mcr_number_put(mcr_number_put(to, change->is_exact), pattern->stars);
    for (unsigned level = 0; level < pattern->depth; level++) {
        if (!mcr_pattern_is_span(pattern, level))
            continue;
        assert(pattern->bounds);
        struct mcr_name last = pattern->bounds[pattern->bounds_depth + level];
        to = mcr_number_put(mcr_text_put(to, pattern->bounds[level]), last.text != NULL);
        if (last.text)
            to = mcr_text_put(to, last);
    }
    return to;
}

MCR_INLINE char *mcr_change_encode(char *to, struct mcr_change change)
{
    struct mcr_key key = mcr_pattern_key(change.keys);
    bool removes = change.kind == MCR_CHANGE_REMOVE;
    bool is_long = removes && (!change.is_exact || change.keys.names || change.keys.stars);
    unsigned kind = is_long ? MCR_CHANGE_LONG_REMOVE : (unsigned)change.kind;
    if (change.kind == MCR_CHANGE_FLAGS)
        kind = MCR_FLAGS_TAG;
    if (change.fraction)
        kind |= MCR_FRACTION_BITS;
    to = mcr_number_put(to, 8 * mcr_key_shape(key) + kind);
    for (unsigned i = 0; i < key.depth; i++)
        to = mcr_number_put(to, key.levels[i]);
    for (unsigned i = 0; removes && i < key.depth; i++)
        to = mcr_number_put(to, change.keys.high[i]);
    to = mcr_number_put(to, change.number);
    if (change.fraction)
        to = mcr_fraction_put(to, change.fraction);
    for (mcr_level_set_t left = change.kind == MCR_CHANGE_CREATE ? key.names : 0; left;)
        to = mcr_text_put(to, change.keys.bounds[mcr_set_pop(&left)]);
    return is_long ? mcr_change_encode_long_remove(to, &change) : to;
}

MCR_INLINE bool mcr_change_decode_long_remove(struct mcr_source *source, struct mcr_change *change,
                                              struct mcr_name *texts)
{
    struct mcr_pattern *pattern = &change->keys;
    change->is_exact = mcr_number_get(source);
    uint64_t stars = mcr_number_get(source);
    pattern->stars = (mcr_level_set_t)stars;
    if (stars & ~(uint64_t)(mcr_set_of_first(pattern->depth) & ~pattern->names))
        return false;
    for (unsigned level = 0; level < pattern->depth; level++) {
        if (!mcr_pattern_is_span(pattern, level))
            continue;
        texts[level] = mcr_text_get(source);
        texts[pattern->depth + level] =
            mcr_number_get(source) ? mcr_text_get(source) : (struct mcr_name){NULL, 0};
    }
    return true;
}

/* `levels` and `texts` receive the key or pattern, and each has room for two keys. */
MCR_CHECKED MCR_INLINE enum mcr_decoding mcr_change_decode(struct mcr_source *source,
                                                           struct mcr_change *change,
                                                           mcr_level_t *levels,
                                                           struct mcr_name *texts)
{
    uint64_t tag = mcr_number_get(source);
    unsigned kind = tag % 8;
    struct mcr_key key = mcr_key_of_shape(levels, tag / 8);
    if (key.depth > MCR_STORAGE_LEVELS_MAX)
        return MCR_TOO_DEEP;
    bool has_key = tag != MCR_CHANGE_EXPIRY && tag != MCR_CHANGE_SKEW && tag != MCR_FLAGS_TAG;
    bool has_fraction = has_key && (kind & MCR_FRACTION_BITS) == MCR_FRACTION_BITS;
    if (has_fraction)
        kind -= MCR_FRACTION_BITS;
    if (tag == MCR_FLAGS_TAG)
        kind = MCR_CHANGE_FLAGS;
    if ((has_key && !mcr_shape_is_sound(tag / 8)) || (kind == MCR_CHANGE_REMOVE && key.names))
        return MCR_MALFORMED;
    *change = (struct mcr_change){
        .kind = kind == MCR_CHANGE_LONG_REMOVE ? MCR_CHANGE_REMOVE : (enum mcr_change_kind)kind,
        .keys = mcr_key_pattern(key),
        .is_exact = true};
    size_t high_at = change->kind == MCR_CHANGE_REMOVE ? key.depth : 0;
    change->keys.high = levels + high_at;
    change->keys.bounds = texts;
    change->keys.bounds_depth = change->keys.depth;
    for (size_t i = 0; i < key.depth; i++)
        levels[i] = mcr_number_get(source);
    for (size_t i = 0; high_at > 0 && i < key.depth; i++) {
        levels[high_at + i] = mcr_number_get(source);
        if (levels[i] > levels[high_at + i])
            return MCR_MALFORMED;
    }
    change->number = mcr_number_get(source);
    if (has_fraction && !mcr_fraction_get(source, &change->fraction))
        return MCR_MALFORMED;
    for (mcr_level_set_t left = kind == MCR_CHANGE_CREATE ? key.names : 0; left;)
        texts[mcr_set_pop(&left)] = mcr_text_get(source);
    if (kind == MCR_CHANGE_LONG_REMOVE && !mcr_change_decode_long_remove(source, change, texts))
        return MCR_MALFORMED;
    return mcr_source_overrun(source) ? MCR_MALFORMED : MCR_DECODED;
}

/* The first version of the format that has such a change. */
MCR_INLINE unsigned mcr_change_version(const struct mcr_change *change)
{
    return change->fraction || change->kind == MCR_CHANGE_ORDER || change->kind > MCR_CHANGE_SKEW
               ? 3
               : 2;
}

/* Whether a reader of that version, 2 or later, would apply a payload just as this build does. */
static inline bool mcr_changes_fit_version(struct mcr_source changes, unsigned version)
{
    mcr_level_t levels[2 * MCR_STORAGE_LEVELS_MAX];
    struct mcr_name texts[2 * MCR_STORAGE_LEVELS_MAX];
    if (mcr_take_record_tag(&changes))
        return true;
    for (struct mcr_change change; changes.at < changes.end;)
        if (mcr_change_decode(&changes, &change, levels, texts) != MCR_DECODED ||
            mcr_change_version(&change) > version)
            return false;
    return true;
}

#endif
