#include "protocol/native/reply.h"

#include "exec/stats.h"
#include "protocol/output.h"
#include "store/spelling.h"

enum {
    NUMBER_MAX = MCR_AMOUNT_TEXT_MAX + 1,                                     /* with a separator */
    PAIR_MAX = MCR_STAT_NAME_MAX + (MCR_STORAGE_LEVELS_MAX + 1) * NUMBER_MAX, /* beside its names */
};

static const char *const letters[] = {
    [MCR_NOT_FOUND] = "N",        [MCR_WRONG_KIND] = "I", [MCR_OVERFLOW] = "O",
    [MCR_GUARD_FAILED] = "F",     [MCR_SKIPPED] = "S",    [MCR_TOO_BIG] = "B",
    [MCR_INTERNAL_ERROR] = "EIN",
};

/* Leaves room for a value after it. */
MCR_INLINE bool put_key(struct mcr_buffer *output, struct mcr_key key)
{
    struct mcr_name spellings[MCR_NAMED_LEVELS_MAX];
    size_t room = PAIR_MAX;
    for (mcr_level_set_t left = key.names; left;) {
        unsigned level = mcr_set_pop(&left);
        spellings[level] = mcr_pair_name(key.levels[level]);
        room += 4 * spellings[level].length;
    }
    if (!mcr_buffer_reserve(output, room))
        return false;
    mcr_buffer_extend_to(output, mcr_spell_levels(mcr_buffer_end(output), key, spellings));
    return true;
}

/* Ends with a comma, which the caller replaces. */
static bool put_pairs(struct mcr_buffer *output, const struct mcr_command *command)
{
    const uint64_t *word = command->pairs;
    for (unsigned pair = 0; pair < command->pair_count; pair++) {
        struct mcr_amount value;
        if (command->status == MCR_ANSWER_STATS) {
            if (!mcr_buffer_reserve(output, PAIR_MAX) ||
                !mcr_put_text(output, mcr_stat_specs[pair].name))
                return false;
            value = mcr_whole((int64_t)*word++);
        } else {
            struct mcr_pair next = mcr_pair_next(&word);
            if (!put_key(output, next.key))
                return false;
            value = next.value;
        }
        char *to = mcr_buffer_end(output);
        *to++ = '=';
        to = mcr_amount_write(to, value);
        *to++ = ',';
        mcr_buffer_extend_to(output, to);
    }
    return true;
}

MCR_INLINE char *write_short(char *to, const struct mcr_command *command)
{
    if (MCR_LIKELY(command->status == MCR_ANSWER_VALUE))
        return mcr_decimal_write_signed(to, command->answer);
    if (command->status == MCR_ANSWER_DECIMAL)
        return mcr_amount_write(to, mcr_command_answer(command));
    if (command->status == MCR_ANSWER_UNSIGNED)
        return mcr_decimal_write(to, (uint64_t)command->answer);
    if (command->status == MCR_ANSWER_MILLISECONDS)
        return mcr_decimal_write(to, howmany((uint64_t)command->answer, 1000));
    return stpcpy(to, letters[command->status]);
}

static bool has_pairs(const struct mcr_command *command)
{
    return command->status == MCR_ANSWER_KEYS || command->status == MCR_ANSWER_STATS;
}

bool mcr_native_put_fields(struct mcr_buffer *output, struct mcr_request request,
                           bool final_semicolon)
{
    const struct mcr_command *command = request.commands;
    const struct mcr_command *end = command + request.count;
    while (command < end) {
        if (!mcr_buffer_reserve(output, (size_t)(end - command) * NUMBER_MAX))
            return false;
        char *to = mcr_buffer_end(output);
        for (; command < end && !has_pairs(command); command++) {
            to = write_short(to, command);
            *to++ = ';';
        }
        mcr_buffer_extend_to(output, to);
        if (command < end && !put_pairs(output, command++))
            return false;
        output->data[output->length - 1] = ';';
    }
    output->length -= !final_semicolon;
    return true;
}

bool mcr_native_put_error(struct mcr_buffer *output, const char *code, size_t number)
{
    return mcr_put_text(output, code) && mcr_put_text(output, " ") &&
           mcr_put_number(output, (int64_t)number);
}
