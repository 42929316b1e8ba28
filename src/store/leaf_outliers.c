#include "store/leaf_outliers.h"

enum {
    ROWS_MIN = 8,       /* fewer do not show what is usual */
    SAVED_BITS_MIN = 24 /* in each row; a smaller gain is not worth the slower search */
};

/* The rows of one leaf in a table. Its first column sorts them, so no outlier is sought in that. */
struct rows {
    const struct mcr_leaf *leaf;
    const struct mcr_table *table;
    unsigned from;
    unsigned to;
};

static unsigned bits_of_every_row(const struct mcr_leaf *leaf)
{
    unsigned bits = 8U * (leaf->shape_bytes + leaf->stride - leaf->value_offset);
    for (unsigned level = leaf->first + 1U; level < leaf->width; level++)
        bits += leaf->columns[level - leaf->first].bits;
    return bits;
}

/* The same, for a leaf that had only these rows. The first is the one to compare with. */
static unsigned bits_of(struct rows rows, const unsigned *numbers, unsigned count)
{
    const struct mcr_table *table = rows.table;
    uint64_t magnitude = 1;
    uint64_t shapes = 0;
    unsigned places = 0;
    for (unsigned i = 0; i < count; i++) {
        magnitude |= mcr_zigzag(table->values[numbers[i]]);
        if (table->has_fractions)
            places = MAX(places, mcr_fraction_places(table->fractions[numbers[i]]));
        shapes |= table->shapes[numbers[i]] ^ table->shapes[numbers[0]];
    }
    unsigned bits = roundup(mcr_bit_width(magnitude), 8) + 8 * mcr_fraction_bytes(places) +
                    (shapes ? 8 * rows.leaf->shape_bytes : 0);
    for (unsigned level = rows.leaf->first + 1U; level < rows.leaf->width; level++) {
        uint64_t varying = 0;
        for (unsigned i = 0; i < count; i++)
            varying |= table->levels[level][numbers[i]] ^ table->levels[level][numbers[0]];
        bits += mcr_bit_width(varying);
    }
    return bits;
}

static unsigned bits_of_pair(struct rows rows, unsigned a, unsigned b)
{
    return bits_of(rows, (unsigned[]){a, b}, 2);
}

/* Outliers are rare, so the two most alike of three rows are usual ones. Returns their bits. */
static unsigned find_usual_row(struct rows rows, unsigned *usual)
{
    unsigned step = (rows.to - rows.from) / 4;
    unsigned least = UINT32_MAX;
    for (unsigned i = 0; i < 3; i++) {
        unsigned row = rows.from + (i + 1) * step;
        unsigned bits = bits_of_pair(rows, row, rows.from + ((i + 1) % 3 + 1) * step);
        if (bits < least) {
            least = bits;
            *usual = row;
        }
    }
    return least;
}

/* Two more leaves, and a node for each level that the outlier shares with its neighbour. */
static size_t cost_of_parting(struct rows rows, unsigned row)
{
    const struct mcr_leaf *leaf = rows.leaf;
    unsigned neighbour = row > rows.from ? row - 1 : row + 1;
    unsigned level = leaf->first;
    while (level < leaf->width &&
           rows.table->levels[level][row] == rows.table->levels[level][neighbour])
        level++;
    return 2 * (MCR_LEAF_UPKEEP + mcr_leaf_size_max(0, 1)) +
           (leaf->width - leaf->first) * sizeof(struct mcr_column) +
           (size_t)(level - leaf->first) * MCR_NODE_UPKEEP;
}

enum mcr_outliers mcr_leaf_find_outliers(const struct mcr_leaf *leaf, const struct mcr_table *table,
                                         unsigned from, unsigned *row)
{
    struct rows rows = {leaf, table, from, from + leaf->count};
    unsigned all_bits = bits_of_every_row(leaf);
    if (all_bits < 8 + SAVED_BITS_MIN)
        return MCR_NO_OUTLIERS;
    if (leaf->count < ROWS_MIN)
        return MCR_OUTLIERS_MAY_STAY;
    unsigned usual = from;
    unsigned usual_bits = find_usual_row(rows, &usual);
    if (all_bits < usual_bits + SAVED_BITS_MIN || all_bits < 2 * usual_bits)
        return MCR_NO_OUTLIERS;

    unsigned plain[MCR_ROWS_MAX] = {0};
    unsigned plain_count = 0;
    size_t cost = 0;
    for (unsigned at = rows.from; at < rows.to; at++) {
        if (bits_of_pair(rows, usual, at) <= usual_bits + (all_bits - usual_bits) / 4) {
            plain[plain_count++] = at;
            continue;
        }
        cost += cost_of_parting(rows, at);
        *row = at;
    }
    unsigned saved_bits = all_bits - bits_of(rows, plain, plain_count);
    if (cost == 0 || saved_bits < SAVED_BITS_MIN)
        return MCR_NO_OUTLIERS;
    return plain_count * saved_bits / 8 > cost ? MCR_OUTLIERS_MUST_GO : MCR_OUTLIERS_MAY_STAY;
}
