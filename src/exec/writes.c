#include "exec/writes.h"

void mcr_write_flags(struct mcr_context *context, uint64_t flags)
{
    struct mcr_change change = {.kind = MCR_CHANGE_FLAGS, .number = flags};
    mcr_write(context, &change, NULL);
}

void mcr_write_order(struct mcr_context *context, struct mcr_key key, enum mcr_order order)
{
    struct mcr_change change = {
        .kind = MCR_CHANGE_ORDER, .keys = mcr_key_pattern(key), .number = order};
    mcr_write(context, &change, NULL);
}

void mcr_write_deadline(struct mcr_context *context, struct mcr_key key, int64_t time)
{
    struct mcr_change change = {
        .kind = MCR_CHANGE_DEADLINE, .keys = mcr_key_pattern(key), .number = (uint64_t)time};
    mcr_write(context, &change, NULL);
    context->deadlines_set++;
}

uint64_t mcr_write_removal(struct mcr_context *context, struct mcr_pattern pattern,
                           struct mcr_cursor *cursor, uint64_t limit)
{
    struct mcr_change change = {.kind = MCR_CHANGE_REMOVE, .keys = pattern, .number = limit};
    mcr_write(context, &change, cursor);
    return change.number;
}

void mcr_write_key_removal(struct mcr_context *context, struct mcr_cursor *cursor)
{
    mcr_write_removal(context, mcr_key_pattern(cursor->key), cursor, MCR_NO_LIMIT);
}
