/* PFADD, PFCOUNT and PFMERGE, on the sketch at a key. */
#include "exec/sketch/sketch.h"
#include "protocol/redis/handlers.h"
#include "protocol/redis/keyspace.h"

/* Declares a write to one word of the first key's sketch, with the registers as its number. */
static void declare_word(struct mcr_redis_call *call, struct mcr_sketch_word word)
{
    if (sizeof(mcr_int_t) < sizeof word.registers)
        call->refusal = "ERR sketches need a build with 64-bit counters";
    struct mcr_command *command = mcr_redis_declare_inside(call, MCR_OP_SET);
    if (!command)
        return;
    mcr_redis_add_name(&command->cursor, MCR_SKETCH_MARK);
    mcr_redis_add_number(&command->cursor, word.index);
    command->number = (int64_t)word.registers;
}

/* An empty sketch is a first word of zeros. */
void mcr_redis_declare_pfadd(struct mcr_redis_call *call)
{
    if (call->count == 1)
        declare_word(call, (struct mcr_sketch_word){0});
    for (size_t i = 1; i < call->count && !call->refusal; i++)
        declare_word(
            call, mcr_sketch_word_of((struct mcr_name){call->words[i].at, call->words[i].length}));
}

/* Raises the nth declared word. True if it was missing, or has changed. */
static bool raise_word(struct mcr_redis_call *call, size_t nth, uint64_t registers)
{
    struct mcr_cursor *cursor = mcr_redis_cursor(call, nth);
    int64_t old;
    enum mcr_presence presence = mcr_store_read(call->context->store, cursor, &old);
    uint64_t raised = (uint64_t)old;
    mcr_registers_merge(&raised, &registers, 1);
    bool changes = presence == MCR_MISSING || (presence == MCR_COUNTER && raised != (uint64_t)old);
    if (changes)
        mcr_write_counter(call->context, cursor, (int64_t)raised);
    return changes;
}

/* The type of the key, told by its nth declared word. */
static enum mcr_redis_type type_by_word(struct mcr_redis_call *call, size_t nth)
{
    return mcr_redis_type_above(call->context, mcr_redis_cursor(call, nth), MCR_REDIS_SKETCH);
}

void mcr_redis_pfadd(struct mcr_redis_call *call)
{
    enum mcr_redis_type type = type_by_word(call, 0);
    if (!mcr_redis_may_write(call, type, MCR_REDIS_SKETCH))
        return;
    bool has_changed = false;
    for (size_t i = 0; i < call->declared.count && (call->count > 1 || type == MCR_REDIS_NONE); i++)
        has_changed |= raise_word(call, i, (uint64_t)call->declared.commands[i].number);
    mcr_redis_put_integer(call, has_changed);
}

/* Merges the first `count` declared keys. On false it has answered with an error. */
static bool merge(struct mcr_redis_call *call, size_t count, uint64_t words[MCR_SKETCH_WORDS])
{
    for (size_t i = 0; i < count; i++) {
        struct mcr_command *key = &call->declared.commands[i];
        struct mcr_query query = {.context = call->context, .command = key};
        struct mcr_redis_item item;
        mcr_redis_look(call->context, mcr_redis_cursor(call, i), &item);
        if (!mcr_redis_may_read(call, item.type, MCR_REDIS_SKETCH))
            return false;
        if (item.type == MCR_REDIS_SKETCH &&
            !mcr_sketch_merge(&query, mcr_key_pattern(key->cursor.key), words))
            return mcr_redis_give_up(call);
    }
    return true;
}

struct listing {
    int64_t words[MCR_SKETCH_WORDS];
    size_t count;
};

static bool list_words(void *context, const struct mcr_rows *rows)
{
    struct listing *listing = context;
    if (rows->count > MCR_SKETCH_WORDS - listing->count)
        return false;
    if (rows->count > 0)
        mcr_rows_values(rows, &listing->words[listing->count]);
    listing->count += rows->count;
    return true;
}

/* One sketch needs no merging, so a small one is counted in a time that suits its size. */
static void count_one(struct mcr_redis_call *call)
{
    struct mcr_cursor *key = mcr_redis_cursor(call, 0);
    struct mcr_redis_item item;
    struct listing listing;
    listing.count = 0;
    if (key->key.depth + MCR_SKETCH_LEVELS <= MCR_NAMED_LEVELS_MAX) {
        mcr_redis_place_at(&item.room, key);
        mcr_redis_add_name(&item.room.cursor, MCR_SKETCH_MARK);
        mcr_store_resolve(call->context->store, &item.room.cursor);
        mcr_store_scan(call->context->store, mcr_key_pattern(item.room.cursor.key), MCR_NO_KEY,
                       list_words, &listing);
    }
    /* Several words under a text key's mark prove its type, which spares searching for it. */
    if (listing.count < 2 || !key->key.names) {
        mcr_redis_look(call->context, key, &item);
        if (!mcr_redis_may_read(call, item.type, MCR_REDIS_SKETCH))
            return;
        if (item.type != MCR_REDIS_SKETCH)
            listing.count = 0;
    }
    mcr_redis_put_integer(call, mcr_registers_estimate((uint64_t *)listing.words, listing.count));
}

static void count_union(struct mcr_redis_call *call)
{
    uint64_t words[MCR_SKETCH_WORDS] = {0};
    if (merge(call, call->count, words))
        mcr_redis_put_integer(call, mcr_registers_estimate(words, MCR_SKETCH_WORDS));
}

/* One sketch is too small to need the timing of a scan. */
void mcr_redis_declare_pfcount(struct mcr_redis_call *call)
{
    if (call->count == 1)
        mcr_redis_declare_key(call, MCR_OP_GLANCE, call->words[0]);
    else
        mcr_redis_declare_keys(call);
}

void mcr_redis_pfcount(struct mcr_redis_call *call)
{
    if (call->count == 1)
        count_one(call);
    else
        count_union(call);
}

/* The sources, and then every word of the target. */
void mcr_redis_declare_pfmerge(struct mcr_redis_call *call)
{
    for (size_t i = 1; i < call->count && !call->refusal; i++)
        mcr_redis_declare_key(call, MCR_OP_COUNT, call->words[i]);
    for (unsigned index = 0; index < MCR_SKETCH_WORDS && !call->refusal; index++)
        declare_word(call, (struct mcr_sketch_word){.index = index});
}

void mcr_redis_pfmerge(struct mcr_redis_call *call)
{
    uint64_t words[MCR_SKETCH_WORDS] = {0};
    size_t sources = call->count - 1;
    enum mcr_redis_type type = type_by_word(call, sources);
    if (!mcr_redis_may_write(call, type, MCR_REDIS_SKETCH) || !merge(call, sources, words))
        return;
    bool exists = type == MCR_REDIS_SKETCH;
    for (size_t index = 0; index < MCR_SKETCH_WORDS; index++)
        if (words[index] != 0)
            exists |= raise_word(call, sources + index, words[index]);
    if (!exists)
        raise_word(call, sources, 0);
    mcr_redis_put_ok(call);
}
