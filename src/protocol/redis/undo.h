/*
 * Taking back the writes of a script that cannot go on. Nothing else is ever rolled back, since all
 * other requests are admitted whole. The way back is a run of ordinary changes in the same request,
 * so the journal and replicas need to know nothing of it.
 */
#ifndef MCR_PROTOCOL_REDIS_UNDO_H
#define MCR_PROTOCOL_REDIS_UNDO_H

#include "base/buffer.h"
#include "exec/context.h"

struct mcr_undo {
    struct mcr_context *context;
    bool (*is_late)(void); /* whether the script's time is up */
    struct mcr_buffer steps;
    struct mcr_buffer held; /* the removed keys, whose names keep their ids: a shape, then levels */
    struct mcr_growth growth; /* what the steps may write, and the rest of a transaction */
    size_t journal_bytes;     /* for the steps */
    size_t transaction_bytes; /* of the journal too */
    size_t step_count;
    bool has_failed; /* nothing more may be changed */
};

/* Starts with `context`, `is_late` and empty `steps` set. `transaction` is NULL outside one. */
void mcr_undo_begin(struct mcr_undo *undo, const struct mcr_growth *transaction);
void mcr_undo_end(struct mcr_undo *undo);

/*
 * Each comes before a change. It records the way back, and reserves memory and journal space for
 * it. On false the change must not be made: there is no room, which is logged, or the script is
 * late.
 */
MCR_CHECKED bool mcr_undo_record_write(struct mcr_undo *undo, struct mcr_cursor *cursor);
MCR_CHECKED bool mcr_undo_record_deadline(struct mcr_undo *undo, struct mcr_key key);
MCR_CHECKED bool mcr_undo_record_removal(struct mcr_undo *undo, struct mcr_key key);

/* Takes all the steps, the last first. */
void mcr_undo_roll_back(struct mcr_undo *undo);

#endif
