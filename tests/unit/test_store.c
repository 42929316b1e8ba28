/* The store against its model, under random operations on keys of random shapes. */
#include <limits.h>
#include <stdio.h>

#include "disk/format/group.h"
#include "model.h"
#include "store/pool.h"
#include "store/store.h"
#include "unit.h"

enum {
    SEEDS = 60,
    STEPS = 12000,
    DEPTH = MCR_STORAGE_LEVELS_MAX
};

/* At each depth, keys take one of `choices` levels that lie `step` apart. */
static struct {
    unsigned shortest;
    unsigned longest;
    unsigned choices[DEPTH];
    uint64_t first[DEPTH];
    uint64_t step[DEPTH];
    unsigned names_in_64[DEPTH]; /* how many of 64 choices are names */
    unsigned value_bits;
} shape;

static struct mcr_store *store;
static struct model model;
static int64_t now;
static int64_t
    time_scale; /* at 1 deadlines are queued at once, and at 100 they wait for a refill */

static void choose_shape(bool has_names)
{
    static const unsigned shares[] = {0, 64, 64, 1, 32, 63};
    static const unsigned choices[] = {1, 1, 2, 3, 8, 30, 300, 3000};
    shape.longest = 1 + random_below(random_below(4) ? MIN(4, DEPTH) : DEPTH);
    shape.shortest = random_below(2) ? shape.longest : 1 + random_below(shape.longest);
    shape.value_bits = random_below(65);
    for (unsigned i = 0; i < DEPTH; i++) {
        shape.choices[i] = choices[random_below(MCR_COUNT(choices))];
        shape.first[i] = random_below(2) ? 0 : random_sized();
        shape.step[i] = random_below(2) ? 1 : random_sized() | 1;
        shape.names_in_64[i] =
            has_names && i < MCR_NAMED_LEVELS_MAX ? shares[random_below(MCR_COUNT(shares))] : 0;
    }
    shape.choices[random_below(shape.longest)] = 100 + random_below(5000);
}

static mcr_level_t random_level(unsigned i)
{
    if (random_below(500) == 0)
        return random_sized();
    return shape.first[i] + shape.step[i] * random_below(shape.choices[i]);
}

/* A cursor with the room that it borrows. */
struct spelled {
    struct mcr_cursor cursor;
    mcr_level_t levels[DEPTH];
    struct mcr_name spellings[DEPTH];
    char texts[DEPTH][64];
};

static void fresh_key(struct spelled *own)
{
    unsigned spread = shape.longest - shape.shortest + 1;
    struct mcr_key key = {own->levels, shape.longest - (random_below(8) ? 0 : random_below(spread)),
                          0};
    for (unsigned i = 0; i < key.depth; i++) {
        mcr_level_t level = own->levels[i] = random_level(i);
        if (level * 0x9e3779b97f4a7c15 >> 58 >= shape.names_in_64[i])
            continue;
        int length = sprintf(own->texts[i], "%jx%*s", (uintmax_t)level, (int)(level % 5 * 6), "");
        own->spellings[i] = (struct mcr_name){own->texts[i], (size_t)length};
        own->levels[i] = MCR_NO_NAME;
        key.names |= mcr_set_of(i);
    }
    own->cursor = (struct mcr_cursor){.key = key, .spellings = own->spellings};
    mcr_store_resolve(store, &own->cursor);
}

/* A counter, a branch above it, or a key under it. */
static struct mcr_key nearby_key(struct spelled *own)
{
    if (model.counters.count == 0) {
        fresh_key(own);
        return own->cursor.key;
    }
    const struct model_entry *entry =
        model.counters.entries[random_below((unsigned)model.counters.count)];
    memcpy(own->levels, entry->levels, sizeof entry->levels);
    unsigned other_depth = 1 + random_below(MIN(entry->depth + 1, (unsigned)DEPTH));
    unsigned depth = random_below(3) ? entry->depth : other_depth;
    own->cursor =
        (struct mcr_cursor){.key = {own->levels, depth, entry->names & mcr_set_of_first(depth)}};
    return own->cursor.key;
}

