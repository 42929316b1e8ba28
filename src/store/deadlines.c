#include "store/deadlines.h"

#include "store/pool.h"

enum {
    QUEUE_LEVELS = 2, /* before a key's own: the time and the depth */
    ENTRIES_PER_STEP = 32,
    LOOK_AHEAD = 4, /* among the located cursors, since some commands never use theirs */
};

/* Cursors into the trees by depth, so that a command seeks its key there once at most. */
struct mcr_located {
    unsigned count;
    unsigned next; /* the commands have passed those before this */
    struct mcr_kept_cursor cursors[MCR_LOCATE_MAX];
    struct mcr_write_run writes[MCR_STORAGE_LEVELS_MAX];
};

void mcr_deadlines_init(struct mcr_deadlines *deadlines, struct mcr_names *names)
{
    *deadlines = (struct mcr_deadlines){.earliest = INT64_MAX, .unqueued_from = INT64_MAX};
    for (unsigned i = 0; i < MCR_STORAGE_LEVELS_MAX; i++)
        deadlines->by_depth[i].names = names;
}

/* False if there is no memory to spare for it. */
static bool start_locating(struct mcr_deadlines *deadlines)
{
    deadlines->located = mcr_pool_try(sizeof *deadlines->located);
    if (!deadlines->located)
        return false;
    memset(deadlines->located, 0, sizeof *deadlines->located);
    for (unsigned i = 0; i < MCR_STORAGE_LEVELS_MAX; i++)
        deadlines->by_depth[i].writes = &deadlines->located->writes[i];
    return true;
}

static void stop_locating(struct mcr_deadlines *deadlines)
{
    mcr_pool_free(deadlines->located, sizeof(struct mcr_located));
    deadlines->located = NULL;
    for (unsigned i = 0; i < MCR_STORAGE_LEVELS_MAX; i++)
        deadlines->by_depth[i].writes = NULL;
}

uint64_t mcr_deadlines_count(const struct mcr_deadlines *deadlines)
{
    uint64_t count = 0;
    for (unsigned i = 0; i < deadlines->deepest; i++)
        count += deadlines->by_depth[i].root.count;
    return count;
}

static bool is_at(const struct mcr_kept_cursor *kept, struct mcr_key key)
{
    return kept->cursor.key.depth == key.depth &&
           mcr_key_shared(kept->cursor.key, key) == key.depth;
}

static struct mcr_cursor *point_at(struct mcr_kept_cursor *kept, struct mcr_key key)
{
    for (unsigned level = 0; level < key.depth; level++)
        kept->levels[level] = key.levels[level];
    kept->cursor.key = (struct mcr_key){kept->levels, key.depth, key.names};
    kept->cursor.version = 0;
    return &kept->cursor;
}

/* A cursor for the key: one of the next few that were located, or else the spare one. */
static struct mcr_cursor *cursor_for(struct mcr_deadlines *deadlines, struct mcr_key key)
{
    struct mcr_located *located = deadlines->located;
    unsigned end = located ? MIN(located->count, located->next + LOOK_AHEAD) : 0;
    for (unsigned i = located ? located->next : 0; i < end; i++) {
        if (is_at(&located->cursors[i], key)) {
            located->next = i;
            return &located->cursors[i].cursor;
        }
    }
    struct mcr_kept_cursor *spare = &deadlines->spare;
    return is_at(spare, key) ? &spare->cursor : point_at(spare, key);
}

static int64_t read_time(struct mcr_tree *tree, struct mcr_cursor *cursor)
{
    int64_t value;
    return mcr_tree_read(tree, cursor, &value) == MCR_COUNTER ? tree->value_base + value : 0;
}

int64_t mcr_deadlines_get(struct mcr_deadlines *deadlines, struct mcr_key key)
{
    struct mcr_tree *tree = &deadlines->by_depth[key.depth - 1];
    return tree->root.count > 0 ? read_time(tree, cursor_for(deadlines, key)) : 0;
}

/* How many milliseconds ahead are queued. More deadlines make a refill dearer, and so rarer. */
static int64_t queue_span(const struct mcr_deadlines *deadlines)
{
    return 1000 + (int64_t)(mcr_deadlines_count(deadlines) / 1000);
}

static void enqueue(struct mcr_deadlines *deadlines, struct mcr_key key, int64_t time)
{
    mcr_level_t levels[MCR_TREE_LEVELS_MAX] = {(mcr_level_t)time, key.depth};
    memcpy(&levels[QUEUE_LEVELS], key.levels, key.depth * sizeof *levels);
    struct mcr_cursor cursor = {
        .key = {levels, key.depth + QUEUE_LEVELS, key.names << QUEUE_LEVELS}};
    mcr_tree_seek(&deadlines->queue, &cursor);
    mcr_tree_write(&deadlines->queue, &cursor, 0);
    deadlines->earliest = MIN(deadlines->earliest, time);
}

