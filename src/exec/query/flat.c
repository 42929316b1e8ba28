#include "exec/query/flat.h"

#include "store/lanes.h"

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

/* Turns the whole parts into units of the last place, with their digits. */
MCR_VECTORIZED static void scale(const struct mcr_flat *flat, const struct mcr_rows *rows,
                                 int64_t *restrict units)
{
    const struct mcr_leaf *leaf = rows->leaf;
    uint64_t one = mcr_powers_of_ten[flat->places];
    uint64_t digit = mcr_powers_of_ten[flat->places - leaf->places];
    size_t stride = leaf->stride;
    unsigned offset = leaf->value_offset + leaf->value_bytes;
    uint64_t mask = mcr_mask(8 * (leaf->stride - offset));
    const uint8_t *at = mcr_leaf_row(leaf, rows->numbers[0]) + offset;
    size_t in_lanes = mcr_rows_are_run(rows) ? rows->count - rows->count % MCR_LANES : 0;
    for (size_t done = 0; done < in_lanes; done += MCR_LANES, at += MCR_LANES * stride) {
        mcr_lanes_t lanes;
        memcpy(&lanes, &units[done], sizeof lanes);
        mcr_lanes_t digits = MCR_LOAD_LANES(at, stride) & mask;
        lanes = lanes * one + (digit == 1 ? digits : digits * digit);
        memcpy(&units[done], &lanes, sizeof lanes);
    }
    for (size_t i = in_lanes; i < rows->count; i++)
        units[i] =
            units[i] * (int64_t)one + (int64_t)(mcr_leaf_digits(leaf, rows->numbers[i]) * digit);
}

/* Leaves a full cell as it is, and sets the row's bit. */
MCR_INLINE void add_row(struct mcr_flat flat, const struct mcr_row_cells *rows, size_t nth,
                        uint64_t *refused)
{
    int64_t *cell = &flat.cells[rows->levels[nth] - flat.first_level];
    int64_t sum;
    if (MCR_LIKELY(!__builtin_add_overflow(*cell | 1, 2 * rows->values[nth], &sum)))
        *cell = sum;
    else
        refused[nth / 64] |= UINT64_C(1) << nth % 64;
}

static bool makes_room(struct mcr_flat *flat, const struct mcr_leaf *leaf, struct mcr_column column)
{
    mcr_level_t top = column.base | mcr_mask(column.bits);
    flat->offered += leaf->count;
    if (leaf->may_have_tags || (leaf->places > flat->places && !add_places(flat, leaf->places)))
        return false;
    if (8U * leaf->value_bytes + mcr_bit_width(mcr_powers_of_ten[flat->places]) > 62)
        return false;
    return (covers(flat, column.base) && covers(flat, top)) || grow(flat, column.base, top);
}

void mcr_flat_add(struct mcr_flat *flat, struct mcr_rows *rows, unsigned level, uint8_t *left)
{
    if (!makes_room(flat, rows->leaf, mcr_rows_column(rows, level)))
        return;
    struct mcr_row_cells read;
    mcr_rows_read(rows, level, &read);
    if (flat->places > 0)
        scale(flat, rows, read.values);

    /* Neighbours often share a cell and would wait for each other, so distant rows take turns. */
    uint64_t refused[MCR_ROWS_MAX / 64] = {0};
    struct mcr_flat own = *flat;
    size_t quarter = rows->count / 4;
    for (size_t i = 0; i < quarter; i++)
        for (size_t part = 0; part < 4; part++)
            add_row(own, &read, part * quarter + i, refused);
    for (size_t i = 4 * quarter; i < rows->count; i++)
        add_row(own, &read, i, refused);

    rows->count = 0;
    for (unsigned word = 0; word < MCR_COUNT(refused); word++)
        for (uint64_t bits = refused[word]; bits; bits &= bits - 1)
            left[rows->count++] = rows->numbers[64 * word + (unsigned)__builtin_ctzll(bits)];
    rows->numbers = left;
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
