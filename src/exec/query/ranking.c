#include "exec/query/ranking.h"

#include <assert.h>
#include <stdlib.h>

#include "base/clock.h"
#include "store/naming.h"

enum {
    COMPARISONS_PER_STEP = 16384
};

MCR_INLINE bool are_tied(const struct mcr_group *a, const struct mcr_group *b)
{
    return a->total == b->total && a->carries == b->carries && a->fraction == b->fraction;
}

MCR_INLINE bool outranks(const struct mcr_store *store, const struct mcr_group *a,
                         const struct mcr_group *b)
{
    if (MCR_LIKELY(a->carries == b->carries && a->total != b->total))
        return a->total > b->total;
    if (!are_tied(a, b))
        return mcr_total_compare(mcr_group_total(a), mcr_group_total(b)) > 0;
    if (a->is_name != b->is_name)
        return b->is_name;
    if (!a->is_name)
        return a->level < b->level;
    return mcr_name_compare(mcr_store_name(store, a->level), mcr_store_name(store, b->level)) < 0;
}

/* Only a tie needs the names, and those may lie anywhere. */
static void prefetch_ties(const struct mcr_store *store, const struct mcr_group *groups,
                          size_t count, const struct mcr_group *other)
{
    mcr_level_t ids[MCR_ROWS_MAX];
    size_t ties = 0;
    for (size_t i = 0; other->is_name && i < count; i++)
        if (groups[i].is_name && are_tied(&groups[i], other))
            ids[ties++] = groups[i].level;
    if (ties > 0)
        mcr_store_prefetch_names(store, ids, ties);
}

size_t mcr_count_outranking(const struct mcr_store *store, const struct mcr_group *groups,
                            size_t count, const struct mcr_group *other)
{
    size_t ahead = 0;
    prefetch_ties(store, groups, count, other);
    for (size_t i = 0; i < count; i++)
        ahead += outranks(store, &groups[i], other);
    return ahead;
}

/* The candidates from `from` up to `to`. All before them outrank them, and none after them does. */
struct range {
    size_t from;
    size_t to;
};

/* A range that is being divided by a pivot, which waits at its end. */
struct partition {
    struct range range;
    size_t ahead; /* those before this outrank the pivot */
    size_t next;  /* those from `ahead` up to this do not */
};

/* Both a cut and the final sort are a quicksort that skips the ranges which do not matter. */
struct mcr_ranking {
    const struct mcr_store *store;
    size_t limit;
    size_t count;
    bool has_been_cut; /* so a group must outrank the candidate at `limit - 1` */
    bool is_finishing;
    uint64_t random;
    struct mcr_group bar;       /* the lowest of the highest, at the last cut */
    struct partition partition; /* with an empty range if there is none */
    struct range waiting[64];   /* the shorter half is taken first, so they are few */
    size_t waiting_count;
    struct mcr_group candidates[];
};

struct mcr_ranking *mcr_ranking_new(const struct mcr_store *store, size_t limit)
{
    struct mcr_ranking *ranking =
        malloc(sizeof *ranking + (2 * limit + MCR_ROWS_MAX) * sizeof(struct mcr_group));
    if (ranking)
        *ranking = (struct mcr_ranking){
            .store = store, .limit = limit, .random = (uint64_t)mcr_clock_steady()};
    return ranking;
}

static void add_range(struct mcr_ranking *ranking, struct range range)
{
    bool matters =
        range.from < ranking->limit && (ranking->is_finishing || range.to >= ranking->limit);
    if (matters && range.to - range.from > 1)
        ranking->waiting[ranking->waiting_count++] = range;
}

/* Once the steps have been taken, the first `limit` are the highest, with their lowest last. */
static void begin_cut(struct mcr_ranking *ranking)
{
    add_range(ranking, (struct range){0, ranking->count});
    ranking->count = MIN(ranking->count, ranking->limit);
    ranking->has_been_cut = true;
}

