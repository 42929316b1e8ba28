/* Totals by level, against plain 128-bit sums. */
#include <stdlib.h>

#include "exec/query/order.h"
#include "exec/query/ranking.h"
#include "store/table.h"
#include "unit.h"

enum {
    LEVELS_MAX = 60000
};

static mcr_wide_t totals[LEVELS_MAX];
static bool seen[LEVELS_MAX];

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
        for (unsigned i = 0; is_run && i < count; i++)
            mcr_group_add(mcr_groups_get(groups, levels[0], false), values[i]);
        if (!is_run)
            mcr_groups_add(groups, levels, false, values, NULL, count);
    }
    assert_int_equal(groups->count, used);
    return used;
}

static void check_ranking(const struct mcr_group *ranked, size_t count, unsigned levels_max,
                          uint64_t step)
{
    const struct mcr_group *last = ranked;
    for (size_t i = 0; i < count; i++) {
        const struct mcr_group *group = &ranked[i];
        assert_true(seen[group->level / step] &&
                    mcr_group_total(group).whole == totals[group->level / step]);
        assert_true(i == 0 || mcr_group_total(last).whole > mcr_group_total(group).whole ||
                    (mcr_group_total(last).whole == mcr_group_total(group).whole &&
                     last->level < group->level));
        seen[group->level / step] = false;
        last = group;
    }
    for (unsigned index = 0; index < levels_max; index++)
        assert_true(!seen[index] || totals[index] < mcr_group_total(last).whole ||
                    (totals[index] == mcr_group_total(last).whole && index * step > last->level));
}

static struct mcr_ranking *rank(const struct mcr_groups *groups, size_t limit)
{
    struct mcr_ranking *ranking = mcr_ranking_new(NULL, limit);
    assert_non_null(ranking);
    for (size_t done = 0; done < groups->count; done += MCR_ROWS_MAX) {
        mcr_ranking_offer(ranking, &groups->slots[done],
                          MIN(groups->count - done, (size_t)MCR_ROWS_MAX));
        while (!mcr_ranking_step(ranking))
            continue;
    }
    mcr_ranking_finish(ranking);
    while (!mcr_ranking_step(ranking))
        continue;
    return ranking;
}

TEST(totals_are_exact_in_level_order_and_in_rank_order)
{
    for (unsigned seed = 0; seed < 60; seed++) {
        random_seed(seed);
        struct mcr_groups groups = {0};
        unsigned levels_max = 1 + random_below(seed % 3 ? 300 : LEVELS_MAX);
        uint64_t step = UINT64_C(1) << random_below(48);
        size_t used = fill(&groups, levels_max, step);
        mcr_groups_gather(&groups);
        if (seed % 2) {
            size_t limit = 1 + random_below(seed % 4 == 1 ? 200 : 20000);
            struct mcr_ranking *ranking = rank(&groups, limit);
            size_t count;
            const struct mcr_group *ranked = mcr_ranking_groups(ranking, &count);
            assert_int_equal(count, MIN(limit, used));
            check_ranking(ranked, count, levels_max, step);
            free(ranking);
        } else {
            assert_true(mcr_sort_by_level(NULL, groups.slots, used));
            const struct mcr_group *group = groups.slots;
            for (unsigned index = 0; index < levels_max; group += seen[index++])
                assert_true(!seen[index] || (group->level == index * step &&
                                             mcr_group_total(group).whole == totals[index]));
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
