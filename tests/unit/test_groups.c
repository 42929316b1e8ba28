/* Totals by level, against plain 128-bit sums. */
#include "exec/groups.h"
#include "store/table.h"
#include "unit.h"

enum {
    LEVELS_MAX = 60000
};

static mcr_wide_t totals[LEVELS_MAX];
static bool seen[LEVELS_MAX];

static mcr_wide_t exact(const struct mcr_group *group)
{
    return (mcr_wide_t)group->carries * ((mcr_wide_t)1 << 64) + group->total;
}

/* Levels are multiples of `step`. Returns how many are in use. */
static size_t fill(struct mcr_groups *groups, unsigned levels_max, uint64_t step)
{
    size_t used = 0;
    unsigned value_bits = random_below(2) ? 64 : 3;
    memset(totals, 0, sizeof totals);
    memset(seen, 0, sizeof seen);
    for (unsigned round = 0; round < 10 + levels_max / 40; round++) {
        mcr_level_t levels[MCR_ROWS_MAX];
        int64_t values[MCR_ROWS_MAX];
        unsigned count = 1 + random_below(MCR_ROWS_MAX);
        bool is_run = random_below(4) == 0;
        for (unsigned i = 0, index = 0; i < count; i++) {
            index = is_run && i > 0 ? index : random_below(levels_max);
            levels[i] = index * step;
            values[i] = mcr_unzigzag(random_word() & mcr_mask(value_bits));
            totals[index] += values[i];
            used += !seen[index];
            seen[index] = true;
        }
        assert_true(mcr_groups_reserve(groups, count));
        if (is_run)
            mcr_groups_add_run(groups, levels[0], values, count);
        else
            mcr_groups_add(groups, levels, values, count);
    }
    assert_int_equal(groups->count, used);
    return used;
}

static void check_ranking(const struct mcr_groups *groups, unsigned levels_max, uint64_t step)
{
    const struct mcr_group *last = groups->slots;
    for (size_t i = 0; i < groups->count; i++) {
        const struct mcr_group *group = &groups->slots[i];
        assert_true(seen[group->level / step] && exact(group) == totals[group->level / step]);
        assert_true(i == 0 || exact(last) > exact(group) ||
                    (exact(last) == exact(group) && last->level < group->level));
        seen[group->level / step] = false;
        last = group;
    }
    for (unsigned index = 0; index < levels_max; index++)
        assert_true(!seen[index] || totals[index] < exact(last) ||
                    (totals[index] == exact(last) && index * step > last->level));
}

TEST(totals_are_exact_in_level_order_and_in_rank_order)
{
    for (unsigned seed = 0; seed < 60; seed++) {
        random_seed(seed);
        struct mcr_groups groups = {0};
        unsigned levels_max = 1 + random_below(seed % 3 ? 300 : LEVELS_MAX);
        uint64_t step = UINT64_C(1) << random_below(48);
        size_t used = fill(&groups, levels_max, step);
        if (seed % 2) {
            size_t limit = 1 + random_below(200);
            mcr_groups_keep_largest(&groups, limit);
            assert_int_equal(groups.count, MIN(limit, used));
            check_ranking(&groups, levels_max, step);
        } else {
            mcr_groups_sort_by_level(&groups);
            const struct mcr_group *group = groups.slots;
            for (unsigned index = 0; index < levels_max; group += seen[index++])
                assert_true(!seen[index] ||
                            (group->level == index * step && exact(group) == totals[index]));
        }
        mcr_groups_free(&groups);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(totals_are_exact_in_level_order_and_in_rank_order)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
