/* The memory that the store takes and gives back, and the allocator under it. */
#include "store/chunks.h"
#include "store/heap.h"
#include "store/poison.h"
#include "store/pool.h"
#include "store/store.h"
#include "unit.h"

enum {
    COUNTERS = 100000
};

static void put(struct mcr_store *store, const mcr_level_t *levels, unsigned depth)
{
    struct mcr_cursor cursor = {.key = {levels, depth, 0}};
    int64_t value;
    assert_in_range(mcr_store_read(store, &cursor, &value), MCR_MISSING, MCR_COUNTER);
    mcr_store_write(store, &cursor, 1);
}

/* 7919 is prime, so this visits each number below COUNTERS once, out of order. */
static uint64_t shuffled(uint64_t i)
{
    return i * 7919 % COUNTERS;
}

static void tidy(struct mcr_store *store)
{
    while (mcr_store_tidy(store))
        continue;
}

TEST(dense_counters_take_under_three_bytes)
{
    struct mcr_store *store = mcr_store_create();
    for (uint64_t i = 0; i < COUNTERS; i++)
        put(store, (mcr_level_t[]){33, shuffled(i)}, 2);
    assert_in_range(mcr_pool_live_bytes(), COUNTERS, 3 * COUNTERS);
    mcr_store_destroy(store);
}

/* Dense ids, of which one in 200 is different. */
struct rarity {
    unsigned extra_levels; /* hashes, under the id */
    bool is_name;          /* it has a name under the id */
    int64_t value;
    unsigned ids_per_branch; /* 0 for one branch; else the id is two levels */
    size_t bytes_max;
};

static struct mcr_entry *entry_for(const struct rarity *rarity, uint64_t id)
{
    static struct mcr_entry entry;
    mcr_level_t *level = entry.levels;
    *level++ = 33;
    if (rarity->ids_per_branch)
        *level++ = id / rarity->ids_per_branch;
    *level++ = rarity->ids_per_branch ? id % rarity->ids_per_branch : id;
    random_seed(id);
    bool is_rare = random_below(200) == 0;
    for (unsigned i = 0; is_rare && i < rarity->extra_levels; i++)
        *level++ = random_word();
    entry.key = (struct mcr_key){entry.levels, (unsigned)(level - entry.levels), 0};
    if (is_rare && rarity->is_name) {
        *level = MCR_NO_NAME;
        entry.key.names = mcr_set_of(entry.key.depth++);
    }
    entry.value = is_rare ? rarity->value : 1;
    return &entry;
}

/* Valid until the next call. It has been read, and a counter there has the entry's value. */
static struct mcr_cursor *find(struct mcr_store *store, const struct mcr_entry *entry, uint64_t id)
{
    static struct mcr_cursor cursor;
    static struct mcr_name spellings[MCR_STORAGE_LEVELS_MAX];
    static uint64_t text;
    text = id;
    spellings[entry->key.depth - 1] = (struct mcr_name){(const char *)&text, sizeof text};
    cursor = (struct mcr_cursor){.key = entry->key, .spellings = spellings};
    int64_t value;
    if (mcr_store_read(store, &cursor, &value) == MCR_COUNTER)
        assert_int_equal(value, entry->value);
    return &cursor;
}

static void check_rarity(const struct rarity *rarity)
{
    struct mcr_store *store = mcr_store_create();
    size_t empty = mcr_pool_live_bytes();
    for (uint64_t i = 0; i < COUNTERS; i++) {
        const struct mcr_entry *entry = entry_for(rarity, shuffled(i));
        mcr_store_write(store, find(store, entry, shuffled(i)), entry->value);
    }
    size_t full = mcr_pool_live_bytes() - empty;
    assert_in_range(full, COUNTERS, rarity->bytes_max * COUNTERS);
    for (uint64_t i = 0; i < COUNTERS; i++) {
        uint64_t id = i * 104729 % COUNTERS;
        const struct mcr_cursor *cursor = find(store, entry_for(rarity, id), id);
        assert_int_equal(cursor->presence, MCR_COUNTER);
        assert_int_equal(mcr_store_remove(store, mcr_key_pattern(cursor->key), 1), 1);
        assert_in_range(mcr_pool_live_bytes() - empty, 0, full + 1000);
    }
    tidy(store);
    assert_int_equal(mcr_pool_live_bytes(), empty);
    mcr_store_destroy(store);
}

