#include "protocol/redis/walk.h"

#include "protocol/redis/glob.h"
#include "protocol/redis/numeric_keys.h"
#include "store/naming.h"

enum {
    STEPS_PER_LEAF = 16,
    STEPS_PER_ROW = 2,
};

struct walk {
    struct mcr_redis_page *page;
    mcr_redis_visitor *visit;
    unsigned database;
    mcr_level_t closings[MCR_REDIS_DATABASES]; /* the ids of these names */
    mcr_level_t numeric_closing;
    mcr_level_t sketch_mark;
    bool has_numeric_keys;
    bool has_other_databases;
    bool must_seek; /* past the branch that it is in */
};

static bool is_name(struct mcr_key key, unsigned level, mcr_level_t id)
{
    return mcr_set_has(key.names, level) && key.levels[level] == id;
}

static bool is_in_other_database(const struct walk *walk, struct mcr_key key)
{
    for (unsigned i = 1; walk->has_other_databases && i < MCR_REDIS_DATABASES; i++)
        if (is_name(key, 0, walk->closings[i]))
            return true;
    return false;
}

/* Finds the Redis key that a counter is part of, or else the branch to pass over, by its depth. */
static enum mcr_redis_type classify(const struct walk *walk, struct mcr_key key, unsigned *depth)
{
    *depth = key.depth;
    if (!key.names)
        return walk->has_numeric_keys ? MCR_REDIS_COUNTER : MCR_REDIS_NONE;
    if (is_in_other_database(walk, key)) {
        *depth = 1;
        return MCR_REDIS_NONE;
    }
    for (unsigned level = walk->database > 0 ? 2 : 1; level < key.depth; level++) {
        bool follows_numbers =
            walk->has_numeric_keys && !mcr_key_prefix(key, level).names && level + 1 < key.depth;
        bool is_last_name = key.names >> level == 1;
        if (follows_numbers && is_last_name && is_name(key, level, walk->sketch_mark)) {
            *depth = level;
            return MCR_REDIS_SKETCH;
        }
        if (!is_name(key, level, walk->closings[walk->database]) &&
            !(follows_numbers && is_name(key, level, walk->numeric_closing)))
            continue;
        *depth = level + 1;
        if (key.depth == *depth)
            return MCR_REDIS_COUNTER;
        bool is_sketch = key.depth > *depth + 1 && is_name(key, *depth, walk->sketch_mark);
        return is_sketch ? MCR_REDIS_SKETCH : MCR_REDIS_HASH;
    }
    return MCR_REDIS_NONE;
}

/*
 * Moves the page past a counter, or past all of the branch of that depth in which it lies. The name
 * MCR_NO_NAME sorts after everything in a branch.
 */
static void pass(struct mcr_redis_page *page, struct mcr_key key, unsigned depth)
{
    mcr_redis_page_move_to(page, mcr_key_prefix(key, depth));
    if (depth < key.depth) {
        page->last.levels[page->last.key.depth++] = MCR_NO_NAME;
        page->last.key.names |= mcr_set_of(depth);
    }
}

static bool has_passed(const struct mcr_redis_page *page, struct mcr_key key)
{
    struct mcr_key last = page->last.key;
    return last.depth > 0 && is_name(last, last.depth - 1, MCR_NO_NAME) &&
           mcr_key_shared(last, key) == last.depth - 1;
}

static bool visit_rows(void *context, const struct mcr_rows *rows)
{
    struct walk *walk = context;
    struct mcr_redis_page *page = walk->page;
    unsigned passed = 0;
    for (unsigned i = 0; i < rows->count; i++) {
        struct mcr_entry row;
        unsigned depth;
        row.key = mcr_rows_get(rows, i, row.levels, &row.value);
        page->steps += STEPS_PER_ROW;
        if (has_passed(page, row.key)) {
            passed++;
            continue;
        }
        enum mcr_redis_type type = classify(walk, row.key, &depth);
        pass(page, row.key, depth);
        bool is_bucket = depth == row.key.depth && mcr_rows_is_bucket(rows, i);
        if (type != MCR_REDIS_NONE && !is_bucket) {
            page->seen++;
            if (walk->visit)
                walk->visit(page, mcr_key_prefix(row.key, depth), type);
        }
        if (!mcr_redis_page_step(page, 0))
            return false;
    }
    /* A page of a scan must end at a key, so only the others stop in a run of empty leaves. */
    if (!mcr_redis_page_step(page, STEPS_PER_LEAF) && page->has_failed)
        return false;
    walk->must_seek = passed > 0 && passed == rows->count;
    return !walk->must_seek;
}