/* It is valid until the next is made. */
static struct mcr_pattern random_pattern(void)
{
    static const struct mcr_name ends[] = {{"", 0}, {"1", 1}, {"1f", 2}, {"8", 1}, {"c", 1}};
    static struct spelled near;
    static mcr_level_t high[DEPTH];
    static struct mcr_name bounds[2 * DEPTH];
    struct mcr_pattern pattern = mcr_key_pattern(nearby_key(&near));
    mcr_level_t *low = near.levels;
    pattern.high = high;
    pattern.bounds = bounds;
    pattern.bounds_depth = DEPTH;
    for (unsigned i = 0; i < pattern.depth; i++) {
        unsigned kind = random_below(6);
        bool is_name = mcr_set_has(pattern.names, i);
        bool is_open = kind == 1 || (kind == 0 && is_name);
        mcr_level_t other = kind == 0 ? random_level(i) : low[i];
        high[i] = is_open ? MCR_LEVEL_MAX : MAX(low[i], other);
        low[i] = is_open ? 0 : MIN(low[i], other);
        bounds[i] = ends[random_below(3)];
        bounds[DEPTH + i] =
            random_below(2) ? ends[2 + random_below(3)] : (struct mcr_name){NULL, 0};
        if (kind == 1) {
            pattern.names &= ~mcr_set_of(i);
            pattern.stars |= random_below(8) ? mcr_set_of(i) : 0;
        }
    }
    return pattern;
}

/* A purge that runs out of steps leaves a store in which another can go on. */
static void purge(struct mcr_pattern pattern, enum mcr_use use)
{
    struct mcr_purge brief = {.now = mcr_store_time(store), .steps = random_below(8)};
    struct mcr_purge ample = {.now = brief.now, .steps = UINT64_MAX};
    assert_true(mcr_store_purge(store, pattern, use, &brief) ||
                mcr_store_purge(store, pattern, use, &ample));
}

static void write_one(struct mcr_cursor *cursor)
{
    int64_t value;
    enum mcr_presence presence = mcr_store_read(store, cursor, &value);
    assert_int_equal(presence, model_presence(&model, cursor->key));
    assert_int_equal(value, model_get(&model.counters, cursor->key));
    if (presence != MCR_MISSING && presence != MCR_COUNTER)
        return;
    value = mcr_unzigzag(random_sized() & mcr_mask(shape.value_bits));
    mcr_store_write(store, cursor, value);
    model_put(&model.counters, cursor->key, value);
    for (mcr_level_set_t left = cursor->spellings ? cursor->key.names : 0; left;) {
        unsigned level = mcr_set_pop(&left);
        assert_true(mcr_name_equals(mcr_store_name(store, cursor->key.levels[level]),
                                    cursor->spellings[level]));
    }
}

static void write_some(void)
{
    static struct spelled keys[MCR_LOCATE_MAX];
    struct mcr_cursor *cursors[MCR_LOCATE_MAX];
    unsigned count = 1 + (random_below(16) ? 0 : random_below(MCR_LOCATE_MAX));
    for (unsigned i = 0; i < count; i++) {
        if (random_below(4))
            fresh_key(&keys[i]);
        else
            nearby_key(&keys[i]);
        cursors[i] = &keys[i].cursor;
        purge(mcr_key_pattern(cursors[i]->key),
              random_below(8) ? MCR_USE_KEY : MCR_USE_KEY_AMID_REMOVALS);
    }
    if (count > 1)
        mcr_store_locate(store, cursors, count);
    for (unsigned i = 0; i < count; i++)
        write_one(cursors[i]);
}

struct comparison {
    struct mcr_pattern pattern;
    struct mcr_key after;
    size_t next; /* in the model */
    uint64_t count;
    struct mcr_total total;
};

static const struct model_entry *next_expected(struct comparison *comparison)
{
    while (comparison->next < model.counters.count) {
        const struct model_entry *entry = model.counters.entries[comparison->next++];
        if (model_matches(&model, comparison->pattern, model_key(entry)) &&
            model_compare(model_key(entry), comparison->after) > 0)
            return entry;
    }
    return NULL;
}

static bool compare_rows(void *context, const struct mcr_rows *rows)
{
    struct comparison *comparison = context;
    int64_t values[MCR_ROWS_MAX];
    struct mcr_row_cells cells;
    unsigned level = random_below(MAX(comparison->pattern.depth, 1U));
    for (unsigned i = 0; i < rows->count; i++)
        mcr_total_add(&comparison->total, mcr_rows_amount(rows, i));
    if (rows->count > 0)
        mcr_rows_read(rows, level, &cells);
    mcr_rows_values(rows, values);
    for (unsigned i = 0; i < rows->count; i++, comparison->count++) {
        mcr_level_t levels[DEPTH];
        int64_t value;
        const struct model_entry *expected = next_expected(comparison);
        struct mcr_key key = mcr_rows_get(rows, i, levels, &value);
        assert_true(expected && model_compare(model_key(expected), key) == 0 &&
                    expected->value == value);
        assert_int_equal(values[i], value);
        assert_int_equal(cells.values[i], value);
        assert_int_equal(cells.levels[i], levels[level]);
    }
    return true;
}

