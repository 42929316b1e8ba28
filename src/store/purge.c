/*
 * Purging: removing, ahead of the tidying, the overdue keys that a command could notice.
 *
 * A command on one key notices more than that key. A branch keeps its deadline for as long as one
 * counter under it lives, so a new counter must not be put under a branch that is dead but still
 * stored: it would inherit the deadline. Each branch above the key that has a deadline is therefore
 * either shown to have a living counter, or removed.
 */
#include "store/cover.h"
#include "store/expiry.h"

enum {
    STEPS_PER_LOOK = 64,  /* for whether anything is due */
    STEPS_PER_EXPIRY = 3, /* beside the one for each leaf of deadlines that is read */
};

/* A search through a tree of deadlines for one that has come by `now`. */
struct search {
    int64_t now;
    struct mcr_effort *effort;
    bool found;
    struct mcr_entry due;
};

static bool find_due(void *context, const struct mcr_rows *rows)
{
    struct search *search = context;
    int64_t times[MCR_ROWS_MAX];
    if (!mcr_effort_spend(search->effort, 1))
        return false;
    mcr_rows_values(rows, times);
    for (unsigned i = 0; i < rows->count && !search->found; i++) {
        search->found = times[i] <= search->now;
        if (search->found)
            search->due.key = mcr_rows_get(rows, i, search->due.levels, &search->due.value);
    }
    return !search->found;
}

/* Expires what is due above, at and under the matches. Scans pass over covered counters. */
static bool purge_matches(struct mcr_store *store, struct mcr_pattern pattern,
                          struct mcr_effort *effort)
{
    if (!effort->cannot_wait && mcr_pending_any(store, pattern, NULL, NULL))
        return false;
    if (!mcr_expiry_is_due(store))
        return true;
    struct search search = {.now = store->now, .effort = effort};
    for (unsigned depth = 1; depth <= store->deadlines.deepest; depth++) {
        struct mcr_tree *tree = &store->deadlines.by_depth[depth - 1];
        struct mcr_walk walk = {
            .pattern = mcr_pattern_at_depth(pattern, depth), .visit = find_due, .context = &search};
        while (tree->root.count > 0 && !mcr_walk(tree, &walk)) {
            if (!search.found || !mcr_expiry_remove(store, search.due.key, effort->cannot_wait))
                return false;
            search.found = false;
            mcr_effort_spend(effort, STEPS_PER_EXPIRY);
            walk.after = search.due.key;
        }
    }
    return true;
}

/* The depth of the shortest prefix of a key, itself included, that is due; 0 if none is. */
static unsigned due_depth(struct mcr_store *store, struct mcr_key key)
{
    for (unsigned depth = 1; depth <= MIN(key.depth, store->deadlines.deepest); depth++) {
        int64_t deadline = mcr_deadlines_get(&store->deadlines, mcr_key_prefix(key, depth));
        if (deadline && deadline <= store->now)
            return depth;
    }
    return 0;
}

/* Removes the key's first `depth` levels, which have expired. */
static bool expire_prefix(struct mcr_store *store, struct mcr_key key, unsigned depth,
                          struct mcr_effort *effort)
{
    return mcr_effort_spend(effort, STEPS_PER_EXPIRY) &&
           mcr_expiry_remove(store, mcr_key_prefix(key, depth), effort->cannot_wait);
}

/* Finds a living counter at or under a key, or else removes all that is there. */
static bool remove_if_dead(struct mcr_store *store, struct mcr_key key, struct mcr_effort *effort)
{
    for (;;) {
        struct mcr_entry survivor;
        enum mcr_finding finding = mcr_cover_find_survivor(store, key, effort, &survivor);
        if (finding == MCR_GAVE_UP)
            return false;
        if (finding == MCR_FOUND_NONE) {
            mcr_store_remove(store, mcr_key_pattern(key), MCR_NO_LIMIT);
            return true;
        }
        unsigned depth = due_depth(store, survivor.key);
        if (depth == 0)
            return true;
        if (!expire_prefix(store, survivor.key, depth, effort))
            return false;
    }
}

