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

/* Whether the rest of the request, and its reply, can do with a removal still pending. */
static bool may_leave_pending(const struct mcr_context *context)
{
    struct mcr_request request = context->request;
    if (context->pace.is_procedure)
        return false;
    const struct mcr_command *last = &request.commands[request.count - 1];
    if (context->pace.mode == MCR_PACE_IN_CHILD)
        return context->command == last;
    return context->pace.mode == MCR_PACE_BOUNDED && context->command + 1 == last &&
           last->op == MCR_OP_FLUSH && !context->first_flush;
}

uint64_t mcr_write_removal(struct mcr_context *context, struct mcr_pattern pattern, uint64_t limit)
{
    struct mcr_change change =
        begin_removal(context, pattern, limit, mcr_context_is_handed_off(context));
    if (change.is_exact)
        return change.number;
    if (mcr_context_hand_off(context))
        return 0;
    uint64_t total;
    if (may_leave_pending(context) &&
        mcr_store_count_removal(context->store, &total, &context->unremoved))
        return total;
    return mcr_store_finish_removals(context->store);
}

void mcr_write_key_removal(struct mcr_context *context, struct mcr_key key)
{
    if (!begin_removal(context, mcr_key_pattern(key), MCR_NO_LIMIT, false).is_exact)
        mcr_store_finish_removals(context->store);
}
