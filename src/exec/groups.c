#include "exec/groups.h"

#include <stdlib.h>

#include "base/clock.h"
#include "base/pages.h"
#include "store/table.h"

enum {
    SMALLEST = 3 << 7
};

/* A big table gets pages of its own, which are huge and go straight back to the kernel. */
static bool is_mapped(size_t capacity)
{
    return capacity * sizeof(struct mcr_group) >= MCR_HUGE_PAGE / 2;
}

static size_t mapped_size(size_t capacity)
{
    return roundup(capacity * sizeof(struct mcr_group), MCR_HUGE_PAGE);
}

void mcr_groups_free(struct mcr_groups *groups)
{
    if (is_mapped(groups->capacity))
        mcr_pages_unmap(groups->slots, mapped_size(groups->capacity));
    else
        free(groups->slots);
}

/* Small levels spread evenly under one multiplication. The seed keeps any set from clustering. */
static size_t home_of(const struct mcr_groups *groups, mcr_level_t level)
{
    uint64_t hash = (level ^ (level >> 12) * groups->seed) * 0x9e3779b97f4a7c15;
    return (size_t)((mcr_uwide_t)hash * groups->capacity >> 64);
}

MCR_INLINE struct mcr_group *find(struct mcr_groups *groups, size_t slot, mcr_level_t level)
{
    while (groups->slots[slot].used && groups->slots[slot].level != level)
        slot = slot + 1 < groups->capacity ? slot + 1 : 0;
    struct mcr_group *group = &groups->slots[slot];
    groups->count += !group->used;
    group->used = true;
    group->level = level;
    return group;
}

bool mcr_groups_reserve(struct mcr_groups *groups, size_t more)
{
    size_t needed = (groups->count + more) * 3 / 2 + 1;
    if (needed <= groups->capacity)
        return true;
    struct mcr_groups grown = {.capacity = SMALLEST, .seed = groups->seed};
    if (!grown.seed)
        grown.seed = (uint64_t)mcr_clock_steady() * 0xd6e8feb86659fd93 | 1;
    while (grown.capacity < needed)
        grown.capacity *= 2;
    grown.slots = is_mapped(grown.capacity) ? mcr_pages_map(mapped_size(grown.capacity), true)
                                            : calloc(grown.capacity, sizeof *grown.slots);
    if (!grown.slots)
        return false;
    for (size_t slot = 0; slot < groups->capacity; slot++) {
        const struct mcr_group *group = &groups->slots[slot];
        if (group->used)
            *find(&grown, home_of(&grown, group->level), group->level) = *group;
    }
    mcr_groups_free(groups);
    *groups = grown;
    return true;
}

MCR_INLINE void add_to(struct mcr_group *group, int64_t value)
{
    if (__builtin_add_overflow(group->total, value, &group->total))
        group->carries += value < 0 ? -1 : 1;
}

void mcr_groups_add(struct mcr_groups *groups, const mcr_level_t *levels, const int64_t *values,
                    unsigned count)
{
    struct mcr_groups own = *groups;
    size_t homes[MCR_ROWS_MAX];
    for (unsigned i = 0; i < count; i++) {
        homes[i] = home_of(&own, levels[i]);
        __builtin_prefetch(&own.slots[homes[i]]);
    }
    for (unsigned i = 0; i < count; i++)
        add_to(find(&own, homes[i], levels[i]), values[i]);
    groups->count = own.count;
}

void mcr_groups_add_run(struct mcr_groups *groups, mcr_level_t level, const int64_t *values,
                        unsigned count)
{
    struct mcr_group *slot = find(groups, home_of(groups, level), level);
    struct mcr_group group = *slot;
    for (unsigned i = 0; i < count; i++)
        add_to(&group, values[i]);
    *slot = group;
}

static int by_level(const void *left, const void *right)
{
    const struct mcr_group *a = left;
    const struct mcr_group *b = right;
    return (a->level > b->level) - (a->level < b->level);
}

static int by_rank(const void *left, const void *right)
{
    const struct mcr_group *a = left;
    const struct mcr_group *b = right;
    if (a->carries != b->carries)
        return a->carries > b->carries ? -1 : 1;
    if (a->total != b->total)
        return a->total > b->total ? -1 : 1;
    return by_level(a, b);
}

static void gather(struct mcr_groups *groups)
{
    for (size_t slot = 0, count = 0; count < groups->count; slot++) {
        groups->slots[count] = groups->slots[slot];
        count += groups->slots[count].used;
    }
}

void mcr_groups_sort_by_level(struct mcr_groups *groups)
{
    gather(groups);
    if (groups->count > 1)
        qsort(groups->slots, groups->count, sizeof *groups->slots, by_level);
}

/* Restores a heap that has its lowest-ranking group first. */
static void sift_down(struct mcr_group *heap, size_t count, size_t at)
{
    struct mcr_group sinking = heap[at];
    for (size_t child; (child = 2 * at + 1) < count; at = child) {
        child += child + 1 < count && by_rank(&heap[child + 1], &heap[child]) > 0;
        if (by_rank(&heap[child], &sinking) < 0)
            break;
        heap[at] = heap[child];
    }
    heap[at] = sinking;
}

void mcr_groups_keep_largest(struct mcr_groups *groups, size_t limit)
{
    struct mcr_group *heap = groups->slots;
    size_t kept = MIN(limit, groups->count);
    gather(groups);
    for (size_t at = kept / 2; at-- > 0;)
        sift_down(heap, kept, at);
    for (size_t next = kept; next < groups->count; next++) {
        if (by_rank(&heap[next], &heap[0]) < 0) {
            heap[0] = heap[next];
            sift_down(heap, kept, 0);
        }
    }
    groups->count = kept;
    if (kept > 1)
        qsort(heap, kept, sizeof *heap, by_rank);
}
