/* A branch's order against a sorted array, while the branch changes and its index is built. */
#include <stdio.h>
#include <stdlib.h>

#include "store/indexes/sorted.h"
#include "store/naming.h"
#include "store/pool.h"
#include "unit.h"

enum {
    MEMBERS_MAX = 60000
};

struct member {
    char field[48]; /* as Redis spells it */
    char name[48];  /* as it is stored, unless it is a number */
    bool is_number;
    bool exists;
    mcr_level_t number;
    struct mcr_amount value;
};

static const mcr_level_t root = 7;
static const struct mcr_key branch = {&root, 1, 0};

static struct mcr_store *store;
static enum mcr_order order;
static struct member members[MEMBERS_MAX];
static unsigned member_count;

/* Numbers, short names, names that start alike, and names of colons. */
static void make_members(unsigned count)
{
    static const char *const starts[] = {"", "p", "0", "a/long/start/", "a/much/longer/start/",
                                         ":"};
    member_count = count;
    for (unsigned i = 0; i < count; i++) {
        struct member *member = &members[i];
        const char *start = starts[random_below(MCR_COUNT(starts))];
        *member = (struct member){.is_number = i >= 20 && !*start,
                                  .number = i % 2 ? i : UINT64_MAX / (i + 1)};
        if (i < 20)
            memset(member->field, ':', i);
        else
            (void)sprintf(member->field, "%s%llu", start, (unsigned long long)member->number);
        bool gets_colon = i > 0 && i < 20;
        stpcpy(stpcpy(member->name, gets_colon ? ":" : ""), member->field);
    }
}

static struct mcr_cursor *locate(const struct member *member)
{
    static mcr_level_t levels[2];
    static struct mcr_name spellings[2];
    static struct mcr_cursor cursor;
    levels[0] = root;
    levels[1] = member->is_number ? member->number : MCR_NO_NAME;
    spellings[1] = (struct mcr_name){member->name, strlen(member->name)};
    cursor =
        (struct mcr_cursor){.key = {levels, 2, member->is_number ? 0 : 2}, .spellings = spellings};
    assert_int_equal(mcr_store_has(store, &cursor), member->exists);
    return &cursor;
}

/* Mostly one of a few, so that most members are tied. */
static struct mcr_amount random_value(void)
{
    if (random_below(8) > 0)
        return (struct mcr_amount){(int64_t)random_below(5) - 1, random_below(9) ? 0 : MCR_ONE / 2};
    return (struct mcr_amount){(int64_t)(random_word() >> 1) / 2 - INT64_MAX / 4,
                               random_word() % MCR_ONE};
}

static void write_member(struct member *member)
{
    member->value = random_value();
    mcr_store_write_amount(store, locate(member), member->value);
    member->exists = true;
}

/* The first member stays, so that the branch does. */
static void churn(unsigned changes, unsigned removals_in_ten)
{
    for (unsigned i = 0; i < changes; i++) {
        struct member *member = &members[1 + random_below(member_count - 1)];
        if (random_below(10) >= removals_in_ten) {
            write_member(member);
        } else {
            mcr_store_remove_counter(store, locate(member));
            member->exists = false;
        }
        if (i % 64 == 0 && !mcr_store_tidy(store) && !mcr_store_build_index(store))
            mcr_store_defragment(store);
    }
}

static int by_place(const void *left, const void *right)
{
    const struct member *a = *(struct member *const *)left;
    const struct member *b = *(struct member *const *)right;
    if (mcr_amount_units(a->value) != mcr_amount_units(b->value))
        return mcr_amount_units(a->value) < mcr_amount_units(b->value) ? -1 : 1;
    if (order == MCR_SORTED_SET)
        return strcmp(a->field, b->field);
    if (a->is_number != b->is_number)
        return a->is_number ? -1 : 1;
    return a->is_number ? (a->number > b->number) - (a->number < b->number)
                        : strcmp(a->name, b->name);
}

