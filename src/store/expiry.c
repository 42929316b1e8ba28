/*
 * The passing of time, and tidying. What clients see is the stored keys, less the expired ones and
 * those that a pending removal covers. So removing those changes nothing that a client or the
 * journal could tell, and may be done at any moment.
 */
#include "store/removal.h"

enum {
    STEPS_PER_LOOK = 64,  /* for whether anything is due */
    STEPS_PER_EXPIRY = 3, /* beside the one for each leaf of deadlines that is read */
};

static bool has_expired_keys(const struct mcr_store *store)
{
    return store->deadlines.earliest <= store->now;
}

bool mcr_store_is_overdue(const struct mcr_store *store)
{
    return has_expired_keys(store) || store->pending;
}

int64_t mcr_store_time(const struct mcr_store *store)
{
    return store->now;
}

int64_t mcr_store_set_time(struct mcr_store *store, int64_t now)
{
    store->latest_time = MAX(store->latest_time, now);
    if (now > store->now || !has_expired_keys(store))
        store->now = now;
    if (has_expired_keys(store))
        store->expiry_to_report = MAX(store->expiry_to_report, store->now);
    return store->now;
}

int64_t mcr_store_take_expiry(struct mcr_store *store)
{
    int64_t time = store->expiry_to_report;
    store->expiry_to_report = 0;
    return time;
}

/* False if a pending removal must come first. */
static bool expire(void *context, struct mcr_key key)
{
    struct mcr_store *store = context;
    if (mcr_pending_threat(store, mcr_key_pattern(key)) == MCR_THREATENED_IN_TURN)
        return false;
    store->expired += mcr_store_remove(store, mcr_key_pattern(key), MCR_NO_LIMIT);
    return true;
}

struct search {
    int64_t now;
    unsigned budget;
    bool found;
    struct mcr_entry due;
};

static bool spend(struct search *search, unsigned steps)
{
    if (search->budget == 0)
        return false;
    search->budget -= MIN(search->budget, steps);
    return true;
}

static bool find_due(void *context, const struct mcr_rows *rows)
{
    struct search *search = context;
    int64_t times[MCR_ROWS_MAX];
    if (!spend(search, 1))
        return false;
    mcr_rows_values(rows, times);
    for (unsigned i = 0; i < rows->count && !search->found; i++) {
        search->found = times[i] <= search->now;
        if (search->found)
            search->due.key = mcr_rows_get(rows, i, search->due.levels, &search->due.value);
    }
    return !search->found;
}

