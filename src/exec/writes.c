#include "exec/writes.h"

void mcr_write_deadline(struct mcr_context *context, struct mcr_key key, int64_t time)
{
    struct mcr_change change = {
        .kind = MCR_CHANGE_DEADLINE, .keys = mcr_key_pattern(key), .number = (uint64_t)time};
    mcr_change_apply(context->store, &change, NULL);
    mcr_journal_add(context->journal, change);
    context->deadlines_set++;
}

static struct mcr_change begin_removal(struct mcr_context *context, struct mcr_pattern pattern,
                                       uint64_t limit, bool is_deferred)
{
    struct mcr_change change = {
        .kind = MCR_CHANGE_REMOVE, .keys = pattern, .number = limit, .is_deferred = is_deferred};
    mcr_change_apply(context->store, &change, NULL);
    if (change.number > 0)
        mcr_journal_add(context->journal, change);
    return change;
}

uint64_t mcr_write_removal(struct mcr_context *context, struct mcr_pattern pattern, uint64_t limit)
{
    struct mcr_change change =
        begin_removal(context, pattern, limit, mcr_context_is_handed_off(context));
    if (change.is_exact)
        return change.number;
    return mcr_context_hand_off(context) ? 0 : mcr_store_finish_removals(context->store);
}

void mcr_write_key_removal(struct mcr_context *context, struct mcr_key key)
{
    if (!begin_removal(context, mcr_key_pattern(key), MCR_NO_LIMIT, false).is_exact)
        mcr_store_finish_removals(context->store);
}
