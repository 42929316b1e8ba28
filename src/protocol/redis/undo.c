#include "protocol/redis/undo.h"

#include "exec/writes.h"
#include "protocol/redis/key.h"

#define STEPS_SIZE_MAX ((size_t)32 << 20)

/*
 * A step is its names' texts, a word for each level, and then this. A name's word is its length,
 * since its id may be another by the time of the step.
 */
struct step {
    enum mcr_change_kind kind;
    uint64_t shape;
    struct mcr_amount number;
};

void mcr_undo_begin(struct mcr_undo *undo, const struct mcr_growth *transaction)
{
    size_t promised = mcr_journal_hold(undo->context->journal);
    if (transaction) {
        undo->growth = *transaction;
        undo->transaction_bytes = promised;
    }
}

void mcr_undo_end(struct mcr_undo *undo)
{
    const uint64_t *words = (const void *)undo->held.data;
    for (size_t at = 0; at < undo->held.length / sizeof *words;) {
        struct mcr_key key = mcr_key_of_shape(&words[at + 1], words[at]);
        mcr_store_hold_names(undo->context->store, key, false);
        at += 1 + key.depth;
    }
    mcr_buffer_free(&undo->held);
    mcr_journal_release(undo->context->journal, undo->transaction_bytes);
}

/* Without spellings, the key must be stored. */
static bool add_step(struct mcr_undo *undo, enum mcr_change_kind kind, struct mcr_key key,
                     const struct mcr_name *spellings, struct mcr_amount number)
{
    struct step step = {kind, mcr_key_shape(key), number};
    uint64_t words[MCR_STORAGE_LEVELS_MAX];
    undo->journal_bytes += mcr_change_size_max(key.depth + 1);
    for (unsigned level = 0; level < key.depth; level++) {
        words[level] = key.levels[level];
        if (!mcr_set_has(key.names, level))
            continue;
        struct mcr_name name =
            spellings ? spellings[level] : mcr_store_name(undo->context->store, words[level]);
        words[level] = name.length;
        undo->growth.names++;
        undo->growth.longest_name = MAX(undo->growth.longest_name, name.length);
        undo->journal_bytes += name.length + MCR_TEXT_OVERHEAD;
        if (!mcr_buffer_append(&undo->steps, name.text, name.length))
            return false;
    }
    undo->step_count++;
    undo->growth.depth = MAX(undo->growth.depth, key.depth);
    if (kind == MCR_CHANGE_SET)
        undo->growth.counters++;
    if (kind == MCR_CHANGE_DEADLINE)
        undo->growth.deadlines++;
    return mcr_buffer_append(&undo->steps, words, key.depth * sizeof *words) &&
           mcr_buffer_append(&undo->steps, &step, sizeof step);
}

/* Keeps the steps from `from` on if all are recorded, and there is room for them and one change. */
static bool end_record(struct mcr_undo *undo, size_t from, bool is_recorded)
{
    struct mcr_context *context = undo->context;
    struct mcr_growth growth = undo->growth;
    growth.counters++;
    growth.deadlines++;
    /* The change is on the key of the last step, or above it, so it is no larger than all steps. */
    size_t bytes = 2 * undo->journal_bytes + undo->transaction_bytes;
    struct mcr_error error;
    if (!is_recorded || undo->steps.length > STEPS_SIZE_MAX ||
        !mcr_store_reserve(context->store, growth)) {
        undo->has_failed = true;
        if (!undo->is_late())
            mcr_stats_count_shortage(context->stats, MCR_NO_MEMORY, "out of memory for a script");
    } else if (!mcr_journal_reserve(context->journal, bytes, &error)) {
        undo->has_failed = true;
        mcr_stats_count_shortage(context->stats, MCR_NO_JOURNAL, error.text);
    }
    if (undo->has_failed)
        undo->steps.length = from;
    return !undo->has_failed;
}

bool mcr_undo_record_write(struct mcr_undo *undo, struct mcr_cursor *cursor)
{
    size_t from = undo->steps.length;
    struct mcr_amount old;
    if (undo->has_failed)
        return false;
    bool exists = mcr_store_read_amount(undo->context->store, cursor, &old) == MCR_COUNTER;
    return end_record(undo, from,
                      add_step(undo, exists ? MCR_CHANGE_SET : MCR_CHANGE_REMOVE, cursor->key,
                               cursor->spellings, old));
}

