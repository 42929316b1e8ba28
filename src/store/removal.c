#include "store/removal.h"

#include "store/pool.h"

enum {
    STEPS_AT_ONCE = 8000, /* about 0.4 ms; a removal that needs more is left pending */
    STEPS_PER_TIDY = 400,
};

struct mcr_pending {
    struct mcr_pending *next;
    LIST_ENTRY(mcr_pending) by_stem;
    uint64_t number;
    size_t size;
    uint64_t limit;
    struct mcr_removal removal;
    mcr_level_t levels[2 * MCR_STORAGE_LEVELS_MAX];
    struct mcr_name bounds[2 * MCR_STORAGE_LEVELS_MAX];
    char texts[];
};

static bool has_deadlines(const struct mcr_store *store)
{
    return mcr_deadlines_count(&store->deadlines) > 0;
}

/* In mid-removal, a branch that has lost its last counter may still have its node. */
static bool is_gone(struct mcr_store *store, struct mcr_key branch)
{
    struct mcr_cursor cursor = {.key = branch};
    mcr_tree_seek(&store->counters, &cursor);
    return cursor.presence == MCR_MISSING || (!cursor.leaf && cursor.node->count == 0);
}

/* Drops the deadlines of those of a removed key's branches, deeper than `shared`, that are gone. */
static void drop_orphans(struct mcr_store *store, struct mcr_key key, unsigned shared)
{
    for (unsigned depth = MIN(key.depth - 1, store->deadlines.deepest); depth > shared; depth--) {
        struct mcr_key branch = mcr_key_prefix(key, depth);
        if (!mcr_deadlines_get(&store->deadlines, branch))
            continue;
        if (!is_gone(store, branch))
            return;
        mcr_deadlines_remove(&store->deadlines, branch);
    }
}

static bool cares(void *store, bool has_names)
{
    return has_names || has_deadlines(store);
}

/* Keys that come late were under a branch, whose deadlines went with it. */
static void keys_went(void *context, const struct mcr_entry *gone, unsigned count, bool late)
{
    struct mcr_store *store = context;
    for (unsigned i = 0; i < count; i++) {
        struct mcr_key key = gone[i].key;
        mcr_names_use_key(&store->names, key, -1);
        if (late || !has_deadlines(store))
            continue;
        if (store->deadlines.by_depth[key.depth - 1].root.count > 0)
            mcr_deadlines_remove(&store->deadlines, key);
        drop_orphans(store, key, i > 0 ? mcr_key_shared(key, gone[i - 1].key) : 0);
    }
}

static void branch_went(void *context, struct mcr_key branch)
{
    struct mcr_store *store = context;
    for (unsigned depth = branch.depth; depth <= store->deadlines.deepest; depth++)
        mcr_tree_remove(&store->deadlines.by_depth[depth - 1], mcr_key_pattern(branch),
                        MCR_NO_LIMIT);
    drop_orphans(store, branch, 0);
}

const struct mcr_watcher mcr_counters_watcher = {
    .cares = cares, .keys_went = keys_went, .branch_went = branch_went};

uint64_t mcr_store_remove(struct mcr_store *store, struct mcr_pattern pattern, uint64_t limit)
{
    return mcr_tree_remove(&store->counters, pattern, limit);
}

/* The levels of a pattern that are one name each. */
static mcr_level_set_t single_names(const struct mcr_pattern *pattern)
{
    mcr_level_set_t singles = 0;
    for (unsigned level = 0; level < pattern->depth; level++)
        if (pattern->low[level] == pattern->high[level])
            singles |= pattern->names & mcr_set_of(level);
    return singles;
}

/* A pending removal uses the names in its pattern, so that their ids go to no other name. */
static void use_names(struct mcr_store *store, const struct mcr_pattern *pattern, int64_t change)
{
    struct mcr_key singles = {pattern->low, pattern->depth, single_names(pattern)};
    mcr_names_use_key(&store->names, singles, change);
}

static bool has_its_names(const struct mcr_store *store, const struct mcr_pattern *pattern)
{
    for (mcr_level_set_t left = single_names(pattern); left;)
        if (!mcr_texts_has(&store->names.texts, pattern->low[mcr_set_pop(&left)]))
            return false;
    return true;
}

static unsigned stem_length(const struct mcr_pattern *pattern)
{
    unsigned length = 0;
    while (length < pattern->depth && pattern->low[length] == pattern->high[length])
        length++;
    return length;
}

