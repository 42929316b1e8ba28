/*
 * The passing of time, and tidying. What clients see is the stored keys less the expired ones. So
 * removing those changes nothing that a client or the journal could tell, and may be done at any
 * moment.
 */
#include "store/expiry.h"

bool mcr_store_is_overdue(const struct mcr_store *store, int64_t now)
{
    return store->deadlines.earliest <= now;
}

struct due_count {
    int64_t now;
    uint64_t count;
};

static bool count_due(void *context, const struct mcr_rows *rows)
{
    struct due_count *due = context;
    int64_t times[MCR_ROWS_MAX];
    mcr_rows_values(rows, times);
    for (unsigned i = 0; i < rows->count; i++)
        due->count += times[i] <= due->now;
    return true;
}

uint64_t mcr_store_count_due(struct mcr_store *store, int64_t now)
{
    struct due_count due = {now, 0};
    if (mcr_store_is_overdue(store, now))
        mcr_store_scan_deadlines(store, count_due, &due);
    return due.count;
}

int64_t mcr_store_time(const struct mcr_store *store)
{
    return store->now;
}

int64_t mcr_store_set_time(struct mcr_store *store, int64_t now)
{
    store->latest_time = MAX(store->latest_time, now);
    if (now > store->now || !mcr_store_is_overdue(store, store->now))
        store->now = now;
    if (mcr_store_is_overdue(store, store->now))
        store->expiry_to_report = MAX(store->expiry_to_report, store->now);
    return store->now;
}

int64_t mcr_store_take_expiry(struct mcr_store *store)
{
    int64_t time = store->expiry_to_report;
    store->expiry_to_report = 0;
    return time;
}

void mcr_expiry_remove(void *context, struct mcr_key key)
{
    struct mcr_store *store = context;
    if (mcr_store_remove_counter(store, &(struct mcr_cursor){.key = key}))
        store->expired++;
    else
        store->expired += mcr_store_remove(store, mcr_key_pattern(key), MCR_NO_LIMIT);
}

static bool collect_garbage(struct mcr_store *store)
{
    if (mcr_tree_collect(&store->counters))
        return true;
    for (unsigned i = 0; i < store->deadlines.deepest; i++)
        if (mcr_tree_collect(&store->deadlines.by_depth[i]))
            return true;
    return mcr_tree_collect(&store->deadlines.queue) || mcr_orders_collect(&store->orders);
}

bool mcr_store_is_tidy(const struct mcr_store *store)
{
    for (unsigned i = 0; i < store->deadlines.deepest; i++)
        if (store->deadlines.by_depth[i].garbage)
            return false;
    return !store->counters.garbage && !store->deadlines.queue.garbage &&
           mcr_orders_are_tidy(&store->orders) &&
           !mcr_deadlines_have_work(&store->deadlines, store->now);
}

bool mcr_store_tidy(struct mcr_store *store)
{
    bool has_worked = mcr_deadlines_have_work(&store->deadlines, store->now);
    if (has_worked)
        mcr_deadlines_advance(&store->deadlines, store->now, mcr_expiry_remove, store);
    return collect_garbage(store) || has_worked;
}

void mcr_store_expire_until(struct mcr_store *store, int64_t time)
{
    store->now = time;
    store->latest_time = MAX(store->latest_time, time);
    while (mcr_store_tidy(store))
        continue;
}
