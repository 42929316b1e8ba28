#include "store/names/names.h"
#include "store/kinds.h"

#include <assert.h>

#include "base/bytes.h"
#include "base/log.h"
#include "store/names/bookmarks.h"
#include "store/pool.h"

enum {
    SHORT_MAX = 16,
    CACHE_BITS = 10,
};

/* A short name in a form that compares at once, and its id. */
struct short_name {
    uint64_t head;
    uint64_t tail;
    uint32_t size; /* its length plus one; 0 in a free entry */
    uint32_t id;
};

/* Most levels are one of a few words, such as "views" or a country. These skip the hashing. */
struct mcr_name_cache {
    struct short_name entries[1 << CACHE_BITS];
};

/* The two words overlap as needed to cover the text, and read nothing beyond it. */
MCR_INLINE struct short_name shorten(struct mcr_name name)
{
    struct short_name own = {.size = (uint32_t)name.length + 1};
    const unsigned char *text = (const unsigned char *)name.text;
    if (name.length >= 8) {
        own.head = mcr_load64(text);
        own.tail = mcr_load64(text + name.length - 8);
    } else if (name.length >= 4) {
        uint32_t halves[2];
        memcpy(&halves[0], text, 4);
        memcpy(&halves[1], text + name.length - 4, 4);
        own.head = halves[0] | (uint64_t)halves[1] << 32;
    } else if (name.length > 0) {
        own.head = (uint64_t)(text[0] | text[name.length / 2] << 8 | text[name.length - 1] << 16);
    }
    return own;
}

MCR_INLINE size_t entry_number(struct short_name name)
{
    uint64_t hash = (name.head + name.tail * 0xd6e8feb86659fd93) * 0x9e3779b97f4a7c15;
    return hash >> (64 - CACHE_BITS);
}

MCR_INLINE uint32_t recall(const struct mcr_name_cache *cache, struct mcr_name name)
{
    if (name.length > SHORT_MAX)
        return MCR_NO_NAME;
    struct short_name own = shorten(name);
    const struct short_name *entry = &cache->entries[entry_number(own)];
    /* One branch, since which of the three differs cannot be predicted. */
    bool same =
        ((entry->head ^ own.head) | (entry->tail ^ own.tail) | (entry->size ^ own.size)) == 0;
    return same ? entry->id : MCR_NO_NAME;
}

/* With MCR_NO_NAME for the id, this forgets the name. */
MCR_INLINE void remember(struct mcr_names *names, struct mcr_name name, uint32_t id)
{
    if (name.length <= SHORT_MAX) {
        struct short_name own = shorten(name);
        own.id = id;
        names->cache->entries[entry_number(own)] = own;
    }
}

uint32_t mcr_names_find(struct mcr_names *names, struct mcr_name name)
{
    if (names->texts.count == 0)
        return MCR_NO_NAME;
    uint32_t id = recall(names->cache, name);
    if (id != MCR_NO_NAME)
        return id;
    id = mcr_name_index_find(&names->index, &names->texts, name, mcr_name_hash(name));
    remember(names, name, id);
    return id;
}

static void find_and_remember(struct mcr_names *names, const struct mcr_name_query *queries,
                              size_t count)
{
    mcr_name_index_find_all(&names->index, &names->texts, queries, count);
    for (size_t i = 0; i < count; i++)
        remember(names, *queries[i].name, (uint32_t)*queries[i].id);
}