bool mcr_undo_record_deadline(struct mcr_undo *undo, struct mcr_key key)
{
    size_t from = undo->steps.length;
    if (undo->has_failed)
        return false;
    int64_t old = mcr_store_deadline(undo->context->store, key);
    return end_record(undo, from, add_step(undo, MCR_CHANGE_DEADLINE, key, NULL, mcr_whole(old)));
}

static bool hold_names(struct mcr_undo *undo, struct mcr_key key)
{
    uint64_t words[1 + MCR_STORAGE_LEVELS_MAX] = {mcr_key_shape(key)};
    memcpy(&words[1], key.levels, key.depth * sizeof *words);
    if (!mcr_buffer_append(&undo->held, words, (1 + key.depth) * sizeof *words))
        return false;
    mcr_store_hold_names(undo->context->store, key, true);
    return true;
}

/* Records a counter, after the deadlines at and above it that are deeper than `recorded` levels. */
static bool add_counter(struct mcr_undo *undo, const struct mcr_entry *counter,
                        struct mcr_amount value, unsigned recorded)
{
    for (unsigned depth = recorded + 1; depth <= counter->key.depth; depth++) {
        struct mcr_key above = mcr_key_prefix(counter->key, depth);
        int64_t deadline = mcr_store_deadline(undo->context->store, above);
        if (deadline && !add_step(undo, MCR_CHANGE_DEADLINE, above, NULL, mcr_whole(deadline)))
            return false;
    }
    return add_step(undo, MCR_CHANGE_SET, counter->key, NULL, value) &&
           hold_names(undo, counter->key);
}

struct removal {
    struct mcr_undo *undo;
    struct mcr_entry previous; /* the deadlines above this counter have been recorded */
};

static bool add_rows(void *context, const struct mcr_rows *rows)
{
    struct removal *removal = context;
    for (unsigned i = 0; i < rows->count; i++) {
        struct mcr_entry row;
        row.key = mcr_rows_get(rows, i, row.levels, &row.value);
        if (!add_counter(removal->undo, &row, mcr_rows_amount(rows, i),
                         mcr_key_shared(removal->previous.key, row.key)))
            return false;
        removal->previous = row;
        removal->previous.key.levels = removal->previous.levels;
    }
    return !removal->undo->is_late();
}

bool mcr_undo_record_removal(struct mcr_undo *undo, struct mcr_key key)
{
    size_t from = undo->steps.length;
    struct removal removal = {.undo = undo};
    if (undo->has_failed)
        return false;
    return end_record(
        undo, from,
        mcr_store_scan(undo->context->store, mcr_key_pattern(key), MCR_NO_KEY, add_rows, &removal));
}

/* Takes the last step off. Its key's spellings stay where they were in the buffer. */
static struct step pop_step(struct mcr_buffer *steps, struct mcr_redis_place *place)
{
    struct step step;
    steps->length -= sizeof step;
    memcpy(&step, mcr_buffer_end(steps), sizeof step);
    struct mcr_key key = mcr_key_of_shape(place->levels, step.shape);
    steps->length -= key.depth * sizeof *place->levels;
    memcpy(place->levels, mcr_buffer_end(steps), key.depth * sizeof *place->levels);
    for (unsigned level = key.depth; level-- > 0;) {
        if (mcr_set_has(key.names, level)) {
            steps->length -= place->levels[level];
            place->spellings[level] =
                (struct mcr_name){mcr_buffer_end(steps), place->levels[level]};
            place->levels[level] = MCR_NO_NAME;
        }
    }
    place->cursor = (struct mcr_cursor){.key = key, .spellings = place->spellings};
    return step;
}

void mcr_undo_roll_back(struct mcr_undo *undo)
{
    struct mcr_context *context = undo->context;
    while (undo->steps.length > 0) {
        struct mcr_redis_place place;
        struct step step = pop_step(&undo->steps, &place);
        int64_t value;
        enum mcr_presence presence = mcr_store_read(context->store, &place.cursor, &value);
        bool exists = presence == MCR_COUNTER || presence == MCR_BRANCH;
        if (step.kind == MCR_CHANGE_SET)
            mcr_write_amount(context, &place.cursor, step.number);
        else if (step.kind == MCR_CHANGE_DEADLINE && exists)
            mcr_write_deadline(context, place.cursor.key, step.number.whole);
        else if (exists)
            mcr_write_key_removal(context, &place.cursor);
    }
}
