#include "store/rows.h"

#include "store/leaf.h"

void mcr_rows_values(const struct mcr_rows *rows, int64_t *restrict values)
{
    for (unsigned i = 0; i < rows->count; i++)
        values[i] = mcr_leaf_value(rows->leaf, rows->numbers[i]);
}

unsigned mcr_rows_levels(const struct mcr_rows *rows, unsigned level, mcr_level_t *restrict levels)
{
    const struct mcr_leaf *leaf = rows->leaf;
    struct mcr_column column = level < leaf->first ? (struct mcr_column){.base = rows->path[level]}
                                                   : leaf->columns[level - leaf->first];
    unsigned count = column.bits ? rows->count : 1;
    for (unsigned i = 0; i < count; i++)
        levels[i] = mcr_column_read(column, mcr_leaf_row(leaf, rows->numbers[i]));
    return count;
}

struct mcr_key mcr_rows_get(const struct mcr_rows *rows, unsigned nth, mcr_level_t *levels,
                            int64_t *value)
{
    const struct mcr_leaf *leaf = rows->leaf;
    unsigned row = rows->numbers[nth];
    unsigned depth = mcr_leaf_depth(leaf, row);
    for (unsigned level = 0; level < depth; level++)
        levels[level] = level < leaf->first ? rows->path[level] : mcr_leaf_level(leaf, row, level);
    *value = mcr_leaf_value(leaf, row);
    return (struct mcr_key){levels, depth};
}

void mcr_rows_unpack(const struct mcr_rows *rows, struct mcr_table *table)
{
    mcr_table_clear(table);
    mcr_leaf_unpack(rows->leaf, table);
    for (unsigned level = 0; level < rows->leaf->first; level++)
        mcr_table_fill(table, level, rows->path[level]);
}