/* The list for the stem that is a pattern's first `length` levels. */
static size_t stem_list(const struct mcr_stems *stems, const struct mcr_pattern *pattern,
                        unsigned length)
{
    uint64_t hash = 0;
    for (unsigned level = 0; level < length; level++)
        hash = (hash + pattern->low[level] + 1) * 0x9e3779b97f4a7c15;
    return (size_t)((mcr_uwide_t)hash * MCR_COUNT(stems->lists) >> 64);
}

static void enqueue(struct mcr_store *store, struct mcr_pending *pending)
{
    struct mcr_stems *stems = &store->stems;
    const struct mcr_pattern *pattern = &pending->removal.pattern;
    unsigned length = stem_length(pattern);
    LIST_INSERT_HEAD(&stems->lists[stem_list(stems, pattern, length)], pending, by_stem);
    stems->longest = store->pending ? MAX(stems->longest, length) : length;
    if (store->pending)
        store->last_pending->next = pending;
    else
        store->pending = pending;
    store->last_pending = pending;
}

static struct mcr_name copy_name(char **room, struct mcr_name name)
{
    if (!name.text)
        return name;
    struct mcr_name copy = {*room, name.length};
    *room = mempcpy(*room, name.text, name.length);
    return copy;
}

static void leave_pending(struct mcr_store *store, const struct mcr_removal *removal,
                          uint64_t limit)
{
    const struct mcr_pattern *given = &removal->pattern;
    size_t size = sizeof(struct mcr_pending) + mcr_pattern_span_bytes(given);
    struct mcr_pending *pending = mcr_pool_alloc(size);
    *pending = (struct mcr_pending){.number = ++store->removals_left_pending,
                                    .size = size,
                                    .limit = limit,
                                    .removal = *removal};
    pending->removal.reached.key.levels = pending->removal.reached.levels;

    struct mcr_pattern *own = &pending->removal.pattern;
    unsigned depth = given->depth;
    char *room = pending->texts;
    for (unsigned level = 0; level < depth; level++) {
        pending->levels[level] = given->low[level];
        pending->levels[depth + level] = given->high[level];
        if (!mcr_pattern_is_span(given, level))
            continue;
        pending->bounds[level] = copy_name(&room, given->bounds[level]);
        pending->bounds[depth + level] =
            copy_name(&room, given->bounds[given->bounds_depth + level]);
    }
    own->low = pending->levels;
    own->high = pending->levels + depth;
    own->bounds = pending->bounds;
    own->bounds_depth = own->depth;
    use_names(store, own, 1);
    enqueue(store, pending);
}

bool mcr_store_begin_removal(struct mcr_store *store, struct mcr_pattern pattern, uint64_t limit,
                             bool defers, uint64_t *removed)
{
    /* One whole key is a leaf's rows or one node, which is quick whatever its size. */
    bool is_quick = limit == MCR_NO_LIMIT && mcr_pattern_is_key(&pattern);
    struct mcr_removal removal;
    mcr_removal_init(&removal, pattern, limit, is_quick ? INT64_MAX : STEPS_AT_ONCE);
    bool is_done = (is_quick || !defers) &&
                   mcr_pending_threat(store, pattern) == MCR_UNTHREATENED &&
                   mcr_tree_carry_out(&store->counters, &removal);
    *removed = limit - removal.left;
    if (is_done || !has_its_names(store, &pattern))
        return true;
    leave_pending(store, &removal, limit);
    return false;
}

/* Works on the oldest. If that ends it, sets `*removed` to all that it took. */
static void advance(struct mcr_store *store, int64_t steps, uint64_t *removed)
{
    struct mcr_pending *pending = store->pending;
    pending->removal.steps = steps;
    if (!mcr_tree_carry_out(&store->counters, &pending->removal))
        return;
    *removed = pending->limit - pending->removal.left;
    store->pending = pending->next;
    LIST_REMOVE(pending, by_stem);
    use_names(store, &pending->removal.pattern, -1);
    mcr_pool_free(pending, pending->size);
}

bool mcr_pending_advance(struct mcr_store *store)
{
    uint64_t removed;
    if (!store->pending)
        return false;
    advance(store, STEPS_PER_TIDY, &removed);
    return true;
}

uint64_t mcr_store_finish_removals(struct mcr_store *store)
{
    uint64_t removed = 0;
    while (store->pending)
        advance(store, INT64_MAX, &removed);
    return removed;
}

bool mcr_store_has_pending_removals(const struct mcr_store *store)
{
    return store->pending != NULL;
}

