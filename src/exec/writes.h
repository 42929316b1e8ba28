/* How a request changes the store. Each change is applied and journalled in one step. */
#ifndef MCR_EXEC_WRITES_H
#define MCR_EXEC_WRITES_H

#include "exec/context.h"
#include "store/in_place.h"

MCR_INLINE void mcr_write(struct mcr_context *context, struct mcr_change *change,
                          struct mcr_cursor *cursor)
{
    if (MCR_LIKELY(!context->undo.is_recording))
        mcr_context_change(context, change, cursor);
    else
        change->number = mcr_undo_make_change(context, *change, cursor);
}

/* The cursor has just been read as missing or as a counter. If it has names, it has spellings. */
MCR_INLINE void mcr_write_amount(struct mcr_context *context, struct mcr_cursor *cursor,
                                 struct mcr_amount value)
{
    struct mcr_change change = {.kind = MCR_CHANGE_SET,
                                .keys = mcr_key_pattern(cursor->key),
                                .number = mcr_zigzag(value.whole),
                                .fraction = value.fraction};
    if (cursor->key.names && cursor->presence == MCR_MISSING) {
        change.kind = MCR_CHANGE_CREATE;
        change.keys.bounds = cursor->spellings;
    }
    mcr_write(context, &change, cursor);
}

MCR_INLINE void mcr_write_counter(struct mcr_context *context, struct mcr_cursor *cursor,
                                  int64_t value)
{
    mcr_write_amount(context, cursor, mcr_whole(value));
}

/* Adds to a counter, if that is the commonest write. On false, nothing has changed. */
MCR_CHECKED MCR_INLINE bool mcr_add_in_place(struct mcr_context *context, struct mcr_cursor *cursor,
                                             int64_t amount, int64_t *sum)
{
    int64_t old;
    if (context->undo.is_recording || !mcr_store_read_in_place(context->store, cursor, &old) ||
        __builtin_add_overflow(old, amount, sum) || !mcr_fits_counter(*sum) ||
        !mcr_store_write_in_place(cursor, old, *sum))
        return false;
    mcr_journal_add(context->journal, (struct mcr_change){.kind = MCR_CHANGE_SET,
                                                          .keys = mcr_key_pattern(cursor->key),
                                                          .number = mcr_zigzag(*sum)});
    return true;
}

/* Replaces all of the store's flags. The journal needs room for a change with no key. */
void mcr_write_flags(struct mcr_context *context, uint64_t flags);

/* The key is a branch, with its ids resolved. */
void mcr_write_order(struct mcr_context *context, struct mcr_key key, enum mcr_order order);

/* The key is a counter or a branch, with its ids resolved. A time of 0 removes its deadline. */
void mcr_write_deadline(struct mcr_context *context, struct mcr_key key, int64_t time);

/* Removes the first `limit` matches, and says how many went. The cursor has the low levels. */
uint64_t mcr_write_removal(struct mcr_context *context, struct mcr_pattern pattern,
                           struct mcr_cursor *cursor, uint64_t limit);

/* Removes a counter or a whole branch, which is quick. The cursor's ids are resolved. */
void mcr_write_key_removal(struct mcr_context *context, struct mcr_cursor *cursor);

#endif
