/* The commands on a key of any type: whether it is there, and for how long. */
#include "protocol/redis/handlers.h"
#include "protocol/redis/keyspace.h"

/* The options of EXPIRE. */
enum condition {
    IF_NONE = 1,
    IF_SOME = 2,
    IF_LATER = 4,
    IF_EARLIER = 8
};

static bool find(struct mcr_redis_call *call, size_t nth, struct mcr_redis_item *item)
{
    mcr_redis_look(call->context, mcr_redis_cursor(call, nth), item);
    return mcr_redis_is_present(item->type);
}

void mcr_redis_exists(struct mcr_redis_call *call)
{
    struct mcr_redis_item item;
    int64_t found = 0;
    for (size_t i = 0; i < call->count; i++)
        if (find(call, i, &item))
            found++;
    mcr_redis_put_integer(call, found);
}

void mcr_redis_del(struct mcr_redis_call *call)
{
    struct mcr_redis_item item;
    int64_t removed = 0;
    for (size_t i = 0; i < call->count; i++) {
        if (find(call, i, &item)) {
            mcr_redis_remove(call, item.cursor);
            removed++;
        }
    }
    mcr_redis_put_integer(call, removed);
}

void mcr_redis_type(struct mcr_redis_call *call)
{
    struct mcr_redis_item item;
    find(call, 0, &item);
    mcr_redis_put_status(call, mcr_redis_type_name(item.type));
}

/* On false it has answered with an error. */
static bool read_conditions(struct mcr_redis_call *call, unsigned *conditions)
{
    for (size_t i = 2; i < call->count; i++) {
        if (mcr_word_is(call->words[i], "nx"))
            *conditions |= IF_NONE;
        else if (mcr_word_is(call->words[i], "xx"))
            *conditions |= IF_SOME;
        else if (mcr_word_is(call->words[i], "gt"))
            *conditions |= IF_LATER;
        else if (mcr_word_is(call->words[i], "lt"))
            *conditions |= IF_EARLIER;
        else
            return mcr_redis_refuse_option(call, call->words[i]);
    }
    if (*conditions & IF_NONE && *conditions != IF_NONE)
        return mcr_redis_reject(call, "ERR NX and XX, GT or LT exclude each other", MCR_NO_TEXT);
    if (*conditions & IF_LATER && *conditions & IF_EARLIER)
        return mcr_redis_reject(call, "ERR GT and LT exclude each other", MCR_NO_TEXT);
    return true;
}

/* Having no deadline counts as later than any. */
static bool conditions_hold(unsigned conditions, int64_t old, int64_t deadline)
{
    if (!old)
        return !(conditions & (IF_SOME | IF_LATER));
    if (conditions & IF_LATER)
        return deadline > old;
    if (conditions & IF_EARLIER)
        return deadline < old;
    return !(conditions & IF_NONE);
}

/* A lifetime that is not positive only removes, and so is admitted even when memory is short. */
void mcr_redis_declare_expire(struct mcr_redis_call *call)
{
    char first = *call->words[1].at;
    enum mcr_op op = first == '0' || first == '-' ? MCR_OP_REMOVE : call->command->use;
    mcr_redis_declare_key(call, op, call->words[0]);
}

void mcr_redis_expire(struct mcr_redis_call *call)
{
    unsigned time_form = call->command->time_form;
    unsigned conditions = 0;
    int64_t deadline;
    struct mcr_redis_item item;
    if (!read_conditions(call, &conditions) ||
        !mcr_redis_read_deadline(call, call->words[1], time_form, false, &deadline))
        return;
    bool applies = find(call, 0, &item);
    if (applies && conditions)
        applies =
            conditions_hold(conditions, mcr_redis_deadline(call->context, item.cursor), deadline);
    if (applies)
        mcr_redis_set_deadline(call, item.cursor, deadline);
    mcr_redis_put_integer(call, applies);
}

void mcr_redis_persist(struct mcr_redis_call *call)
{
    struct mcr_redis_item item;
    bool applies = find(call, 0, &item) && mcr_redis_deadline(call->context, item.cursor);
    if (applies)
        mcr_redis_set_deadline(call, item.cursor, 0);
    mcr_redis_put_integer(call, applies);
}

void mcr_redis_ttl(struct mcr_redis_call *call)
{
    unsigned time_form = call->command->time_form;
    struct mcr_redis_item item;
    if (!find(call, 0, &item)) {
        mcr_redis_put_integer(call, -2);
        return;
    }
    int64_t deadline = mcr_redis_deadline(call->context, item.cursor);
    int64_t time = deadline - call->context->now;
    if (time_form & MCR_REDIS_SINCE_1970)
        time += mcr_redis_wall_time(call);
    if (!deadline)
        mcr_redis_put_integer(call, -1);
    else
        mcr_redis_put_integer(call,
                              time_form & MCR_REDIS_MILLISECONDS ? time : (time + 500) / 1000);
}
