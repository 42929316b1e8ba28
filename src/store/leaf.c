#include "store/leaf.h"

#include <assert.h>

#include "store/pool.h"

#define ROW_ROOM (sizeof(uint64_t) * (MCR_TREE_LEVELS_MAX + 4))

/* A header with room for every column. */
union draft {
    struct mcr_leaf leaf;
    char room[sizeof(struct mcr_leaf) + MCR_TREE_LEVELS_MAX * sizeof(struct mcr_column)];
};

static size_t header_size(const struct mcr_leaf *leaf)
{
    return (size_t)(mcr_leaf_row(leaf, 0) - (const uint8_t *)leaf);
}

/* The last word makes it safe to access any cell as a whole word. */
static size_t leaf_size(const struct mcr_leaf *leaf, size_t capacity)
{
    return header_size(leaf) + capacity * leaf->stride + sizeof(uint64_t);
}

/* A leaf with the given header, and its rows not yet written. */
static struct mcr_leaf *allocate_like(const struct mcr_leaf *model, unsigned spare_rows)
{
    unsigned capacity = MIN(model->count + spare_rows, (unsigned)MCR_ROWS_MAX);
    struct mcr_leaf *leaf = mcr_pool_alloc(leaf_size(model, capacity));
    memcpy(leaf, model, header_size(model));
    leaf->capacity = (uint16_t)capacity;
    return leaf;
}

size_t mcr_leaf_size(const struct mcr_leaf *leaf)
{
    return leaf_size(leaf, leaf->capacity);
}

void mcr_leaf_free(struct mcr_leaf *leaf)
{
    mcr_pool_free(leaf, mcr_leaf_size(leaf));
}

/* Returns the levels at which some keys have numbers and others names. */
static mcr_level_set_t measure_shapes(struct mcr_leaf *leaf, const uint64_t *shapes)
{
    struct mcr_key widest = mcr_key_of_shape(NULL, shapes[0]);
    bool is_mixed = mcr_varying_bits(shapes, leaf->count) != 0;
    mcr_level_set_t numbers = 0;
    for (unsigned row = 0; is_mixed && row < leaf->count; row++) {
        struct mcr_key key = mcr_key_of_shape(NULL, shapes[row]);
        widest.depth = MAX(widest.depth, key.depth);
        widest.names |= key.names;
        numbers |= ~key.names & mcr_set_of_first(key.depth);
    }
    leaf->width = (uint8_t)widest.depth;
    leaf->names = widest.names;
    leaf->shape_bytes = is_mixed;
    if (numbers & widest.names)
        leaf->shape_bytes = (uint8_t)howmany(mcr_bit_width(mcr_key_shape(widest)), 8);
    return numbers & widest.names;
}

static void measure_columns(struct mcr_leaf *leaf, const struct mcr_table *table, unsigned from)
{
    unsigned count = leaf->count;
    unsigned width = leaf->width;
    for (unsigned level = leaf->first; level < width; level++) {
        unsigned bits = mcr_bit_width(mcr_varying_bits(&table->levels[level][from], count));
        leaf->columns[level - leaf->first] = (struct mcr_column){
            .base = table->levels[level][from] & ~mcr_mask(bits), .bits = (uint8_t)bits};
    }

    uint64_t magnitude = 1;
    const int64_t *values = &table->values[from];
#pragma GCC unroll 4
    for (size_t row = 0; row < count; row++)
        magnitude |= mcr_zigzag(values[row]);
    leaf->value_bytes = (uint8_t)howmany(mcr_bit_width(magnitude), 8);
    leaf->places = (uint8_t)mcr_table_places(table, from, from + count);
    for (size_t row = 0; leaf->places > 0 && row < count; row++)
        leaf->may_have_tags |= table->fractions[from + row] >= MCR_ONE;
}

/* Puts as many columns as fit into each word. */
static void lay_out(struct mcr_leaf *leaf, mcr_level_set_t of_both_kinds)
{
    unsigned columns = leaf->width - leaf->first;
    unsigned offset = 0;
    for (unsigned next = 0; next < columns;) {
        unsigned end = next;
        unsigned bits = 0;
        while (end < columns && bits + leaf->columns[end].bits <= 64 &&
               (next > 0 || !mcr_set_has(of_both_kinds, leaf->first + end)))
            bits += leaf->columns[end++].bits;
        if (next == 0) {
            leaf->head_width = (uint8_t)(leaf->first + end);
            leaf->head_bits = (uint8_t)bits;
        }
        for (unsigned below = bits; next < end; next++) {
            below -= leaf->columns[next].bits;
            leaf->columns[next].offset = (uint16_t)offset;
            leaf->columns[next].shift = below % 64;
        }
        offset += howmany(bits, 8);
    }
    leaf->narrow = leaf->shape_bytes == 0 && leaf->head_width == leaf->width;
    leaf->value_offset = (uint16_t)(offset + leaf->shape_bytes);
    leaf->stride =
        (uint16_t)(leaf->value_offset + leaf->value_bytes + mcr_fraction_bytes(leaf->places));
}