static bool add_totals(void *total, const struct mcr_rows *rows)
{
    mcr_total_join(total, mcr_rows_total(rows));
    return true;
}

static void compare_scan(struct mcr_pattern pattern, struct mcr_key after)
{
    struct comparison comparison = {.pattern = pattern, .after = after};
    uint64_t count = 0;
    purge(pattern, MCR_USE_MATCHES);
    assert_true(mcr_store_scan(store, pattern, after, compare_rows, &comparison));
    assert_null(next_expected(&comparison));
    assert_true(mcr_store_count(store, pattern, &count, NULL, NULL));
    assert_true(after.depth > 0 || count == comparison.count);
    struct mcr_total total = {0};
    assert_true(mcr_store_scan_totals(store, pattern, 1 + random_below(3), add_totals, &total));
    assert_true(after.depth > 0 || mcr_total_compare(total, comparison.total) == 0);
}

static void scan_some(void)
{
    struct spelled after = {.cursor.key = MCR_NO_KEY};
    struct mcr_pattern pattern = random_pattern();
    unsigned kind = random_below(3);
    if (kind == 1)
        nearby_key(&after);
    else if (kind == 2)
        fresh_key(&after);
    compare_scan(pattern, after.cursor.key);
}

static void remove_some(void)
{
    struct mcr_pattern pattern = random_pattern();
    uint64_t limit = random_below(8) ? 1 + random_below(random_below(4) ? 20 : 1000) : MCR_NO_LIMIT;
    purge(pattern, MCR_USE_MATCHES);
    uint64_t expected = model_remove(&model, pattern, limit);
    assert_int_equal(mcr_store_remove(store, pattern, limit), expected);
}

static void set_a_deadline(struct mcr_key key)
{
    purge(mcr_key_pattern(key), random_below(8) ? MCR_USE_KEY : MCR_USE_KEY_AMID_REMOVALS);
    assert_int_equal(mcr_store_deadline(store, key), model_get(&model.deadlines, key));
    enum mcr_presence presence = model_presence(&model, key);
    if (presence != MCR_COUNTER && presence != MCR_BRANCH)
        return;
    /* Branches mostly outlive the run, or the store would never grow. */
    int64_t time = random_below(8)
                       ? now + 1 + time_scale * random_below(presence == MCR_BRANCH ? 2000 : 30)
                       : 0;
    mcr_store_set_deadline(store, key, time);
    if (time)
        model_put(&model.deadlines, key, time);
    else
        model_drop(&model.deadlines, key);
}

/* As a batch of commands does it: all keys are located first, and then they change in turn. */
static void change_located_keys(bool has_deadlines)
{
    static struct spelled keys[MCR_LOCATE_MAX];
    struct mcr_cursor *cursors[MCR_LOCATE_MAX];
    unsigned count = 1 + random_below(MCR_LOCATE_MAX);
    for (unsigned i = 0; i < count; i++) {
        purge(mcr_key_pattern(nearby_key(&keys[i])), MCR_USE_KEY_AMID_REMOVALS);
        cursors[i] = &keys[i].cursor;
    }
    mcr_store_locate(store, cursors, count);
    mcr_store_locate_deadlines(store, cursors, count);
    for (unsigned i = 0; i < count; i++) {
        struct mcr_key key = cursors[i]->key;
        if (has_deadlines && random_below(2)) {
            set_a_deadline(key);
            continue;
        }
        purge(mcr_key_pattern(key), MCR_USE_KEY);
        bool is_counter = model_presence(&model, key) == MCR_COUNTER;
        if (mcr_store_remove_counter(store, cursors[i]))
            assert_true(is_counter && model_remove(&model, mcr_key_pattern(key), 1) == 1);
        else
            assert_false(is_counter);
    }
}