static void check(void)
{
    static struct member *wanted[MEMBERS_MAX];
    static struct mcr_member found[MEMBERS_MAX];
    size_t count = 0;
    for (unsigned i = 0; i < member_count; i++)
        if (members[i].exists)
            wanted[count++] = &members[i];
    qsort(wanted, count, sizeof(struct member *), by_place);

    struct mcr_sorted sorted;
    assert_true(mcr_sorted_open(store, branch, &sorted));
    assert_int_equal(sorted.count, count);
    for (size_t place = 0; place < count; place += 1 + random_below(20)) {
        struct mcr_amount value = wanted[place]->value;
        assert_int_equal(
            mcr_sorted_place(&sorted, mcr_member_of(locate(wanted[place])->key, value)), place);
    }
    size_t middle = random_word() % (count + 1);
    mcr_sorted_read(&sorted, middle, count - middle, &found[middle]);
    mcr_sorted_read(&sorted, 0, middle, found);
    for (size_t place = 0; place < count; place++) {
        struct mcr_amount value = wanted[place]->value;
        assert_int_equal(found[place].level, locate(wanted[place])->key.levels[1]);
        assert_int_equal(found[place].is_name, !wanted[place]->is_number);
        assert_int_equal(mcr_amount_compare(found[place].value, value), 0);
        if (place == 0 || mcr_amount_compare(wanted[place - 1]->value, value) != 0)
            assert_int_equal(mcr_sorted_count_below(&sorted, value, false), place);
        if (place + 1 == count || mcr_amount_compare(wanted[place + 1]->value, value) != 0)
            assert_int_equal(mcr_sorted_count_below(&sorted, value, true), place + 1);
    }
}

static void remove_numbers(mcr_level_t high)
{
    struct mcr_pattern pattern = {
        .low = (mcr_level_t[]){root, 0}, .high = (mcr_level_t[]){root, high}, .depth = 2};
    mcr_store_remove(store, pattern, MCR_NO_LIMIT);
    for (unsigned i = 0; i < member_count; i++)
        members[i].exists &= !members[i].is_number || members[i].number > high;
}

static void run(unsigned count, enum mcr_order wanted_order, bool marks_first)
{
    size_t bytes = mcr_pool_live_bytes();
    store = mcr_store_create();
    order = wanted_order;
    make_members(count);
    write_member(&members[0]);
    churn(marks_first ? 0 : 2 * count, 0);
    mcr_store_set_order(store, branch, order);
    for (unsigned round = 0; round < 2; round++) {
        churn(2 * count, 1);
        check();
        remove_numbers(round ? MCR_LEVEL_MAX : 100);
        churn(count / 8, 5);
        check();
        churn((round ? 2 : 8) * count, 10);
        check();
    }
    mcr_store_remove(store, mcr_key_pattern(branch), MCR_NO_LIMIT);
    assert_int_equal(mcr_store_order(store, branch), MCR_UNORDERED);
    mcr_store_destroy(store);
    assert_int_equal(mcr_pool_live_bytes(), bytes);
}

TEST(small_branches)
{
    for (unsigned seed = 0; seed < 60; seed++) {
        random_seed(seed);
        run(2 + random_below(seed % 3 ? 900 : 5000), seed % 2 ? MCR_INDEXED : MCR_SORTED_SET,
            seed % 4 < 2);
    }
}

TEST(large_branches)
{
    random_seed(1);
    run(MEMBERS_MAX, MCR_INDEXED, false);
    run(MEMBERS_MAX, MCR_SORTED_SET, true);
}

TEST(a_large_index_is_built_in_steps_and_counts_as_memory)
{
    random_seed(2);
    store = mcr_store_create();
    make_members(MEMBERS_MAX);
    for (unsigned i = 0; i < member_count; i++)
        write_member(&members[i]);
    size_t plain = mcr_pool_live_bytes();
    mcr_store_set_order(store, branch, MCR_INDEXED);
    struct mcr_indexed indexed;
    unsigned steps = 0;
    for (; !mcr_sorted_find_index(store, branch, &indexed); steps++)
        assert_true(mcr_store_build_index(store));
    assert_true(steps > MEMBERS_MAX / 100);
    assert_true(mcr_pool_live_bytes() > plain + 2 * (size_t)MEMBERS_MAX);

    mcr_store_set_order(store, branch, MCR_UNORDERED);
    while (mcr_store_tidy(store))
        continue;
    assert_true(mcr_pool_live_bytes() < plain + MEMBERS_MAX / 2);
    mcr_store_destroy(store);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(small_branches),
        cmocka_unit_test(large_branches),
        cmocka_unit_test(a_large_index_is_built_in_steps_and_counts_as_memory),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
