/* The Redis commands on the whole store, and EVAL, which carries a native request. */
#include "config.h"
#include "protocol/native/parser.h"
#include "protocol/native/reply.h"
#include "protocol/redis/commands.h"

#define EVAL_FORM "as in EVAL \"inc 1-123;get 2-123\" 1 1-123"

bool mcr_redis_eval(struct mcr_redis_call *call)
{
    struct mcr_redis_message *message = call->message;
    struct mcr_text line = call->words[0];
    line.length -= line.length > 0 && line.at[line.length - 1] == '\n';
    line.length -= line.length > 0 && line.at[line.length - 1] == '\r';
    struct mcr_syntax_error error = {"ETL", MCR_CONN_RB_SIZE};
    if (line.length < MCR_CONN_RB_SIZE)
        error = mcr_native_parse(call->batch, line.at, line.length);
    /* After an unquoted inline request, the parser takes the next word for a missing argument. */
    if (error.position > line.length)
        error = (struct mcr_syntax_error){"ECS", line.length};
    if (error.code && error.position == 0)
        return mcr_redis_fail(
            message, "ERR EBC 0: EVAL runs a native request and not Lua, " EVAL_FORM, MCR_NO_TEXT);
    if (call->count > 3 || !mcr_word_is(call->words[1], call->count == 3 ? "1" : "0"))
        return mcr_redis_fail(
            message, "ERR EVAL takes one routing key and no arguments, " EVAL_FORM, MCR_NO_TEXT);
    message->eval.error = error;
    message->eval.final_semicolon = !error.code && line.at[line.length - 1] == ';';
    return true;
}

bool mcr_redis_reply_eval(struct mcr_session *session, const struct mcr_redis_message *message,
                          struct mcr_buffer *output)
{
    size_t from = output->length;
    const char *code = message->eval.error.code;
    if (code)
        mcr_session_count(session, MCR_STAT_REQUEST_ERRORS);
    return (code ? mcr_native_put_error(output, code, message->eval.error.position)
                 : mcr_native_put_fields(output, message->base.request,
                                         message->eval.final_semicolon)) &&
           mcr_resp_wrap_string(output, from);
}

bool mcr_redis_save(struct mcr_redis_call *call)
{
    mcr_batch_add(call->batch, MCR_OP_FLUSH);
    return true;
}

bool mcr_redis_reply_save(struct mcr_session *session, const struct mcr_redis_message *message,
                          struct mcr_buffer *output)
{
    if (message->base.request.commands->status == MCR_ANSWER_VALUE)
        return mcr_redis_reply_ok(session, message, output);
    return mcr_resp_put_error(output, "ERR EIN: the data file could not be written; see the log",
                              MCR_NO_TEXT);
}

bool mcr_redis_dbsize(struct mcr_redis_call *call)
{
    mcr_batch_add(call->batch, MCR_OP_COUNT); /* with no level, its pattern matches every key */
    return true;
}

/* There is one section, so the sections that were asked for do not matter. */
bool mcr_redis_info(struct mcr_redis_call *call)
{
    mcr_batch_add(call->batch, MCR_OP_STATS);
    return true;
}

static bool put_info_line(struct mcr_buffer *output, const char *name, uint64_t value)
{
    return mcr_put_text(output, name) && mcr_put_text(output, ":") &&
           mcr_put_number(output, (int64_t)value) && mcr_put_text(output, "\r\n");
}

bool mcr_redis_reply_info(struct mcr_session *session, const struct mcr_redis_message *message,
                          struct mcr_buffer *output)
{
    const struct mcr_command *stats = message->base.request.commands;
    if (stats->status != MCR_ANSWER_STATS)
        return mcr_redis_reply_number(session, message, output);
    size_t from = output->length;
    bool ok = mcr_put_text(output, "# Server\r\nredis_version:" MCR_REDIS_VERSION
                                   "\r\nmemcounter_version:" PACKAGE_VERSION
                                   "\r\nredis_mode:standalone\r\nrole:master\r\nloading:0"
                                   "\r\ncluster_enabled:0\r\n");
    for (unsigned i = 0; ok && i < MCR_STATS; i++)
        ok = put_info_line(output, mcr_stat_specs[i].name, stats->pairs[i]);
    return ok && mcr_resp_wrap_string(output, from);
}

/* redis-benchmark asks for these two before it starts. */
bool mcr_redis_config(struct mcr_redis_call *call)
{
    if (call->count != 2 || !mcr_word_is(call->words[0], "get") ||
        !(mcr_word_is(call->words[1], "save") || mcr_word_is(call->words[1], "appendonly")))
        return mcr_redis_fail(call->message,
                              "ERR CONFIG is not supported, but for GET save and GET appendonly",
                              MCR_NO_TEXT);
    call->message->config_is_save = mcr_word_is(call->words[1], "save");
    return true;
}

bool mcr_redis_reply_config(struct mcr_session *session, const struct mcr_redis_message *message,
                            struct mcr_buffer *output)
{
    bool journals = session->service->database->journal.mode != MCR_JOURNAL_OFF;
    if (!mcr_resp_put_map(session, output, 1))
        return false;
    if (message->config_is_save)
        return mcr_put_text(output, "$4\r\nsave\r\n$0\r\n\r\n");
    return mcr_put_text(output, "$10\r\nappendonly\r\n") &&
           mcr_put_text(output, journals ? "$3\r\nyes\r\n" : "$2\r\nno\r\n");
}