void mcr_ranking_offer(struct mcr_ranking *ranking, const struct mcr_group *groups, size_t count)
{
    assert(count <= MCR_ROWS_MAX && ranking->waiting_count == 0);
    const struct mcr_group *lowest = &ranking->candidates[ranking->limit - 1];
    size_t kept = ranking->count;
    if (ranking->has_been_cut) {
        ranking->bar = *lowest;
        prefetch_ties(ranking->store, groups, count, lowest);
    }
    for (size_t i = 0; i < count; i++)
        if (!ranking->has_been_cut || outranks(ranking->store, &groups[i], lowest))
            ranking->candidates[kept++] = groups[i];
    ranking->count = kept;
    if (kept >= 2 * ranking->limit)
        begin_cut(ranking);
}

const struct mcr_group *mcr_ranking_bar(const struct mcr_ranking *ranking)
{
    return &ranking->bar;
}

void mcr_ranking_finish(struct mcr_ranking *ranking)
{
    ranking->is_finishing = true;
    begin_cut(ranking);
}

MCR_INLINE void swap(struct mcr_group *a, struct mcr_group *b)
{
    struct mcr_group own = *a;
    *a = *b;
    *b = own;
}

/* The pivot is drawn at random, so that no order of the groups is slow. */
static void begin_partition(struct mcr_ranking *ranking)
{
    struct range range = ranking->waiting[--ranking->waiting_count];
    ranking->random = ranking->random * 6364136223846793005 + 1442695040888963407;
    size_t pivot = range.from + ((ranking->random >> 32) * (range.to - range.from) >> 32);
    swap(&ranking->candidates[pivot], &ranking->candidates[range.to - 1]);
    ranking->partition = (struct partition){range, range.from, range.from};
}

/* It compares many before it moves any, since a branch on each comparison would be mispredicted. */
static void partition_until(struct mcr_ranking *ranking, size_t end)
{
    struct mcr_group *candidates = ranking->candidates;
    struct mcr_group pivot = candidates[ranking->partition.range.to - 1];
    size_t ahead = ranking->partition.ahead;
    for (size_t next = ranking->partition.next; next < end; next += 64) {
        uint64_t winners = 0;
        for (size_t i = 0; i < MIN(end - next, 64); i++)
            winners |= (uint64_t)outranks(ranking->store, &candidates[next + i], &pivot) << i;
        for (; winners; winners &= winners - 1)
            swap(&candidates[next + __builtin_ctzll(winners)], &candidates[ahead++]);
    }
    ranking->partition.ahead = ahead;
    ranking->partition.next = end;
}

static void end_partition(struct mcr_ranking *ranking)
{
    struct partition done = ranking->partition;
    swap(&ranking->candidates[done.ahead], &ranking->candidates[done.range.to - 1]);
    struct range before = {done.range.from, done.ahead};
    struct range after = {done.ahead + 1, done.range.to};
    bool is_before_longer = before.to - before.from > after.to - after.from;
    add_range(ranking, is_before_longer ? before : after);
    add_range(ranking, is_before_longer ? after : before);
    ranking->partition = (struct partition){0};
}

bool mcr_ranking_step(struct mcr_ranking *ranking)
{
    const struct partition *partition = &ranking->partition;
    for (size_t left = COMPARISONS_PER_STEP; left > 0;) {
        if (partition->range.to == 0 && ranking->waiting_count == 0)
            return true;
        if (partition->range.to == 0)
            begin_partition(ranking);
        size_t pivot = partition->range.to - 1;
        size_t comparisons = MIN(pivot - partition->next, left);
        partition_until(ranking, partition->next + comparisons);
        left -= comparisons;
        if (partition->next == pivot)
            end_partition(ranking);
    }
    return false;
}

const struct mcr_group *mcr_ranking_groups(const struct mcr_ranking *ranking, size_t *count)
{
    *count = ranking->count;
    return ranking->candidates;
}
