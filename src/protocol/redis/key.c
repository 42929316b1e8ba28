#include "protocol/redis/key.h"

#include "protocol/redis/numeric_keys.h"
#include "store/spelling.h"

#define TOO_LONG "ERR invalid key or field: it may have at most 1024 bytes"
#define TOO_DEEP "ERR invalid key: it has too many levels to hold a hash or a sketch"
#define TOO_SHALLOW "ERR invalid key: this build has too few levels for text keys"

/* A sketch's mark and a word's number, or a numeric key's closing level and a field. */
#define INNER_LEVELS 2

/* The bytes of a key that are searched for colons at once. */
#define WINDOW 48

struct mcr_name mcr_redis_closing(unsigned database)
{
    static const struct mcr_name names[MCR_REDIS_DATABASES] = {
        {":", 1},   {":1", 2},  {":2", 2},  {":3", 2}, {":4", 2},  {":5", 2},
        {":6", 2},  {":7", 2},  {":8", 2},  {":9", 2}, {":10", 3}, {":11", 3},
        {":12", 3}, {":13", 3}, {":14", 3}, {":15", 3}};
    return names[database];
}

MCR_INLINE void add_name(struct mcr_cursor *cursor, struct mcr_name name)
{
    unsigned level = cursor->key.depth++;
    ((mcr_level_t *)cursor->key.levels)[level] = MCR_NO_NAME;
    ((struct mcr_name *)cursor->spellings)[level] = name;
    cursor->key.names |= mcr_set_of(level);
}

/* A byte that is no digit follows the text, as it does a word or a part of one. */
MCR_INLINE void add_level(struct mcr_cursor *cursor, const char *at, const char *end)
{
    mcr_level_t *level = (mcr_level_t *)&cursor->key.levels[cursor->key.depth];
    unsigned digits = mcr_decimal_run(mcr_decimal_load(at));
    if (digits == MIN(end - at, 8) && (*at != '0' || digits == 1) &&
        mcr_decimal_read(at, level) == end)
        cursor->key.depth++;
    else
        add_name(cursor, (struct mcr_name){at, (size_t)(end - at)});
}

void mcr_redis_add_name(struct mcr_cursor *cursor, struct mcr_name name)
{
    add_name(cursor, name);
}

void mcr_redis_add_number(struct mcr_cursor *cursor, mcr_level_t number)
{
    ((mcr_level_t *)cursor->key.levels)[cursor->key.depth++] = number;
}

void mcr_redis_add_level(struct mcr_cursor *cursor, struct mcr_text text)
{
    add_level(cursor, text.at, text.at + text.length);
}

void mcr_redis_place_at(struct mcr_redis_place *place, const struct mcr_cursor *key)
{
    memcpy(place->levels, key->key.levels, key->key.depth * sizeof *place->levels);
    if (key->key.names)
        memcpy(place->spellings, key->spellings, key->key.depth * sizeof *place->spellings);
    place->cursor = (struct mcr_cursor){.key = {place->levels, key->key.depth, key->key.names},
                                        .spellings = place->spellings,
                                        .names_dropped = key->names_dropped};
}

/* Braces round some levels are a routing tag for a proxy, and mean nothing here. */
MCR_INLINE bool read_numeric_key(struct mcr_cursor *cursor, struct mcr_text word)
{
    mcr_level_t *levels = (mcr_level_t *)cursor->key.levels;
    const char *at = word.at;
    bool in_tag = false;
    for (unsigned depth = 1; depth <= MCR_STORAGE_LEVELS_MAX; depth++, at++) {
        if (*at == '{' && !in_tag) {
            in_tag = true;
            at++;
        }
        at = mcr_decimal_read(at, &levels[depth - 1]);
        if (at && *at == '}' && in_tag) {
            in_tag = false;
            at++;
        }
        if (at == word.at + word.length && !in_tag) {
            cursor->key.depth = depth;
            return true;
        }
        if (!at || *at != '-')
            return false;
    }
    return false;
}

MCR_INLINE bool may_be_numeric(const struct mcr_redis_call *call, struct mcr_text word)
{
    return call->database == 0 && (mcr_is_digit(*word.at) || *word.at == '{') &&
           mcr_redis_has_numeric_keys(call->session->service->database);
}