static void leave_unqueued(struct mcr_deadlines *deadlines, int64_t time)
{
    deadlines->unqueued_from = MIN(deadlines->unqueued_from, time);
    deadlines->refill.unqueued_from = MIN(deadlines->refill.unqueued_from, time);
    deadlines->earliest = MIN(deadlines->earliest, time);
}

void mcr_deadlines_set(struct mcr_deadlines *deadlines, struct mcr_key key, int64_t time,
                       int64_t now)
{
    struct mcr_tree *tree = &deadlines->by_depth[key.depth - 1];
    struct mcr_cursor *cursor = cursor_for(deadlines, key);
    int64_t old = read_time(tree, cursor);
    /* Times within 24 days of the base take 4 bytes, and within 17 years 5. */
    if (tree->root.count == 0)
        tree->value_base = now > 0 ? now : time; /* a store that is loading has no time yet */
    int64_t value = time - tree->value_base;
    for (struct mcr_node *node = cursor->node; node && node->latest < value; node = node->parent)
        node->latest = value;
    mcr_tree_write(tree, cursor, value);
    deadlines->deepest = MAX(deadlines->deepest, key.depth);
    /* The old deadline comes up first, and the new one is noticed then. */
    if (old && old <= time)
        return;
    if (time <= MAX(now + queue_span(deadlines), deadlines->refill.horizon))
        enqueue(deadlines, key, time);
    else
        leave_unqueued(deadlines, time);
}

void mcr_deadlines_remove(struct mcr_deadlines *deadlines, struct mcr_key key)
{
    struct mcr_tree *tree = &deadlines->by_depth[key.depth - 1];
    if (tree->root.count == 0)
        return;
    struct mcr_cursor *cursor = cursor_for(deadlines, key);
    if (read_time(tree, cursor))
        mcr_tree_remove_at(tree, cursor);
}

void mcr_deadlines_locate(struct mcr_deadlines *deadlines, struct mcr_cursor *const *cursors,
                          unsigned count)
{
    /* A few deadlines are in the cache anyway. */
    if (!deadlines->located &&
        (mcr_deadlines_count(deadlines) <= MCR_ROWS_MAX || !start_locating(deadlines)))
        return;
    struct mcr_located *located = deadlines->located;
    located->count = located->next = 0;
    for (unsigned i = 0; i < count; i++)
        if (deadlines->by_depth[cursors[i]->key.depth - 1].root.count > 0)
            point_at(&located->cursors[located->count++], cursors[i]->key);

    for (unsigned depth = 1; depth <= deadlines->deepest; depth++) {
        struct mcr_tree *tree = &deadlines->by_depth[depth - 1];
        struct mcr_cursor *of_depth[MCR_LOCATE_MAX];
        unsigned found = 0;
        for (unsigned i = 0; tree->root.count > 0 && i < located->count; i++)
            if (located->cursors[i].cursor.key.depth == depth)
                of_depth[found++] = &located->cursors[i].cursor;
        if (found > 1)
            mcr_tree_seek_all(tree, of_depth, found);
    }
}

bool mcr_deadlines_all_due(struct mcr_deadlines *deadlines, struct mcr_key branch, uint64_t count,
                           int64_t now)
{
    for (unsigned depth = branch.depth + 1; depth <= deadlines->deepest; depth++) {
        struct mcr_tree *tree = &deadlines->by_depth[depth - 1];
        struct mcr_cursor cursor = {.key = branch};
        mcr_tree_seek(tree, &cursor);
        bool is_node = cursor.presence == MCR_BRANCH && !cursor.leaf;
        if (is_node && cursor.node->count == count && tree->value_base + cursor.node->latest <= now)
            return true;
    }
    return false;
}

/* One step of mcr_deadlines_advance, with the keys that it has picked from a leaf. */
struct step {
    struct mcr_deadlines *deadlines;
    int64_t now;
    mcr_expirer *expire;
    void *context;
    unsigned count;
    struct mcr_entry picked[MCR_ROWS_MAX];
};

/* Expires a key that is no longer queued, queues it, or leaves it to a later refill. */
static void expire_or_queue(struct step *step, struct mcr_key key, int64_t time, int64_t horizon)
{
    struct mcr_deadlines *deadlines = step->deadlines;
    if (time <= step->now)
        step->expire(step->context, key);
    else if (time <= horizon && mcr_pool_reserve(MCR_AMPLE_FOR_ONE_WRITE))
        enqueue(deadlines, key, time);
    else
        leave_unqueued(deadlines, time);
}

static bool pick_due_entries(void *context, const struct mcr_rows *rows)
{
    struct step *step = context;
    for (; step->count < MIN(rows->count, (unsigned)ENTRIES_PER_STEP); step->count++) {
        struct mcr_entry *entry = &step->picked[step->count];
        entry->key = mcr_rows_get(rows, step->count, entry->levels, &entry->value);
        if ((int64_t)entry->levels[0] > step->now)
            break;
    }
    return rows->count == 0;
}

