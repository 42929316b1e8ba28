/* The matches within one leaf, in key order, as a scan hands them over. */
#ifndef MCR_STORE_ROWS_H
#define MCR_STORE_ROWS_H

#include "store/leaf.h"

struct mcr_rows {
    unsigned count;          /* up to MCR_ROWS_MAX */
    const uint8_t *numbers;  /* of the rows in the leaf */
    const mcr_level_t *path; /* the levels above the leaf */
    struct mcr_leaf *leaf;   /* NULL, with no rows, for a node in which the scan found no leaf */
    struct mcr_node *node;
    int64_t value_base; /* to be added to the leaf's values; 0 for counters */
    bool is_node;       /* no rows, but all of the node matches; see mcr_walk's `totals_from` */
};

/* Called for each leaf that a scan reads, even with no match in it. False ends the scan. */
typedef bool mcr_visitor(void *context, const struct mcr_rows *rows);

/* The whole parts. */
void mcr_rows_values(const struct mcr_rows *rows, int64_t *values);

/* False, with none written, if the leaf has only whole values. */
MCR_CHECKED bool mcr_rows_fractions(const struct mcr_rows *rows, uint64_t *fractions);

/* The total of the matches, without the `value_base`. */
struct mcr_total mcr_rows_total(const struct mcr_rows *rows);

/* Whether the matches are neighbours in their leaf. There is at least one. */
MCR_INLINE bool mcr_rows_are_run(const struct mcr_rows *rows)
{
    return rows->numbers[rows->count - 1] - rows->numbers[0] + 1U == rows->count;
}

/* The value of the nth match, with its tag if it has one. */
struct mcr_amount mcr_rows_stored(const struct mcr_rows *rows, unsigned nth);

MCR_INLINE struct mcr_amount mcr_rows_amount(const struct mcr_rows *rows, unsigned nth)
{
    return mcr_untagged(mcr_rows_stored(rows, nth));
}

MCR_INLINE bool mcr_rows_is_bucket(const struct mcr_rows *rows, unsigned nth)
{
    return mcr_is_bucket_tag(mcr_rows_stored(rows, nth).fraction);
}

/* Keys that differ only in their last level, which counts up by one, and their values in place. */
struct mcr_row_array {
    mcr_level_t first_level;
    const uint8_t *values; /* each is eight little-endian bytes */
    size_t stride;
};

/* False unless the matches are stored in that form, as those of a full sketch are. */
MCR_CHECKED bool mcr_rows_as_array(const struct mcr_rows *rows, struct mcr_row_array *array);

/* The column of a level, counted from 0. One that lies above the leaf has no bits. */
struct mcr_column mcr_rows_column(const struct mcr_rows *rows, unsigned level);

/* For each match, one level of its key and the whole part of its value. */
struct mcr_row_cells {
    mcr_level_t levels[MCR_ROWS_MAX];
    int64_t values[MCR_ROWS_MAX];
};

/*
 * The leaf's deepest key must have that level, which is counted from 0. The level read for a
 * shorter key means nothing. Leaves out the `value_base`.
 */
void mcr_rows_read(const struct mcr_rows *rows, unsigned level, struct mcr_row_cells *cells);

/* The matches that have a name at that level, or those that have a number. `numbers` is room. */
struct mcr_rows mcr_rows_of_kind(const struct mcr_rows *rows, unsigned level, bool wants_names,
                                 uint8_t *numbers);

/* Whether all keys in the leaf have one depth, with their names at the same levels. */
bool mcr_rows_are_alike(const struct mcr_rows *rows);

/* The key of the nth match, kept in `levels`, and its value's whole part. */
struct mcr_key mcr_rows_get(const struct mcr_rows *rows, unsigned nth, mcr_level_t *levels,
                            int64_t *value);

/* The whole leaf, for a scan that matches everything. */
void mcr_rows_unpack(const struct mcr_rows *rows, struct mcr_table *table);

#endif
