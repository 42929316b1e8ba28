#include "store/table.h"

#include <assert.h>

void mcr_table_clear(struct mcr_table *table)
{
    table->count = 0;
    table->width = 0;
    table->has_fractions = false;
}

unsigned mcr_table_extend(struct mcr_table *table, unsigned count, unsigned width)
{
    assert(table->count + count <= MCR_TABLE_ROWS && width <= MCR_TREE_LEVELS_MAX);
    unsigned first = table->count;
    for (; table->width < width; table->width++)
        memset(table->levels[table->width], 0, first * sizeof(mcr_level_t));
    for (unsigned column = width; column < table->width; column++)
        memset(&table->levels[column][first], 0, count * sizeof(mcr_level_t));
    if (table->has_fractions)
        memset(&table->fractions[first], 0, count * sizeof *table->fractions);
    table->count += count;
    return first;
}

static void insert_cell(uint64_t *column, unsigned row, unsigned count, uint64_t cell)
{
    memmove(&column[row + 1], &column[row], (count - row) * sizeof cell);
    column[row] = cell;
}

void mcr_table_insert(struct mcr_table *table, unsigned row, struct mcr_key key, int64_t value)
{
    unsigned count = mcr_table_extend(table, 1, key.depth);
    insert_cell(table->shapes, row, count, mcr_key_shape(key));
    insert_cell((uint64_t *)table->values, row, count, (uint64_t)value);
    if (table->has_fractions)
        insert_cell(table->fractions, row, count, 0);
    for (unsigned column = 0; column < table->width; column++)
        insert_cell(table->levels[column], row, count, column < key.depth ? key.levels[column] : 0);
}

void mcr_table_use_fractions(struct mcr_table *table)
{
    if (!table->has_fractions)
        memset(table->fractions, 0, table->count * sizeof *table->fractions);
    table->has_fractions = true;
}

void mcr_table_set_amount(struct mcr_table *table, unsigned row, struct mcr_amount amount)
{
    table->values[row] = amount.whole;
    if (amount.fraction || table->has_fractions) {
        mcr_table_use_fractions(table);
        table->fractions[row] = amount.fraction;
    }
}

unsigned mcr_table_places(const struct mcr_table *table, unsigned from, unsigned to)
{
    unsigned places = 0;
    for (unsigned row = from; table->has_fractions && row < to; row++)
        if (table->fractions[row] % mcr_fraction_unit(places) != 0)
            places = mcr_fraction_places(table->fractions[row]);
    return places;
}

void mcr_table_copy(struct mcr_table *table, const struct mcr_table *source, unsigned from,
                    unsigned to)
{
    unsigned first = mcr_table_extend(table, to - from, source->width);
    size_t size = (to - from) * sizeof(uint64_t);
    memcpy(&table->shapes[first], &source->shapes[from], size);
    memcpy(&table->values[first], &source->values[from], size);
    if (source->has_fractions) {
        mcr_table_use_fractions(table);
        memcpy(&table->fractions[first], &source->fractions[from], size);
    }
    for (unsigned column = 0; column < source->width; column++)
        memcpy(&table->levels[column][first], &source->levels[column][from], size);
}

void mcr_table_fill(struct mcr_table *table, unsigned column, mcr_level_t level)
{
    for (unsigned row = 0, count = table->count; row < count; row++)
        table->levels[column][row] = level;
}

struct mcr_key mcr_table_key(const struct mcr_table *table, unsigned row, mcr_level_t *levels)
{
    struct mcr_key key = mcr_key_of_shape(levels, table->shapes[row]);
    for (unsigned column = 0; column < key.depth; column++)
        levels[column] = table->levels[column][row];
    return key;
}
