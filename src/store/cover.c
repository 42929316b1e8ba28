#include "store/cover.h"

#include "store/pool.h"

enum {
    STEPS_PER_COVERED_LEAF = 16,
    LEAVES_WORTH_REMEMBERING = 16,
};

static struct mcr_key key_of(const struct mcr_rows *rows, unsigned nth, struct mcr_entry *entry)
{
    entry->key = mcr_rows_get(rows, nth, entry->levels, &entry->value);
    return entry->key;
}

/* The number of the newest removal that must leave a counter alone, or 0. */
static uint64_t spared_by(struct mcr_store *store, struct mcr_key key)
{
    int64_t number = 0;
    if (store->spared.root.count > 0)
        mcr_tree_read(&store->spared, &(struct mcr_cursor){.key = key}, &number);
    return (uint64_t)number;
}

static bool has_spared_between(struct mcr_store *store, struct mcr_key first, struct mcr_key last)
{
    struct mcr_entry next;
    next.key = first;
    return spared_by(store, first) || (mcr_walk_next(&store->spared, MCR_EVERY_KEY, &next) &&
                                       !mcr_key_precedes(last, next.key));
}

static void spare(struct mcr_store *store, struct mcr_key key)
{
    struct mcr_cursor cursor = {.key = key};
    mcr_tree_seek(&store->spared, &cursor);
    mcr_tree_write(&store->spared, &cursor, (int64_t)store->pending.last_number);
}

void mcr_cover_spare(struct mcr_store *store, struct mcr_key key)
{
    if (mcr_pending_matching_depth(store, key, 0) <= key.depth)
        spare(store, key);
}

void mcr_cover_forget(struct mcr_store *store, const struct mcr_entry *gone, unsigned count)
{
    if (!has_spared_between(store, gone[0].key, gone[count - 1].key))
        return;
    for (unsigned i = 0; i < count; i++)
        mcr_tree_remove(&store->spared, mcr_key_pattern(gone[i].key), 1);
}

bool mcr_cover_is_possible(struct mcr_store *store, struct mcr_key key)
{
    return mcr_pending_matching_depth(store, key, spared_by(store, key)) <= key.depth;
}

/* What one removal covers. */

static bool is_past_end(const struct mcr_pending *pending, const struct mcr_rows *rows,
                        unsigned nth)
{
    struct mcr_entry row;
    return pending->last.key.depth > 0 &&
           mcr_key_precedes(pending->last.key, key_of(rows, nth, &row));
}

/* Narrows the removal's matches, into `kept` if need be, to those that it covers. */
static void keep_covered(const void *context, struct mcr_rows *rows, uint8_t *kept)
{
    const struct mcr_pending *pending = context;
    struct mcr_store *store = pending->store;
    if (rows->count > 0 && is_past_end(pending, rows, 0))
        rows->count = 0;
    while (rows->count > 0 && is_past_end(pending, rows, rows->count - 1))
        rows->count--;

    struct mcr_entry row;
    struct mcr_entry last;
    if (rows->count == 0 || store->spared.root.count == 0 ||
        !has_spared_between(store, key_of(rows, 0, &row), key_of(rows, rows->count - 1, &last)))
        return;
    unsigned count = 0;
    for (unsigned i = 0; i < rows->count; i++)
        if (spared_by(store, key_of(rows, i, &row)) < pending->number)
            kept[count++] = rows->numbers[i];
    rows->numbers = kept;
    rows->count = count;
}

/* Whether the removal covers all of a branch whose keys all match. In doubt it says no. */
static bool covers_branch(const void *context, struct mcr_key branch)
{
    const struct mcr_pending *pending = context;
    struct mcr_cursor spared = {.key = branch};
    mcr_tree_seek(&pending->store->spared, &spared);
    return spared.presence == MCR_MISSING &&
           (pending->last.key.depth == 0 || mcr_key_precedes(branch, pending->last.key));
}

struct mcr_filter mcr_cover_filter(struct mcr_pending *pending)
{
    return (struct mcr_filter){
        .narrow = keep_covered, .passes_branch = covers_branch, .context = pending};
}

/* Walking past what several removals cover. */

struct view {
    struct mcr_store *store;
    uint64_t before; /* it heeds the removals with a lower number, whose limits are fixed */
    const struct mcr_walk *walk;
    struct mcr_key branch; /* the node that the walk is at */
    struct mcr_rows rows;  /* and the rows of its leaf that are left */
    uint8_t kept[MCR_ROWS_MAX];
};

