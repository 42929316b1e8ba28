#include "disk/format/group.h"

enum {
    PACKED_MAX = 56, /* so that one word holds a cell, wherever in a byte it starts */
    COUNTING = 65,
    PLACES_SHIFT = 8
};

#define VALUE_BIAS (UINT64_C(1) << 63)

typedef uint64_t four_cells __attribute__((vector_size(4 * sizeof(uint64_t))));

/* Bits on their way into bytes. */
struct packer {
    char *to;
    uint64_t word;
    unsigned filled;
};

/* Up to PACKED_MAX bits. */
MCR_INLINE void put_bits(struct packer *packer, uint64_t cell, unsigned bits)
{
    packer->word |= cell << packer->filled;
    packer->filled += bits;
    mcr_store64(packer->to, packer->word);
    packer->to += packer->filled / 8;
    packer->word >>= packer->filled & ~7U;
    packer->filled %= 8;
}

static char *pack_cells(char *restrict to, const uint64_t *restrict cells, size_t count,
                        unsigned bits, uint64_t base)
{
    if (bits == 64) {
        for (size_t i = 0; i < count; i++)
            mcr_store64(to + 8 * i, cells[i] - base);
        return to + 8 * count;
    }
    struct packer packer = {to, 0, 0};
    size_t i = 0;
    /* Each step waits for the one before it, so narrow cells go four to a step. */
    for (; 4 * bits <= PACKED_MAX && i + 4 <= count; i += 4) {
        uint64_t four = 0;
        for (size_t last = 4; last-- > 0;)
            four = four << bits | (cells[i + last] - base);
        put_bits(&packer, four, 4 * bits);
    }
    for (; i < count; i++)
        put_bits(&packer, cells[i] - base, bits);
    return packer.to + (packer.filled > 0);
}

/* Any base that no cell is below will do. The bits that all cells share are quick to find. */
static char *encode_column(char *to, const uint64_t *restrict cells, size_t count, uint64_t bias)
{
    uint64_t varying = mcr_varying_bits(cells, count);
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

static char *encode_fractions(char *to, const struct mcr_table *table, unsigned places)
{
    uint64_t digits[MCR_ROWS_MAX] = {0};
    for (unsigned row = 0; row < table->count; row++)
        digits[row] = table->fractions[row] / mcr_fraction_unit(places);
    return encode_column(to, digits, table->count, 0);
}

MCR_VECTORIZED char *mcr_group_encode(char *to, const struct mcr_table *table)
{
    unsigned places = mcr_table_places(table, 0, table->count);
    to = mcr_number_put(mcr_number_put(to, table->count), table->width | places << PLACES_SHIFT);
    to = encode_column(to, table->shapes, table->count, 0);
    for (unsigned level = 0; level < table->width; level++)
        to = encode_column(to, table->levels[level], table->count, 0);
    to = encode_column(to, (const uint64_t *)table->values, table->count, VALUE_BIAS);
    return places > 0 ? encode_fractions(to, table, places) : to;
}

static void unpack_cells(uint64_t *restrict cells, const char *restrict from, size_t count,
                         size_t bits, uint64_t base)
{
    uint64_t mask = mcr_mask((unsigned)bits);
    /* Eight cells end with a whole byte, so each run of eight is read with the same shifts. */
    const four_cells low_shifts = {0, bits, 2 * bits, 3 * bits};
    const four_cells high_shifts = low_shifts + 4 * bits % 8;
    size_t in_runs = 4 * bits <= PACKED_MAX ? count / 8 * 8 : 0;
    size_t i = 0;
    for (const char *run = from; i < in_runs; i += 8, run += bits) {
        four_cells low = base + (mcr_load64(run) >> low_shifts & mask);
        four_cells high = base + (mcr_load64(run + 4 * bits / 8) >> high_shifts & mask);
        memcpy(&cells[i], &low, sizeof low);
        memcpy(&cells[i + 4], &high, sizeof high);
    }
    for (; i < count; i++)
        cells[i] = base + (mcr_load64(from + i * bits / 8) >> i * bits % 8 & mask);
}

static void fill_cells(uint64_t *cells, size_t count, uint64_t first, uint64_t step)
{
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++, first += step)
        cells[i] = first;
}

/* What a column's form and base alone say about its cells. */
struct outline {
    unsigned varying; /* all cells are the same above this many low bits */
    bool ascends;
};

