#include "disk/format/group.h"

enum {
    PACKED_MAX = 56, /* so that one word holds a cell, wherever in a byte it starts */
    COUNTING = 65
};

#define VALUE_BIAS (UINT64_C(1) << 63)

static char *pack_cells(char *restrict to, const uint64_t *restrict cells, size_t count,
                        unsigned bits, uint64_t base)
{
    uint64_t word = 0;
    unsigned filled = 0;
    for (size_t i = 0; i < count; i++) {
        word |= (cells[i] - base) << filled;
        filled += bits;
        mcr_store64(to, word);
        to += filled / 8;
        word = filled < 64 ? word >> (filled & ~7U) : 0;
        filled %= 8;
    }
    return to + (filled > 0);
}

/* Any base that no cell is below will do. The bits that all cells share are quick to find. */
static char *encode_column(char *to, const uint64_t *restrict cells, size_t count, uint64_t bias)
{
    uint64_t varying = 0;
    for (size_t i = 0; i < count; i++)
        varying |= cells[i] ^ cells[0];
    if (cells[count - 1] - cells[0] == count - 1) {
        uint64_t uncounted = 0;
        for (size_t i = 0; i < count; i++)
            uncounted |= cells[i] - cells[0] - i;
        if (!uncounted)
            return mcr_number_put(mcr_number_put(to, COUNTING), cells[0] + bias);
    }
    uint64_t base = (cells[0] + bias) & ~mcr_mask(mcr_bit_width(varying));
    if (varying >> 63) { /* values of both signs, which may yet lie close together */
        uint64_t top = 0;
        base = UINT64_MAX;
        for (size_t i = 0; i < count; i++) {
            base = MIN(base, cells[i] + bias);
            top = MAX(top, cells[i] + bias);
        }
        varying = top - base;
    }
    unsigned bits = varying >> PACKED_MAX ? 64 : mcr_bit_width(varying);
    to = mcr_number_put(mcr_number_put(to, bits), base);
    return bits > 0 ? pack_cells(to, cells, count, bits, base - bias) : to;
}

char *mcr_group_encode(char *to, const struct mcr_table *table)
{
    to = mcr_number_put(mcr_number_put(to, table->count), table->width);
    to = encode_column(to, table->shapes, table->count, 0);
    for (unsigned level = 0; level < table->width; level++)
        to = encode_column(to, table->levels[level], table->count, 0);
    return encode_column(to, (const uint64_t *)table->values, table->count, VALUE_BIAS);
}

/* Returns the column's form; above COUNTING if it is malformed. */
static uint64_t decode_column(struct mcr_source *source, uint64_t *restrict cells, size_t count,
                              uint64_t bias)
{
    uint64_t form = mcr_number_get(source);
    uint64_t base = mcr_number_get(source) - bias;
    size_t bits = form % COUNTING;
    size_t size = howmany(count * bits, 8);
    const char *from = source->at;
    if (form > COUNTING || (bits > PACKED_MAX && bits < 64) || source->end - from < (ptrdiff_t)size)
        return COUNTING + 1;
    uint64_t step = form == COUNTING;
    uint64_t mask = mcr_mask((unsigned)bits);
    if (bits == 0)
        for (size_t i = 0; i < count; i++, base += step)
            cells[i] = base;
    else
        for (size_t i = 0, at = 0; i < count; i++, at += bits)
            cells[i] = base + (mcr_load64(from + at / 8) >> at % 8 & mask);
    source->at += size;
    return form;
}

static bool shapes_are_sound(const struct mcr_table *table)
{
    for (unsigned row = 0; row < table->count; row++) {
        unsigned depth = mcr_key_of_shape(NULL, table->shapes[row]).depth;
        if (!mcr_shape_is_sound(table->shapes[row]) || depth > table->width)
            return false;
        for (unsigned level = depth; level < table->width; level++)
            if (table->levels[level][row] != 0)
                return false;
    }
    return true;
}

static bool keys_ascend(const struct mcr_table *table)
{
    mcr_level_t levels[2][MCR_STORAGE_LEVELS_MAX];
    struct mcr_key last = mcr_table_key(table, 0, levels[0]);
    for (unsigned row = 1; row < table->count; row++) {
        struct mcr_key key = mcr_table_key(table, row, levels[row % 2]);
        if (!mcr_key_precedes(last, key))
            return false;
        last = key;
    }
    return true;
}

/* The same for keys of one shape, whose levels before `first` are the same in every row. */
static bool even_keys_ascend(const struct mcr_table *table, unsigned first)
{
    /* From the last level to the first, so that no branch depends on a key. */
    unsigned ascending = 0;
    for (unsigned row = 1; row < table->count; row++) {
        unsigned less = 0;
        for (unsigned level = table->width; level-- > first;) {
            const mcr_level_t *pair = &table->levels[level][row - 1];
            less = (pair[0] < pair[1]) | ((pair[0] == pair[1]) & less);
        }
        ascending += less;
    }
    return ascending + 1 == table->count;
}

enum mcr_decoding mcr_group_decode(struct mcr_source *source, struct mcr_table *table)
{
    uint64_t count = mcr_number_get(source);
    uint64_t width = mcr_number_get(source);
    if (count == 0 || count > MCR_ROWS_MAX || width == 0)
        return MCR_MALFORMED;
    if (width > MCR_STORAGE_LEVELS_MAX)
        return MCR_TOO_DEEP;
    table->count = (unsigned)count;
    table->width = (unsigned)width;

    uint64_t shape_form = decode_column(source, table->shapes, count, 0);
    bool sound = shape_form <= COUNTING;
    unsigned shared = 0;
    bool counts_up = false; /* the first column that varies does so, which proves the order */
    for (unsigned level = 0; level < width; level++) {
        uint64_t form = decode_column(source, table->levels[level], count, 0);
        sound = sound && form <= COUNTING;
        counts_up |= shared == level && form == COUNTING && table->levels[level][0] <= -count;
        shared += shared == level && form == 0;
    }
    if (!sound || decode_column(source, (uint64_t *)table->values, count, VALUE_BIAS) > COUNTING)
        return MCR_MALFORMED;
    bool is_even = shape_form == 0 && mcr_key_of_shape(NULL, table->shapes[0]).depth == width;
    if (is_even)
        sound =
            mcr_shape_is_sound(table->shapes[0]) && (counts_up || even_keys_ascend(table, shared));
    else
        sound = shapes_are_sound(table) && keys_ascend(table);
    return sound ? MCR_DECODED : MCR_MALFORMED;
}