TEST(a_rare_wide_row_does_not_widen_the_others)
{
    static const struct rarity rarities[] = {
        {.extra_levels = 1, .value = 1, .bytes_max = 4},
        {.extra_levels = 14, .value = 1, .bytes_max = 8},
        {.value = INT64_MIN, .bytes_max = 4},
        {.is_name = true, .value = 1, .bytes_max = 5},
        {.extra_levels = 1, .value = 1, .ids_per_branch = 30, .bytes_max = 6},
        {.extra_levels = 12, .is_name = true, .value = 1, .ids_per_branch = 30, .bytes_max = 8},
    };
    for (size_t i = 0; i < MCR_COUNT(rarities); i++)
        check_rarity(&rarities[i]);
}

TEST(memory_follows_heavy_deleting)
{
    struct mcr_store *store = mcr_store_create();
    for (uint64_t i = 0; i < COUNTERS; i++)
        put(store, (mcr_level_t[]){1, i / 1000, i}, 3);
    size_t full = mcr_pool_live_bytes();
    for (uint64_t i = 0; i < COUNTERS; i++) {
        mcr_level_t levels[] = {1, shuffled(i) / 1000, shuffled(i)};
        if (levels[2] % 50 != 0)
            mcr_store_remove(store, mcr_key_pattern((struct mcr_key){levels, 3, 0}), MCR_NO_LIMIT);
    }
    assert_int_equal(mcr_store_totals(store).counters, COUNTERS / 50);
    assert_in_range(mcr_pool_live_bytes(), 1, full / 10);
    mcr_store_destroy(store);
}

TEST(a_removed_branch_takes_its_queued_deadlines_along)
{
    struct mcr_store *store = mcr_store_create();
    size_t empty = mcr_pool_live_bytes();
    for (uint64_t i = 0; i < COUNTERS; i++) {
        mcr_level_t levels[] = {8, shuffled(i)};
        put(store, levels, 2);
        mcr_store_set_deadline(store, (struct mcr_key){levels, 2, 0}, 5000 + (int64_t)i / 100);
    }
    mcr_level_t root = 8;
    assert_int_equal(
        mcr_store_remove(store, mcr_key_pattern((struct mcr_key){&root, 1, 0}), MCR_NO_LIMIT),
        COUNTERS);
    assert_false(mcr_store_is_tidy(store));

    /* A key that comes back with its old deadline, before the garbage is collected, keeps it. */
    mcr_level_t again[] = {8, 0};
    put(store, again, 2);
    mcr_store_set_deadline(store, (struct mcr_key){again, 2, 0}, 5000);
    tidy(store);
    assert_in_range(mcr_pool_live_bytes(), empty, empty + 2000);
    mcr_store_expire_until(store, 5000);
    assert_int_equal(mcr_store_totals(store).counters, 0);
    assert_int_equal(mcr_pool_live_bytes(), empty);
    mcr_store_destroy(store);
}

TEST(blocks_never_overlap_and_survive_moves)
{
    static struct {
        unsigned char *bytes;
        size_t size;
    } blocks[2000];
    unsigned rounds = 0;
    random_seed(1);
    for (unsigned step = 0; step < 100000; step++) {
        unsigned i = random_below(MCR_COUNT(blocks));
        unsigned char mark = (unsigned char)(i % 255 + 1);
        if (blocks[i].bytes) {
            assert_true(blocks[i].bytes[0] == mark &&
                        memcmp(blocks[i].bytes, blocks[i].bytes + 1, blocks[i].size - 1) == 0);
            mcr_pool_free(blocks[i].bytes, blocks[i].size);
        }
        blocks[i].size = 1 + random_below(step % 1000 ? (step / 10000 % 2 ? 100 : 12000) : 3 << 20);
        blocks[i].bytes = mcr_pool_alloc(blocks[i].size);
        assert_true(blocks[i].bytes && (uintptr_t)blocks[i].bytes % 16 == 0);
        memset(blocks[i].bytes, mark, blocks[i].size);
        if (step % 100 == 0 && mcr_heap_defragment() == MCR_HEAP_MOVING) {
            /* Some are left behind, so that their chunks are opened again. */
            for (i = random_below(2) * 10; i < MCR_COUNT(blocks); i++)
                blocks[i].bytes = mcr_pool_move(blocks[i].bytes, blocks[i].size);
            mcr_heap_end_moves();
            rounds++;
        }
    }
    assert_true(rounds > 3);
    for (size_t i = 0; i < MCR_COUNT(blocks); i++)
        mcr_pool_free(blocks[i].bytes, blocks[i].size);
}