/* Makes the store show whether there is a counter or a branch at a key that has not expired. */
static bool purge_presence(struct mcr_store *store, struct mcr_key key, enum mcr_use use,
                           struct mcr_effort *effort)
{
    struct mcr_cursor cursor = {.key = key};
    mcr_tree_seek(&store->counters, &cursor);
    if (cursor.presence == MCR_COUNTER)
        return !mcr_cover_is_possible(store, key) || remove_if_dead(store, key, effort);
    if (cursor.presence != MCR_BRANCH)
        return true;
    if (!cursor.leaf &&
        mcr_deadlines_all_due(&store->deadlines, key, cursor.node->count, store->now))
        return mcr_expiry_remove(store, key, effort->cannot_wait);
    /* The request may remove any living counter, so one is not enough: no dead one may remain. */
    if (use == MCR_USE_KEY_AMID_REMOVALS && !purge_matches(store, mcr_key_pattern(key), effort))
        return false;
    return remove_if_dead(store, key, effort);
}

/*
 * Whether a living counter is near the key, which shows that the key's branches down to `depth`
 * live too. It looks at the first counter of each longer prefix, the key's own first.
 */
static bool has_survivor_near(struct mcr_store *store, struct mcr_key key, unsigned depth)
{
    for (unsigned length = key.depth; length > depth; length--) {
        struct mcr_entry first;
        first.key = MCR_NO_KEY;
        if (mcr_walk_next(&store->counters, mcr_key_pattern(mcr_key_prefix(key, length)), &first) &&
            !mcr_cover_is_possible(store, first.key) && due_depth(store, first.key) == 0)
            return true;
    }
    return false;
}

static bool purge_key(struct mcr_store *store, struct mcr_key key, enum mcr_use use,
                      struct mcr_effort *effort)
{
    unsigned expired = due_depth(store, key);
    if (expired > 0 && !expire_prefix(store, key, expired, effort))
        return false;

    /* A covered counter above the key would be in its way, and so might a covered branch. */
    for (unsigned depth = mcr_pending_matching_depth(store, key, 0); depth < key.depth; depth++)
        if (!purge_presence(store, mcr_key_prefix(key, depth), MCR_USE_KEY, effort))
            return false;
    if (!purge_presence(store, key, use, effort))
        return false;

    for (unsigned depth = MIN(key.depth - 1, store->deadlines.deepest); depth > 0; depth--) {
        struct mcr_key branch = mcr_key_prefix(key, depth);
        if (!mcr_deadlines_get(&store->deadlines, branch))
            continue;
        if (use == MCR_USE_KEY && has_survivor_near(store, key, depth))
            return true;
        if (!purge_presence(store, branch, use, effort))
            return false;
    }
    return true;
}

bool mcr_store_purge(struct mcr_store *store, struct mcr_pattern pattern, enum mcr_use use,
                     struct mcr_effort *effort)
{
    if (use == MCR_USE_MATCHES)
        return purge_matches(store, pattern, effort);
    return purge_key(store, mcr_pattern_key(pattern), use, effort);
}

bool mcr_store_may_be_due(struct mcr_store *store, struct mcr_pattern pattern, int64_t time)
{
    if (store->deadlines.earliest > time)
        return false;
    struct mcr_effort effort = {.steps = STEPS_PER_LOOK};
    struct search search = {.now = time, .effort = &effort};
    for (unsigned depth = 1; depth <= store->deadlines.deepest; depth++) {
        struct mcr_tree *tree = &store->deadlines.by_depth[depth - 1];
        struct mcr_walk walk = {
            .pattern = mcr_pattern_at_depth(pattern, depth), .visit = find_due, .context = &search};
        if (tree->root.count > 0 && !mcr_walk(tree, &walk))
            return true;
    }
    return false;
}
