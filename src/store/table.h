/* Sorted counters, unpacked into columns: the form between a leaf and another leaf, or a file. */
#ifndef MCR_STORE_TABLE_H
#define MCR_STORE_TABLE_H

#include "store/kinds.h"

/* The most counters in a leaf, and in what a scan or a loader hands over at once. */
#define MCR_ROWS_MAX 256

/* Room for two leaves; the odd size keeps the columns out of each other's cache sets. */
#define MCR_TABLE_ROWS (2 * MCR_ROWS_MAX + 8)

/* The first `width` columns are in use. A shorter key has zeros in the rest of them. */
struct mcr_table {
    unsigned count;
    unsigned width;
    bool has_fractions; /* without it, every value is whole, and that column is not set */
    _Alignas(64) uint64_t shapes[MCR_TABLE_ROWS]; /* see mcr_key_shape */
    int64_t values[MCR_TABLE_ROWS];
    uint64_t fractions[MCR_TABLE_ROWS];
    mcr_level_t levels[MCR_TREE_LEVELS_MAX][MCR_TABLE_ROWS];
};

void mcr_table_clear(struct mcr_table *table);

/* Adds rows whose columns from `width` on are zeros. Returns the first, for the caller to fill. */
unsigned mcr_table_extend(struct mcr_table *table, unsigned count, unsigned width);

void mcr_table_insert(struct mcr_table *table, unsigned row, struct mcr_key key, int64_t value);

/* Brings the column of fractions into use, with zeros, unless it is in use. */
void mcr_table_use_fractions(struct mcr_table *table);

void mcr_table_set_amount(struct mcr_table *table, unsigned row, struct mcr_amount amount);

MCR_INLINE struct mcr_amount mcr_table_amount(const struct mcr_table *table, unsigned row)
{
    return (struct mcr_amount){table->values[row],
                               table->has_fractions ? table->fractions[row] : 0};
}

/* How many digits after the point it takes to write each of the rows `from` up to `to`. */
unsigned mcr_table_places(const struct mcr_table *table, unsigned from, unsigned to);

/* Appends rows `from` up to `to` of another table. */
void mcr_table_copy(struct mcr_table *table, const struct mcr_table *source, unsigned from,
                    unsigned to);

/* Gives one column the same level in every row. */
void mcr_table_fill(struct mcr_table *table, unsigned column, mcr_level_t level);

/* The key of a row, kept in `levels`. */
struct mcr_key mcr_table_key(const struct mcr_table *table, unsigned row, mcr_level_t *levels);

/* The bits that are not the same in all of a column's cells. */
MCR_INLINE uint64_t mcr_varying_bits(const uint64_t *cells, size_t count)
{
    uint64_t varying = 0;
#pragma GCC unroll 4
    for (size_t row = 0; row < count; row++)
        varying |= cells[row] ^ cells[0];
    return varying;
}

/* Whether a level, counted from 0, of a row's key is a name. */
MCR_INLINE bool mcr_table_has_name(const struct mcr_table *table, unsigned row, unsigned level)
{
    return mcr_set_has(mcr_key_of_shape(NULL, table->shapes[row]).names, level);
}

#endif