void mcr_names_resolve_all(struct mcr_names *names, struct mcr_cursor *const *cursors,
                           unsigned count)
{
    struct mcr_name_query missed[MCR_NAME_QUERIES_MAX];
    size_t misses = 0;
    const struct mcr_name_cache *cache = names->cache;
    for (unsigned i = 0; i < count; i++) {
        struct mcr_cursor *cursor = cursors[i];
        const struct mcr_name *spellings = cursor->spellings;
        if (!cursor->key.names || !spellings)
            continue;
        mcr_level_t *levels = (mcr_level_t *)cursor->key.levels;
        for (mcr_level_set_t left = cursor->key.names; left;) {
            unsigned level = mcr_set_pop(&left);
            uint32_t id = cache ? recall(cache, spellings[level]) : MCR_NO_NAME;
            levels[level] = id;
            if (id == MCR_NO_NAME && cache)
                missed[misses++] = (struct mcr_name_query){&spellings[level], &levels[level]};
        }
        cursor->names_dropped = names->dropped;
        if (misses > MCR_NAME_QUERIES_MAX - MCR_NAMED_LEVELS_MAX) {
            find_and_remember(names, missed, misses);
            misses = 0;
        }
    }
    if (misses > 0)
        find_and_remember(names, missed, misses);
}

static void enter(struct mcr_names *names, uint32_t id, struct mcr_name name, uint64_t hash)
{
    if (!names->cache)
        names->cache = memset(mcr_pool_alloc(sizeof *names->cache), 0, sizeof *names->cache);
    if (!names->bookmarks)
        names->bookmarks = mcr_bookmarks_create();
    mcr_texts_add(&names->texts, id, name);
    mcr_name_index_add(&names->index, &names->texts, id, hash);
    names->chunk_count = MAX(names->chunk_count, id / MCR_CHUNK_IDS + 1);
    if (mcr_name_equals(name, MCR_SKETCH_MARK))
        names->sketch_id = id + 1;
}

static void drop(struct mcr_names *names, uint32_t id)
{
    struct mcr_name name = mcr_names_text(names, id);
    remember(names, name, MCR_NO_NAME);
    mcr_name_index_remove(&names->index, &names->texts, id, mcr_name_hash(name));
    mcr_texts_remove(&names->texts, id);
    names->dropped++;
    if (names->sketch_id == id + 1)
        names->sketch_id = 0;
    if (names->texts.count > 0)
        return;
    mcr_name_index_free(&names->index);
    mcr_pool_free(names->cache, sizeof *names->cache);
    *names = (struct mcr_names){.bookmarks = names->bookmarks, .dropped = names->dropped};
}

/* The first id that a new name may take, from `id` to the end of its chunk. */
static uint32_t vacancy_from(const struct mcr_names *names, uint32_t id)
{
    if (mcr_texts_in_chunk(&names->texts, id / MCR_CHUNK_IDS) == MCR_CHUNK_IDS)
        return MCR_NO_NAME;
    do {
        if (!mcr_texts_has(&names->texts, id) && !mcr_bookmarks_keep_id(names->bookmarks, id))
            return id;
    } while (++id % MCR_CHUNK_IDS != 0);
    return MCR_NO_NAME;
}

static bool belongs_to_a_family(const struct mcr_names *names, uint32_t chunk)
{
    for (size_t family = 0; family < MCR_NAME_FAMILIES; family++) {
        uint32_t next = names->next_ids[family];
        if (next % MCR_CHUNK_IDS != 0 && next / MCR_CHUNK_IDS == chunk)
            return true;
    }
    return false;
}

/* Chunks are used again once most ids are vacant, so the ids stay within a few times the names. */
static uint32_t open_chunk(struct mcr_names *names)
{
    uint64_t ids = (uint64_t)names->chunk_count * MCR_CHUNK_IDS;
    bool is_sparse = names->chunk_count > MCR_NAME_FAMILIES && names->texts.count < ids / 3;
    for (uint32_t tried = 0; is_sparse && tried < names->chunk_count; tried++) {
        uint32_t chunk = (names->last_reused_chunk + 1) % names->chunk_count;
        names->last_reused_chunk = chunk;
        if (mcr_texts_in_chunk(&names->texts, chunk) > MCR_CHUNK_IDS / 2 ||
            belongs_to_a_family(names, chunk))
            continue;
        uint32_t id = vacancy_from(names, chunk * MCR_CHUNK_IDS);
        if (id != MCR_NO_NAME)
            return id;
    }
    for (;;) {
        if (names->chunk_count >= MCR_NO_NAME / MCR_CHUNK_IDS)
            mcr_die("out of ids, with %ju names", (uintmax_t)names->texts.count);
        uint32_t id = vacancy_from(names, names->chunk_count++ * MCR_CHUNK_IDS);
        if (id != MCR_NO_NAME)
            return id;
    }
}

