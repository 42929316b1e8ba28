/* EVAL and its kin: a native request, or else a Lua script. */
#include "protocol/native/reply.h"
#include "protocol/redis/handlers.h"
#include "protocol/redis/key.h"

#define NATIVE_FORM                                                                                \
    "ERR a native request in EVAL takes one routing key and no arguments, as in "                  \
    "EVAL \"inc 1-123;get 2-123\" 1 1-123"

static struct mcr_text without_line_end(struct mcr_text line)
{
    if (line.length > 0 && line.at[line.length - 1] == '\n')
        line.length--;
    if (line.length > 0 && line.at[line.length - 1] == '\r')
        line.length--;
    return line;
}

static bool starts_with_native_command(struct mcr_text line)
{
    size_t length = 0;
    while (length < MIN(line.length, sizeof mcr_commands->name) && line.at[length] != ' ' &&
           line.at[length] != ';')
        length++;
    for (size_t op = 0; length > 0 && op < MCR_OPS; op++)
        if (strlen(mcr_commands[op].name) == length &&
            memcmp(mcr_commands[op].name, line.at, length) == 0)
            return true;
    return false;
}

static void declare_native(struct mcr_redis_call *call, struct mcr_text line)
{
    call->is_native = true;
    if (call->count > 3 || !mcr_word_is(call->words[1], call->count == 3 ? "1" : "0")) {
        call->refusal = NATIVE_FORM;
        return;
    }
    call->syntax = (struct mcr_syntax_error){"ETL", MCR_CONN_RB_SIZE};
    if (line.length < MCR_CONN_RB_SIZE)
        call->syntax = mcr_native_parse(mcr_redis_batch(call), line.at, line.length);
    /* After an unquoted inline request, the parser takes the next word for a missing argument. */
    if (call->syntax.position > line.length)
        call->syntax = (struct mcr_syntax_error){"ECS", line.length};
}

/*
 * A script's commands are admitted as they come. Declaring its keys too lets a pipeline locate them
 * together, and makes the script wait for them before it starts.
 */
static void declare_script(struct mcr_redis_call *call)
{
    uint64_t keys;
    call->uses_store = call->has_effects = true;
    if (!mcr_word_read_number(call->words[1], &keys) || keys > call->count - 2)
        return;
    for (size_t i = 0; i < keys; i++)
        if (call->words[2 + i].length <= MCR_REDIS_KEY_SIZE_MAX)
            mcr_redis_declare_key(call, MCR_OP_TTL, call->words[2 + i]);
}

void mcr_redis_declare_eval(struct mcr_redis_call *call)
{
    struct mcr_text line = without_line_end(call->words[0]);
    bool may_be_native = !call->command->takes_digest && !call->command->is_read_only;
    if (may_be_native && starts_with_native_command(line))
        declare_native(call, line);
    else
        declare_script(call);
}

void mcr_redis_eval(struct mcr_redis_call *call)
{
    if (!call->is_native) {
        mcr_redis_eval_lua(call);
        return;
    }
    struct mcr_text line = without_line_end(call->words[0]);
    size_t from = call->output->length;
    if (call->syntax.code) {
        mcr_session_count(call->session, MCR_STAT_REQUEST_ERRORS);
        mcr_redis_check(
            call, mcr_native_put_error(call->output, call->syntax.code, call->syntax.position));
    } else {
        mcr_redis_check(call, mcr_native_put_fields(call->output, call->declared,
                                                    line.at[line.length - 1] == ';'));
    }
    mcr_redis_wrap_string(call, from);
}
