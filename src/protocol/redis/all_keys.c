/* The commands on all the keys of a database. */
#include "exec/writes.h"
#include "protocol/redis/handlers.h"
#include "protocol/redis/walk.h"

enum {
    STEPS_PER_KEY = 8
};

/* Declares a pattern of `stars` stars and then a database's closing name. */
static void declare_closing(struct mcr_redis_call *call, enum mcr_op op, unsigned stars,
                            unsigned database)
{
    struct mcr_batch *batch = mcr_redis_batch(call);
    struct mcr_command *command = mcr_batch_add(batch, op);
    unsigned depth = stars + 1;
    mcr_level_t *low = batch->levels_end;
    mcr_level_t *high = low + depth;
    for (unsigned level = 0; level < stars; level++) {
        low[level] = 0;
        high[level] = MCR_LEVEL_MAX;
    }
    low[stars] = high[stars] = MCR_NO_NAME;
    *mcr_batch_spelling(batch, &low[stars]) = mcr_redis_closing(database);
    command->cursor.key = (struct mcr_key){low, depth, mcr_set_of(stars)};
    command->cursor.spellings = mcr_batch_spelling(batch, low);
    command->high = high;
    command->stars = mcr_set_of_first(stars);
    batch->levels_end = high + depth;
}

void mcr_redis_declare_all_keys(struct mcr_redis_call *call)
{
    if (call->database > 0)
        declare_closing(call, MCR_OP_COUNT, 0, call->database);
    else
        mcr_batch_add(mcr_redis_batch(call), MCR_OP_COUNT); /* with no level: every key */
}

void mcr_redis_dbsize(struct mcr_redis_call *call)
{
    struct mcr_redis_page page;
    mcr_redis_page_init(&page, call);
    mcr_redis_count_keys(&page, call->database);
    if (mcr_redis_page_end(&page))
        mcr_redis_put_integer(call, (int64_t)page.seen);
}

static void put_key(struct mcr_redis_page *page, struct mcr_key key, enum mcr_redis_type type)
{
    struct mcr_redis_call *call = page->call;
    char room[MCR_REDIS_SPELLING_MAX];
    if (page->type.at && type == MCR_REDIS_HASH)
        type = mcr_redis_type_of_fields(call->context->store, key);
    if (page->type.at && !mcr_word_is(page->type, mcr_redis_type_name(type)))
        return;
    struct mcr_text text = mcr_redis_spell_key(room, call->context->store, call->database, key);
    page->steps += STEPS_PER_KEY + text.length / 64;
    if (mcr_redis_page_matches(page, text)) {
        mcr_redis_put_string(call, text);
        page->shown++;
    }
}

void mcr_redis_keys(struct mcr_redis_call *call)
{
    struct mcr_redis_page page;
    mcr_redis_page_init(&page, call);
    if (!mcr_redis_page_read_glob(&page, call->words[0]))
        return;
    mcr_redis_walk(&page, call->database, put_key);
    if (mcr_redis_page_end(&page))
        mcr_redis_wrap_array(call, page.from, page.shown);
}

void mcr_redis_scan(struct mcr_redis_call *call)
{
    struct mcr_redis_page page;
    mcr_redis_page_init(&page, call);
    if (!mcr_redis_page_read_scan(&page, 0))
        return;
    bool is_last = mcr_redis_walk(&page, call->database, put_key);
    mcr_redis_page_end_scan(&page, page.shown, is_last);
}

/* Database 0 takes a `del` for each depth. */
void mcr_redis_declare_flush(struct mcr_redis_call *call)
{
    for (unsigned database = 0; database < MCR_REDIS_DATABASES; database++) {
        if (database != call->database && !call->command->is_for_all_databases)
            continue;
        if (database > 0)
            declare_closing(call, MCR_OP_DEL, 0, database);
        for (int parts = 1; database == 0 && parts <= MCR_REDIS_PARTS_MAX; parts++)
            declare_closing(call, MCR_OP_DEL, (unsigned)parts, 0);
    }
}

/* However many patterns it takes, it counts as one scan of the store, and never stops halfway. */
void mcr_redis_flush(struct mcr_redis_call *call)
{
    struct mcr_context *context = call->context;
    if (!mcr_redis_is_flush_mode(call, 0)) {
        mcr_redis_reject_syntax(call);
        return;
    }
    if (!mcr_context_may_scan(context)) {
        mcr_redis_give_up(call);
        return;
    }
    uint64_t charged =
        mcr_store_scanned(context->store) + mcr_store_totals(context->store).counters;
    for (size_t i = 0; i < call->declared.count; i++) {
        struct mcr_command *del = &call->declared.commands[i];
        mcr_write_removal(context, mcr_command_resolve(context->store, del), &del->cursor,
                          MCR_NO_LIMIT);
    }
    mcr_context_discount_scans(context, charged);
    mcr_redis_put_ok(call);
}
