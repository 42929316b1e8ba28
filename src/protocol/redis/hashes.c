/*
 * The commands on hashes of numbers. Each field is a counter under its key's closing level. Those
 * commands on sorted sets that need no order are the same.
 */
#include "protocol/redis/hashes.h"

#include "protocol/redis/handlers.h"
#include "protocol/redis/paging.h"

enum {
    STEPS_PER_FIELD = 8,
    SMALL_HASH = 128 /* Redis gives so many fields in one page, whatever the COUNT */
};

static enum mcr_redis_type wanted_type(const struct mcr_redis_call *call)
{
    return call->command->is_on_sorted_set ? MCR_REDIS_SORTED_SET : MCR_REDIS_HASH;
}

static enum mcr_redis_type type_of_key(struct mcr_redis_call *call)
{
    return mcr_redis_type_above(call->context, mcr_redis_cursor(call, 0), MCR_REDIS_HASH);
}

bool mcr_redis_may_read_fields(struct mcr_redis_call *call)
{
    return mcr_redis_may_read(call, type_of_key(call), wanted_type(call));
}

/* A native request may have made a branch or a bucket of a field. */
bool mcr_redis_may_write_fields(struct mcr_redis_call *call, enum mcr_redis_type *type)
{
    *type = type_of_key(call);
    for (size_t i = 0; *type == wanted_type(call) && i < call->declared.count; i++) {
        struct mcr_amount value;
        enum mcr_presence presence =
            mcr_store_read_amount(call->context->store, mcr_redis_cursor(call, i), &value);
        if (presence == MCR_BRANCH || presence == MCR_STATE)
            *type = MCR_REDIS_BLOCKED;
    }
    return mcr_redis_may_write(call, *type, wanted_type(call));
}

static bool may_write(struct mcr_redis_call *call)
{
    enum mcr_redis_type type;
    return mcr_redis_may_write_fields(call, &type);
}

/* Reads the one declared field. It is quicker than may_write where the field exists. */
MCR_INLINE bool read_to_add(struct mcr_redis_call *call, struct mcr_amount *old)
{
    struct mcr_cursor *field = mcr_redis_cursor(call, 0);
    struct mcr_store *store = call->context->store;
    return (mcr_store_read_amount(store, field, old) == MCR_COUNTER &&
            mcr_redis_type_of_fields(store, mcr_key_prefix(field->key, field->key.depth - 1)) ==
                MCR_REDIS_HASH) ||
           may_write(call);
}

void mcr_redis_hincrby(struct mcr_redis_call *call)
{
    int64_t amount;
    struct mcr_amount old;
    if (mcr_redis_read_integer(call, call->words[2], &amount) && read_to_add(call, &old))
        mcr_redis_add(call, mcr_redis_cursor(call, 0), old, amount);
}

void mcr_redis_hincrbyfloat(struct mcr_redis_call *call)
{
    struct mcr_amount amount;
    struct mcr_amount old;
    if (mcr_redis_read_float(call, call->words[2], &amount) && read_to_add(call, &old))
        mcr_redis_add_float(call, mcr_redis_cursor(call, 0), old, amount);
}

static void put_field(struct mcr_redis_call *call, size_t nth)
{
    struct mcr_amount value;
    if (!mcr_redis_read_field(call, nth, &value))
        mcr_redis_put_null(call);
    else if (call->command->is_on_sorted_set)
        mcr_redis_put_score(call, value);
    else
        mcr_redis_put_amount(call, value);
}

void mcr_redis_hget(struct mcr_redis_call *call)
{
    if (mcr_redis_may_read_fields(call))
        put_field(call, 0);
}

void mcr_redis_hmget(struct mcr_redis_call *call)
{
    if (!mcr_redis_may_read_fields(call))
        return;
    mcr_redis_put_array(call, call->declared.count);
    for (size_t i = 0; i < call->declared.count; i++)
        put_field(call, i);
}

void mcr_redis_hexists(struct mcr_redis_call *call)
{
    struct mcr_amount value;
    if (mcr_redis_may_read_fields(call))
        mcr_redis_put_integer(call, mcr_redis_read_field(call, 0, &value));
}

