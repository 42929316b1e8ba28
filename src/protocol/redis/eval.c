/* EVAL and its kin: a native request, or else a Lua script. */
#include <stdio.h>

#include "protocol/native/reply.h"
#include "protocol/redis/handlers.h"
#include "protocol/redis/key.h"
#include "protocol/redis/limits.h"
#include "protocol/redis/native_reply.h"

#define NATIVE_FORM                                                                                \
    "ERR a native request in EVAL takes one routing key or none, and arguments only for its "      \
    "parameters, as in EVAL \"inc 1-$1\" 1 1-123 123"
#define QUOTED_ROUTE                                                                               \
    "ERR a routing key has no quotes: write post-42 for the levels \"post\"-42, or a proxy picks " \
    "another shard"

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

/* For a line that could not be parsed. A name holds a quote only as an escape. */
static bool has_dollar_outside_names(struct mcr_text line)
{
    bool is_in_name = false;
    for (size_t i = 0; i < line.length; i++) {
        if (line.at[i] == '$' && !is_in_name)
            return true;
        is_in_name ^= line.at[i] == '"';
    }
    return false;
}

/* Whether the routing key has one of the request's names with the quotes that only spell it. */
static bool has_quoted_route(struct mcr_text line, struct mcr_text route,
                             const struct mcr_parameters *parameters)
{
    const char *end = route.at + route.length;
    const char *open = memchr(route.at, '"', route.length);
    const char *close = open ? memchr(open + 1, '"', (size_t)(end - open - 1)) : NULL;
    if (!close || close == open + 1 || memmem(line.at, line.length, "\\x22", strlen("\\x22")))
        return false;
    struct mcr_name name = {open + 1, (size_t)(close - open - 1)};
    bool is_in_request = memmem(line.at, line.length, open, name.length + 2) != NULL;
    for (size_t i = 0; i < parameters->count; i++) {
        if (memchr(parameters->values[i].text, '"', parameters->values[i].length))
            return false;
        is_in_request |= mcr_name_equals(parameters->values[i], name);
    }
    return is_in_request;
}

/* The words after the keys. They last until the next call. On false the call is refused. */
static bool read_parameters(struct mcr_redis_call *call, struct mcr_parameters *parameters)
{
    static struct mcr_name values[MCR_REDIS_WORDS_MAX];
    uint64_t keys;
    if (!mcr_word_read_number(call->words[1], &keys) || keys > MIN(call->count - 2, 1)) {
        call->refusal = NATIVE_FORM;
        return false;
    }
    const struct mcr_text *words = &call->words[2 + keys];
    *parameters = (struct mcr_parameters){.values = values, .count = call->count - 2 - keys};
    for (size_t i = 0; i < parameters->count; i++)
        values[i] = (struct mcr_name){words[i].at, words[i].length};
    return true;
}

static bool changes_something(const struct mcr_batch *batch, size_t first)
{
    for (size_t i = first; i < batch->count; i++)
        if (mcr_commands[batch->commands[i].op].flags & (MCR_WRITES | MCR_FLUSHES))
            return true;
    return false;
}

static void declare_native(struct mcr_redis_call *call, struct mcr_text line)
{
    struct mcr_batch *batch = mcr_redis_batch(call);
    size_t first = batch->count;
    struct mcr_parameters parameters;
    call->is_native = true;
    if (!read_parameters(call, &parameters))
        return;
    call->syntax = (struct mcr_syntax_error){"ETL", MCR_CONN_RB_SIZE};
    if (line.length < MCR_CONN_RB_SIZE)
        call->syntax = mcr_native_parse_with(batch, line.at, line.length, &parameters);
    /* After an unquoted inline request, the parser takes the next word for a missing argument. */
    if (call->syntax.position > line.length)
        call->syntax = (struct mcr_syntax_error){"ECS", line.length};
    call->has_parameters =
        parameters.are_used || (call->syntax.code && has_dollar_outside_names(line));
    bool has_route = parameters.count < call->count - 2;
    if (parameters.count > 0 && !call->has_parameters)
        call->refusal = NATIVE_FORM;
    else if (has_route && has_quoted_route(line, call->words[2], &parameters))
        call->refusal = QUOTED_ROUTE;
    else if (call->command->is_read_only && changes_something(batch, first))
        call->refusal = "ERR Write commands are not allowed from read-only scripts.";
}

/*
 * A script's commands are admitted as they come. Declaring its keys too lets a pipeline locate them
 * together.
 */
static void declare_script(struct mcr_redis_call *call)
{
    uint64_t keys;
    call->uses_store = call->has_effects = true;
    call->undeclared = MCR_MAY_READ | (call->command->is_read_only ? 0 : MCR_MAY_WRITE);
    if (!mcr_word_read_number(call->words[1], &keys) || keys > call->count - 2)
        return;
    for (size_t i = 0; i < keys; i++)
        if (call->words[2 + i].length <= MCR_REDIS_KEY_SIZE_MAX)
            mcr_redis_declare_key(call, MCR_OP_TTL, call->words[2 + i]);
}

void mcr_redis_declare_eval(struct mcr_redis_call *call)
{
    struct mcr_text line = without_line_end(call->words[0]);
    if (!call->command->takes_digest && starts_with_native_command(line))
        declare_native(call, line);
    else
        declare_script(call);
}

/* The reply of the native port, as one string. */
static void put_line(struct mcr_redis_call *call)
{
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

static void reject_request(struct mcr_redis_call *call)
{
    static struct mcr_log_limit limit;
    struct mcr_text line = without_line_end(call->words[0]);
    size_t position = call->syntax.position;
    bool is_parameter = position < line.length && line.at[position] == '$';
    char error[MCR_RESP_ERROR_MAX];
    snprintf(error, sizeof error, "ERR %s %zu: %s; nothing ran", call->syntax.code, position,
             is_parameter ? "the parameter at that byte is missing, or does not fit there"
                          : "the native request cannot be read from that byte on");
    mcr_log_limited(&limit, "refused a native request with parameters: %s", error);
    mcr_redis_reject(call, error, MCR_NO_TEXT);
}

void mcr_redis_eval(struct mcr_redis_call *call)
{
    if (!call->is_native)
        mcr_redis_eval_lua(call);
    else if (!call->has_parameters)
        put_line(call);
    else if (call->syntax.code)
        reject_request(call);
    else
        mcr_redis_put_answers(call);
}
