#include "protocol/redis/native_reply.h"

#include "exec/stats.h"
#include "protocol/native/reply.h"

static void put_number(struct mcr_redis_call *call, struct mcr_amount value)
{
    if (value.fraction)
        mcr_redis_put_amount(call, value);
    else
        mcr_redis_put_integer(call, value.whole);
}

/* Its levels as plain text, joined by dashes. */
static void put_key(struct mcr_redis_call *call, struct mcr_key key)
{
    char text[MCR_STORAGE_LEVELS_MAX * (MCR_NAME_SIZE_MAX + 1) + MCR_PADDING];
    char *to = text;
    for (unsigned level = 0; level < key.depth; level++) {
        if (level > 0)
            *to++ = '-';
        if (mcr_set_has(key.names, level)) {
            struct mcr_name name = mcr_pair_name(key.levels[level]);
            to = mempcpy(to, name.text, name.length);
        } else {
            to = mcr_decimal_write(to, key.levels[level]);
        }
    }
    mcr_redis_put_string(call, (struct mcr_text){text, (size_t)(to - text)});
}

static void put_pairs(struct mcr_redis_call *call, const struct mcr_command *command)
{
    const uint64_t *at = command->pairs;
    mcr_redis_put_array(call, 2 * (size_t)command->pair_count);
    for (unsigned i = 0; i < command->pair_count; i++) {
        if (command->status == MCR_ANSWER_STATS) {
            mcr_redis_put_text(call, mcr_stat_specs[i].name);
            mcr_redis_put_integer(call, (int64_t)at[i]);
        } else {
            struct mcr_pair pair = mcr_pair_next(&at);
            put_key(call, pair.key);
            put_number(call, pair.value);
        }
    }
}

/* A letter, or a number that no Redis integer holds, as the native port spells it. */
static void put_as_text(struct mcr_redis_call *call, struct mcr_command *command)
{
    size_t from = call->output->length;
    mcr_redis_check(call,
                    mcr_native_put_fields(call->output, (struct mcr_request){command, 1}, false));
    mcr_redis_wrap_string(call, from);
}

static void put_answer(struct mcr_redis_call *call, struct mcr_command *command)
{
    enum mcr_status status = command->status;
    if (status == MCR_ANSWER_VALUE || status == MCR_ANSWER_DECIMAL)
        put_number(call, mcr_command_answer(command));
    else if (status == MCR_ANSWER_UNSIGNED && command->answer >= 0)
        mcr_redis_put_integer(call, command->answer);
    else if (status == MCR_ANSWER_MILLISECONDS)
        mcr_redis_put_integer(call, howmany(command->answer, 1000));
    else if (status == MCR_ANSWER_KEYS || status == MCR_ANSWER_STATS)
        put_pairs(call, command);
    else if (status == MCR_NOT_FOUND)
        mcr_redis_put_null(call);
    else
        put_as_text(call, command);
}

void mcr_redis_put_answers(struct mcr_redis_call *call)
{
    mcr_redis_put_array(call, call->declared.count);
    for (size_t i = 0; i < call->declared.count; i++)
        put_answer(call, &call->declared.commands[i]);
}