static bool is_heeded(const struct mcr_pending *pending, void *context)
{
    const struct view *view = context;
    return pending->number < view->before;
}

/* Takes from the view's rows those that one removal covers. True if that leaves none. */
static bool hides_rows(const struct mcr_pending *pending, void *context)
{
    struct view *view = context;
    if (!is_heeded(pending, view) || !mcr_pending_meets(pending, mcr_key_pattern(view->branch)))
        return false;
    struct mcr_rows covered = view->rows;
    uint8_t room[MCR_ROWS_MAX];
    mcr_walk_narrow(&view->store->counters, pending->removal.pattern, &covered, room);
    keep_covered(pending, &covered, room);
    if (covered.count == view->rows.count) {
        view->rows.count = 0;
        return true;
    }
    unsigned count = 0;
    for (unsigned i = 0, next = 0; i < view->rows.count; i++) {
        if (next < covered.count && covered.numbers[next] == view->rows.numbers[i])
            next++;
        else
            view->kept[count++] = view->rows.numbers[i];
    }
    view->rows.numbers = view->kept;
    view->rows.count = count;
    return false;
}

static bool visit_uncovered(void *context, const struct mcr_rows *rows)
{
    struct view *view = context;
    mcr_level_t levels[MCR_TREE_LEVELS_MAX];
    view->rows = *rows;
    if (rows->count > 0) {
        view->branch = mcr_node_key(rows->node, levels);
        mcr_pending_any(view->store, view->walk->pattern, hides_rows, view);
    }
    return view->walk->visit(view->walk->context, &view->rows);
}

static bool hides_branch(const struct mcr_pending *pending, void *context)
{
    const struct view *view = context;
    return is_heeded(pending, context) && pending->removal.pattern.depth <= view->branch.depth &&
           covers_branch(pending, view->branch);
}

/* Skips a node that is covered whole, and offers one that no removal meets to the walk. */
static bool take_uncovered(void *context, struct mcr_node *node)
{
    struct view *view = context;
    const struct mcr_walk *walk = view->walk;
    mcr_level_t levels[MCR_TREE_LEVELS_MAX];
    view->branch = mcr_node_key(node, levels);
    struct mcr_pattern pattern = mcr_key_pattern(view->branch);
    if (mcr_pending_any(view->store, pattern, is_heeded, view))
        return mcr_pending_any(view->store, pattern, hides_branch, view);
    return walk->take_node && walk->take_node(walk->context, node);
}

static bool walk_uncovered(struct mcr_store *store, const struct mcr_walk *walk, uint64_t before)
{
    struct view view;
    view.store = store;
    view.before = before;
    view.walk = walk;
    if (!mcr_pending_any(store, walk->pattern, is_heeded, &view))
        return mcr_walk(&store->counters, walk);
    return mcr_walk(&store->counters, &(struct mcr_walk){.pattern = walk->pattern,
                                                         .after = walk->after,
                                                         .visit = visit_uncovered,
                                                         .take_node = take_uncovered,
                                                         .context = &view});
}

/* Counting what a removal has yet to take, which is also how a limit is fixed. */

struct tally {
    const struct mcr_pending *pending;
    uint64_t count;
    struct mcr_entry *last; /* is set if the count reaches the removal's limit */
};

static bool tally_rows(void *context, const struct mcr_rows *rows)
{
    struct tally *tally = context;
    struct mcr_rows covered = *rows;
    uint8_t room[MCR_ROWS_MAX];
    keep_covered(tally->pending, &covered, room);
    uint64_t allowed = tally->pending->removal.left - tally->count;
    tally->count += MIN(covered.count, allowed);
    if (covered.count >= allowed)
        key_of(&covered, (unsigned)allowed - 1, tally->last);
    return covered.count < allowed;
}

static bool tally_node(void *context, struct mcr_node *node)
{
    struct tally *tally = context;
    mcr_level_t levels[MCR_TREE_LEVELS_MAX];
    if (node->count >= tally->pending->removal.left - tally->count ||
        !covers_branch(tally->pending, mcr_node_key(node, levels)))
        return false;
    tally->count += node->count;
    return true;
}

