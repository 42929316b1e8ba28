#include "store/rows.h"

#include "store/lanes.h"
#include "store/node.h"

void mcr_rows_values(const struct mcr_rows *rows, int64_t *restrict values)
{
    for (unsigned i = 0, count = rows->count; i < count; i++)
        values[i] = rows->value_base + mcr_leaf_value(rows->leaf, rows->numbers[i]);
}

bool mcr_rows_fractions(const struct mcr_rows *rows, uint64_t *restrict fractions)
{
    if (rows->count == 0 || rows->leaf->places == 0)
        return false;
    for (unsigned i = 0, count = rows->count; i < count; i++)
        fractions[i] = mcr_leaf_fraction(rows->leaf, rows->numbers[i]);
    for (unsigned i = 0; rows->leaf->may_have_tags && i < rows->count; i++)
        fractions[i] = fractions[i] < MCR_ONE ? fractions[i] : 0;
    return true;
}

/* Adds up a field of up to seven bytes, at that offset in each row, as an unsigned number. */
MCR_VECTORIZED static uint64_t add_field(const struct mcr_rows *rows, unsigned offset,
                                         unsigned bytes, uint64_t flipped_bits)
{
    const uint8_t *fields = mcr_leaf_row(rows->leaf, 0) + offset;
    size_t stride = rows->leaf->stride;
    uint64_t mask = mcr_mask(8 * bytes);
    unsigned done = 0;
    mcr_lanes_t sums = {0};
    if (mcr_rows_are_run(rows))
        for (const uint8_t *at = fields + rows->numbers[0] * stride;
             done + MCR_LANES <= rows->count; done += MCR_LANES, at += MCR_LANES * stride)
            sums += (MCR_LOAD_LANES(at, stride) & mask) ^ flipped_bits;
    uint64_t sum = sums[0] + sums[1] + sums[2] + sums[3];
    for (; done < rows->count; done++)
        sum += (mcr_load64(fields + rows->numbers[done] * stride) & mask) ^ flipped_bits;
    return sum;
}

/* Flipping its sign bit makes a signed field unsigned, and larger by that bit. */
static mcr_wide_t add_signed_field(const struct mcr_rows *rows, unsigned offset, unsigned bytes)
{
    uint64_t sign = UINT64_C(1) << (8 * bytes - 1);
    return (mcr_wide_t)add_field(rows, offset, bytes, sign) - (mcr_wide_t)sign * rows->count;
}

struct mcr_total mcr_rows_total(const struct mcr_rows *rows)
{
    if (rows->is_node)
        return rows->node->total;
    const struct mcr_leaf *leaf = rows->leaf;
    struct mcr_total total = {0};
    if (rows->count < MCR_LANES || leaf->may_have_tags || !mcr_leaf_has_short_values(leaf)) {
        for (unsigned i = 0; i < rows->count; i++)
            mcr_total_add(&total, mcr_leaf_amount(leaf, rows->numbers[i]));
        return total;
    }
    total.whole = add_signed_field(rows, leaf->value_offset, leaf->value_bytes);
    if (leaf->places > 0) {
        unsigned offset = leaf->value_offset + leaf->value_bytes;
        uint64_t digits = add_field(rows, offset, leaf->stride - offset, 0);
        total.whole += digits / mcr_powers_of_ten[leaf->places];
        total.fraction = digits % mcr_powers_of_ten[leaf->places] * mcr_fraction_unit(leaf->places);
    }
    return total;
}

struct mcr_amount mcr_rows_stored(const struct mcr_rows *rows, unsigned nth)
{
    struct mcr_amount amount = mcr_leaf_stored(rows->leaf, rows->numbers[nth]);
    amount.whole += rows->value_base;
    return amount;
}

bool mcr_rows_as_array(const struct mcr_rows *rows, struct mcr_row_array *array)
{
    const struct mcr_leaf *leaf = rows->leaf;
    if (rows->count == 0 || leaf->value_bytes != sizeof(int64_t) || !mcr_rows_are_alike(rows))
        return false;
    /* With one column and a row for each of its possible levels, no row's key need be read. */
    const struct mcr_column *column = &leaf->columns[0];
    if (leaf->width != leaf->first + 1 || rows->count - 1 != mcr_mask(column->bits))
        return false;
    *array = (struct mcr_row_array){.first_level = column->base,
                                    .values = mcr_leaf_row(leaf, 0) + leaf->value_offset,
                                    .stride = leaf->stride};
    return true;
}

