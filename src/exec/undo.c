/*
 * Steps hold the ids of their names. Those stay right, because the names of a removed counter are
 * kept in use until the request ends. The journal needs no steps: its frame is cut back.
 */
#include "exec/undo.h"

#include "exec/context.h"
#include "store/naming.h"
#include "store/pool.h"

enum {
    KEPT_CAPACITY = 65536,
    /* A write is reserved for as if it replaced a whole leaf, which has room for 256 steps. */
    STEPS_PER_RESERVED_WRITE = 32
};

enum action {
    DROP_COUNTER,
    RESET_COUNTER,
    RESTORE_COUNTER, /* one that was removed */
    RESET_DEADLINE,
    RESET_ORDER,
    RESET_FLAGS
};

/* In the buffer, the levels of its key come before it. */
struct step {
    enum action action;
    uint64_t shape;
    struct mcr_amount value; /* a time, an order or the flags are its whole part */
};

#define STEP_SIZE_MAX (sizeof(struct step) + MCR_STORAGE_LEVELS_MAX * sizeof(mcr_level_t))

void mcr_undo_add_growth(const struct mcr_undo *undo, struct mcr_growth *growth)
{
    size_t writes = 2 + undo->step_count / STEPS_PER_RESERVED_WRITE;
    growth->counters += writes;
    growth->deadlines += writes;
}

static bool lack_memory(struct mcr_context *context)
{
    context->undo.failure = MCR_UNDO_LACKS_MEMORY;
    mcr_stats_count_shortage(context->stats, MCR_NO_MEMORY, mcr_pool_shortage());
    return false;
}

/* Makes sure of the memory for one more step, and for taking all of them. */
static bool make_room(struct mcr_context *context)
{
    struct mcr_undo *undo = &context->undo;
    if (undo->step_count == MCR_UNDO_STEPS_MAX && !undo->failure)
        undo->failure = MCR_UNDO_IS_TOO_LONG;
    if (undo->failure)
        return false;
    if (undo->step_count % STEPS_PER_RESERVED_WRITE == 0) {
        struct mcr_growth growth = context->reserved;
        mcr_undo_add_growth(undo, &growth);
        if (!mcr_store_reserve(context->store, growth))
            return lack_memory(context);
    }
    return mcr_buffer_reserve(&undo->steps, STEP_SIZE_MAX) || lack_memory(context);
}

static void push(struct mcr_undo *undo, enum action action, struct mcr_key key,
                 struct mcr_amount value)
{
    struct step step = {action, mcr_key_shape(key), value};
    mcr_level_t *levels = (void *)mcr_buffer_end(&undo->steps);
    for (unsigned level = 0; level < key.depth; level++)
        levels[level] = key.levels[level];
    mcr_buffer_extend_to(&undo->steps, mempcpy(levels + key.depth, &step, sizeof step));
    undo->step_count++;
}

/* Reads the step that ends at `*end`, and moves that to its start. */
static struct step read_step(const struct mcr_undo *undo, size_t *end, struct mcr_key *key)
{
    struct step step;
    *end -= sizeof step;
    memcpy(&step, undo->steps.data + *end, sizeof step);
    *key = mcr_key_of_shape(NULL, step.shape);
    *end -= key->depth * sizeof *key->levels;
    key->levels = (const void *)(undo->steps.data + *end);
    return step;
}

/* A walk over the counters that a removal is about to take. */
struct removal {
    struct mcr_context *context;
    uint64_t left;
    struct mcr_entry previous; /* the deadlines above this counter have been recorded */
};

static bool record_unless_zero(struct mcr_context *context, enum action action, struct mcr_key key,
                               int64_t number)
{
    if (number && !make_room(context))
        return false;
    if (number)
        push(&context->undo, action, key, mcr_whole(number));
    return true;
}

/* The deadlines and marks at and above a counter come first, so that they are restored after it. */
static bool record_counter(struct removal *removal, struct mcr_key key, struct mcr_amount value)
{
    struct mcr_context *context = removal->context;
    for (unsigned depth = mcr_key_shared(removal->previous.key, key); depth < key.depth; depth++) {
        struct mcr_key above = mcr_key_prefix(key, depth + 1);
        if (!record_unless_zero(context, RESET_DEADLINE, above,
                                mcr_store_deadline(context->store, above)) ||
            !record_unless_zero(context, RESET_ORDER, above,
                                mcr_store_order(context->store, above)))
            return false;
    }
    if (!make_room(context))
        return false;
    push(&context->undo, RESTORE_COUNTER, key, value);
    mcr_store_hold_names(context->store, key, true);
    return true;
}

static bool record_rows(void *argument, const struct mcr_rows *rows)
{
    struct removal *removal = argument;
    for (unsigned i = 0; i < rows->count && removal->left > 0; i++, removal->left--) {
        struct mcr_entry row;
        row.key = mcr_rows_get(rows, i, row.levels, &row.value);
        if (!record_counter(removal, row.key, mcr_rows_stored(rows, i)))
            return false;
        removal->previous = row;
        removal->previous.key.levels = removal->previous.levels;
    }
    return removal->left > 0;
}

