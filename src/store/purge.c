/*
 * Purging: removing, ahead of the tidying, the expired keys that a command could notice.
 *
 * A command on one key notices more than that key. A branch keeps its deadline for as long as one
 * counter under it lives, so a new counter must not be put under a branch that is dead but still
 * stored: it would inherit the deadline. Each branch above the key that has a deadline is therefore
 * either shown to have a living counter, or removed. The same goes for the mark of an order.
 */
#include "store/expiry.h"

enum {
    STEPS_PER_EXPIRY = 3 /* beside the one for each leaf of deadlines that is read */
};

/* Takes that many steps, or all that are left. False if there were none. */
static bool spend(struct mcr_purge *purge, unsigned steps)
{
    if (purge->steps == 0)
        return false;
    purge->steps -= MIN(purge->steps, steps);
    return true;
}

static bool expire(struct mcr_store *store, struct mcr_key key, struct mcr_purge *purge)
{
    if (!spend(purge, STEPS_PER_EXPIRY))
        return false;
    if (purge->remove)
        return purge->remove(purge, key);
    mcr_expiry_remove(store, key);
    return true;
}

/* A search through a tree of deadlines for one that has come. */
struct search {
    struct mcr_purge *purge;
    bool found;
    struct mcr_entry due;
};

static bool find_due(void *context, const struct mcr_rows *rows)
{
    struct search *search = context;
    int64_t times[MCR_ROWS_MAX];
    if (!spend(search->purge, 1))
        return false;
    mcr_rows_values(rows, times);
    for (unsigned i = 0; i < rows->count && !search->found; i++) {
        search->found = times[i] <= search->purge->now;
        if (search->found)
            search->due.key = mcr_rows_get(rows, i, search->due.levels, &search->due.value);
    }
    return !search->found;
}

/* Expires what is due above, at and under the matches. */
static bool purge_matches(struct mcr_store *store, struct mcr_pattern pattern,
                          struct mcr_purge *purge)
{
    struct search search = {.purge = purge};
    for (unsigned depth = 1; depth <= store->deadlines.deepest; depth++) {
        struct mcr_tree *tree = &store->deadlines.by_depth[depth - 1];
        struct mcr_walk walk = {
            .pattern = mcr_pattern_at_depth(pattern, depth), .visit = find_due, .context = &search};
        while (tree->root.count > 0 && !mcr_walk(tree, &walk)) {
            if (!search.found || !expire(store, search.due.key, purge))
                return false;
            search.found = false;
            walk.after = search.due.key;
        }
    }
    return true;
}

/* The depth of the shortest prefix of a key, itself included, that is due; 0 if none is. */
static unsigned due_depth(struct mcr_store *store, struct mcr_key key, int64_t now)
{
    for (unsigned depth = 1; depth <= MIN(key.depth, store->deadlines.deepest); depth++) {
        int64_t deadline = mcr_deadlines_get(&store->deadlines, mcr_key_prefix(key, depth));
        if (deadline && deadline <= now)
            return depth;
    }
    return 0;
}

static bool find_first(struct mcr_store *store, struct mcr_key branch, struct mcr_entry *first)
{
    first->key = MCR_NO_KEY;
    return mcr_walk_next(&store->counters, mcr_key_pattern(branch), first);
}

/* Finds a living counter under a branch, or else removes all that is there. */
static bool remove_if_dead(struct mcr_store *store, struct mcr_key branch, struct mcr_purge *purge)
{
    for (struct mcr_entry first; find_first(store, branch, &first);) {
        unsigned depth = due_depth(store, first.key, purge->now);
        if (depth == 0)
            return true;
        if (!expire(store, mcr_key_prefix(first.key, depth), purge))
            return false;
    }
    return true;
}

/* Makes the store show whether there is a branch at a key that has not expired itself. */
static bool purge_branch(struct mcr_store *store, struct mcr_key key, enum mcr_use use,
                         struct mcr_purge *purge)
{
    struct mcr_cursor cursor = {.key = key};
    mcr_tree_seek(&store->counters, &cursor);
    if (cursor.presence != MCR_BRANCH)
        return true;
    if (!cursor.leaf &&
        mcr_deadlines_all_due(&store->deadlines, key, cursor.node->count, purge->now))
        return expire(store, key, purge);
    /* The request may remove any living counter, so one is not enough: no dead one may remain. */
    if (use == MCR_USE_KEY_AMID_REMOVALS)
        return purge_matches(store, mcr_key_pattern(key), purge);
    return remove_if_dead(store, key, purge);
}

/*
 * Whether a living counter is near the key, which shows that the key's branches down to `depth`
 * live too. It looks at the first counter of each longer prefix, the key's own first.
 */
static bool has_survivor_near(struct mcr_store *store, struct mcr_key key, unsigned depth,
                              int64_t now)
{
    for (unsigned length = key.depth; length > depth; length--) {
        struct mcr_entry first;
        if (find_first(store, mcr_key_prefix(key, length), &first) &&
            due_depth(store, first.key, now) == 0)
            return true;
    }
    return false;
}

static bool purge_key(struct mcr_store *store, struct mcr_key key, enum mcr_use use,
                      struct mcr_purge *purge)
{
    unsigned expired = due_depth(store, key, purge->now);
    if ((expired > 0 && !expire(store, mcr_key_prefix(key, expired), purge)) ||
        !purge_branch(store, key, use, purge))
        return false;
    for (unsigned depth = key.depth; depth-- > 1;) {
        struct mcr_key branch = mcr_key_prefix(key, depth);
        if (!mcr_store_has_attachment(store, branch))
            continue;
        if (use == MCR_USE_KEY && has_survivor_near(store, key, depth, purge->now))
            return true;
        if (!purge_branch(store, branch, use, purge))
            return false;
    }
    return true;
}

bool mcr_store_purge(struct mcr_store *store, struct mcr_pattern pattern, enum mcr_use use,
                     struct mcr_purge *purge)
{
    if (use == MCR_USE_MATCHES)
        return purge_matches(store, pattern, purge);
    return purge_key(store, mcr_pattern_key(pattern), use, purge);
}