uint64_t mcr_store_last_removal(const struct mcr_store *store)
{
    return store->removals_left_pending;
}

uint64_t mcr_store_last_ended_removal(const struct mcr_store *store)
{
    return store->pending ? store->pending->number - 1 : store->removals_left_pending;
}

bool mcr_store_has_ended_removal(const struct mcr_store *store, uint64_t number)
{
    return !store->pending || store->pending->number > number;
}

/* Whether one of them holds the other's name. Two spans are taken to meet. */
static bool names_meet(const struct mcr_store *store, const struct mcr_pattern *a,
                       const struct mcr_pattern *b, unsigned level)
{
    if (mcr_pattern_is_span(b, level))
        return mcr_pattern_is_span(a, level) || names_meet(store, b, a, level);
    if (!mcr_pattern_is_span(a, level))
        return a->low[level] == b->low[level];
    /* A name that the store lacks may yet be created within the span. */
    return !mcr_texts_has(&store->names.texts, b->low[level]) ||
           mcr_span_holds(a, level, mcr_names_text(&store->names, b->low[level]));
}

/* Whether some key could fit both, as far as the shorter one goes. */
static bool patterns_meet(const struct mcr_store *store, const struct mcr_pattern *a,
                          const struct mcr_pattern *b)
{
    for (unsigned level = 0; level < a->depth && level < b->depth; level++) {
        if (mcr_set_has(a->stars | b->stars, level))
            continue;
        if (mcr_set_has(a->names ^ b->names, level))
            return false;
        if (mcr_set_has(a->names, level)
                ? !names_meet(store, a, b, level)
                : a->high[level] < b->low[level] || b->high[level] < a->low[level])
            return false;
    }
    return true;
}

static bool go_on(MCR_UNUSED void *context, MCR_UNUSED const struct mcr_rows *rows)
{
    return true;
}

bool mcr_store_count_removal(struct mcr_store *store, uint64_t *total, uint64_t *left)
{
    const struct mcr_pending *newest = store->last_pending;
    const struct mcr_removal *removal = &newest->removal;
    for (const struct mcr_pending *older = store->pending; older != newest; older = older->next)
        if (patterns_meet(store, &older->removal.pattern, &removal->pattern))
            return false;
    uint64_t matches = 0;
    mcr_store_count(store, removal->pattern, &matches, go_on, NULL);
    *left = MIN(matches, removal->left);
    *total = newest->limit - removal->left + *left;
    return true;
}

static enum mcr_threat threat_of(const struct mcr_store *store, const struct mcr_pending *pending,
                                 const struct mcr_pattern *pattern, unsigned deepest)
{
    const struct mcr_pattern *own = &pending->removal.pattern;
    if (own->depth > deepest || !patterns_meet(store, own, pattern))
        return MCR_UNTHREATENED;
    return pending->limit == MCR_NO_LIMIT ? MCR_THREATENED : MCR_THREATENED_IN_TURN;
}

/* From the removals whose patterns have at most `deepest` levels. */
static enum mcr_threat threat_down_to(const struct mcr_store *store, struct mcr_pattern pattern,
                                      unsigned deepest)
{
    enum mcr_threat gravest = MCR_UNTHREATENED;
    if (!store->pending)
        return gravest;
    const struct mcr_stems *stems = &store->stems;
    unsigned longest = MIN(stems->longest, deepest);
    if (stem_length(&pattern) < longest) {
        for (const struct mcr_pending *each = store->pending; each; each = each->next) {
            enum mcr_threat threat = threat_of(store, each, &pattern, deepest);
            gravest = MAX(gravest, threat);
        }
        return gravest;
    }
    /* Thousands may be pending, but only those whose stem starts the pattern can meet it. */
    for (unsigned length = 0; length <= longest; length++) {
        const struct mcr_stem_list *list = &stems->lists[stem_list(stems, &pattern, length)];
        for (const struct mcr_pending *each = LIST_FIRST(list); each;
             each = LIST_NEXT(each, by_stem)) {
            enum mcr_threat threat = threat_of(store, each, &pattern, deepest);
            gravest = MAX(gravest, threat);
        }
    }
    return gravest;
}

enum mcr_threat mcr_pending_threat(const struct mcr_store *store, struct mcr_pattern pattern)
{
    return threat_down_to(store, pattern, MCR_STORAGE_LEVELS_MAX);
}

enum mcr_threat mcr_pending_threat_to_counter(const struct mcr_store *store, struct mcr_key key)
{
    return threat_down_to(store, mcr_key_pattern(key), key.depth);
}
