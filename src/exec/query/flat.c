#include "exec/query/flat.h"

enum {
    CELLS_MIN = 4096,
    CELLS_MAX = 1 << 22,
    CELLS_PER_ROW_MAX = 4,
    PLACES_MAX = 9,
};

void mcr_flat_free(struct mcr_flat *flat)
{
    mcr_query_memory_free(flat->cells, flat->size * sizeof *flat->cells);
}

/* Grows to hold the levels from `low` to `high`, by at least half. False if that is too sparse. */
static bool grow(struct mcr_flat *flat, mcr_level_t low, mcr_level_t high)
{
    bool grows_down = flat->size > 0 && low < flat->first_level;
    if (flat->size > 0) {
        low = MIN(low, flat->first_level);
        high = MAX(high, flat->first_level + (flat->size - 1));
    }
    if (high - low >= MIN(CELLS_MIN + CELLS_PER_ROW_MAX * flat->offered, (uint64_t)CELLS_MAX))
        return false;
    uint64_t spare = flat->size + flat->size / 2 - MIN(high - low, flat->size + flat->size / 2);
    if (grows_down)
        low -= MIN(spare, low);
    else
        high += MIN(spare, MCR_LEVEL_MAX - high);
    int64_t *cells = mcr_query_memory((high - low + 1) * sizeof *cells);
    if (!cells)
        return false;
    if (flat->size > 0)
        memcpy(cells + (flat->first_level - low), flat->cells, flat->size * sizeof *cells);
    mcr_flat_free(flat);
    flat->cells = cells;
    flat->first_level = low;
    flat->size = high - low + 1;
    return true;
}

static bool covers(const struct mcr_flat *flat, mcr_level_t level)
{
    return level - flat->first_level < flat->size;
}

static bool add_places(struct mcr_flat *flat, unsigned places)
{
    if (places > PLACES_MAX || flat->keeps_places)
        return false;
    int64_t factor = (int64_t)mcr_powers_of_ten[places - flat->places];
    int64_t scaled;
    for (size_t i = 0; i < flat->size; i++)
        flat->keeps_places |= __builtin_mul_overflow(flat->cells[i] & ~1, factor, &scaled);
    if (flat->keeps_places)
        return false;
    for (size_t i = 0; i < flat->size; i++)
        flat->cells[i] = (flat->cells[i] & ~1) * factor | (flat->cells[i] & 1);
    flat->places = places;
    return true;
}

/* The flags are constants, so that each kind of leaf gets a loop without branches. */
MCR_INLINE unsigned add_rows(const struct mcr_flat *flat, const struct mcr_rows *rows,
                             struct mcr_column column, bool is_run, bool has_places)
{
    const struct mcr_leaf *leaf = rows->leaf;
    int64_t *cells = flat->cells + (column.base - flat->first_level);
    const uint8_t *first_row = mcr_leaf_row(leaf, 0);
    const uint8_t *numbers = rows->numbers;
    size_t stride = leaf->stride;
    size_t value_offset = leaf->value_offset;
    unsigned value_bytes = leaf->value_bytes;
    uint64_t level_mask = mcr_mask(column.bits);
    uint64_t digit_mask = mcr_mask(8U * (leaf->stride - leaf->value_offset - value_bytes));
    int64_t one = 2 * (int64_t)mcr_powers_of_ten[flat->places];
    int64_t digit = 2 * (int64_t)mcr_powers_of_ten[flat->places - leaf->places];
    const uint8_t *row = first_row + numbers[0] * stride;
    for (unsigned i = 0, count = rows->count; i < count; i++, row += stride) {
        if (!is_run)
            row = first_row + numbers[i] * stride;
        int64_t *cell = &cells[mcr_load64(row + column.offset) >> column.shift & level_mask];
        int64_t units = mcr_sign_extend(mcr_load64(row + value_offset), value_bytes);
        units *= has_places ? one : 2;
        if (has_places)
            units += (int64_t)(mcr_load64(row + value_offset + value_bytes) & digit_mask) * digit;
        if (__builtin_add_overflow(*cell | 1, units, &units))
            return i;
        *cell = units;
    }
    return rows->count;
}

MCR_VECTORIZED unsigned mcr_flat_add(struct mcr_flat *flat, const struct mcr_rows *rows,
                                     struct mcr_column column)
{
    const struct mcr_leaf *leaf = rows->leaf;
    mcr_level_t top = column.base | mcr_mask(column.bits);
    flat->offered += leaf->count;
    if (leaf->may_have_tags || (leaf->places > flat->places && !add_places(flat, leaf->places)))
        return 0;
    if (8U * leaf->value_bytes + mcr_bit_width(mcr_powers_of_ten[flat->places]) > 62)
        return 0;
    if (!(covers(flat, column.base) && covers(flat, top)) && !grow(flat, column.base, top))
        return 0;
    if (!mcr_rows_are_run(rows))
        return add_rows(flat, rows, column, false, true);
    return flat->places > 0 ? add_rows(flat, rows, column, true, true)
                            : add_rows(flat, rows, column, true, false);
}

static struct mcr_amount amount_in(const struct mcr_flat *flat, int64_t cell)
{
    int64_t units = cell >> 1;
    if (flat->places == 0)
        return mcr_whole(units);
    int64_t one = (int64_t)mcr_powers_of_ten[flat->places];
    int64_t whole = units / one - (units % one < 0);
    return (struct mcr_amount){whole,
                               (uint64_t)(units - whole * one) * mcr_fraction_unit(flat->places)};
}

void mcr_flat_move_to(struct mcr_flat *flat, struct mcr_group *group)
{
    if (!covers(flat, group->level))
        return;
    int64_t *cell = &flat->cells[group->level - flat->first_level];
    mcr_group_add_total(group, mcr_total_of(amount_in(flat, *cell)));
    *cell = 0;
}

size_t mcr_flat_read(const struct mcr_flat *flat, size_t *next, bool are_names,
                     struct mcr_group *groups)
{
    size_t count = 0;
    size_t at = *next;
    for (; at < flat->size && count < MCR_ROWS_MAX; at++) {
        struct mcr_amount total = amount_in(flat, flat->cells[at]);
        groups[count] = (struct mcr_group){.level = flat->first_level + at,
                                           .total = total.whole,
                                           .fraction = total.fraction,
                                           .is_name = are_names,
                                           .used = true};
        count += flat->cells[at] != 0;
    }
    *next = at;
    return count;
}
