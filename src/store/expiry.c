/*
 * The passing of time. What clients see is the stored keys less the expired ones, so removing
 * those changes nothing that a client or the journal could tell, and may be done at any moment.
 */
#include "store/internal.h"

enum {
    KEYS_PER_TIDY = 16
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

/* Settles the deadlines of the keys that have at least `shallowest` levels. */
static bool settle_from(struct mcr_store *store, struct mcr_pattern pattern, unsigned shallowest,
                        bool changes, unsigned *budget)
{
    for (unsigned depth = shallowest; depth <= store->deadlines.deepest; depth++) {
        struct mcr_tree *tree = &store->deadlines.by_depth[depth - 1];
        struct mcr_pattern related = mcr_pattern_at_depth(pattern, depth);
        struct mcr_entry entry;
        entry.key = MCR_NO_KEY;
        while (tree->root.count > 0 && mcr_walk_next(tree, related, &entry)) {
            if (*budget == 0)
                return false;
            --*budget;
            if (entry.value <= store->now)
                expire(store, entry.key);
            /* A branch above loses its deadline with its last counter, wherever that is. */
            else if (changes && depth < pattern.depth &&
                     !settle_from(store, mcr_key_pattern(entry.key), depth + 1, false, budget))
                return false;
        }
    }
    return true;
}

bool mcr_store_settle(struct mcr_store *store, struct mcr_pattern pattern, bool changes,
                      unsigned *budget)
{
    return settle_from(store, pattern, 1, changes, budget);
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
