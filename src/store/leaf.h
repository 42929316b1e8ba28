/*
 * A leaf: up to MCR_ROWS_MAX neighbouring counters, sorted, in rows of one size.
 *
 * Its keys share their first `first` levels, which the path to the leaf spells. Each later level
 * is a column, and a row holds only the low bits in which that column's levels differ. Columns
 * are packed into words, earlier ones in higher bits, so a row's first word (its head) sorts as
 * its key does. Then comes the key's shape, if the leaf mixes shapes, and the value's whole
 * part. If any value has a fraction, each row ends with its first `places` digits after the point.
 *
 * The first column holds only numbers or only names. A later one that mixes them ends the head.
 */
#ifndef MCR_STORE_LEAF_H
#define MCR_STORE_LEAF_H

#include "base/bytes.h"
#include "store/table.h"

struct __attribute__((packed, aligned(4))) mcr_column {
    mcr_level_t base; /* the high bits, which every row shares */
    uint16_t offset;  /* of the column's word in a row */
    uint8_t shift;
    uint8_t bits;
};

struct mcr_leaf {
    uint16_t count;
    uint16_t capacity;
    uint16_t stride;
    uint16_t value_offset;
    uint8_t value_bytes;
    uint8_t first;      /* the columns are levels `first` up to `width` */
    uint8_t width;      /* the depth of the deepest key */
    uint8_t head_width; /* the levels below this are in the head */
    uint8_t head_bits;
    uint8_t shape_bytes; /* in a row: 0 if all keys are alike, 1 if only depths differ */
    uint8_t places;
    bool narrow : 1;             /* all keys are alike, and the head is the whole key */
    bool may_have_tags : 1;      /* see kinds.h */
    bool may_have_outliers : 1;  /* see leaf_outliers.h */
    mcr_level_set_t names;       /* the levels at which some key has a name */
    struct mcr_column columns[]; /* the rows follow */
};

/* Packs rows `from` up to `to`, leaving out their first `first` levels. */
struct mcr_leaf *mcr_leaf_pack(const struct mcr_table *table, unsigned from, unsigned to,
                               unsigned first, unsigned spare_rows);

/* Appends every row to the table. The first `first` columns are left to the caller. */
void mcr_leaf_unpack(const struct mcr_leaf *leaf, struct mcr_table *table);

void mcr_leaf_free(struct mcr_leaf *leaf);

/* The bytes of its block. */
size_t mcr_leaf_size(const struct mcr_leaf *leaf);

/* The most bytes that a leaf with that many rows and columns can take. */
MCR_INLINE size_t mcr_leaf_size_max(size_t rows, size_t columns)
{
    size_t row_size =
        columns * sizeof(mcr_level_t) + 1 + sizeof(mcr_level_set_t) + sizeof(struct mcr_amount);
    return sizeof(struct mcr_leaf) + columns * sizeof(struct mcr_column) + rows * row_size +
           sizeof(uint64_t);
}

/* Whether there is a row to spare, and the key and value fit the columns as they are. */
bool mcr_leaf_accepts(const struct mcr_leaf *leaf, struct mcr_key key, struct mcr_amount value);

/* Inserts what the leaf accepts. Returns the leaf, or a larger copy that must replace it. */
struct mcr_leaf *mcr_leaf_insert(struct mcr_leaf *leaf, unsigned row, struct mcr_key key,
                                 struct mcr_amount value);

/* Puts a row before an earlier one, for a user that keeps an order of its own. */
void mcr_leaf_move_row(struct mcr_leaf *leaf, unsigned from, unsigned to);

/* Removes the rows with these ascending numbers. */
void mcr_leaf_remove(struct mcr_leaf *leaf, const uint8_t *rows, unsigned count);

/* The room to leave for inserts in a leaf of that many rows. */
MCR_INLINE unsigned mcr_leaf_spare_rows(unsigned count)
{
    return 4 + count / 8;
}

MCR_INLINE uint8_t *mcr_leaf_row(const struct mcr_leaf *leaf, size_t row)
{
    return (uint8_t *)&leaf->columns[leaf->width - leaf->first] + row * leaf->stride;
}

MCR_INLINE mcr_level_t mcr_column_read(struct mcr_column column, const uint8_t *row)
{
    return column.base | (mcr_load64(row + column.offset) >> column.shift & mcr_mask(column.bits));
}

/* One level, from `first` up to `width`, of a row's key. */
MCR_INLINE mcr_level_t mcr_leaf_level(const struct mcr_leaf *leaf, unsigned row, unsigned level)
{
    return mcr_column_read(leaf->columns[level - leaf->first], mcr_leaf_row(leaf, row));
}