struct mcr_column mcr_rows_column(const struct mcr_rows *rows, unsigned level)
{
    const struct mcr_leaf *leaf = rows->leaf;
    return level < leaf->first ? (struct mcr_column){.base = rows->path[level]}
                               : leaf->columns[level - leaf->first];
}

/* Reads as many rows of a run as fill the lanes. A constant flag gives a loop without branches. */
MCR_INLINE unsigned read_lanes(const struct mcr_rows *rows, struct mcr_column column,
                               struct mcr_row_cells *restrict cells, bool fit_a_word)
{
    const struct mcr_leaf *leaf = rows->leaf;
    const uint8_t *at = mcr_leaf_row(leaf, rows->numbers[0]) + column.offset;
    size_t stride = leaf->stride;
    size_t to_value = leaf->value_offset - column.offset;
    uint64_t level_mask = mcr_mask(column.bits);
    uint64_t value_mask = mcr_mask(8U * leaf->value_bytes);
    uint64_t sign = value_mask / 2 + 1;
    size_t count = rows->count - rows->count % MCR_LANES;
    for (size_t done = 0; done < count; done += MCR_LANES, at += MCR_LANES * stride) {
        mcr_lanes_t words = MCR_LOAD_LANES(at, stride);
        mcr_lanes_t levels = (words >> column.shift & level_mask) | column.base;
        words = fit_a_word ? words >> 8 * to_value : MCR_LOAD_LANES(at + to_value, stride);
        mcr_lanes_t values = ((words & value_mask) ^ sign) - sign;
        memcpy(&cells->levels[done], &levels, sizeof levels);
        memcpy(&cells->values[done], &values, sizeof values);
    }
    return (unsigned)count;
}

MCR_VECTORIZED void mcr_rows_read(const struct mcr_rows *rows, unsigned level,
                                  struct mcr_row_cells *restrict cells)
{
    const struct mcr_leaf *leaf = rows->leaf;
    struct mcr_column column = mcr_rows_column(rows, level);
    unsigned done = 0;
    if (rows->count >= MCR_LANES && mcr_rows_are_run(rows))
        done = leaf->value_offset + leaf->value_bytes <= column.offset + 8
                   ? read_lanes(rows, column, cells, true)
                   : read_lanes(rows, column, cells, false);
    for (; done < rows->count; done++) {
        cells->levels[done] = mcr_column_read(column, mcr_leaf_row(leaf, rows->numbers[done]));
        cells->values[done] = mcr_leaf_value(leaf, rows->numbers[done]);
    }
}

struct mcr_rows mcr_rows_of_kind(const struct mcr_rows *rows, unsigned level, bool wants_names,
                                 uint8_t *numbers)
{
    const struct mcr_leaf *leaf = rows->leaf;
    struct mcr_rows kept = *rows;
    kept.count = 0;
    if (rows->count == 0)
        return kept;
    bool has_names = mcr_set_has(leaf->names, level);
    if (!has_names || !mcr_leaf_mixes_kinds(leaf))
        return has_names == wants_names ? *rows : kept;
    kept.numbers = numbers;
    for (unsigned i = 0; i < rows->count; i++) {
        uint8_t number = rows->numbers[i];
        struct mcr_key key = mcr_key_of_shape(NULL, mcr_leaf_shape(leaf, number));
        numbers[kept.count] = number;
        kept.count += mcr_set_has(key.names, level) == wants_names;
    }
    return kept;
}

bool mcr_rows_are_alike(const struct mcr_rows *rows)
{
    return rows->leaf->shape_bytes == 0;
}

struct mcr_key mcr_rows_get(const struct mcr_rows *rows, unsigned nth, mcr_level_t *levels,
                            int64_t *value)
{
    const struct mcr_leaf *leaf = rows->leaf;
    unsigned row = rows->numbers[nth];
    struct mcr_key key = mcr_key_of_shape(levels, mcr_leaf_shape(leaf, row));
    for (unsigned level = 0; level < key.depth; level++)
        levels[level] = level < leaf->first ? rows->path[level] : mcr_leaf_level(leaf, row, level);
    *value = rows->value_base + mcr_leaf_value(leaf, row);
    return key;
}

void mcr_rows_unpack(const struct mcr_rows *rows, struct mcr_table *table)
{
    mcr_table_clear(table);
    mcr_leaf_unpack(rows->leaf, table);
    for (unsigned row = 0; rows->value_base && row < table->count; row++)
        table->values[row] += rows->value_base;
    for (unsigned level = 0; level < rows->leaf->first; level++)
        mcr_table_fill(table, level, rows->path[level]);
}
