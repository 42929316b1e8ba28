/*
 * Taking a request's changes back. A native request never needs that, since it is admitted whole.
 * A script does, and so does a transaction with a command that can fail late. A replica also uses
 * it to put back the expired keys that it has hidden from a read.
 */
#ifndef MCR_EXEC_UNDO_H
#define MCR_EXEC_UNDO_H

#include "base/buffer.h"
#include "store/change.h"

/* How many counters and deadlines a request may have to restore. */
#define MCR_UNDO_STEPS_MAX 2000000

enum mcr_undo_failure {
    MCR_UNDO_IS_SOUND,
    MCR_UNDO_LACKS_MEMORY, /* which is logged */
    MCR_UNDO_IS_TOO_LONG
};

/* All zeros has nothing to take back. */
struct mcr_undo {
    bool is_recording;             /* the request's writes */
    bool hides_keys;               /* in a replica, where nothing writes */
    enum mcr_undo_failure failure; /* after one, nothing more is changed */
    struct mcr_buffer steps;
    size_t step_count;
    size_t journal_mark; /* where its changes start in the journal's frame; 0 if it has none */
};

struct mcr_context;

/* Records all writes from here on, and keeps them in one frame of the journal. */
void mcr_undo_begin(struct mcr_context *context);

/* Restores the store and the journal. */
void mcr_undo_roll_back(struct mcr_context *context);

/* Keeps the writes so far, and records no more. */
void mcr_undo_end_recording(struct mcr_context *context);

/* Puts the hidden keys back. */
void mcr_undo_end_hiding(struct mcr_context *context);

/* Adds the memory that restoring would take. */
void mcr_undo_add_growth(const struct mcr_undo *undo, struct mcr_growth *growth);

/*
 * Applies and journals a change of a recording request, unless there is a failure by then. Returns
 * its number as applying leaves it.
 */
uint64_t mcr_undo_make_change(struct mcr_context *context, struct mcr_change change,
                              struct mcr_cursor *cursor);

/* Removes a counter or a branch until the request ends. False on a failure. */
MCR_CHECKED bool mcr_undo_hide(struct mcr_context *context, struct mcr_key key);

#endif
