#include "protocol/export/series.h"

#include <xxhash.h>

#include "base/random.h"
#include "exec/query/query.h"

struct collecting {
    struct mcr_query query;
    const struct mcr_export *export;
    struct mcr_series_list *list;
    uint64_t seed; /* clients choose the levels */
};

/* NULL if it is a new one, and the list is full. */
static struct mcr_series *find_or_add(const struct collecting *collecting,
                                      const struct mcr_series *wanted)
{
    struct mcr_series_list *list = collecting->list;
    size_t size = collecting->export->label_count * sizeof *wanted->labels;
    size_t slot = XXH3_64bits_withSeed(wanted->labels, size, collecting->seed + wanted->names);
    for (; list->slots[slot %= MCR_COUNT(list->slots)]; slot++) {
        struct mcr_series *series = &list->each[list->slots[slot] - 1];
        if (series->names == wanted->names && memcmp(series->labels, wanted->labels, size) == 0)
            return series;
    }
    if (list->count == MCR_SERIES_MAX) {
        list->is_truncated = true;
        return NULL;
    }
    list->each[list->count] = *wanted;
    list->slots[slot] = (uint16_t)++list->count;
    return &list->each[list->count - 1];
}

static bool add_rows(void *context, const struct mcr_rows *rows)
{
    struct collecting *collecting = context;
    const struct mcr_export *export = collecting->export;
    struct mcr_series wanted = {0};
    for (unsigned row = 0; row < rows->count; row++) {
        mcr_level_t levels[MCR_TREE_LEVELS_MAX];
        int64_t whole;
        struct mcr_key key = mcr_rows_get(rows, row, levels, &whole);
        wanted.names = 0;
        for (unsigned i = 0; i < export->label_count; i++) {
            wanted.labels[i] = key.levels[export->labels[i].level];
            wanted.names |= mcr_set_has(key.names, export->labels[i].level) ? mcr_set_of(i) : 0;
        }
        struct mcr_series *series = find_or_add(collecting, &wanted);
        if (series)
            mcr_total_add(&series->total, mcr_rows_amount(rows, row));
    }
    return mcr_query_goes_on(collecting, rows);
}

bool mcr_series_collect(struct mcr_series_list *list, const struct mcr_export *export,
                        struct mcr_context *context, struct mcr_command *sum)
{
    struct collecting collecting = {
        {.context = context, .command = sum}, export, list, mcr_random()};
    struct mcr_pattern pattern = mcr_command_resolve(context->store, sum);
    list->is_truncated = false;
    /* Without labels there is one series, even if nothing matches. */
    if (export->label_count == 0) {
        bool has_matches;
        list->count = 1;
        return mcr_query_sum(&collecting.query, pattern, &list->each[0].total, &has_matches);
    }
    list->count = 0;
    memset(list->slots, 0, sizeof list->slots);
    pattern.hides_state = true;
    return mcr_query_scan(&collecting.query, pattern, MCR_NO_KEY, add_rows);
}
