/*
 * Finding a key in a leaf, in two steps so that a batch can prefetch between them. Keys are about
 * evenly spread within a leaf, so a key's head tells roughly which row it has.
 */
#ifndef MCR_STORE_LEAF_SEARCH_H
#define MCR_STORE_LEAF_SEARCH_H

#include "store/leaf.h"

#define MCR_CACHE_LINE 64

/* The rows round the guess that are searched first: two standard deviations each way. */
#define MCR_WINDOW_ROWS 32

struct mcr_aim {
    uint64_t head;
    unsigned from; /* the window */
    unsigned count;
    bool has_head;     /* false if the key is outside the columns' ranges */
    bool is_whole_key; /* a row with the same head has the same key */
    bool is_certain;   /* the leaf has every possible key, so this one is at `from` */
};

/* What the leaf has at a key, and the first row not before it, which must be `*row` or later. */
enum mcr_presence mcr_leaf_search(const struct mcr_leaf *leaf, struct mcr_key key, unsigned *row);

/* The first row whose first column is at least `level`. */
unsigned mcr_leaf_first_from(const struct mcr_leaf *leaf, mcr_level_t level);

/* The rows among which a head is likely to belong. */
MCR_INLINE struct mcr_aim mcr_leaf_window(const struct mcr_leaf *leaf, uint64_t head)
{
    int count = leaf->count;
    int window = MIN(count, MCR_WINDOW_ROWS);
    int guess = (int)((head << (-leaf->head_bits & 63) >> 32) * count >> 32);
    int from = MIN(MAX(guess - MCR_WINDOW_ROWS / 2, 0), count - window);
    return (struct mcr_aim){head, (unsigned)from, (unsigned)window, true, false, false};
}

/* A key that is shorter than the head aims at the first row under it. */
MCR_INLINE struct mcr_aim mcr_leaf_aim(const struct mcr_leaf *leaf, struct mcr_key key)
{
    const struct mcr_column *column = leaf->columns;
    unsigned width = MIN(key.depth, leaf->head_width);
    uint64_t head = 0;
    uint64_t stray = (key.names ^ leaf->names) & mcr_set_of_first(width);
    for (unsigned level = leaf->first; level < width; level++, column++) {
        uint64_t low_bits = key.levels[level] ^ column->base;
        stray |= low_bits & ~mcr_mask(column->bits);
        head |= low_bits << column->shift;
    }
    if (stray)
        return (struct mcr_aim){0};
    bool is_whole_key = leaf->narrow && key.depth == leaf->width;
    if (is_whole_key && leaf->count - 1U == mcr_mask(leaf->head_bits))
        return (struct mcr_aim){head, (unsigned)head, 1, true, true, true};
    struct mcr_aim aim = mcr_leaf_window(leaf, head);
    aim.is_whole_key = is_whole_key;
    return aim;
}

MCR_INLINE void mcr_prefetch(const void *from, size_t size)
{
    __builtin_prefetch(from);
    for (size_t offset = MCR_CACHE_LINE; offset < size; offset += MCR_CACHE_LINE)
        __builtin_prefetch((const char *)from + offset);
    __builtin_prefetch((const char *)from + size);
}

MCR_INLINE void mcr_leaf_prefetch(const struct mcr_leaf *leaf, struct mcr_aim aim)
{
    /* The last row's last cell is read as a whole word. */
    size_t size = aim.count * (size_t)leaf->stride + 6;
    mcr_prefetch(mcr_leaf_row(leaf, aim.from), size);
}

/* The first row whose head is not below the aim's. It has no branch that depends on a row. */
MCR_INLINE unsigned mcr_leaf_bisect(const struct mcr_leaf *leaf, struct mcr_aim aim)
{
    const uint8_t *rows = mcr_leaf_row(leaf, 0);
    uint64_t mask = mcr_mask(leaf->head_bits);
    size_t stride = leaf->stride;
    size_t row = aim.from;
    size_t count = aim.count;
    size_t last = row + count - 1;
    bool starts_late = (row > 0) & ((mcr_load64(rows + row * stride) & mask) >= aim.head);
    bool ends_early =
        (last + 1 < leaf->count) & ((mcr_load64(rows + last * stride) & mask) < aim.head);
    if (!MCR_LIKELY(!(starts_late | ends_early))) {
        row = 0;
        count = leaf->count;
    }
    for (; count > 1; count -= count / 2) {
        size_t below = (mcr_load64(rows + (row + count / 2) * stride) & mask) < aim.head;
        row += -below & count / 2;
    }
    return (unsigned)(row + ((mcr_load64(rows + row * stride) & mask) < aim.head));
}

/* What the leaf has at the key that was aimed at, and the first row not before it. */
MCR_INLINE enum mcr_presence mcr_leaf_find(const struct mcr_leaf *leaf, struct mcr_key key,
                                           struct mcr_aim aim, unsigned *row)
{
    *row = aim.from;
    if (aim.is_certain)
        return MCR_COUNTER;
    if (aim.has_head)
        *row = mcr_leaf_bisect(leaf, aim);
    if (!MCR_LIKELY(aim.is_whole_key))
        return mcr_leaf_search(leaf, key, row);
    uint64_t head = mcr_load64(mcr_leaf_row(leaf, *row)) & mcr_mask(leaf->head_bits);
    return ((*row < leaf->count) & (head == aim.head)) ? MCR_COUNTER : MCR_MISSING;
}

#endif
