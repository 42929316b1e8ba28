#include "exec/writes.h"

void mcr_write_flags(struct mcr_context *context, uint64_t flags)
{
    struct mcr_change change = {.kind = MCR_CHANGE_FLAGS, .number = flags};
    mcr_change_apply(context->store, &change, NULL);
    mcr_journal_add(context->journal, change);
}

void mcr_write_deadline(struct mcr_context *context, struct mcr_key key, int64_t time)
{
    struct mcr_change change = {
        .kind = MCR_CHANGE_DEADLINE, .keys = mcr_key_pattern(key), .number = (uint64_t)time};
    mcr_change_apply(context->store, &change, NULL);
    mcr_journal_add(context->journal, change);
    context->deadlines_set++;
}

/*
 * A child that carries on from a hand-off must remove just what the daemon removes, and when, or
 * the two would give new names different places. Neither does more than it must.
 */
static bool defers_removals(const struct mcr_context *context)
{
    return context->run.has_left_removal || mcr_context_is_handed_off(context) ||
           context->run.mode == MCR_RUN_IN_CHILD;
}

bool mcr_write_removal(struct mcr_context *context, struct mcr_pattern pattern,
                       struct mcr_cursor *cursor, uint64_t limit, uint64_t *removed)
{
    struct mcr_change change = {.kind = MCR_CHANGE_REMOVE,
                                .keys = pattern,
                                .number = limit,
                                .is_deferred = defers_removals(context)};
    mcr_change_apply(context->store, &change, cursor);
    if (change.number > 0)
        mcr_journal_add(context->journal, change);
    if (change.is_exact)
        *removed = change.number;
    else
        context->run.has_left_removal = true;
    return change.is_exact;
}

void mcr_write_key_removal(struct mcr_context *context, struct mcr_cursor *cursor)
{
    struct mcr_pattern pattern = mcr_key_pattern(cursor->key);
    uint64_t removed;
    mcr_write_removal(context, pattern, cursor, MCR_NO_LIMIT, &removed);
    /* The caller may go on to write at or beside the key. */
    if (context->run.has_left_removal)
        mcr_store_purge(context->store, pattern, MCR_USE_KEY, &MCR_FULL_EFFORT);
}
