#include "exec/query/groups.h"

#include <stdlib.h>

#include "base/clock.h"
#include "base/pages.h"
#include "store/table.h"

enum {
    SMALLEST = 3 << 7,
    /* A new huge page can hold a core for milliseconds, so only the biggest tables get them. */
    HUGE_FROM = 16 << 20
};

static bool is_mapped(size_t size)
{
    return size >= MCR_HUGE_PAGE / 2;
}

void *mcr_query_memory(size_t size)
{
    void *memory = is_mapped(size) ? mcr_pages_map(size) : malloc(size);
    if (memory && size >= HUGE_FROM)
        mcr_pages_advise(memory, size, true);
    /* New pages are zeros already, but one that is read before it is written faults twice. */
    return memory ? memset(memory, 0, size) : NULL;
}

void mcr_query_memory_free(void *memory, size_t size)
{
    if (is_mapped(size))
        mcr_pages_unmap(memory, size);
    else
        free(memory);
}

void mcr_groups_free(struct mcr_groups *groups)
{
    mcr_query_memory_free(groups->slots, groups->capacity * sizeof *groups->slots);
}

/* Small levels spread evenly under one multiplication. The seed keeps any set from clustering. */
static size_t home_of(const struct mcr_groups *groups, mcr_level_t level)
{
    uint64_t hash = (level ^ (level >> 12) * groups->seed) * 0x9e3779b97f4a7c15;
    return (size_t)((mcr_uwide_t)hash * groups->capacity >> 64);
}

MCR_INLINE struct mcr_group *find(struct mcr_groups *groups, size_t slot, mcr_level_t level,
                                  bool is_name)
{
    while (groups->slots[slot].used &&
           (groups->slots[slot].level != level || groups->slots[slot].is_name != is_name))
        slot = slot + 1 < groups->capacity ? slot + 1 : 0;
    struct mcr_group *group = &groups->slots[slot];
    groups->count += !group->used;
    group->used = true;
    group->level = level;
    group->is_name = is_name;
    return group;
}

struct mcr_group *mcr_groups_get(struct mcr_groups *groups, mcr_level_t level, bool is_name)
{
    return find(groups, home_of(groups, level), level, is_name);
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
    grown.slots = mcr_query_memory(grown.capacity * sizeof *grown.slots);
    if (!grown.slots)
        return false;
    for (size_t slot = 0; slot < groups->capacity; slot++) {
        const struct mcr_group *group = &groups->slots[slot];
        if (group->used)
            *mcr_groups_get(&grown, group->level, group->is_name) = *group;
    }
    mcr_groups_free(groups);
    *groups = grown;
    return true;
}

void mcr_groups_add(struct mcr_groups *groups, const mcr_level_t *levels, bool are_names,
                    const int64_t *values, const uint64_t *fractions, unsigned count)
{
    struct mcr_groups own = *groups;
    size_t homes[MCR_ROWS_MAX];
    for (unsigned i = 0; i < count; i++) {
        homes[i] = home_of(&own, levels[i]);
        __builtin_prefetch(&own.slots[homes[i]]);
    }
    for (unsigned i = 0; i < count; i++) {
        struct mcr_group *group = find(&own, homes[i], levels[i], are_names);
        mcr_group_add(group, values[i]);
        if (fractions)
            mcr_group_add_fraction(group, fractions[i]);
    }
    groups->count = own.count;
}

void mcr_groups_gather(struct mcr_groups *groups)
{
    for (size_t slot = 0, count = 0; count < groups->count; slot++) {
        groups->slots[count] = groups->slots[slot];
        if (groups->slots[count].used)
            count++;
    }
}
