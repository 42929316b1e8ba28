#include "model.h"

#include <stdlib.h>
#include <string.h>

struct mcr_key model_key(const struct model_entry *entry)
{
    return (struct mcr_key){entry->levels, entry->depth, entry->names};
}

int model_compare(struct mcr_key a, struct mcr_key b)
{
    for (unsigned i = 0; i < a.depth && i < b.depth; i++) {
        if (mcr_set_has(a.names, i) != mcr_set_has(b.names, i))
            return mcr_set_has(a.names, i) ? 1 : -1;
        if (a.levels[i] != b.levels[i])
            return a.levels[i] < b.levels[i] ? -1 : 1;
    }
    return (int)a.depth - (int)b.depth;
}

bool model_matches(const struct model *model, struct mcr_pattern pattern, struct mcr_key key)
{
    for (unsigned i = 0; i < pattern.depth; i++) {
        if (i >= key.depth)
            return false;
        if (mcr_set_has(pattern.stars, i))
            continue;
        if (mcr_set_has(pattern.names, i) != mcr_set_has(key.names, i) ||
            key.levels[i] < pattern.low[i] || key.levels[i] > pattern.high[i])
            return false;
        if (mcr_pattern_is_span(&pattern, i) &&
            !mcr_span_holds(&pattern, i, mcr_store_name(model->store, key.levels[i])))
            return false;
    }
    return true;
}

static size_t position(const struct model_map *map, struct mcr_key key)
{
    size_t low = 0;
    for (size_t high = map->count; low < high;) {
        size_t middle = (low + high) / 2;
        if (model_compare(model_key(map->entries[middle]), key) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static bool is_at(const struct model_map *map, size_t at, struct mcr_key key)
{
    return at < map->count && model_compare(model_key(map->entries[at]), key) == 0;
}

int64_t model_get(const struct model_map *map, struct mcr_key key)
{
    size_t at = position(map, key);
    return is_at(map, at, key) ? map->entries[at]->value : 0;
}

void model_put(struct model_map *map, struct mcr_key key, int64_t value)
{
    size_t at = position(map, key);
    if (!is_at(map, at, key)) {
        struct model_entry *entry = calloc(1, sizeof *entry);
        if (!entry || map->count == MODEL_CAPACITY)
            abort();
        entry->depth = key.depth;
        entry->names = key.names;
        memcpy(entry->levels, key.levels, key.depth * sizeof *key.levels);
        memmove(&map->entries[at + 1], &map->entries[at], (map->count++ - at) * sizeof(void *));
        map->entries[at] = entry;
    }
    map->entries[at]->value = value;
}

static void drop_at(struct model_map *map, size_t at)
{
    free(map->entries[at]);
    memmove(&map->entries[at], &map->entries[at + 1], (--map->count - at) * sizeof(void *));
}

void model_drop(struct model_map *map, struct mcr_key key)
{
    size_t at = position(map, key);
    if (is_at(map, at, key))
        drop_at(map, at);
}

enum mcr_presence model_presence(const struct model *model, struct mcr_key key)
{
    const struct model_map *map = &model->counters;
    size_t at = position(map, key);
    if (is_at(map, at, key))
        return MCR_COUNTER;
    if (at < map->count && model_matches(model, mcr_key_pattern(key), model_key(map->entries[at])))
        return MCR_BRANCH;
    if (at > 0 && model_matches(model, mcr_key_pattern(model_key(map->entries[at - 1])), key))
        return MCR_UNDER_COUNTER;
    return MCR_MISSING;
}

static void drop_orphans(struct model *model)
{
    for (size_t at = model->deadlines.count; at-- > 0;)
        if (model_presence(model, model_key(model->deadlines.entries[at])) == MCR_MISSING)
            drop_at(&model->deadlines, at);
}

uint64_t model_remove(struct model *model, struct mcr_pattern pattern, uint64_t limit)
{
    struct model_map *map = &model->counters;
    uint64_t removed = 0;
    size_t kept = 0;
    for (size_t at = 0; at < map->count; at++) {
        if (removed < limit && model_matches(model, pattern, model_key(map->entries[at]))) {
            free(map->entries[at]);
            removed++;
        } else {
            map->entries[kept++] = map->entries[at];
        }
    }
    map->count = kept;
    drop_orphans(model);
    return removed;
}

void model_expire(struct model *model, int64_t now)
{
    struct model_map *map = &model->counters;
    for (size_t i = 0; i < model->deadlines.count; i++) {
        struct mcr_key key = model_key(model->deadlines.entries[i]);
        if (model->deadlines.entries[i]->value > now)
            continue;
        size_t at = position(map, key);
        while (at < map->count &&
               model_matches(model, mcr_key_pattern(key), model_key(map->entries[at])))
            drop_at(map, at);
    }
    drop_orphans(model);
}
