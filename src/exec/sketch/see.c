/* Adding a member to a sketch, or a whole word of another. */
#include "exec/sketch/sketch.h"
#include "exec/writes.h"

void mcr_sketch_aim(struct mcr_batch *batch, struct mcr_command *see, struct mcr_sketch_word word)
{
    struct mcr_key *key = &see->cursor.key;
    /* A member never gives a word of zeros, so that marks the command as impossible. */
    see->number = 0;
    if (key->depth + MCR_SKETCH_LEVELS > MCR_STORAGE_LEVELS_MAX ||
        key->depth >= MCR_NAMED_LEVELS_MAX)
        return;
    see->number = (int64_t)word.registers;
    see->owner_depth = (uint8_t)key->depth;
    see->cursor.spellings = mcr_batch_spelling(batch, key->levels);
    *mcr_batch_spelling(batch, batch->levels_end) = MCR_SKETCH_MARK;
    *batch->levels_end++ = MCR_NO_NAME;
    *batch->levels_end++ = word.index;
    key->names |= mcr_set_of(key->depth);
    key->depth += MCR_SKETCH_LEVELS;
}

/* Whether the key of a missing word leads through a sketch, or through nothing. */
static bool may_hold_sketch(struct mcr_store *store, const struct mcr_cursor *cursor)
{
    if (mcr_store_is_beside_sibling(cursor))
        return true;
    struct mcr_key word = cursor->key;
    int64_t value;
    struct mcr_cursor mark = {.key = mcr_key_prefix(word, word.depth - 1)};
    struct mcr_cursor owner = {.key = mcr_key_prefix(word, word.depth - MCR_SKETCH_LEVELS)};
    return mcr_store_read(store, &mark, &value) == MCR_BRANCH ||
           mcr_store_read(store, &owner, &value) == MCR_MISSING;
}

/* Merges the command's number into the word at its key, which has just been read as `*word`. */
static bool raise_word(struct mcr_context *context, struct mcr_command *command, int64_t *word)
{
    int64_t old = *word;
    mcr_registers_merge((uint64_t *)word, (const uint64_t *)&command->number, 1);
    bool changes = *word != old || command->cursor.presence == MCR_MISSING;
    if (changes)
        mcr_write_counter(context, &command->cursor, *word);
    return changes;
}

bool mcr_run_see(struct mcr_context *context, struct mcr_command *command)
{
    if (command->number == 0)
        return mcr_decline(command, MCR_WRONG_KIND);
    int64_t word;
    enum mcr_presence presence = mcr_store_read(context->store, &command->cursor, &word);
    if (presence != MCR_COUNTER &&
        (presence != MCR_MISSING || !may_hold_sketch(context->store, &command->cursor)))
        return mcr_decline(command, MCR_WRONG_KIND);
    if (sizeof(mcr_int_t) < sizeof(uint64_t))
        return mcr_decline(command, MCR_OVERFLOW);
    return mcr_answer(command, raise_word(context, command, &word));
}

/* This is how dumps and resharding write a sketch. */
bool mcr_run_set_word(struct mcr_context *context, struct mcr_command *command)
{
    int64_t word;
    enum mcr_presence presence = mcr_store_read(context->store, &command->cursor, &word);
    if ((presence != MCR_COUNTER && presence != MCR_MISSING) ||
        !mcr_registers_are_sound((uint64_t)command->number))
        return mcr_decline(command, MCR_WRONG_KIND);
    if (sizeof(mcr_int_t) < sizeof(uint64_t))
        return mcr_decline(command, MCR_OVERFLOW);
    raise_word(context, command, &word);
    return mcr_answer(command, word);
}