static uint32_t choose_id(struct mcr_names *names, uint64_t hash, uint32_t neighbour,
                          uint64_t family)
{
    uint32_t id = mcr_bookmarks_find(names->bookmarks, hash);
    if (id != MCR_NO_NAME && !mcr_texts_has(&names->texts, id))
        return id;
    id = neighbour == MCR_NO_NAME ? MCR_NO_NAME : vacancy_from(names, neighbour);
    if (id != MCR_NO_NAME)
        return id;
    uint32_t *next = &names->next_ids[family % MCR_NAME_FAMILIES];
    id = *next % MCR_CHUNK_IDS == 0 ? MCR_NO_NAME : vacancy_from(names, *next);
    if (id == MCR_NO_NAME)
        id = open_chunk(names);
    *next = id + 1;
    return id;
}

uint32_t mcr_names_add(struct mcr_names *names, struct mcr_name name, uint32_t neighbour,
                       uint64_t family)
{
    uint64_t hash = mcr_name_hash(name);
    uint32_t id = choose_id(names, hash, neighbour, family);
    enter(names, id, name, hash);
    return id;
}

bool mcr_names_bind(struct mcr_names *names, uint64_t id, struct mcr_name name)
{
    if (mcr_texts_has(&names->texts, id))
        return mcr_name_equals(mcr_names_text(names, id), name);
    uint64_t hash = mcr_name_hash(name);
    if (id >= MCR_NO_NAME ||
        mcr_name_index_find(&names->index, &names->texts, name, hash) != MCR_NO_NAME)
        return false;
    enter(names, (uint32_t)id, name, hash);
    names->has_loaded_ids = true;
    return true;
}

void mcr_names_use(struct mcr_names *names, uint32_t id, int64_t change)
{
    if (mcr_texts_use(&names->texts, id, change) == 0)
        drop(names, id);
}

void mcr_names_use_key(struct mcr_names *names, struct mcr_key key, int64_t change)
{
    for (mcr_level_set_t left = key.names; left;)
        mcr_names_use(names, (uint32_t)key.levels[mcr_set_pop(&left)], change);
}

void mcr_names_rename(struct mcr_names *names, uint32_t id, struct mcr_name name)
{
    int64_t uses = (int64_t)mcr_texts_use(&names->texts, id, 0);
    mcr_names_use(names, id, -uses);
    enter(names, id, name, mcr_name_hash(name));
    mcr_texts_use(&names->texts, id, uses);
}

void mcr_names_drop_unused(struct mcr_names *names)
{
    for (uint64_t id = 0; mcr_texts_first_from(&names->texts, &id); id++)
        mcr_names_use(names, (uint32_t)id, 0);
}

size_t mcr_names_need(const struct mcr_names *names, size_t count, size_t longest)
{
    return mcr_texts_need(&names->texts, count, longest) +
           mcr_name_index_need(&names->index, &names->texts, count) +
           mcr_pool_cost(sizeof *names->cache);
}

bool mcr_names_sweep(struct mcr_names *names, struct mcr_names_sweep *sweep)
{
    if (!sweep->is_past_texts) {
        sweep->is_past_texts = mcr_texts_sweep(&names->texts, &sweep->id);
        return false;
    }
    if (!mcr_name_index_sweep(&names->index, &sweep->hash))
        return false;
    names->cache = mcr_pool_move(names->cache, sizeof *names->cache);
    *sweep = (struct mcr_names_sweep){0};
    return true;
}

void mcr_names_free(struct mcr_names *names)
{
    mcr_names_drop_unused(names);
    assert(names->texts.count == 0);
    mcr_name_index_free(&names->index);
    mcr_bookmarks_destroy(names->bookmarks);
}