static bool copy_counters(void *copy, const struct mcr_rows *rows)
{
    static struct mcr_table table;
    static char bytes[MCR_GROUP_SIZE_MAX + MCR_PADDING];
    if (rows->count == 0)
        return true;
    mcr_rows_unpack(rows, &table);
    struct mcr_source source = {bytes, mcr_group_encode(bytes, &table)};
    memset(&table, 0xff, sizeof table);
    assert_int_equal(mcr_group_decode(&source, &table), MCR_DECODED);
    assert_ptr_equal(source.at, source.end);
    mcr_store_append(copy, &table);
    return true;
}

/* A file may cut its groups anywhere, not only where leaves end. */
static void copy_in_random_groups(struct mcr_store *copy)
{
    static struct mcr_table table;
    for (size_t at = 0; at < model.counters.count;) {
        size_t end = at + 1 + random_below(MCR_ROWS_MAX);
        mcr_table_clear(&table);
        for (; at < MIN(end, model.counters.count); at++) {
            const struct model_entry *entry = model.counters.entries[at];
            mcr_table_insert(&table, table.count, model_key(entry), entry->value);
        }
        mcr_store_append(copy, &table);
    }
}

static bool copy_deadlines(void *copy, const struct mcr_rows *rows)
{
    for (unsigned i = 0; i < rows->count; i++) {
        mcr_level_t levels[DEPTH];
        int64_t time;
        struct mcr_key key = mcr_rows_get(rows, i, levels, &time);
        assert_int_equal(time, model_get(&model.deadlines, key));
        mcr_store_set_deadline(copy, key, time);
    }
    return true;
}

static void copy_names(struct mcr_store *copy)
{
    struct mcr_name name;
    for (mcr_level_t id = 0; mcr_store_first_name_from(store, &id, &name); id++) {
        assert_int_equal(mcr_store_find_name(store, name), id);
        assert_true(mcr_store_bind_name(copy, id, name));
    }
}

/* Checks everything, and goes on with a copy that was built as a data file is loaded. */
static void reload(void)
{
    struct mcr_store *copy = mcr_store_create();
    mcr_store_expire_until(store, now);
    compare_scan(MCR_EVERY_KEY, MCR_NO_KEY);
    assert_int_equal(mcr_store_totals(store).counters, model.counters.count);
    assert_int_equal(mcr_store_totals(store).deadlines, model.deadlines.count);
    copy_names(copy);
    if (random_below(2))
        mcr_store_scan(store, MCR_EVERY_KEY, MCR_NO_KEY, copy_counters, copy);
    else
        copy_in_random_groups(copy);
    mcr_store_scan_deadlines(store, copy_deadlines, copy);
    mcr_store_drop_unused_names(copy);
    assert_int_equal(mcr_store_totals(copy).names, mcr_store_totals(store).names);
    mcr_store_destroy(store);
    model.store = store = copy;
    mcr_store_set_time(store, now);
    compare_scan(MCR_EVERY_KEY, MCR_NO_KEY);
}

static void step(bool has_deadlines)
{
    unsigned choice = random_below(4000);
    if (choice == 0) {
        reload();
    } else if (choice < 40) {
        scan_some();
    } else if (choice < 60 || model.counters.count > MODEL_CAPACITY - MCR_LOCATE_MAX) {
        remove_some();
    } else if (choice < 80) {
        mcr_store_tidy(store);
    } else if (choice < 90 && has_deadlines) {
        now = mcr_store_set_time(store, now + time_scale * random_below(10));
        model_expire(&model, now);
    } else if (choice >= 3992) {
        change_located_keys(has_deadlines);
    } else if (choice < 1200 && has_deadlines) {
        struct spelled own;
        set_a_deadline(nearby_key(&own));
    } else {
        write_some();
    }
}

TEST(agrees_with_the_model_and_leaks_nothing)
{
    for (unsigned seed = 1; seed <= SEEDS; seed++) {
        random_seed(seed);
        choose_shape(seed % 3 != 0);
        model.store = store = mcr_store_create();
        now = mcr_store_set_time(store, 1000);
        time_scale = seed % 4 == 1 ? 1 : 100;
        for (unsigned i = 0; i < STEPS; i++)
            step(seed % 2);
        reload();
        while (model.counters.count > 0)
            remove_some();
        reload();
        mcr_store_destroy(store);
        assert_int_equal(mcr_pool_live_bytes(), 0);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(agrees_with_the_model_and_leaks_nothing)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
