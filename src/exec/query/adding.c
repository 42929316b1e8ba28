/*
 * Under a single branch, the keys of a group follow each other, so one group is open at a time.
 * Elsewhere totals go into a flat array, and into a hash table where that does not take them.
 */
#include "exec/query/adding.h"

#include "exec/query/flat.h"
#include "store/filter.h"
#include "store/node.h"

#define CELLS_PER_GROUP (sizeof(struct mcr_group) / sizeof(int64_t))

struct adding {
    struct mcr_query query;
    unsigned level;
    struct mcr_wanted_groups wanted;

    bool comes_in_order;
    struct mcr_group open;
    struct mcr_flat flats[2]; /* for numbers, and for names */
    struct mcr_groups table;
};

/* Some rows of a leaf. */
struct columns {
    bool has_fractions;
    struct mcr_row_cells cells;
    uint64_t fractions[MCR_ROWS_MAX];
};

static void unpack(const struct mcr_rows *rows, unsigned level, struct columns *columns)
{
    mcr_rows_read(rows, level, &columns->cells);
    columns->has_fractions = mcr_rows_fractions(rows, columns->fractions);
}

static bool may_hold(const struct adding *adding, size_t more)
{
    size_t cells = adding->flats[0].size + adding->flats[1].size;
    return adding->table.count <= adding->wanted.most &&
           mcr_context_may_hold_groups(adding->query.context,
                                       adding->table.count + more + cells / CELLS_PER_GROUP);
}

static bool reserve(struct adding *adding, size_t more)
{
    if (!may_hold(adding, more))
        return false;
    adding->query.lacks_memory = !mcr_groups_reserve(&adding->table, more);
    return !adding->query.lacks_memory;
}

static bool add_to_one_group(struct adding *adding, mcr_level_t level, bool is_name,
                             struct mcr_total total)
{
    struct mcr_group *group = &adding->open;
    if (!adding->comes_in_order) {
        if (!reserve(adding, 1))
            return false;
        group = mcr_groups_get(&adding->table, level, is_name);
    } else if (!group->used || group->level != level || group->is_name != is_name) {
        if (group->used && !adding->wanted.take(adding->wanted.context, group, 1))
            return false;
        *group = (struct mcr_group){.level = level, .is_name = is_name, .used = true};
    }
    mcr_group_add_total(group, total);
    return true;
}

static bool add_in_order(struct adding *adding, const struct mcr_rows *rows, bool are_names)
{
    struct columns columns;
    unpack(rows, adding->level, &columns);
    struct mcr_group finished[MCR_ROWS_MAX];
    size_t finished_count = 0;
    struct mcr_group open = adding->open;
    for (unsigned i = 0; i < rows->count; i++) {
        if (!open.used || open.level != columns.cells.levels[i] || open.is_name != are_names) {
            if (open.used)
                finished[finished_count++] = open;
            open = (struct mcr_group){
                .level = columns.cells.levels[i], .is_name = are_names, .used = true};
        }
        mcr_group_add(&open, columns.cells.values[i]);
        if (columns.has_fractions)
            mcr_group_add_fraction(&open, columns.fractions[i]);
    }
    adding->open = open;
    return adding->wanted.take(adding->wanted.context, finished, finished_count);
}

static bool add_to_table(struct adding *adding, const struct mcr_rows *rows, bool are_names)
{
    if (!reserve(adding, rows->count))
        return false;
    struct columns columns;
    unpack(rows, adding->level, &columns);
    mcr_groups_add(&adding->table, columns.cells.levels, are_names, columns.cells.values,
                   columns.has_fractions ? columns.fractions : NULL, rows->count);
    return true;
}

/* The rows' levels are all numbers or all names. `numbers` is room to narrow them. */
static bool add_of_kind(struct adding *adding, struct mcr_rows *rows, bool are_names,
                        uint8_t *numbers)
{
    struct mcr_column column = mcr_rows_column(rows, adding->level);
    if (column.bits == 0)
        return add_to_one_group(adding, column.base, are_names, mcr_rows_total(rows));
    if (adding->comes_in_order) {
        /* Where the keys end at this level, each row is a whole group. */
        const struct mcr_group *bar = adding->wanted.bar;
        if (rows->leaf->width == adding->level + 1 && bar && bar->used && bar->carries == 0)
            mcr_filter_values(rows, bar->total, numbers);
        return add_in_order(adding, rows, are_names);
    }
    mcr_flat_add(&adding->flats[are_names], rows, adding->level, numbers);
    return rows->count > 0 ? add_to_table(adding, rows, are_names) : may_hold(adding, 0);
}

static bool add_rows(void *context, const struct mcr_rows *all)
{
    struct adding *adding = context;
    if (all->is_node) {
        mcr_level_t levels[MCR_TREE_LEVELS_MAX];
        bool is_name = mcr_set_has(mcr_node_key(all->node, levels).names, adding->level);
        if (!add_to_one_group(adding, levels[adding->level], is_name, mcr_rows_total(all)))
            return false;
    }
    /* The rows of a leaf ascend, so its numbers come before its names. */
    for (unsigned are_names = 0; all->count > 0 && are_names <= 1; are_names++) {
        uint8_t numbers[MCR_ROWS_MAX];
        struct mcr_rows rows = mcr_rows_of_kind(all, adding->level, are_names, numbers);
        if (rows.count > 0 && !add_of_kind(adding, &rows, are_names, numbers))
            return false;
    }
    return mcr_query_goes_on(context, all);
}

static bool hand_over(struct adding *adding)
{
    struct mcr_groups *table = &adding->table;
    mcr_groups_gather(table);
    for (size_t i = 0; i < table->count; i++)
        mcr_flat_move_to(&adding->flats[table->slots[i].is_name], &table->slots[i]);
    for (size_t done = 0; done < table->count; done += MCR_ROWS_MAX)
        if (!adding->wanted.take(adding->wanted.context, &table->slots[done],
                                 MIN(table->count - done, (size_t)MCR_ROWS_MAX)))
            return false;
    for (unsigned are_names = 0; are_names <= 1; are_names++) {
        struct mcr_group groups[MCR_ROWS_MAX];
        size_t next = 0;
        for (size_t count;
             (count = mcr_flat_read(&adding->flats[are_names], &next, are_names, groups)) > 0;)
            if (!adding->wanted.take(adding->wanted.context, groups, count))
                return false;
    }
    return !adding->open.used || adding->wanted.take(adding->wanted.context, &adding->open, 1);
}

bool mcr_add_up(struct mcr_query *query, struct mcr_wanted_groups wanted)
{
    struct mcr_pattern_room room;
    struct mcr_pattern pattern = mcr_query_pattern(query, &room);
    unsigned level = query->command->group_depth - 1U;
    struct mcr_pattern above = mcr_pattern_at_depth(pattern, level);
    struct adding adding = {.query = *query,
                            .level = level,
                            .wanted = wanted,
                            .comes_in_order = level == 0 || mcr_pattern_is_key(&above)};
    bool is_whole =
        mcr_query_scan_totals(&adding.query, pattern, level + 1, add_rows) && hand_over(&adding);
    query->lacks_memory |= adding.query.lacks_memory;
    mcr_groups_free(&adding.table);
    mcr_flat_free(&adding.flats[0]);
    mcr_flat_free(&adding.flats[1]);
    return is_whole;
}
