/* The commands on a key of any type: whether it is there, what it is, and removing it. */
#include "protocol/redis/handlers.h"
#include "protocol/redis/keyspace.h"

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