/* A bit for each colon among the first WINDOW bytes before `end`, which padding follows. */
MCR_INLINE uint64_t colons_from(const char *at, const char *end)
{
    uint64_t colons = 0;
#ifdef __SSE2__
    for (unsigned i = 0; i < WINDOW; i += 16) {
        __m128i bytes = _mm_loadu_si128((const void *)(at + i));
        colons |= (uint64_t)_mm_movemask_epi8(_mm_cmpeq_epi8(bytes, _mm_set1_epi8(':'))) << i;
    }
#else
    for (unsigned i = 0; i < WINDOW; i++)
        colons |= (uint64_t)(at[i] == ':') << i;
#endif
    return colons & mcr_mask((unsigned)MIN(end - at, WINDOW));
}

MCR_INLINE void add_parts(struct mcr_cursor *cursor, const char *at, const char *end)
{
    int parts = 0;
    for (const char *window = at; window < end; window += WINDOW) {
        for (uint64_t colons = colons_from(window, end); colons; colons &= colons - 1) {
            if (++parts == MCR_REDIS_PARTS_MAX) {
                add_name(cursor, (struct mcr_name){at - 1, (size_t)(end - at) + 1});
                return;
            }
            const char *colon = window + __builtin_ctzll(colons);
            add_level(cursor, at, colon);
            at = colon + 1;
        }
    }
    add_level(cursor, at, end);
}

/* It works on a copy, which the compiler can keep in registers. */
MCR_INLINE void read_text_key(struct mcr_cursor *cursor, unsigned database, struct mcr_text word)
{
    struct mcr_cursor own = {.key = cursor->key, .spellings = cursor->spellings};
    if (database > 0)
        add_name(&own, mcr_redis_closing(database));
    add_parts(&own, word.at, word.at + word.length);
    add_name(&own, mcr_redis_closing(database));
    cursor->key = own.key;
}

static struct mcr_command *refuse(struct mcr_redis_call *call, const char *refusal)
{
    call->refusal = refusal;
    return NULL;
}

/* Most keys differ near their ends, so the last bytes are compared first. */
MCR_INLINE bool is_same_word(struct mcr_text a, struct mcr_text b)
{
    size_t length = a.length;
    if (length != b.length)
        return false;
    if (length >= 8 && mcr_load64(a.at + length - 8) != mcr_load64(b.at + length - 8))
        return false;
    return memcmp(a.at, b.at, length) == 0;
}

/* The key keeps room for `inner` more levels. */
MCR_INLINE struct mcr_command *declare(struct mcr_redis_call *call, enum mcr_op op,
                                       struct mcr_text word, unsigned inner)
{
    struct mcr_batch *batch = mcr_redis_batch(call);
    struct mcr_command *command = mcr_batch_add(batch, op);
    struct mcr_cursor *cursor = &command->cursor;
    struct mcr_redis_last_key last = call->last_key;
    call->last_key = (struct mcr_redis_last_key){inner == 0 ? command : NULL, word};
    if (inner == 0 && last.declared && is_same_word(last.word, word)) {
        *cursor = last.declared->cursor;
        command->repeats_key = last.declared == command - 1;
        return command;
    }
    cursor->key.levels = batch->levels_end;
    cursor->names_dropped = 0;
    cursor->spellings = mcr_batch_spelling(batch, batch->levels_end);
    if (!may_be_numeric(call, word) || !read_numeric_key(cursor, word)) {
        if (MCR_REDIS_PARTS_MAX < 2 || word.length > MCR_REDIS_KEY_SIZE_MAX)
            return refuse(call, MCR_REDIS_PARTS_MAX < 2 ? TOO_SHALLOW : TOO_LONG);
        read_text_key(cursor, call->database, word);
    } else if (inner > 0 && cursor->key.depth + inner > MCR_NAMED_LEVELS_MAX) {
        return refuse(call, TOO_DEEP);
    } else if (inner > 0) {
        /* Any other counter under a numeric key keeps it from becoming a hash or a sketch. */
        command->owner_depth = (uint8_t)cursor->key.depth;
    }
    batch->levels_end += cursor->key.depth + inner;
    return command;
}

struct mcr_command *mcr_redis_declare_key(struct mcr_redis_call *call, enum mcr_op op,
                                          struct mcr_text word)
{
    return declare(call, op, word, 0);
}