/*
 * Writes the low `bytes` bytes of a word into each row. Cells are written in the order of their
 * offsets, so the first may spill over all that follows it.
 */
static void scatter(struct mcr_leaf *leaf, unsigned offset, unsigned bytes, const uint64_t *words)
{
    size_t stride = leaf->stride;
    size_t count = leaf->count;
    uint8_t *cells = mcr_leaf_row(leaf, 0) + offset;
    if (bytes == 8 || (bytes > 0 && offset == 0)) {
#pragma GCC unroll 4
        for (size_t row = 0; row < count; row++)
            mcr_store64(&cells[row * stride], words[row]);
        return;
    }
    for (unsigned byte = 0; byte < bytes; byte++)
        for (size_t row = 0; row < count; row++)
            cells[row * stride + byte] = (uint8_t)(words[row] >> 8 * byte);
}

/* Adds one level's column to the word of each row. */
static void add_column(const struct mcr_leaf *leaf, unsigned level, const mcr_level_t *levels,
                       uint64_t *restrict words)
{
    struct mcr_column column = leaf->columns[level - leaf->first];
    size_t count = column.bits > 0 ? leaf->count : 0;
#pragma GCC unroll 4
    for (size_t row = 0; row < count; row++)
        words[row] |= (levels[row] ^ column.base) << column.shift;
}

static void write_long_rows(struct mcr_leaf *leaf, const struct mcr_table *table, unsigned from)
{
    uint64_t words[MCR_ROWS_MAX];
    for (unsigned level = leaf->first; level < leaf->width;) {
        unsigned offset = leaf->columns[level - leaf->first].offset;
        unsigned bits = 0;
        memset(words, 0, leaf->count * sizeof *words);
        for (; level < leaf->width && leaf->columns[level - leaf->first].offset == offset;
             level++) {
            add_column(leaf, level, &table->levels[level][from], words);
            bits += leaf->columns[level - leaf->first].bits;
        }
        scatter(leaf, offset, howmany(bits, 8), words);
    }
    scatter(leaf, leaf->value_offset - leaf->shape_bytes, leaf->shape_bytes, &table->shapes[from]);
    scatter(leaf, leaf->value_offset, leaf->value_bytes, (const uint64_t *)&table->values[from]);
}

/* The usual case, in which a row's key and value fit into one word. */
static void write_short_rows(struct mcr_leaf *leaf, const struct mcr_table *table, unsigned from)
{
    uint64_t words[MCR_ROWS_MAX];
    const int64_t *values = &table->values[from];
    for (size_t row = 0, count = leaf->count; row < count; row++)
        words[row] = (uint64_t)values[row] << 8 * leaf->value_offset;
    for (unsigned level = leaf->first; level < leaf->width; level++)
        add_column(leaf, level, &table->levels[level][from], words);
    scatter(leaf, 0, leaf->stride, words);
}

static void write_fractions(struct mcr_leaf *leaf, const uint64_t *fractions)
{
    uint64_t words[MCR_ROWS_MAX];
    uint64_t unit = mcr_fraction_unit(leaf->places);
    for (size_t row = 0, count = leaf->count; row < count; row++)
        words[row] = fractions[row] / unit;
    scatter(leaf, leaf->value_offset + leaf->value_bytes, mcr_fraction_bytes(leaf->places), words);
}

MCR_VECTORIZED struct mcr_leaf *mcr_leaf_pack(const struct mcr_table *table, unsigned from,
                                              unsigned to, unsigned first, unsigned spare_rows)
{
    assert(from < to && to - from <= MCR_ROWS_MAX && to <= table->count);
    union draft draft;
    draft.leaf = (struct mcr_leaf){.count = (uint16_t)(to - from), .first = (uint8_t)first};
    mcr_level_set_t of_both_kinds = measure_shapes(&draft.leaf, &table->shapes[from]);
    assert(!(of_both_kinds & mcr_set_of_first(first + 1)));
    measure_columns(&draft.leaf, table, from);
    lay_out(&draft.leaf, of_both_kinds);

    struct mcr_leaf *leaf = allocate_like(&draft.leaf, spare_rows);
    if (leaf->narrow && leaf->stride <= sizeof(uint64_t))
        write_short_rows(leaf, table, from);
    else
        write_long_rows(leaf, table, from);
    if (leaf->places > 0)
        write_fractions(leaf, &table->fractions[from]);
    return leaf;
}

static void gather(const struct mcr_leaf *leaf, unsigned offset, uint64_t *restrict words)
{
    const uint8_t *cells = mcr_leaf_row(leaf, 0) + offset;
    size_t stride = leaf->stride;
    for (size_t row = 0, count = leaf->count; row < count; row++)
        words[row] = mcr_load64(&cells[row * stride]);
}

