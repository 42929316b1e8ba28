/* The commands that keep a branch in order of value. */
#include "exec/handlers.h"
#include "exec/writes.h"

static enum mcr_order order_of(struct mcr_context *context, struct mcr_command *command)
{
    mcr_store_resolve(context->store, &command->cursor);
    return mcr_store_order(context->store, command->cursor.key);
}

/* A sorted set stays one, since as an indexed branch it would be a hash to Redis clients. */
bool mcr_run_index(struct mcr_context *context, struct mcr_command *command)
{
    int64_t value;
    enum mcr_presence presence = mcr_store_read(context->store, &command->cursor, &value);
    if (presence != MCR_BRANCH)
        return mcr_decline(command, presence == MCR_COUNTER ? MCR_WRONG_KIND : MCR_NOT_FOUND);
    if (order_of(context, command) < command->number)
        mcr_write_order(context, command->cursor.key, (enum mcr_order)command->number);
    return mcr_answer(command, 1);
}

bool mcr_run_unindex(struct mcr_context *context, struct mcr_command *command)
{
    enum mcr_order order = order_of(context, command);
    if (order != MCR_INDEXED)
        return mcr_decline(command, order == MCR_SORTED_SET ? MCR_WRONG_KIND : MCR_NOT_FOUND);
    mcr_write_order(context, command->cursor.key, MCR_UNORDERED);
    return mcr_answer(command, 1);
}

bool mcr_run_indexed(struct mcr_context *context, struct mcr_command *command)
{
    enum mcr_order order = order_of(context, command);
    return order == MCR_UNORDERED ? mcr_decline(command, MCR_NOT_FOUND)
                                  : mcr_answer(command, order);
}
