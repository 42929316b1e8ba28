/* Reading and changing what is at a Redis key. key.h says where in the store that is. */
#ifndef MCR_PROTOCOL_REDIS_KEYSPACE_H
#define MCR_PROTOCOL_REDIS_KEYSPACE_H

#include "exec/run.h"
#include "exec/writes.h"
#include "protocol/redis/key.h"
#include "store/indexes/sorted.h"

enum mcr_redis_type {
    MCR_REDIS_NONE,
    MCR_REDIS_BLOCKED, /* nothing, but native counters above or under it keep it from being made */
    MCR_REDIS_COUNTER,
    MCR_REDIS_HASH,
    MCR_REDIS_SORTED_SET,
    MCR_REDIS_SKETCH
};

/* What was found at a key. It may point into itself, so it must not be copied. */
struct mcr_redis_item {
    enum mcr_redis_type type;
    struct mcr_amount value;     /* of a counter; otherwise 0 */
    struct mcr_cursor *cursor;   /* where it lies, and has its deadline */
    struct mcr_redis_place room; /* for a sketch, at its mark */
};

MCR_INLINE bool mcr_redis_is_present(enum mcr_redis_type type)
{
    return type != MCR_REDIS_NONE && type != MCR_REDIS_BLOCKED;
}

/* As TYPE gives it. */
const char *mcr_redis_type_name(enum mcr_redis_type type);

/* The type of a stored branch that has fields. */
MCR_INLINE enum mcr_redis_type mcr_redis_type_of_fields(struct mcr_store *store, struct mcr_key key)
{
    return mcr_store_order(store, key) == MCR_SORTED_SET ? MCR_REDIS_SORTED_SET : MCR_REDIS_HASH;
}

/* The cursor of the call's nth declaration. */
MCR_INLINE struct mcr_cursor *mcr_redis_cursor(struct mcr_redis_call *call, size_t nth)
{
    struct mcr_batch *batch = mcr_redis_batch(call);
    struct mcr_command *command = &call->declared.commands[nth];
    if (command >= &batch->commands[batch->located])
        mcr_run_locate(call->context, batch, (size_t)(command - batch->commands));
    return &command->cursor;
}

void mcr_redis_look_closer(struct mcr_context *context, enum mcr_presence presence,
                           struct mcr_redis_item *item);

/* Finds what is at a declared key. */
MCR_INLINE void mcr_redis_look(struct mcr_context *context, struct mcr_cursor *key,
                               struct mcr_redis_item *item)
{
    enum mcr_presence presence = mcr_store_read_amount(context->store, key, &item->value);
    item->cursor = key;
    if (presence == MCR_COUNTER)
        item->type = MCR_REDIS_COUNTER;
    else if (presence == MCR_MISSING)
        item->type = MCR_REDIS_NONE;
    else
        mcr_redis_look_closer(context, presence, item);
}

/* What is at the key of a declared field or register. `usual` is a hash or a sketch. */
enum mcr_redis_type mcr_redis_type_above(struct mcr_context *context, struct mcr_cursor *inner,
                                         enum mcr_redis_type usual);

/* Whether a command may read or write a key as `wanted`. On false each has answered WRONGTYPE. */
MCR_CHECKED bool mcr_redis_may_read(struct mcr_redis_call *call, enum mcr_redis_type found,
                                    enum mcr_redis_type wanted);
MCR_CHECKED bool mcr_redis_may_write(struct mcr_redis_call *call, enum mcr_redis_type found,
                                     enum mcr_redis_type wanted);

/* The same for a command that puts something in the place of whatever was found at `key`. */
MCR_CHECKED bool mcr_redis_may_replace(struct mcr_redis_call *call, struct mcr_cursor *key,
                                       const struct mcr_redis_item *item);

/* Each adds to a counter that has just been read as `old`, and answers with the sum or an error. */

MCR_INLINE void mcr_redis_add(struct mcr_redis_call *call, struct mcr_cursor *cursor,
                              struct mcr_amount old, int64_t amount)
{
    mcr_wide_t sum = (mcr_wide_t)old.whole + amount;
    if (old.fraction) {
        bool is_field = call->command->keys == MCR_REDIS_FIELD;
        mcr_redis_fail(call,
                       is_field ? "ERR hash value is not an integer" : MCR_REDIS_NOT_AN_INTEGER);
    } else if (!mcr_fits_counter(sum)) {
        mcr_redis_fail(call, "ERR increment or decrement would overflow");
    } else {
        mcr_write_counter(call->context, cursor, (int64_t)sum);
        mcr_redis_put_integer(call, (int64_t)sum);
    }
}

void mcr_redis_add_float(struct mcr_redis_call *call, struct mcr_cursor *cursor,
                         struct mcr_amount old, struct mcr_amount amount);

/* Removes a counter or a whole branch. */
void mcr_redis_remove(struct mcr_redis_call *call, struct mcr_cursor *cursor);

/* The deadline of what has just been read at the cursor, or 0. */
int64_t mcr_redis_deadline(struct mcr_context *context, struct mcr_cursor *cursor);

/* 0 takes the deadline away, and one that has passed removes the key. */
void mcr_redis_set_deadline(struct mcr_redis_call *call, struct mcr_cursor *cursor,
                            int64_t deadline);

/* How many counters lie at or under the cursor. */
uint64_t mcr_redis_count(struct mcr_context *context, struct mcr_cursor *cursor);

#endif