/* After a failure, the steps so far restore what is still there, which does no harm. */
static bool record_removal(struct mcr_context *context, struct mcr_pattern pattern, uint64_t limit)
{
    struct removal removal = {.context = context, .left = limit};
    mcr_store_scan(context->store, pattern, MCR_NO_KEY, record_rows, &removal);
    return !context->undo.failure;
}

uint64_t mcr_undo_make_change(struct mcr_context *context, struct mcr_change change,
                              struct mcr_cursor *cursor)
{
    struct mcr_undo *undo = &context->undo;
    struct mcr_store *store = context->store;
    struct mcr_key key = mcr_pattern_key(change.keys);
    bool removes = change.kind == MCR_CHANGE_REMOVE;
    if (!make_room(context) || (removes && !record_removal(context, change.keys, change.number)))
        return 0;
    if (!undo->journal_mark)
        undo->journal_mark = mcr_journal_mark(context->journal);

    if (change.kind == MCR_CHANGE_DEADLINE)
        push(undo, RESET_DEADLINE, key, mcr_whole(mcr_store_deadline(store, key)));
    if (change.kind == MCR_CHANGE_ORDER)
        push(undo, RESET_ORDER, key, mcr_whole(mcr_store_order(store, key)));
    if (change.kind == MCR_CHANGE_FLAGS)
        push(undo, RESET_FLAGS, key, mcr_whole((int64_t)mcr_store_flags(store)));
    struct mcr_amount old;
    bool sets = change.kind == MCR_CHANGE_SET || change.kind == MCR_CHANGE_CREATE;
    bool creates = sets && mcr_store_read_stored(store, cursor, &old) == MCR_MISSING;
    mcr_context_change(context, &change, cursor);
    /* Only now do the names of a new counter have their ids. */
    if (sets)
        push(undo, creates ? DROP_COUNTER : RESET_COUNTER, key, old);
    return change.number;
}

bool mcr_undo_hide(struct mcr_context *context, struct mcr_key key)
{
    context->undo.hides_keys = true;
    return record_removal(context, mcr_key_pattern(key), MCR_NO_LIMIT) &&
           mcr_store_remove(context->store, mcr_key_pattern(key), MCR_NO_LIMIT) > 0;
}

void mcr_undo_begin(struct mcr_context *context)
{
    context->undo.is_recording = true;
    mcr_journal_hold(context->journal, true);
}

static void take_step(struct mcr_store *store, struct step step, struct mcr_key key)
{
    struct mcr_cursor cursor = {.key = key};
    int64_t value;
    switch (step.action) {
    case DROP_COUNTER:
        mcr_store_remove_counter(store, &cursor);
        break;
    case RESET_COUNTER:
    case RESTORE_COUNTER:
        mcr_store_read(store, &cursor, &value);
        mcr_store_write_amount(store, &cursor, step.value);
        break;
    case RESET_DEADLINE:
        mcr_store_set_deadline(store, key, step.value.whole);
        break;
    case RESET_ORDER:
        mcr_store_set_order(store, key, (enum mcr_order)step.value.whole);
        if (step.value.whole == MCR_SORTED_SET)
            mcr_store_finish_index(store, key);
        break;
    case RESET_FLAGS:
        mcr_store_set_flags(store, (uint64_t)step.value.whole);
        break;
    }
}

/* Goes through the steps, the last first, and leaves none. */
static void unwind(struct mcr_context *context, bool takes_them)
{
    struct mcr_undo *undo = &context->undo;
    while (undo->steps.length > 0) {
        struct mcr_key key;
        struct step step = read_step(undo, &undo->steps.length, &key);
        if (takes_them)
            take_step(context->store, step, key);
        if (step.action == RESTORE_COUNTER)
            mcr_store_hold_names(context->store, key, false);
    }
    undo->step_count = 0;
}

void mcr_undo_roll_back(struct mcr_context *context)
{
    unwind(context, true);
    if (context->undo.journal_mark)
        mcr_journal_rewind(context->journal, context->undo.journal_mark);
}

static void end(struct mcr_context *context)
{
    struct mcr_undo *undo = &context->undo;
    unwind(context, undo->hides_keys);
    if (undo->steps.capacity > KEPT_CAPACITY)
        mcr_buffer_free(&undo->steps);
    *undo = (struct mcr_undo){.steps = undo->steps};
}

void mcr_undo_end_recording(struct mcr_context *context)
{
    context->undo.is_recording = false;
    mcr_journal_hold(context->journal, false);
    if (!context->undo.hides_keys)
        end(context);
}

void mcr_undo_end_hiding(struct mcr_context *context)
{
    if (context->undo.hides_keys)
        end(context);
}
