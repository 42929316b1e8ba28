#include "store/deadlines.h"

enum {
    QUEUE_LEVELS = 2 /* before a key's own: the time and the depth */
};

static struct mcr_key queue_key(struct mcr_key key, int64_t time, mcr_level_t *levels)
{
    levels[0] = (mcr_level_t)time;
    levels[1] = key.depth;
    memcpy(&levels[QUEUE_LEVELS], key.levels, key.depth * sizeof *levels);
    return (struct mcr_key){levels, key.depth + QUEUE_LEVELS, key.names << QUEUE_LEVELS};
}

static void unqueue(struct mcr_deadlines *deadlines, struct mcr_key key, int64_t time)
{
    mcr_level_t levels[MCR_TREE_LEVELS_MAX];
    mcr_tree_remove(&deadlines->queue, mcr_key_pattern(queue_key(key, time, levels)), 1);
}

static void unqueue_all(void *context, const struct mcr_entry *gone, unsigned count, bool late)
{
    struct mcr_deadlines *deadlines = context;
    for (unsigned i = 0; i < count; i++) {
        /* Since its removal, the key may have come back with the very same deadline. */
        if (!late || mcr_deadlines_get(deadlines, gone[i].key) != gone[i].value)
            unqueue(deadlines, gone[i].key, gone[i].value);
    }
}

static bool always(MCR_UNUSED void *context, MCR_UNUSED bool has_names)
{
    return true;
}

void mcr_deadlines_init(struct mcr_deadlines *deadlines, struct mcr_names *names)
{
    static const struct mcr_watcher watcher = {.cares = always, .keys_went = unqueue_all};
    *deadlines = (struct mcr_deadlines){.earliest = INT64_MAX};
    for (unsigned i = 0; i < MCR_STORAGE_LEVELS_MAX; i++)
        deadlines->by_depth[i] =
            (struct mcr_tree){.names = names, .watcher = &watcher, .context = deadlines};
}

int64_t mcr_deadlines_get(struct mcr_deadlines *deadlines, struct mcr_key key)
{
    struct mcr_tree *tree = &deadlines->by_depth[key.depth - 1];
    int64_t time = 0;
    if (tree->root.count > 0)
        mcr_tree_read(tree, &(struct mcr_cursor){.key = key}, &time);
    return time;
}

/* Returns the value that was there, or 0. */
static int64_t put(struct mcr_tree *tree, struct mcr_key key, int64_t value)
{
    struct mcr_cursor cursor = {.key = key};
    int64_t old;
    mcr_tree_read(tree, &cursor, &old);
    for (struct mcr_node *node = cursor.node; node && node->latest < value; node = node->parent)
        node->latest = value;
    mcr_tree_write(tree, &cursor, value);
    return old;
}

void mcr_deadlines_set(struct mcr_deadlines *deadlines, struct mcr_key key, int64_t time)
{
    mcr_level_t levels[MCR_TREE_LEVELS_MAX];
    int64_t old = put(&deadlines->by_depth[key.depth - 1], key, time);
    if (old)
        unqueue(deadlines, key, old);
    put(&deadlines->queue, queue_key(key, time, levels), 0);
    deadlines->earliest = MIN(deadlines->earliest, time);
    deadlines->deepest = MAX(deadlines->deepest, key.depth);
}

void mcr_deadlines_remove(struct mcr_deadlines *deadlines, struct mcr_key key)
{
    mcr_tree_remove(&deadlines->by_depth[key.depth - 1], mcr_key_pattern(key), 1);
}

bool mcr_deadlines_all_due(struct mcr_deadlines *deadlines, struct mcr_key branch, uint64_t count,
                           int64_t now)
{
    for (unsigned depth = branch.depth + 1; depth <= deadlines->deepest; depth++) {
        struct mcr_cursor cursor = {.key = branch};
        mcr_tree_seek(&deadlines->by_depth[depth - 1], &cursor);
        bool is_node = cursor.presence == MCR_BRANCH && !cursor.leaf;
        if (is_node && cursor.node->count == count && cursor.node->latest <= now)
            return true;
    }
    return false;
}

bool mcr_deadlines_due(struct mcr_deadlines *deadlines, int64_t now, struct mcr_entry *due)
{
    due->key = MCR_NO_KEY;
    bool queued = mcr_walk_next(&deadlines->queue, MCR_EVERY_KEY, due);
    deadlines->earliest = queued ? (int64_t)due->levels[0] : INT64_MAX;
    if (!queued || deadlines->earliest > now)
        return false;
    due->key = (struct mcr_key){&due->levels[QUEUE_LEVELS], due->key.depth - QUEUE_LEVELS,
                                due->key.names >> QUEUE_LEVELS};
    if (mcr_deadlines_get(deadlines, due->key) == deadlines->earliest)
        return true;
    unqueue(deadlines, due->key, deadlines->earliest);
    return false;
}
