#include <xxhash.h>

#include "fuzz.h"
#include "store/indexes/sorted.h"
#include "store/naming.h"

struct survey {
    struct mcr_store *store;
    uint64_t digest;
    uint64_t counters;
    uint64_t deadlines;
    struct mcr_key last;
    mcr_level_t last_levels[MCR_TREE_LEVELS_MAX];
};

static uint64_t hash(struct mcr_store *store, struct mcr_key key, int64_t value)
{
    uint64_t seed = (uint64_t)value + mcr_key_shape(key);
    for (mcr_level_set_t left = key.names; left;) {
        mcr_level_t id = key.levels[mcr_set_pop(&left)];
        struct mcr_name name = mcr_store_name(store, id);
        REQUIRE(mcr_store_find_name(store, name) == id);
        seed = XXH3_64bits_withSeed(name.text, name.length, seed);
    }
    return XXH3_64bits_withSeed(key.levels, key.depth * sizeof *key.levels, seed);
}

static bool visit_counters(void *context, const struct mcr_rows *rows)
{
    struct survey *survey = context;
    for (unsigned i = 0; i < rows->count; i++) {
        mcr_level_t levels[MCR_TREE_LEVELS_MAX];
        int64_t scanned;
        struct mcr_amount read;
        struct mcr_cursor cursor = {.key = mcr_rows_get(rows, i, levels, &scanned)};
        REQUIRE(mcr_store_read_stored(survey->store, &cursor, &read) == MCR_COUNTER);
        REQUIRE(mcr_amount_compare(read, mcr_rows_stored(rows, i)) == 0);
        REQUIRE(survey->counters++ == 0 || mcr_key_precedes(survey->last, cursor.key));
        survey->last = mcr_rows_get(rows, i, survey->last_levels, &scanned);
        survey->digest += hash(survey->store, cursor.key, scanned) * (1 + 2 * read.fraction);
    }
    return true;
}

static bool visit_deadlines(void *context, const struct mcr_rows *rows)
{
    struct survey *survey = context;
    for (unsigned i = 0; i < rows->count; i++) {
        mcr_level_t levels[MCR_TREE_LEVELS_MAX];
        int64_t deadline;
        int64_t value;
        struct mcr_cursor cursor = {.key = mcr_rows_get(rows, i, levels, &deadline)};
        enum mcr_presence presence = mcr_store_read(survey->store, &cursor, &value);
        REQUIRE(presence == MCR_COUNTER || presence == MCR_BRANCH);
        REQUIRE(mcr_store_deadline(survey->store, cursor.key) == deadline);
        survey->deadlines++;
        survey->digest -= hash(survey->store, cursor.key, deadline);
    }
    return true;
}

/* A marked branch exists, and its members ascend. */
static bool visit_orders(void *context, const struct mcr_rows *rows)
{
    struct survey *survey = context;
    for (unsigned i = 0; i < rows->count; i++) {
        mcr_level_t levels[MCR_TREE_LEVELS_MAX];
        int64_t order;
        struct mcr_cursor cursor = {.key = mcr_rows_get(rows, i, levels, &order)};
        struct mcr_sorted sorted;
        REQUIRE(mcr_store_is_branch(survey->store, &cursor));
        REQUIRE(mcr_sorted_open(survey->store, cursor.key, &sorted));
        struct mcr_member member = {.value = mcr_whole(INT64_MIN)};
        for (uint64_t place = 0; place < sorted.count; place++) {
            struct mcr_amount last = member.value;
            mcr_sorted_read(&sorted, place, 1, &member);
            REQUIRE(mcr_amount_compare(last, member.value) <= 0);
            REQUIRE(mcr_sorted_place(&sorted, member) == place);
        }
        survey->digest += 2 * hash(survey->store, cursor.key, order);
    }
    return true;
}

uint64_t fuzz_digest(struct mcr_store *store)
{
    struct survey survey = {.store = store};
    mcr_store_expire_until(store, mcr_store_time(store));
    mcr_store_scan(store, MCR_EVERY_KEY, MCR_NO_KEY, visit_counters, &survey);
    mcr_store_scan_deadlines(store, visit_deadlines, &survey);
    mcr_store_scan_orders(store, visit_orders, &survey);
    struct mcr_store_totals totals = mcr_store_totals(store);
    REQUIRE(totals.counters == survey.counters && totals.deadlines == survey.deadlines);
    return survey.digest;
}
