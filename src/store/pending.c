#include "store/pending.h"

#include "store/internal.h"
#include "store/pool.h"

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
static size_t stem_list(const struct mcr_pending_queue *queue, const struct mcr_pattern *pattern,
                        unsigned length)
{
    uint64_t hash = 0;
    for (unsigned level = 0; level < length; level++)
        hash = (hash + pattern->low[level] + 1) * 0x9e3779b97f4a7c15;
    return (size_t)((mcr_uwide_t)hash * MCR_COUNT(queue->by_stem) >> 64);
}

static void enqueue(struct mcr_pending_queue *queue, struct mcr_pending *pending)
{
    const struct mcr_pattern *pattern = &pending->removal.pattern;
    unsigned length = stem_length(pattern);
    LIST_INSERT_HEAD(&queue->by_stem[stem_list(queue, pattern, length)], pending, by_stem);
    queue->longest_stem = queue->oldest ? MAX(queue->longest_stem, length) : length;
    if (queue->oldest)
        queue->newest->next = pending;
    else
        queue->oldest = pending;
    queue->newest = pending;
    pending->number = ++queue->last_number;
}

static struct mcr_name copy_name(char **room, struct mcr_name name)
{
    if (!name.text)
        return name;
    struct mcr_name copy = {*room, name.length};
    *room = mempcpy(*room, name.text, name.length);
    return copy;
}

/* Makes the removal's pattern borrow from the pending removal, and no longer from its request. */
static void copy_pattern(struct mcr_pending *pending)
{
    struct mcr_pattern *pattern = &pending->removal.pattern;
    unsigned depth = pattern->depth;
    char *room = pending->texts;
    for (unsigned level = 0; level < depth; level++) {
        pending->levels[level] = pattern->low[level];
        pending->levels[depth + level] = pattern->high[level];
        if (!mcr_pattern_is_span(pattern, level))
            continue;
        pending->bounds[level] = copy_name(&room, pattern->bounds[level]);
        pending->bounds[depth + level] =
            copy_name(&room, pattern->bounds[pattern->bounds_depth + level]);
    }
    pattern->low = pending->levels;
    pattern->high = pending->levels + depth;
    pattern->bounds = pending->bounds;
    pattern->bounds_depth = pattern->depth;
}

bool mcr_pending_add(struct mcr_store *store, const struct mcr_removal *removal, uint64_t limit)
{
    if (!has_its_names(store, &removal->pattern))
        return false;
    size_t size = sizeof(struct mcr_pending) + mcr_pattern_span_bytes(&removal->pattern);
    struct mcr_pending *pending = mcr_pool_alloc(size);
    *pending =
        (struct mcr_pending){.store = store, .size = size, .limit = limit, .removal = *removal};
    pending->removal.reached.key.levels = pending->removal.reached.levels;
    copy_pattern(pending);
    use_names(store, &pending->removal.pattern, 1);
    enqueue(&store->pending, pending);
    return true;
}

void mcr_pending_drop_oldest(struct mcr_store *store)
{
    struct mcr_pending *pending = store->pending.oldest;
    store->pending.oldest = pending->next;
    LIST_REMOVE(pending, by_stem);
    use_names(store, &pending->removal.pattern, -1);
    mcr_pool_free(pending, pending->size);
}

bool mcr_store_has_pending_removals(const struct mcr_store *store)
{
    return store->pending.oldest != NULL;
}

uint64_t mcr_store_last_removal(const struct mcr_store *store)
{
    return store->pending.last_number;
}

uint64_t mcr_store_last_ended_removal(const struct mcr_store *store)
{
    const struct mcr_pending_queue *queue = &store->pending;
    return queue->oldest ? queue->oldest->number - 1 : queue->last_number;
}

bool mcr_store_has_ended_removal(const struct mcr_store *store, uint64_t number)
{
    return !store->pending.oldest || store->pending.oldest->number > number;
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

bool mcr_pending_meets(const struct mcr_pending *pending, struct mcr_pattern pattern)
{
    const struct mcr_pattern *own = &pending->removal.pattern;
    for (unsigned level = 0; level < own->depth && level < pattern.depth; level++) {
        if (mcr_set_has(own->stars | pattern.stars, level))
            continue;
        if (mcr_set_has(own->names ^ pattern.names, level))
            return false;
        if (mcr_set_has(own->names, level)) {
            if (!names_meet(pending->store, own, &pattern, level))
                return false;
        } else if (own->high[level] < pattern.low[level] || pattern.high[level] < own->low[level]) {
            return false;
        }
    }
    return true;
}

static bool passes(const struct mcr_pending *pending, struct mcr_pattern pattern,
                   mcr_pending_test *test, void *context)
{
    return mcr_pending_meets(pending, pattern) && (!test || test(pending, context));
}

/* Thousands may be pending, so this tries only those whose stem starts the pattern. */
static bool any_by_stem(const struct mcr_pending_queue *queue, struct mcr_pattern pattern,
                        mcr_pending_test *test, void *context)
{
    for (unsigned length = 0; length <= MIN(queue->longest_stem, pattern.depth); length++) {
        const struct mcr_stem_list *list = &queue->by_stem[stem_list(queue, &pattern, length)];
        for (const struct mcr_pending *each = LIST_FIRST(list); each;
             each = LIST_NEXT(each, by_stem))
            if (passes(each, pattern, test, context))
                return true;
    }
    return false;
}

bool mcr_pending_any(const struct mcr_store *store, struct mcr_pattern pattern,
                     mcr_pending_test *test, void *context)
{
    const struct mcr_pending_queue *queue = &store->pending;
    if (queue->oldest && stem_length(&pattern) >= queue->longest_stem)
        return any_by_stem(queue, pattern, test, context);
    for (const struct mcr_pending *each = queue->oldest; each; each = each->next)
        if (passes(each, pattern, test, context))
            return true;
    return false;
}

struct depth_search {
    uint64_t after_number;
    unsigned depth;
};

static bool note_depth(const struct mcr_pending *pending, void *context)
{
    struct depth_search *search = context;
    if (pending->number > search->after_number)
        search->depth = MIN(search->depth, pending->removal.pattern.depth);
    return search->depth == 0;
}

unsigned mcr_pending_matching_depth(const struct mcr_store *store, struct mcr_key key,
                                    uint64_t after_number)
{
    struct depth_search search = {after_number, key.depth + 1};
    if (store->pending.oldest)
        any_by_stem(&store->pending, mcr_key_pattern(key), note_depth, &search);
    return search.depth;
}