/* Each of these keys lands in a dense leaf, and differs from it in every bit that it can. */
TEST(no_request_takes_more_than_was_reserved)
{
    for (unsigned depth = 2; depth <= MCR_STORAGE_LEVELS_MAX; depth += 7) {
        struct mcr_store *store = mcr_store_create();
        for (uint64_t i = 0; i < COUNTERS; i++)
            if (i % MCR_ROWS_MAX != 0)
                put(store, (mcr_level_t[]){i}, 1);
        struct mcr_growth growth = {.counters = COUNTERS / MCR_ROWS_MAX, .depth = depth};
        mcr_chunks_keep(0);
        assert_true(mcr_store_reserve(store, (struct mcr_growth){0}));
        size_t for_removals = mcr_chunks_spare();
        assert_true(mcr_store_reserve(store, growth));
        size_t reserved = (mcr_chunks_spare() - for_removals) * MCR_CHUNK_SIZE;
        size_t before = mcr_pool_live_bytes();
        for (uint64_t i = 0; i < growth.counters; i++) {
            mcr_level_t levels[MCR_STORAGE_LEVELS_MAX];
            memset(levels, 0xff, sizeof levels);
            levels[0] = i * MCR_ROWS_MAX;
            put(store, levels, depth);
        }
        assert_in_range(mcr_pool_live_bytes() - before, 1, reserved);
        mcr_store_destroy(store);
    }
}

static bool add_up(void *sum, const struct mcr_rows *rows)
{
    for (unsigned i = 0; i < rows->count; i++) {
        mcr_level_t levels[MCR_STORAGE_LEVELS_MAX];
        int64_t value;
        *(uint64_t *)sum += mcr_rows_get(rows, i, levels, &value).levels[2];
    }
    return true;
}

TEST(defragmenting_shrinks_the_heap_while_the_store_changes)
{
    struct mcr_store *store = mcr_store_create();
    uint64_t expected = 0;
    random_seed(2);
    for (uint64_t i = 0; i < 6 * (uint64_t)COUNTERS; i++) {
        mcr_level_t levels[] = {i % 1000, random_below(2), random_word(), 0, 0, 0, 0};
        for (size_t level = 3; level < MCR_COUNT(levels); level++)
            levels[level] = random_word();
        put(store, levels, MCR_COUNT(levels));
        expected += levels[0] % 10 == 0 ? levels[2] : 0;
    }
    size_t full = mcr_heap_size();
    for (mcr_level_t branch = 0; branch < 1000; branch++)
        if (branch % 10 != 0)
            mcr_store_remove(store, mcr_key_pattern((struct mcr_key){&branch, 1, 0}), MCR_NO_LIMIT);
    tidy(store);
    while (mcr_store_defragment(store)) {
        mcr_level_t levels[] = {random_below(1000), random_below(3), random_word()};
        put(store, levels, MCR_COUNT(levels));
        expected += levels[2];
    }
    assert_in_range(mcr_heap_size(), 1, full / 3);
    uint64_t sum = 0;
    assert_true(mcr_store_scan(store, MCR_EVERY_KEY, MCR_NO_KEY, add_up, &sum));
    assert_int_equal(sum, expected);
    mcr_store_destroy(store);
}

#if MCR_SANITIZED
TEST(the_sanitizer_sees_only_live_bytes)
{
    char *block = mcr_pool_alloc(100);
    memset(block, 1, 100);
    assert_true(__asan_address_is_poisoned(block - 1) && __asan_address_is_poisoned(block + 100));
    mcr_pool_free(block, 100);
    assert_true(__asan_address_is_poisoned(block) && __asan_address_is_poisoned(block + 99));
}
#endif

TEST(heap_refuses_what_the_kernel_cannot_give)
{
    assert_false(mcr_heap_reserve((size_t)1 << 60));
    assert_true(mcr_heap_reserve((size_t)1 << 20));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
#if MCR_SANITIZED
        cmocka_unit_test(the_sanitizer_sees_only_live_bytes),
#endif
        cmocka_unit_test(dense_counters_take_under_three_bytes),
        cmocka_unit_test(a_rare_wide_row_does_not_widen_the_others),
        cmocka_unit_test(memory_follows_heavy_deleting),
        cmocka_unit_test(a_removed_branch_takes_its_queued_deadlines_along),
        cmocka_unit_test(blocks_never_overlap_and_survive_moves),
        cmocka_unit_test(no_request_takes_more_than_was_reserved),
        cmocka_unit_test(defragmenting_shrinks_the_heap_while_the_store_changes),
        cmocka_unit_test(heap_refuses_what_the_kernel_cannot_give),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
