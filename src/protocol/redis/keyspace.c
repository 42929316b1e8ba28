#include "protocol/redis/keyspace.h"

#include "store/naming.h"

#define WRONG_TYPE "WRONGTYPE Operation against a key holding the wrong kind of value"
#define BLOCKED                                                                                    \
    "WRONGTYPE the key is a branch with counters under it, or lies under a native counter"

const char *mcr_redis_type_name(enum mcr_redis_type type)
{
    if (type == MCR_REDIS_HASH)
        return "hash";
    return mcr_redis_is_present(type) ? "string" : "none";
}

static enum mcr_redis_type type_of_branch(struct mcr_store *store, const struct mcr_cursor *closing)
{
    if (closing->key.depth + MCR_SKETCH_LEVELS > MCR_NAMED_LEVELS_MAX)
        return MCR_REDIS_HASH;
    struct mcr_redis_place mark;
    int64_t value;
    mcr_redis_place_at(&mark, closing);
    mcr_redis_add_name(&mark.cursor, MCR_SKETCH_MARK);
    return mcr_store_read(store, &mark.cursor, &value) == MCR_BRANCH ? MCR_REDIS_SKETCH
                                                                     : MCR_REDIS_HASH;
}

/* Admission has not looked under a numeric key, so what lies there may have expired. */
static void look_under_numeric_key(struct mcr_context *context, struct mcr_redis_item *item)
{
    struct mcr_cursor *closing = &item->room.cursor;
    int64_t value;
    if (item->cursor->key.depth + 2 > MCR_NAMED_LEVELS_MAX)
        return;
    mcr_redis_place_at(&item->room, item->cursor);
    mcr_redis_add_name(closing, MCR_REDIS_NUMERIC_CLOSING);
    if (mcr_store_read(context->store, closing, &value) != MCR_BRANCH)
        return;
    int64_t deadline = mcr_store_deadline(context->store, closing->key);
    if (deadline && deadline <= context->now)
        return;
    item->type = type_of_branch(context->store, closing);
    item->cursor = closing;
}

/* Whether the cursor is where a numeric key would keep a hash, but that key is a counter. */
static bool is_under_own_counter(struct mcr_store *store, const struct mcr_cursor *cursor)
{
    unsigned last = cursor->key.depth - 1;
    struct mcr_cursor numeric = {.key = mcr_key_prefix(cursor->key, last)};
    int64_t value;
    return mcr_set_has(cursor->key.names, last) &&
           mcr_name_equals(cursor->spellings[last], MCR_REDIS_NUMERIC_CLOSING) &&
           mcr_store_read(store, &numeric, &value) == MCR_COUNTER;
}

void mcr_redis_look_closer(struct mcr_context *context, enum mcr_presence presence,
                           struct mcr_redis_item *item)
{
    item->type = MCR_REDIS_BLOCKED;
    if (presence == MCR_BRANCH && item->cursor->key.names)
        item->type = type_of_branch(context->store, item->cursor);
    else if (presence == MCR_BRANCH)
        look_under_numeric_key(context, item);
    else if (is_under_own_counter(context->store, item->cursor))
        item->type = MCR_REDIS_COUNTER;
}

enum mcr_redis_type mcr_redis_type_above(struct mcr_context *context,
                                         const struct mcr_cursor *inner, unsigned levels)
{
    struct mcr_cursor key = {.key = mcr_key_prefix(inner->key, inner->key.depth - levels),
                             .spellings = inner->spellings,
                             .names_dropped = inner->names_dropped};
    struct mcr_redis_item item;
    mcr_redis_look(context, &key, &item);
    return item.type;
}

bool mcr_redis_may_read(struct mcr_redis_call *call, enum mcr_redis_type found,
                        enum mcr_redis_type wanted)
{
    if (found == wanted || !mcr_redis_is_present(found))
        return true;
    return mcr_redis_fail(call, WRONG_TYPE);
}

bool mcr_redis_may_write(struct mcr_redis_call *call, enum mcr_redis_type found,
                         enum mcr_redis_type wanted)
{
    if (found != MCR_REDIS_BLOCKED)
        return mcr_redis_may_read(call, found, wanted);
    mcr_redis_report(call, BLOCKED, MCR_NO_TEXT);
    return mcr_redis_fail(call, BLOCKED);
}

void mcr_redis_remove(struct mcr_redis_call *call, struct mcr_cursor *cursor)
{
    mcr_store_resolve(call->context->store, cursor);
    if (!call->undo || mcr_undo_note_removal(call->undo, cursor->key))
        mcr_write_key_removal(call->context, cursor->key);
}

int64_t mcr_redis_deadline(struct mcr_context *context, struct mcr_cursor *cursor)
{
    return mcr_store_deadline(context->store, cursor->key);
}

void mcr_redis_set_deadline(struct mcr_redis_call *call, struct mcr_cursor *cursor,
                            int64_t deadline)
{
    if (deadline && deadline <= call->context->now)
        mcr_redis_remove(call, cursor);
    else if ((deadline || mcr_redis_deadline(call->context, cursor)) &&
             (!call->undo || mcr_undo_note_deadline(call->undo, cursor->key)))
        mcr_write_deadline(call->context, cursor->key, deadline);
}

uint64_t mcr_redis_count(struct mcr_context *context, struct mcr_cursor *cursor)
{
    mcr_store_resolve(context->store, cursor);
    return mcr_store_branch_totals(context->store, cursor->key).counters;
}

bool mcr_redis_may_scan(struct mcr_redis_call *call)
{
    if (call->undo)
        return !call->undo->is_late();
    return mcr_context_may_scan(call->context);
}
