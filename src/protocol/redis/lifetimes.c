/* The commands on the lifetimes of keys, and of the fields of hashes. Both are native deadlines. */
#include "protocol/redis/handlers.h"
#include "protocol/redis/hashes.h"

/* The options of EXPIRE. */
enum condition {
    IF_NONE = 1,
    IF_SOME = 2,
    IF_LATER = 4,
    IF_EARLIER = 8
};

/* The answers that are neither a time nor 0 or 1. */
enum {
    IS_MISSING = -2,
    HAS_NO_DEADLINE = -1,
    WAS_REMOVED = 2
};

/* Reads the words from the third up to `end`. On false it has answered with an error. */
static bool read_conditions(struct mcr_redis_call *call, size_t end, unsigned *conditions)
{
    for (size_t i = 2; i < end; i++) {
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

/* These three are for a key or a field that exists. */

static bool expire(struct mcr_redis_call *call, struct mcr_cursor *cursor, unsigned conditions,
                   int64_t deadline)
{
    if (conditions &&
        !conditions_hold(conditions, mcr_redis_deadline(call->context, cursor), deadline))
        return false;
    mcr_redis_set_deadline(call, cursor, deadline);
    return true;
}

static bool persist(struct mcr_redis_call *call, struct mcr_cursor *cursor)
{
    if (!mcr_redis_deadline(call->context, cursor))
        return false;
    mcr_redis_set_deadline(call, cursor, 0);
    return true;
}

/* In the form that the command asks for. */
static int64_t tell_deadline(const struct mcr_redis_call *call, struct mcr_cursor *cursor)
{
    unsigned time_form = call->command->time_form;
    int64_t deadline = mcr_redis_deadline(call->context, cursor);
    if (!deadline)
        return HAS_NO_DEADLINE;
    int64_t time = deadline - call->context->now;
    if (time_form & MCR_REDIS_SINCE_1970)
        time += mcr_redis_wall_time(call);
    return time_form & MCR_REDIS_MILLISECONDS ? time : (time + 500) / 1000;
}

static bool find_key(struct mcr_redis_call *call, struct mcr_redis_item *item)
{
    mcr_redis_look(call->context, mcr_redis_cursor(call, 0), item);
    return mcr_redis_is_present(item->type);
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
    unsigned conditions = 0;
    int64_t deadline;
    struct mcr_redis_item item;
    if (read_conditions(call, call->count, &conditions) &&
        mcr_redis_read_deadline(call, call->words[1], call->command->time_form, false, &deadline))
        mcr_redis_put_integer(call, find_key(call, &item) &&
                                        expire(call, item.cursor, conditions, deadline));
}

void mcr_redis_persist(struct mcr_redis_call *call)
{
    struct mcr_redis_item item;
    mcr_redis_put_integer(call, find_key(call, &item) && persist(call, item.cursor));
}

void mcr_redis_ttl(struct mcr_redis_call *call)
{
    struct mcr_redis_item item;
    mcr_redis_put_integer(call,
                          find_key(call, &item) ? tell_deadline(call, item.cursor) : IS_MISSING);
}

/* A command on fields ends with FIELDS, a count and that many fields. 0 if it does not. */
static size_t place_of_fields_word(const struct mcr_redis_call *call)
{
    size_t at = 1;
    if (call->command->run == mcr_redis_hexpire)
        at = mcr_word_is(call->words[2], "fields") ? 2 : 3; /* after a time, and a condition */
    int64_t count;
    bool is_sound = at + 2 < call->count && mcr_word_is(call->words[at], "fields") &&
                    mcr_redis_parse_integer(call->words[at + 1], &count) &&
                    count == (int64_t)(call->count - at - 2);
    return is_sound ? at : 0;
}

void mcr_redis_declare_counted_fields(struct mcr_redis_call *call)
{
    size_t at = place_of_fields_word(call);
    /* As in Redis, a client that may not write hears that before it hears of its syntax. */
    if (at == 0)
        mcr_redis_declare_key(call, call->command->use, call->words[0]);
    for (size_t i = at + 2; at > 0 && i < call->count && !call->refusal; i++)
        mcr_redis_declare_field(call, call->command->use, call->words[i]);
}

/* On false it has answered with an error. */
static bool has_fields(struct mcr_redis_call *call)
{
    return place_of_fields_word(call) > 0 ||
           mcr_redis_reject(call, "ERR expected FIELDS, a count above 0, and that many fields",
                            MCR_NO_TEXT);
}

/* On true, an answer for each field must follow. */
static bool begin_answers(struct mcr_redis_call *call)
{
    if (!mcr_redis_may_read_fields(call))
        return false;
    mcr_redis_put_array(call, call->declared.count);
    return true;
}

/* If the nth field does not exist, it answers for it and returns NULL. */
static struct mcr_cursor *find_field(struct mcr_redis_call *call, size_t nth)
{
    struct mcr_amount value;
    if (mcr_redis_read_field(call, nth, &value))
        return mcr_redis_cursor(call, nth);
    mcr_redis_put_integer(call, IS_MISSING);
    return NULL;
}

void mcr_redis_hexpire(struct mcr_redis_call *call)
{
    unsigned conditions = 0;
    int64_t deadline;
    if (!has_fields(call) || !read_conditions(call, place_of_fields_word(call), &conditions))
        return;
    bool is_negative = *call->words[1].at == '-'; /* unlike EXPIRE, it refuses that */
    if (!mcr_redis_read_deadline(call, call->words[1], call->command->time_form, is_negative,
                                 &deadline) ||
        !begin_answers(call))
        return;
    int64_t done = deadline <= call->context->now ? WAS_REMOVED : 1;
    for (size_t i = 0; i < call->declared.count; i++) {
        struct mcr_cursor *field = find_field(call, i);
        if (field)
            mcr_redis_put_integer(call, expire(call, field, conditions, deadline) ? done : 0);
    }
}

void mcr_redis_hpersist(struct mcr_redis_call *call)
{
    if (!has_fields(call) || !begin_answers(call))
        return;
    for (size_t i = 0; i < call->declared.count; i++) {
        struct mcr_cursor *field = find_field(call, i);
        if (field)
            mcr_redis_put_integer(call, persist(call, field) ? 1 : HAS_NO_DEADLINE);
    }
}

void mcr_redis_httl(struct mcr_redis_call *call)
{
    if (!has_fields(call) || !begin_answers(call))
        return;
    for (size_t i = 0; i < call->declared.count; i++) {
        struct mcr_cursor *field = find_field(call, i);
        if (field)
            mcr_redis_put_integer(call, tell_deadline(call, field));
    }
}