/* False if it is malformed. */
static bool decode_column(struct mcr_source *source, uint64_t *restrict cells, size_t count,
                          uint64_t bias, struct outline *outline)
{
    uint64_t form = mcr_number_get(source);
    uint64_t base = mcr_number_get(source) - bias;
    size_t bits = form % COUNTING;
    size_t size = howmany(count * bits, 8);
    const char *from = source->at;
    if (form > COUNTING || (bits > PACKED_MAX && bits < 64) || source->end - from < (ptrdiff_t)size)
        return false;
    if (bits == 0)
        fill_cells(cells, count, base, form == COUNTING);
    else
        unpack_cells(cells, from, count, bits, base);
    source->at += size;

    uint64_t top = base + (form == COUNTING ? count - 1 : mcr_mask((unsigned)bits));
    bool wraps = top < base;
    outline->varying = wraps ? 64 : mcr_bit_width(base ^ top);
    outline->ascends = form == COUNTING && !wraps;
    return true;
}

static bool decode_fractions(struct mcr_source *source, struct mcr_table *table, unsigned places)
{
    struct outline outline;
    if (!decode_column(source, table->fractions, table->count, 0, &outline))
        return false;
    for (unsigned row = 0; row < table->count; row++) {
        if (!mcr_fraction_of_digits(table->fractions[row], places, &table->fractions[row]))
            return false;
    }
    return true;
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

/*
 * A quick proof of the same, for keys of one shape: the bits that vary in their first levels, as
 * many as fit into a word, ascend.
 */
static bool heads_ascend(const struct mcr_table *table, const struct outline *outlines)
{
    uint64_t heads[MCR_ROWS_MAX];
    size_t count = table->count;
    unsigned head_bits = 0;
    for (unsigned level = 0; level < table->width; level++) {
        const mcr_level_t *cells = table->levels[level];
        unsigned bits = outlines[level].varying;
        if (head_bits == 0 && outlines[level].ascends)
            return true;
        if (head_bits + bits > 64)
            break;
        uint64_t mask = mcr_mask(bits);
        if (bits > 0 && head_bits == 0)
            for (size_t row = 0; row < count; row++)
                heads[row] = cells[row] & mask;
        else if (bits > 0)
            for (size_t row = 0; row < count; row++)
                heads[row] = heads[row] << bits | (cells[row] & mask);
        head_bits += bits;
    }
    if (head_bits == 0)
        return count == 1;
    size_t ascending = 0;
#pragma GCC unroll 4
    for (size_t row = 1; row < count; row++)
        ascending += heads[row - 1] < heads[row];
    return ascending + 1 == count;
}

MCR_VECTORIZED enum mcr_decoding mcr_group_decode(struct mcr_source *source,
                                                  struct mcr_table *table)
{
    uint64_t count = mcr_number_get(source);
    uint64_t width = mcr_number_get(source);
    uint64_t places = width >> PLACES_SHIFT;
    width &= mcr_mask(PLACES_SHIFT);
    if (count == 0 || count > MCR_ROWS_MAX || width == 0 || places > MCR_PLACES_MAX)
        return MCR_MALFORMED;
    if (width > MCR_STORAGE_LEVELS_MAX)
        return MCR_TOO_DEEP;
    table->count = (unsigned)count;
    table->width = (unsigned)width;
    table->has_fractions = places > 0;

    struct outline shapes, values, levels[MCR_STORAGE_LEVELS_MAX] = {0};
    bool sound = decode_column(source, table->shapes, count, 0, &shapes);
    for (unsigned level = 0; sound && level < width; level++)
        sound = decode_column(source, table->levels[level], count, 0, &levels[level]);
    if (!sound || !decode_column(source, (uint64_t *)table->values, count, VALUE_BIAS, &values) ||
        (places > 0 && !decode_fractions(source, table, (unsigned)places)))
        return MCR_MALFORMED;
    if (shapes.varying == 0 && mcr_key_of_shape(NULL, table->shapes[0]).depth == width)
        sound = mcr_shape_is_sound(table->shapes[0]) &&
                (heads_ascend(table, levels) || keys_ascend(table));
    else
        sound = shapes_are_sound(table) && keys_ascend(table);
    return sound ? MCR_DECODED : MCR_MALFORMED;
}