/* Takes the first few entries whose time has come out of the queue, and checks each. */
static void advance_queue(struct step *step)
{
    struct mcr_deadlines *deadlines = step->deadlines;
    mcr_walk(&deadlines->queue, &(struct mcr_walk){.visit = pick_due_entries, .context = step});
    if (step->count == 0)
        return;
    mcr_tree_remove(&deadlines->queue, MCR_EVERY_KEY, step->count);
    for (unsigned i = 0; i < step->count; i++) {
        struct mcr_key queued = step->picked[i].key;
        struct mcr_key key = {queued.levels + QUEUE_LEVELS, queued.depth - QUEUE_LEVELS,
                              queued.names >> QUEUE_LEVELS};
        int64_t time = mcr_deadlines_get(deadlines, key);
        if (time)
            expire_or_queue(step, key, time, step->now + queue_span(deadlines));
    }
}

static bool pick_near_deadlines(void *context, const struct mcr_rows *rows)
{
    struct step *step = context;
    struct mcr_refill *refill = &step->deadlines->refill;
    int64_t times[MCR_ROWS_MAX];
    int64_t unqueued_from = refill->unqueued_from;
    mcr_rows_values(rows, times);
    for (unsigned i = 0; i < rows->count; i++) {
        if (times[i] > MAX(refill->horizon, step->now)) {
            unqueued_from = MIN(unqueued_from, times[i]);
            continue;
        }
        struct mcr_entry *entry = &step->picked[step->count++];
        entry->key = mcr_rows_get(rows, i, entry->levels, &entry->value);
    }
    refill->unqueued_from = unqueued_from;
    if (rows->count > 0)
        mcr_walk_reached(rows, &refill->reached);
    return rows->count == 0;
}

/* Takes the refill through one leaf, and begins one if none is under way. */
static void advance_refill(struct step *step)
{
    struct mcr_deadlines *deadlines = step->deadlines;
    struct mcr_refill *refill = &deadlines->refill;
    if (refill->depth == 0)
        *refill = (struct mcr_refill){.depth = 1,
                                      .horizon = step->now + queue_span(deadlines),
                                      .unqueued_from = INT64_MAX,
                                      .rests_until = step->now + queue_span(deadlines) / 4};
    struct mcr_walk walk = {
        .after = refill->reached.key, .visit = pick_near_deadlines, .context = step};
    bool ends_tree = mcr_walk(&deadlines->by_depth[refill->depth - 1], &walk);
    for (unsigned i = 0; i < step->count; i++)
        expire_or_queue(step, step->picked[i].key, step->picked[i].value, refill->horizon);
    if (!ends_tree)
        return;
    refill->reached.key = MCR_NO_KEY;
    if (++refill->depth > deadlines->deepest) {
        refill->depth = 0;
        deadlines->unqueued_from = refill->unqueued_from;
    }
}

/* Whether a refill is under way, or an unqueued deadline is half a span away or less. */
static bool needs_refill(const struct mcr_deadlines *deadlines, int64_t now)
{
    return deadlines->refill.depth > 0 || deadlines->unqueued_from <= now ||
           (deadlines->unqueued_from <= now + queue_span(deadlines) / 2 &&
            now >= deadlines->refill.rests_until);
}

/* Whether the last deadline has been removed, and the queue has yet to be emptied. */
static bool is_all_stale(const struct mcr_deadlines *deadlines)
{
    return deadlines->earliest != INT64_MAX && mcr_deadlines_count(deadlines) == 0;
}

bool mcr_deadlines_have_work(const struct mcr_deadlines *deadlines, int64_t now)
{
    return deadlines->earliest != INT64_MAX &&
           (deadlines->earliest <= now || needs_refill(deadlines, now) || is_all_stale(deadlines));
}

void mcr_deadlines_advance(struct mcr_deadlines *deadlines, int64_t now, mcr_expirer *expire,
                           void *context)
{
    struct step step;
    step.deadlines = deadlines;
    step.now = now;
    step.expire = expire;
    step.context = context;
    step.count = 0;
    if (is_all_stale(deadlines)) {
        mcr_tree_remove(&deadlines->queue, MCR_EVERY_KEY, MCR_ROWS_MAX);
        deadlines->unqueued_from = INT64_MAX;
        deadlines->refill = (struct mcr_refill){0};
    } else {
        advance_queue(&step);
        step.count = 0;
        if (needs_refill(deadlines, now))
            advance_refill(&step);
    }

    struct mcr_entry first;
    first.key = MCR_NO_KEY;
    bool is_queued = mcr_walk_next(&deadlines->queue, MCR_EVERY_KEY, &first);
    deadlines->earliest =
        MIN(deadlines->unqueued_from, is_queued ? (int64_t)first.levels[0] : INT64_MAX);
    if (deadlines->earliest == INT64_MAX && deadlines->located)
        stop_locating(deadlines);
}
