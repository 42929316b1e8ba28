/*
 * The passing of time. What clients see is the stored keys less the expired ones, so removing
 * those changes nothing that a client or the journal could tell, and may be done at any moment.
 */
#include "store/internal.h"

enum {
    KEYS_PER_TIDY = 16,
    STEPS_PER_EXPIRY = 3, /* beside the one for each leaf of deadlines that is read */
};

bool mcr_store_is_overdue(const struct mcr_store *store)
{
    return store->deadlines.earliest <= store->now;
}

int64_t mcr_store_time(const struct mcr_store *store)
{
    return store->now;
}

int64_t mcr_store_set_time(struct mcr_store *store, int64_t now)
{
    if (now > store->now || !mcr_store_is_overdue(store))
        store->now = now;
    if (mcr_store_is_overdue(store))
        store->expiry_to_report = MAX(store->expiry_to_report, store->now);
    return store->now;
}

int64_t mcr_store_take_expiry(struct mcr_store *store)
{
    int64_t time = store->expiry_to_report;
    store->expiry_to_report = 0;
    return time;
}

static void expire(struct mcr_store *store, struct mcr_key key)
{
    store->expired += mcr_store_remove(store, mcr_key_pattern(key), MCR_NO_LIMIT);
}

struct search {
    int64_t now;
    unsigned budget;
    bool found;
    struct mcr_entry due;
};

static bool find_due(void *context, const struct mcr_rows *rows)
{
    struct search *search = context;
    int64_t times[MCR_ROWS_MAX];
    if (search->budget == 0)
        return false;
    search->budget--;
    mcr_rows_values(rows, times);
    for (unsigned i = 0; i < rows->count && !search->found; i++) {
        search->found = times[i] <= search->now;
        if (search->found)
            search->due.key = mcr_rows_get(rows, i, search->due.levels, &search->due.value);
    }
    return !search->found;
}

/* Expires what is due above, at and under the matches, down to keys of `deepest` levels. */
static bool settle_down_to(struct mcr_store *store, struct mcr_pattern pattern, unsigned deepest,
                           struct search *search)
{
    for (unsigned depth = 1; depth <= MIN(deepest, store->deadlines.deepest); depth++) {
        struct mcr_tree *tree = &store->deadlines.by_depth[depth - 1];
        struct mcr_walk walk = {
            .pattern = mcr_pattern_at_depth(pattern, depth), .visit = find_due, .context = search};
        while (tree->root.count > 0 && !mcr_walk(tree, &walk)) {
            if (!search->found)
                return false;
            search->found = false;
            search->budget -= MIN(search->budget, STEPS_PER_EXPIRY);
            walk.after = search->due.key;
            expire(store, search->due.key);
        }
    }
    return true;
}

/* A branch lasts, and keeps its deadline, as long as one counter under it does. */
static bool settle_branch(struct mcr_store *store, struct mcr_key key, enum mcr_use use,
                          struct search *search)
{
    if (use == MCR_USE_KEY_ANYHOW)
        return settle_down_to(store, mcr_key_pattern(key), MCR_STORAGE_LEVELS_MAX, search);
    uint64_t expired;
    do {
        struct mcr_entry first;
        first.key = MCR_NO_KEY;
        expired = store->expired;
        if (mcr_walk_next(&store->counters, mcr_key_pattern(key), &first) &&
            first.key.depth > key.depth &&
            !settle_down_to(store, mcr_key_pattern(first.key), first.key.depth, search))
            return false;
    } while (store->expired != expired);
    return true;
}

static bool settle_key(struct mcr_store *store, struct mcr_key key, enum mcr_use use,
                       struct search *search)
{
    if (!settle_down_to(store, mcr_key_pattern(key), key.depth, search) ||
        !settle_branch(store, key, use, search))
        return false;
    while (--key.depth > 0)
        if (mcr_deadlines_get(&store->deadlines, key) && !settle_branch(store, key, use, search))
            return false;
    return true;
}

bool mcr_store_settle(struct mcr_store *store, struct mcr_pattern pattern, enum mcr_use use,
                      unsigned *budget)
{
    struct search search = {.now = store->now, .budget = *budget};
    bool settled =
        use == MCR_USE_MATCHES
            ? settle_down_to(store, pattern, MCR_STORAGE_LEVELS_MAX, &search)
            : settle_key(store, (struct mcr_key){pattern.low, pattern.depth}, use, &search);
    *budget = search.budget;
    return settled;
}

static bool collect_garbage(struct mcr_store *store)
{
    for (unsigned i = 0; i < store->deadlines.deepest; i++)
        if (mcr_tree_collect(&store->deadlines.by_depth[i]))
            return true;
    return mcr_tree_collect(&store->counters) || mcr_tree_collect(&store->deadlines.queue);
}

bool mcr_store_is_tidy(const struct mcr_store *store)
{
    for (unsigned i = 0; i < store->deadlines.deepest; i++)
        if (store->deadlines.by_depth[i].garbage)
            return false;
    return !store->counters.garbage && !store->deadlines.queue.garbage &&
           !mcr_store_is_overdue(store);
}

bool mcr_store_tidy(struct mcr_store *store)
{
    bool overdue = mcr_store_is_overdue(store);
    for (unsigned i = 0; i < KEYS_PER_TIDY && mcr_store_is_overdue(store); i++) {
        struct mcr_entry due;
        if (mcr_deadlines_due(&store->deadlines, store->now, &due))
            expire(store, due.key);
    }
    return collect_garbage(store) || overdue;
}

void mcr_store_expire_until(struct mcr_store *store, int64_t time)
{
    store->now = time;
    while (mcr_store_tidy(store))
        continue;
}