/* Expires what is due above, at and under the matches, down to keys of `deepest` levels. */
static bool expire_down_to(struct mcr_store *store, struct mcr_pattern pattern, unsigned deepest,
                           struct search *search)
{
    if (!has_expired_keys(store))
        return true;
    for (unsigned depth = 1; depth <= MIN(deepest, store->deadlines.deepest); depth++) {
        struct mcr_tree *tree = &store->deadlines.by_depth[depth - 1];
        struct mcr_walk walk = {
            .pattern = mcr_pattern_at_depth(pattern, depth), .visit = find_due, .context = search};
        while (tree->root.count > 0 && !mcr_walk(tree, &walk)) {
            if (!search->found || !expire(store, search->due.key))
                return false;
            search->found = false;
            spend(search, STEPS_PER_EXPIRY);
            walk.after = search->due.key;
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

/* Expires what is due at one key and above it. */
static bool expire_along(struct mcr_store *store, struct mcr_key key, struct search *search)
{
    unsigned depth = due_depth(store, key);
    return depth == 0 ||
           (spend(search, STEPS_PER_EXPIRY) && expire(store, mcr_key_prefix(key, depth)));
}

static bool settle_matches(struct mcr_store *store, struct mcr_pattern pattern,
                           struct search *search)
{
    return mcr_pending_threat(store, pattern) == MCR_UNTHREATENED &&
           expire_down_to(store, pattern, MCR_STORAGE_LEVELS_MAX, search);
}

/* Removes the counter if it has expired or a pending removal covers it. */
static bool settle_counter(struct mcr_store *store, struct mcr_key key, struct search *search)
{
    enum mcr_threat threat = mcr_pending_threat_to_counter(store, key);
    if (threat == MCR_UNTHREATENED)
        return expire_along(store, key, search);
    return threat == MCR_THREATENED && spend(search, STEPS_PER_EXPIRY) &&
           mcr_store_remove(store, mcr_key_pattern(key), MCR_NO_LIMIT) > 0;
}

/* A branch lasts, and keeps its deadline, as long as one counter under it does. */
static bool settle_branch(struct mcr_store *store, struct mcr_key key, enum mcr_use use,
                          struct search *search)
{
    struct mcr_cursor cursor = {.key = key};
    mcr_tree_seek(&store->counters, &cursor);
    if (cursor.presence != MCR_BRANCH)
        return true;
    if (!cursor.leaf &&
        mcr_deadlines_all_due(&store->deadlines, key, cursor.node->count, store->now))
        return expire(store, key);
    if (use == MCR_USE_KEY_ANYHOW)
        return settle_matches(store, mcr_key_pattern(key), search);
    uint64_t counters;
    do {
        struct mcr_entry first;
        first.key = MCR_NO_KEY;
        counters = store->counters.root.count;
        if (mcr_walk_next(&store->counters, mcr_key_pattern(key), &first) &&
            !settle_counter(store, first.key, search))
            return false;
    } while (store->counters.root.count != counters);
    return true;
}

/*
 * Whether a counter near the key will outlast the tidying, which shows that the key's branches down
 * to `depth` do too. It looks at the first counter of each longer prefix, the key's own first.
 */
static bool has_survivor_near(struct mcr_store *store, struct mcr_key key, unsigned depth)
{
    for (unsigned length = key.depth; length > depth; length--) {
        struct mcr_entry first;
        first.key = MCR_NO_KEY;
        if (mcr_walk_next(&store->counters, mcr_key_pattern(mcr_key_prefix(key, length)), &first) &&
            mcr_pending_threat_to_counter(store, first.key) == MCR_UNTHREATENED &&
            due_depth(store, first.key) == 0)
            return true;
    }
    return false;
}

static bool settle_key(struct mcr_store *store, struct mcr_key key, enum mcr_use use,
                       struct search *search)
{
    /* Whatever were made at a covered key, the pending removal would take it again. */
    if (mcr_pending_threat_to_counter(store, key) != MCR_UNTHREATENED ||
        !expire_along(store, key, search) || !settle_branch(store, key, use, search))
        return false;
    for (unsigned depth = MIN(key.depth - 1, store->deadlines.deepest); depth > 0; depth--) {
        struct mcr_key branch = mcr_key_prefix(key, depth);
        if (!mcr_deadlines_get(&store->deadlines, branch))
            continue;
        if (use == MCR_USE_KEY && has_survivor_near(store, key, depth))
            return true;
        if (!settle_branch(store, branch, use, search))
            return false;
    }
    return true;
}

bool mcr_store_settle(struct mcr_store *store, struct mcr_pattern pattern, enum mcr_use use,
                      unsigned *budget)
{
    struct search search;
    search.now = store->now;
    search.budget = *budget;
    search.found = false;
    bool settled = use == MCR_USE_MATCHES
                       ? settle_matches(store, pattern, &search)
                       : settle_key(store, mcr_pattern_key(pattern), use, &search);
    *budget = search.budget;
    return settled;
}

bool mcr_store_may_be_due(struct mcr_store *store, struct mcr_pattern pattern, int64_t time)
{
    if (store->deadlines.earliest > time)
        return false;
    struct search search = {.now = time, .budget = STEPS_PER_LOOK};
    for (unsigned depth = 1; depth <= store->deadlines.deepest; depth++) {
        struct mcr_tree *tree = &store->deadlines.by_depth[depth - 1];
        struct mcr_walk walk = {
            .pattern = mcr_pattern_at_depth(pattern, depth), .visit = find_due, .context = &search};
        if (tree->root.count > 0 && !mcr_walk(tree, &walk))
            return true;
    }
    return false;
}

static bool collect_garbage(struct mcr_store *store)
{
    if (mcr_tree_collect(&store->counters))
        return true;
    for (unsigned i = 0; i < store->deadlines.deepest; i++)
        if (mcr_tree_collect(&store->deadlines.by_depth[i]))
            return true;
    return mcr_tree_collect(&store->deadlines.queue);
}

bool mcr_store_is_tidy(const struct mcr_store *store)
{
    for (unsigned i = 0; i < store->deadlines.deepest; i++)
        if (store->deadlines.by_depth[i].garbage)
            return false;
    return !store->counters.garbage && !store->deadlines.queue.garbage && !store->pending &&
           !mcr_deadlines_have_work(&store->deadlines, store->now);
}

bool mcr_store_tidy(struct mcr_store *store)
{
    bool has_worked = mcr_pending_advance(store);
    if (mcr_deadlines_have_work(&store->deadlines, store->now)) {
        mcr_deadlines_advance(&store->deadlines, store->now, expire, store);
        has_worked = true;
    }
    return collect_garbage(store) || has_worked;
}

void mcr_store_expire_until(struct mcr_store *store, int64_t time)
{
    store->now = time;
    store->latest_time = MAX(store->latest_time, time);
    while (mcr_store_tidy(store))
        continue;
}
