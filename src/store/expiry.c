/*
 * The passing of time, and tidying. What clients see is the stored keys, less the expired ones and
 * those that a pending removal covers. So removing those changes nothing that a client or the
 * journal could tell, and may be done at any moment.
 */
#include "store/expiry.h"

#include "store/cover.h"
#include "store/removal.h"

bool mcr_store_is_overdue(const struct mcr_store *store)
{
    return mcr_expiry_is_due(store) || store->pending.oldest;
}

int64_t mcr_store_time(const struct mcr_store *store)
{
    return store->now;
}

int64_t mcr_store_set_time(struct mcr_store *store, int64_t now)
{
    store->latest_time = MAX(store->latest_time, now);
    if (now > store->now || !mcr_expiry_is_due(store))
        store->now = now;
    if (mcr_expiry_is_due(store))
        store->expiry_to_report = MAX(store->expiry_to_report, store->now);
    return store->now;
}

int64_t mcr_store_take_expiry(struct mcr_store *store)
{
    int64_t time = store->expiry_to_report;
    store->expiry_to_report = 0;
    return time;
}

bool mcr_expiry_remove(struct mcr_store *store, struct mcr_key key, bool cannot_wait)
{
    if (!mcr_cover_allows_removal(store, key, cannot_wait))
        return false;
    if (mcr_store_remove_counter(store, &(struct mcr_cursor){.key = key}))
        store->expired++;
    else
        store->expired += mcr_store_remove(store, mcr_key_pattern(key), MCR_NO_LIMIT);
    return true;
}

static bool expire(void *store, struct mcr_key key)
{
    return mcr_expiry_remove(store, key, false);
}

static bool collect_garbage(struct mcr_store *store)
{
    if (mcr_tree_collect(&store->counters) || mcr_tree_collect(&store->spared))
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
    if (store->pending.oldest || store->spared.root.count > 0 || store->spared.garbage)
        return false;
    return !store->counters.garbage && !store->deadlines.queue.garbage &&
           !mcr_deadlines_have_work(&store->deadlines, store->now);
}

bool mcr_store_tidy(struct mcr_store *store)
{
    bool has_worked = mcr_removal_tidy(store);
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
