#include "protocol/redis/keyspace.h"

#include "store/naming.h"

#define WRONG_TYPE "WRONGTYPE Operation against a key holding the wrong kind of value"
#define BLOCKED                                                                                    \
    "WRONGTYPE the key is a branch with counters under it, or lies under a native counter; "       \
    "keys never clash in databases 1 to 15"

const char *mcr_redis_type_name(enum mcr_redis_type type)
{
    if (type == MCR_REDIS_HASH)
        return "hash";
    if (type == MCR_REDIS_SORTED_SET)
        return "zset";
    return mcr_redis_is_present(type) ? "string" : "none";
}

/* Whether there is a branch of that name under the key. `place` is left at it. */
static bool has_branch(struct mcr_store *store, const struct mcr_cursor *key, struct mcr_name name,
                       struct mcr_redis_place *place)
{
    int64_t value;
    if (key->key.depth + 2 > MCR_NAMED_LEVELS_MAX)
        return false;
    mcr_redis_place_at(place, key);
    mcr_redis_add_name(&place->cursor, name);
    return mcr_store_read(store, &place->cursor, &value) == MCR_BRANCH;
}

/* A numeric key is a sketch only if it holds nothing else, since DEL would take that too. */
static enum mcr_redis_type type_of_numeric_branch(struct mcr_context *context,
                                                  struct mcr_redis_item *item)
{
    struct mcr_cursor *inner = &item->room.cursor;
    if (has_branch(context->store, item->cursor, MCR_SKETCH_MARK, &item->room) &&
        mcr_redis_count(context, inner) == mcr_redis_count(context, item->cursor))
        return MCR_REDIS_SKETCH;
    if (!has_branch(context->store, item->cursor, MCR_REDIS_NUMERIC_CLOSING, &item->room))
        return MCR_REDIS_BLOCKED;
    /* Admission need not have looked this far under the key. */
    int64_t deadline = mcr_store_deadline(context->store, inner->key);
    if (deadline && deadline <= context->now)
        return MCR_REDIS_BLOCKED;
    item->cursor = inner;
    return mcr_redis_type_of_fields(context->store, inner->key);
}

void mcr_redis_look_closer(struct mcr_context *context, enum mcr_presence presence,
                           struct mcr_redis_item *item)
{
    if (presence != MCR_BRANCH)
        item->type = MCR_REDIS_BLOCKED;
    else if (!item->cursor->key.names)
        item->type = type_of_numeric_branch(context, item);
    else if (mcr_redis_type_of_fields(context->store, item->cursor->key) == MCR_REDIS_SORTED_SET)
        item->type = MCR_REDIS_SORTED_SET;
    else if (has_branch(context->store, item->cursor, MCR_SKETCH_MARK, &item->room))
        item->type = MCR_REDIS_SKETCH;
    else
        item->type = MCR_REDIS_HASH;
}

enum mcr_redis_type mcr_redis_type_above(struct mcr_context *context, struct mcr_cursor *inner,
                                         enum mcr_redis_type usual)
{
    int64_t value;
    enum mcr_presence presence = mcr_store_read(context->store, inner, &value);
    struct mcr_key above = mcr_key_prefix(inner->key, inner->key.depth - 1);
    if (presence == MCR_COUNTER || (presence == MCR_MISSING && mcr_store_is_beside_sibling(inner)))
        return usual == MCR_REDIS_HASH ? mcr_redis_type_of_fields(context->store, above) : usual;
    unsigned depth = inner->key.depth - (usual == MCR_REDIS_SKETCH ? MCR_SKETCH_LEVELS : 1);
    if (mcr_set_has(inner->key.names, depth - 1) &&
        mcr_name_equals(inner->spellings[depth - 1], MCR_REDIS_NUMERIC_CLOSING))
        depth--;
    struct mcr_cursor key = {.key = mcr_key_prefix(inner->key, depth),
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

/* The hash of a numeric key may have native counters beside it. */
bool mcr_redis_may_replace(struct mcr_redis_call *call, struct mcr_cursor *key,
                           const struct mcr_redis_item *item)
{
    bool is_blocked = item->type == MCR_REDIS_BLOCKED ||
                      (item->cursor != key && mcr_redis_count(call->context, item->cursor) !=
                                                  mcr_redis_count(call->context, key));
    return !is_blocked || mcr_redis_may_write(call, MCR_REDIS_BLOCKED, MCR_REDIS_COUNTER);
}

void mcr_redis_add_float(struct mcr_redis_call *call, struct mcr_cursor *cursor,
                         struct mcr_amount old, struct mcr_amount amount)
{
    struct mcr_amount sum;
    if (!mcr_amount_add(old, amount, &sum)) {
        mcr_redis_refuse_range(call);
        return;
    }
    mcr_write_amount(call->context, cursor, sum);
    mcr_redis_put_amount(call, sum);
}

void mcr_redis_remove(struct mcr_redis_call *call, struct mcr_cursor *cursor)
{
    mcr_store_resolve(call->context->store, cursor);
    mcr_write_key_removal(call->context, cursor);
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
    else if (deadline || mcr_redis_deadline(call->context, cursor))
        mcr_write_deadline(call->context, cursor->key, deadline);
}

uint64_t mcr_redis_count(struct mcr_context *context, struct mcr_cursor *cursor)
{
    mcr_store_resolve(context->store, cursor);
    uint64_t count = 0;
    mcr_store_count(context->store, mcr_key_pattern(cursor->key), &count, NULL, NULL);
    return count;
}