void mcr_redis_hset(struct mcr_redis_call *call)
{
    if (!mcr_redis_read_values(call) || !may_write(call))
        return;
    int64_t created = 0;
    for (size_t i = 0; i < call->declared.count; i++) {
        struct mcr_command *field = &call->declared.commands[i];
        struct mcr_amount old;
        bool is_new = !mcr_redis_read_field(call, i, &old);
        mcr_write_amount(call->context, &field->cursor, mcr_command_amount(field));
        if (is_new)
            created++;
        else
            mcr_redis_set_deadline(call, &field->cursor, 0);
    }
    if (call->command->answers_ok)
        mcr_redis_put_ok(call);
    else
        mcr_redis_put_integer(call, created);
}

void mcr_redis_hsetnx(struct mcr_redis_call *call)
{
    struct mcr_amount old;
    if (!mcr_redis_read_values(call) || !may_write(call))
        return;
    bool is_new = !mcr_redis_read_field(call, 0, &old);
    if (is_new)
        mcr_write_amount(call->context, mcr_redis_cursor(call, 0),
                         mcr_command_amount(call->declared.commands));
    mcr_redis_put_integer(call, is_new);
}

void mcr_redis_hdel(struct mcr_redis_call *call)
{
    if (!mcr_redis_may_read_fields(call))
        return;
    int64_t removed = 0;
    for (size_t i = 0; i < call->declared.count; i++) {
        struct mcr_amount value;
        if (mcr_redis_read_field(call, i, &value)) {
            mcr_redis_remove(call, mcr_redis_cursor(call, i));
            removed++;
        }
    }
    mcr_redis_put_integer(call, removed);
}

bool mcr_redis_find_fields(struct mcr_redis_call *call, size_t nth, struct mcr_redis_item *item)
{
    mcr_redis_look(call->context, mcr_redis_cursor(call, nth), item);
    return mcr_redis_may_read(call, item->type, wanted_type(call));
}

void mcr_redis_hlen(struct mcr_redis_call *call)
{
    struct mcr_redis_item hash;
    if (!mcr_redis_find_fields(call, 0, &hash))
        return;
    uint64_t count =
        mcr_redis_is_present(hash.type) ? mcr_redis_count(call->context, hash.cursor) : 0;
    mcr_redis_put_integer(call, (int64_t)count);
}

static bool put_fields(void *context, const struct mcr_rows *rows)
{
    struct mcr_redis_page *page = context;
    struct mcr_redis_call *call = page->call;
    for (unsigned i = 0; i < rows->count; i++) {
        char room[MCR_REDIS_FIELD_ROOM];
        int64_t value;
        page->last.key = mcr_rows_get(rows, i, page->last.levels, &value);
        page->seen++;
        struct mcr_text field = mcr_redis_spell_field(room, call->context->store, page->last.key);
        if (mcr_redis_page_matches(page, field)) {
            page->shown++;
            if (call->command->gives_fields)
                mcr_redis_put_string(call, field);
            if (call->command->gives_values)
                mcr_redis_put_amount(call, mcr_rows_amount(rows, i));
        }
        if (!mcr_redis_page_step(page, STEPS_PER_FIELD + field.length / 64))
            return false;
    }
    return true;
}

/* True if it has reached the end. */
static bool list_fields(struct mcr_redis_page *page, const struct mcr_redis_item *hash)
{
    return !mcr_redis_is_present(hash->type) ||
           mcr_redis_page_scan(page, mcr_key_pattern(hash->cursor->key), put_fields, page);
}

void mcr_redis_hgetall(struct mcr_redis_call *call)
{
    struct mcr_redis_item hash;
    struct mcr_redis_page page;
    if (!mcr_redis_find_fields(call, 0, &hash))
        return;
    mcr_redis_page_init(&page, call);
    list_fields(&page, &hash);
    if (!mcr_redis_page_end(&page))
        return;
    if (call->command->gives_fields && call->command->gives_values)
        mcr_redis_wrap_map(call, page.from, page.shown);
    else
        mcr_redis_wrap_array(call, page.from, page.shown);
}

void mcr_redis_hscan(struct mcr_redis_call *call)
{
    struct mcr_redis_item hash;
    struct mcr_redis_page page;
    mcr_redis_page_init(&page, call);
    if (!mcr_redis_page_read_scan(&page, 1) || !mcr_redis_find_fields(call, 0, &hash))
        return;
    page.wanted = MAX(page.wanted, (size_t)SMALL_HASH + 1);
    bool is_last = list_fields(&page, &hash);
    mcr_redis_page_end_scan(&page, 2 * page.shown, is_last);
}