/* Room for a pattern. */
struct narrowing {
    struct mcr_redis_place place;
    mcr_level_t high[MCR_STORAGE_LEVELS_MAX];
    struct mcr_name bounds[2 * MCR_STORAGE_LEVELS_MAX];
};

/*
 * The parts with which a glob starts are the first levels of all its matches. The start of the next
 * part narrows them further, but may leave long runs of leaves with no match.
 */
static struct mcr_pattern narrow(const struct walk *walk, struct narrowing *room)
{
    const struct mcr_redis_page *page = walk->page;
    struct mcr_cursor *start = &room->place.cursor;
    struct mcr_text rest = mcr_glob_prefix(page->glob);
    *start = (struct mcr_cursor){.key.levels = room->place.levels, .spellings = room->bounds};
    if (walk->database > 0)
        mcr_redis_add_name(start, mcr_redis_closing(walk->database));
    rest.length = MIN(rest.length, (size_t)MCR_REDIS_KEY_SIZE_MAX);
    bool has_span = false;
    for (int parts = 1; parts < MCR_REDIS_PARTS_MAX && rest.length > 0; parts++) {
        const char *colon = memchr(rest.at, ':', rest.length);
        if (!colon) {
            has_span = page->wanted == SIZE_MAX && !mcr_is_digit(*rest.at);
            break;
        }
        size_t length = (size_t)(colon - rest.at);
        mcr_redis_add_level(start, (struct mcr_text){rest.at, length});
        rest = (struct mcr_text){colon + 1, rest.length - length - 1};
    }
    mcr_store_resolve(page->call->context->store, start);
    memcpy(room->high, start->key.levels, start->key.depth * sizeof *room->high);
    if (has_span) {
        unsigned level = start->key.depth;
        mcr_redis_add_name(start, (struct mcr_name){rest.at, rest.length});
        room->place.levels[level] = 0;
        room->high[level] = MCR_LEVEL_MAX;
        room->bounds[MCR_STORAGE_LEVELS_MAX + level] = (struct mcr_name){NULL, 0};
    }
    struct mcr_pattern pattern = mcr_key_pattern(start->key);
    pattern.high = room->high;
    pattern.bounds = room->bounds;
    pattern.bounds_depth = MCR_STORAGE_LEVELS_MAX;
    return pattern;
}

bool mcr_redis_has_no_keys(const struct mcr_redis_call *call, unsigned database)
{
    return (database > 0 || !mcr_redis_has_numeric_keys(call->session->service->database)) &&
           mcr_store_find_name(call->context->store, mcr_redis_closing(database)) == MCR_NO_NAME;
}

bool mcr_redis_walk(struct mcr_redis_page *page, unsigned database, mcr_redis_visitor *visit)
{
    struct mcr_store *store = page->call->context->store;
    if (mcr_redis_has_no_keys(page->call, database))
        return true;
    struct walk walk = {.page = page,
                        .visit = visit,
                        .database = database,
                        .has_numeric_keys =
                            mcr_redis_has_numeric_keys(page->call->session->service->database),
                        .numeric_closing = mcr_store_find_name(store, MCR_REDIS_NUMERIC_CLOSING),
                        .sketch_mark = mcr_store_find_name(store, MCR_SKETCH_MARK)};
    for (unsigned i = 0; i < MCR_REDIS_DATABASES; i++) {
        walk.closings[i] = mcr_store_find_name(store, mcr_redis_closing(i));
        if (database == 0 && i > 0 && walk.closings[i] != MCR_NO_NAME)
            walk.has_other_databases = true;
    }
    struct narrowing room;
    struct mcr_pattern pattern = narrow(&walk, &room);
    bool has_ended;
    do {
        walk.must_seek = false;
        has_ended = mcr_redis_page_scan(page, pattern, visit_rows, &walk);
    } while (walk.must_seek);
    return has_ended;
}

bool mcr_redis_count_keys(struct mcr_redis_page *page, unsigned database)
{
    struct mcr_store_totals totals = mcr_store_totals(page->call->context->store);
    if (totals.names > 0)
        return mcr_redis_walk(page, database, NULL);
    page->seen = mcr_redis_has_no_keys(page->call, database) ? 0 : totals.counters;
    return true;
}