MCR_VECTORIZED void mcr_leaf_unpack(const struct mcr_leaf *restrict leaf,
                                    struct mcr_table *restrict table)
{
    size_t count = leaf->count;
    size_t at = mcr_table_extend(table, leaf->count, leaf->width);
    uint64_t first_shape = mcr_leaf_shape(leaf, 0);
    for (size_t row = 0; row < count; row++)
        table->shapes[at + row] = first_shape;
    for (unsigned row = 1; leaf->shape_bytes > 0 && row < count; row++)
        table->shapes[at + row] = mcr_leaf_shape(leaf, row);
    for (unsigned row = 0; row < count; row++)
        table->values[at + row] = mcr_leaf_value(leaf, row);
    if (leaf->places > 0)
        mcr_table_use_fractions(table);
    for (unsigned row = 0; leaf->places > 0 && row < count; row++)
        table->fractions[at + row] = mcr_leaf_fraction(leaf, row);
    uint64_t words[MCR_ROWS_MAX];
    for (unsigned level = leaf->first; level < leaf->width; level++) {
        const struct mcr_column *column = &leaf->columns[level - leaf->first];
        if (level == leaf->first || column->offset != column[-1].offset)
            gather(leaf, column->offset, words);
        uint64_t mask = mcr_mask(column->bits);
        for (size_t row = 0; row < count; row++)
            table->levels[level][at + row] = column->base | (words[row] >> column->shift & mask);
    }
}

/* The bits in which a key's level differs from its column's base. */
static uint64_t low_bits(const struct mcr_leaf *leaf, struct mcr_key key, unsigned level)
{
    return (level < key.depth ? key.levels[level] : 0) ^ leaf->columns[level - leaf->first].base;
}

static bool accepts_shape(const struct mcr_leaf *leaf, struct mcr_key key)
{
    if (leaf->shape_bytes > 0 ? key.depth > leaf->width : key.depth != leaf->width)
        return false;
    unsigned fixed = mcr_leaf_mixes_kinds(leaf) ? MIN(key.depth, leaf->head_width) : key.depth;
    return !(key.names & ~leaf->names) && !((key.names ^ leaf->names) & mcr_set_of_first(fixed));
}

bool mcr_leaf_accepts(const struct mcr_leaf *leaf, struct mcr_key key, struct mcr_amount value)
{
    if (!accepts_shape(leaf, key))
        return false;
    uint64_t stray = 0;
    for (unsigned level = leaf->first; level < leaf->width; level++)
        stray |= low_bits(leaf, key, level) & ~mcr_mask(leaf->columns[level - leaf->first].bits);
    return !stray && leaf->count < MCR_ROWS_MAX && mcr_leaf_fits_value(leaf, value);
}

static void write_row(struct mcr_leaf *leaf, unsigned row, struct mcr_key key,
                      struct mcr_amount value)
{
    uint8_t bytes[ROW_ROOM];
    uint64_t word = 0;
    unsigned offset = 0;
    for (unsigned level = leaf->first; level < leaf->width; level++) {
        struct mcr_column column = leaf->columns[level - leaf->first];
        word = (column.offset == offset ? word : 0) | low_bits(leaf, key, level) << column.shift;
        offset = column.offset;
        mcr_store64(&bytes[offset], word);
    }
    mcr_store64(&bytes[leaf->value_offset - leaf->shape_bytes], mcr_key_shape(key));
    mcr_store64(&bytes[leaf->value_offset], (uint64_t)value.whole);
    if (leaf->places > 0)
        mcr_store64(&bytes[leaf->value_offset + leaf->value_bytes],
                    value.fraction / mcr_fraction_unit(leaf->places));
    memcpy(mcr_leaf_row(leaf, row), bytes, leaf->stride);
}

struct mcr_leaf *mcr_leaf_insert(struct mcr_leaf *leaf, unsigned row, struct mcr_key key,
                                 struct mcr_amount value)
{
    assert(row <= leaf->count);
    struct mcr_leaf *target = leaf;
    if (leaf->count == leaf->capacity) {
        target = allocate_like(leaf, mcr_leaf_spare_rows(leaf->count));
        memcpy(mcr_leaf_row(target, 0), mcr_leaf_row(leaf, 0), (size_t)row * leaf->stride);
    }
    memmove(mcr_leaf_row(target, row + 1), mcr_leaf_row(leaf, row),
            (size_t)(leaf->count - row) * leaf->stride);
    write_row(target, row, key, value);
    target->count++;
    return target;
}

void mcr_leaf_move_row(struct mcr_leaf *leaf, unsigned from, unsigned to)
{
    uint8_t bytes[ROW_ROOM];
    memcpy(bytes, mcr_leaf_row(leaf, from), leaf->stride);
    memmove(mcr_leaf_row(leaf, to + 1), mcr_leaf_row(leaf, to), (size_t)(from - to) * leaf->stride);
    memcpy(mcr_leaf_row(leaf, to), bytes, leaf->stride);
}

void mcr_leaf_remove(struct mcr_leaf *leaf, const uint8_t *rows, unsigned count)
{
    assert(count > 0 && rows[count - 1] < leaf->count);
    for (unsigned gone = 1; gone <= count; gone++) {
        unsigned from = rows[gone - 1] + 1U;
        unsigned to = gone < count ? rows[gone] : leaf->count;
        if (from < to)
            memmove(mcr_leaf_row(leaf, from - gone), mcr_leaf_row(leaf, from),
                    (size_t)(to - from) * leaf->stride);
    }
    leaf->count = (uint16_t)(leaf->count - count);
}