/* The older removals that meet it must have their limits fixed. */
static uint64_t count_left(const struct mcr_pending *pending, struct mcr_entry *last)
{
    struct tally tally = {pending, 0, last};
    struct mcr_walk walk = {.pattern = pending->removal.pattern,
                            .after = pending->removal.reached.key,
                            .visit = tally_rows,
                            .take_node = tally_node,
                            .context = &tally};
    walk_uncovered(pending->store, &walk, pending->number);
    return tally.count;
}

static bool has_limit(const struct mcr_pending *pending, MCR_UNUSED void *context)
{
    return pending->limit != MCR_NO_LIMIT;
}

/* Each depends on those before it, so all are fixed, the oldest first. */
static void fix_limits(struct mcr_store *store)
{
    for (struct mcr_pending *each = store->pending.oldest; each; each = each->next) {
        if (!has_limit(each, NULL))
            continue;
        count_left(each, &each->last);
        each->removal.left += MCR_NO_LIMIT - each->limit;
        each->limit = MCR_NO_LIMIT;
    }
}

static bool meets_limit(const struct mcr_store *store, struct mcr_pattern pattern)
{
    return mcr_pending_any(store, pattern, has_limit, NULL);
}

bool mcr_cover_allows_removal(struct mcr_store *store, struct mcr_key key, bool cannot_wait)
{
    if (!meets_limit(store, mcr_key_pattern(key)))
        return true;
    if (cannot_wait)
        fix_limits(store);
    return cannot_wait;
}

bool mcr_cover_walk(struct mcr_store *store, const struct mcr_walk *walk)
{
    if (meets_limit(store, walk->pattern))
        fix_limits(store);
    return walk_uncovered(store, walk, UINT64_MAX);
}

static bool is_older_with_limit(const struct mcr_pending *pending, void *newest)
{
    return pending != newest && has_limit(pending, NULL);
}

struct mcr_removal_count mcr_store_count_removal(struct mcr_store *store)
{
    struct mcr_pending *newest = store->pending.newest;
    struct mcr_entry last;
    if (mcr_pending_any(store, newest->removal.pattern, is_older_with_limit, newest))
        fix_limits(store);
    return (struct mcr_removal_count){.taken = newest->limit - newest->removal.left,
                                      .left = count_left(newest, &last)};
}

/* Looking for a survivor. */

struct search {
    struct mcr_effort *effort;
    struct mcr_entry *survivor;
    unsigned leaves;
    enum mcr_finding finding;
};

static bool may_go_on(struct search *search, unsigned steps)
{
    if (!search->effort->cannot_wait && !mcr_effort_spend(search->effort, steps))
        search->finding = MCR_GAVE_UP;
    return search->finding != MCR_GAVE_UP;
}

static bool take_survivor(void *context, const struct mcr_rows *rows)
{
    struct search *search = context;
    search->leaves++;
    if (rows->count == 0)
        return may_go_on(search, STEPS_PER_COVERED_LEAF);
    key_of(rows, 0, search->survivor);
    search->finding = MCR_FOUND;
    return false;
}

/*
 * Mostly the first counter is a survivor. If it is not, the branch may have to be scanned to its
 * end. The next command must not repeat that scan, so a survivor that was hard to find is put among
 * the spared counters, which are tried first.
 */
enum mcr_finding mcr_cover_find_survivor(struct mcr_store *store, struct mcr_key key,
                                         struct mcr_effort *effort, struct mcr_entry *survivor)
{
    struct mcr_pattern pattern = mcr_key_pattern(key);
    survivor->key = MCR_NO_KEY;
    if (!mcr_walk_next(&store->counters, pattern, survivor))
        return MCR_FOUND_NONE;
    if (!mcr_cover_is_possible(store, survivor->key))
        return MCR_FOUND;

    struct search search = {.effort = effort, .survivor = survivor, .finding = MCR_FOUND_NONE};
    while (mcr_walk_next(&store->spared, pattern, survivor) && may_go_on(&search, 1))
        if (!mcr_cover_is_possible(store, survivor->key))
            return MCR_FOUND;
    if (!may_go_on(&search, 1) || !mcr_cover_allows_removal(store, key, effort->cannot_wait))
        return MCR_GAVE_UP;

    mcr_cover_walk(
        store, &(struct mcr_walk){.pattern = pattern, .visit = take_survivor, .context = &search});
    if (search.finding == MCR_FOUND && search.leaves > LEAVES_WORTH_REMEMBERING &&
        mcr_pool_reserve(MCR_AMPLE_FOR_ONE_WRITE))
        spare(store, survivor->key);
    return search.finding;
}