/* A hash that is in the way may have expired field by field. And a rank depends on all members. */
struct mcr_command *mcr_redis_declare_inside(struct mcr_redis_call *call, enum mcr_op op)
{
    struct mcr_command *command = declare(call, op, call->words[0], INNER_LEVELS);
    if (command)
        command->owner_depth = (uint8_t)command->cursor.key.depth;
    return command;
}

static bool is_all_colons(const char *text, size_t length)
{
    return length > 0 && *text == ':' && memcmp(text, text + 1, length - 1) == 0;
}

void mcr_redis_declare_field(struct mcr_redis_call *call, enum mcr_op op, struct mcr_text field)
{
    static char colons[MCR_NAME_SIZE_MAX];
    struct mcr_command *command = call->command->is_on_sorted_set
                                      ? mcr_redis_declare_inside(call, op)
                                      : declare(call, op, call->words[0], INNER_LEVELS);
    if (command && !command->cursor.key.names)
        add_name(&command->cursor, MCR_REDIS_NUMERIC_CLOSING);
    if (is_all_colons(field.at, field.length) && ++field.length <= sizeof colons)
        field.at = memset(colons, ':', field.length);
    if (field.length > MCR_NAME_SIZE_MAX)
        refuse(call, TOO_LONG);
    else if (command)
        add_level(&command->cursor, field.at, field.at + field.length);
}

void mcr_redis_declare_keys(struct mcr_redis_call *call)
{
    enum mcr_redis_keys keys = call->command->keys;
    enum mcr_op use = call->command->use;
    const struct mcr_text *words = call->words;
    size_t step = keys == MCR_REDIS_KEYS_AND_VALUES || keys == MCR_REDIS_FIELDS_AND_VALUES ? 2 : 1;
    switch (keys) {
    case MCR_REDIS_NO_KEYS:
        break;
    case MCR_REDIS_KEY:
        declare(call, use, words[0], 0);
        break;
    case MCR_REDIS_KEYS:
    case MCR_REDIS_KEYS_AND_VALUES:
        for (size_t i = 0; i < call->count && !call->refusal; i += step)
            mcr_redis_declare_key(call, use, words[i]);
        break;
    case MCR_REDIS_FIELD:
        mcr_redis_declare_field(call, use, words[1]);
        break;
    case MCR_REDIS_FIELDS:
    case MCR_REDIS_FIELDS_AND_VALUES:
        for (size_t i = 1; i < call->count && !call->refusal; i += step)
            mcr_redis_declare_field(call, use, words[i]);
        break;
    }
}

static char *spell_level(char *to, const struct mcr_store *store, struct mcr_key key,
                         unsigned level)
{
    if (!mcr_set_has(key.names, level))
        return mcr_decimal_write(to, key.levels[level]);
    struct mcr_name name = mcr_store_name(store, key.levels[level]);
    return mempcpy(to, name.text, name.length);
}

static char *spell_parts(char *to, const struct mcr_store *store, struct mcr_key key,
                         unsigned first)
{
    to = spell_level(to, store, key, first);
    for (unsigned level = first + 1; level < key.depth - 1; level++) {
        char *part = to + 1;
        char *end = spell_level(part, store, key, level);
        /* The rest of a key with too many parts has its own colon. */
        if (end > part && *part == ':')
            memmove(part, part + 1, (size_t)(--end - part));
        *to = ':';
        to = end;
    }
    return to;
}

struct mcr_text mcr_redis_spell_key(char *room, const struct mcr_store *store, unsigned database,
                                    struct mcr_key key)
{
    char *end;
    if (!key.names)
        end = mcr_spell_key(room, store, key);
    else if (mcr_name_equals(mcr_store_name(store, key.levels[key.depth - 1]),
                             MCR_REDIS_NUMERIC_CLOSING))
        end = mcr_spell_key(room, store, mcr_key_prefix(key, key.depth - 1));
    else
        end = spell_parts(room, store, key, database > 0 ? 1 : 0);
    return (struct mcr_text){room, (size_t)(end - room)};
}

struct mcr_text mcr_redis_spell_field(char *room, const struct mcr_store *store, struct mcr_key key)
{
    mcr_level_t level = key.levels[key.depth - 1];
    if (!mcr_set_has(key.names, key.depth - 1))
        return (struct mcr_text){room, (size_t)(mcr_decimal_write(room, level) - room)};
    struct mcr_name name = mcr_store_name(store, level);
    return (struct mcr_text){name.text, name.length - is_all_colons(name.text, name.length)};
}