MCR_INLINE unsigned mcr_leaf_depth(const struct mcr_leaf *leaf, unsigned row)
{
    if (leaf->shape_bytes == 0)
        return leaf->width;
    return mcr_leaf_row(leaf, row)[leaf->value_offset - leaf->shape_bytes];
}

/* Whether some column holds both numbers and names. */
MCR_INLINE bool mcr_leaf_mixes_kinds(const struct mcr_leaf *leaf)
{
    return leaf->shape_bytes > 1;
}

/* See mcr_key_shape. */
MCR_INLINE uint64_t mcr_leaf_shape(const struct mcr_leaf *leaf, unsigned row)
{
    if (mcr_leaf_mixes_kinds(leaf))
        return mcr_load64(mcr_leaf_row(leaf, row) + leaf->value_offset - leaf->shape_bytes) &
               mcr_mask(8U * leaf->shape_bytes);
    struct mcr_key widest = {NULL, leaf->width, leaf->names};
    return mcr_key_shape(mcr_key_prefix(widest, mcr_leaf_depth(leaf, row)));
}

/* The signed value of the low `bytes` bytes of a word. */
MCR_INLINE int64_t mcr_sign_extend(uint64_t word, unsigned bytes)
{
    return (int64_t)(word << (64 - 8 * bytes)) >> (64 - 8 * bytes);
}

/* The whole part. */
MCR_INLINE int64_t mcr_leaf_value(const struct mcr_leaf *leaf, unsigned row)
{
    return mcr_sign_extend(mcr_load64(mcr_leaf_row(leaf, row) + leaf->value_offset),
                           leaf->value_bytes);
}

/* The bytes that it takes to hold that many digits after the point. */
MCR_INLINE unsigned mcr_fraction_bytes(unsigned places)
{
    return howmany(mcr_bit_width(mcr_powers_of_ten[places] - 1), 8);
}

/* Whether the whole parts of all its rows add up within a word, and so do their digits. */
MCR_INLINE bool mcr_leaf_has_short_values(const struct mcr_leaf *leaf)
{
    return leaf->value_bytes < 8 && leaf->stride - leaf->value_offset - leaf->value_bytes < 8;
}

/* The first `places` digits after the point, as a number. */
MCR_INLINE uint64_t mcr_leaf_digits(const struct mcr_leaf *leaf, unsigned row)
{
    unsigned offset = leaf->value_offset + leaf->value_bytes;
    return mcr_load64(mcr_leaf_row(leaf, row) + offset) & mcr_mask(8 * (leaf->stride - offset));
}

/* Or a tag. */
MCR_INLINE uint64_t mcr_leaf_fraction(const struct mcr_leaf *leaf, unsigned row)
{
    if (MCR_LIKELY(leaf->places == 0))
        return 0;
    return mcr_leaf_digits(leaf, row) * mcr_fraction_unit(leaf->places);
}

MCR_INLINE struct mcr_amount mcr_leaf_stored(const struct mcr_leaf *leaf, unsigned row)
{
    return (struct mcr_amount){mcr_leaf_value(leaf, row), mcr_leaf_fraction(leaf, row)};
}

MCR_INLINE struct mcr_amount mcr_leaf_amount(const struct mcr_leaf *leaf, unsigned row)
{
    return mcr_untagged(mcr_leaf_stored(leaf, row));
}

MCR_INLINE bool mcr_leaf_fits_value(const struct mcr_leaf *leaf, struct mcr_amount value)
{
    return mcr_sign_extend((uint64_t)value.whole, leaf->value_bytes) == value.whole &&
           (value.fraction == 0 || (value.fraction % mcr_fraction_unit(leaf->places) == 0 &&
                                    (value.fraction < MCR_ONE || leaf->may_have_tags)));
}

/* Writes the low 1 to 8 bytes of a word. */
MCR_INLINE void mcr_cell_write(uint8_t *cell, unsigned bytes, uint64_t word)
{
    uint64_t mask = UINT64_MAX >> (64 - 8 * bytes);
    mcr_store64(cell, (mcr_load64(cell) & ~mask) | (word & mask));
}

/* The value must fit. */
MCR_INLINE void mcr_leaf_set_value(struct mcr_leaf *leaf, unsigned row, struct mcr_amount value)
{
    uint8_t *cell = mcr_leaf_row(leaf, row) + leaf->value_offset;
    if (leaf->places > 0)
        mcr_cell_write(cell + leaf->value_bytes,
                       leaf->stride - leaf->value_offset - leaf->value_bytes,
                       value.fraction / mcr_fraction_unit(leaf->places));
    mcr_cell_write(cell, leaf->value_bytes, (uint64_t)value.whole);
}

#endif
