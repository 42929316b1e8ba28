/* The Redis commands about the connection itself. */
#include "protocol/redis/commands.h"

bool mcr_redis_reply_ok(MCR_UNUSED struct mcr_session *session,
                        MCR_UNUSED const struct mcr_redis_message *message,
                        struct mcr_buffer *output)
{
    return mcr_put_text(output, "+OK\r\n");
}

bool mcr_redis_echo(struct mcr_redis_call *call)
{
    call->message->echo = call->count > 0 ? call->words[0] : MCR_NO_TEXT;
    return true;
}

bool mcr_redis_reply_echo(MCR_UNUSED struct mcr_session *session,
                          const struct mcr_redis_message *message, struct mcr_buffer *output)
{
    return message->echo.at ? mcr_resp_put_string(output, message->echo)
                            : mcr_put_text(output, "+PONG\r\n");
}

static enum mcr_redis_guess judge(const struct mcr_redis_call *call, const struct mcr_text *user,
                                  struct mcr_text guess)
{
    bool matches = mcr_password_matches(call->session->service->password, guess.at, guess.length);
    return matches && (!user || mcr_word_is(*user, "default")) ? MCR_REDIS_RIGHT_PASSWORD
                                                               : MCR_REDIS_WRONG_PASSWORD;
}

bool mcr_redis_auth(struct mcr_redis_call *call)
{
    call->message->login.guess =
        judge(call, call->count == 2 ? &call->words[0] : NULL, call->words[call->count - 1]);
    return true;
}

bool mcr_redis_reply_auth(struct mcr_session *session, const struct mcr_redis_message *message,
                          struct mcr_buffer *output)
{
    if (message->login.guess == MCR_REDIS_RIGHT_PASSWORD) {
        session->is_trusted = true;
        return mcr_redis_reply_ok(session, message, output);
    }
    mcr_session_count(session, MCR_STAT_AUTH_FAILURES);
    session->is_ending = true; /* one guess a connection, as on the native port */
    return mcr_resp_put_error(output, "WRONGPASS invalid username-password pair", MCR_NO_TEXT);
}

bool mcr_redis_hello(struct mcr_redis_call *call)
{
    const struct mcr_text *words = call->words;
    struct mcr_redis_message *message = call->message;
    bool resp3 =
        call->count > 0 ? mcr_word_is(words[0], "3") : mcr_redis_state(call->session)->speaks_resp3;
    if (call->count > 0 && !resp3 && !mcr_word_is(words[0], "2"))
        return mcr_redis_fail(message, "NOPROTO unsupported protocol version", MCR_NO_TEXT);
    enum mcr_redis_guess judgement = MCR_REDIS_NO_PASSWORD;
    for (size_t i = 1; i < call->count; i += 2) {
        if (mcr_word_is(words[i], "auth") && i + 2 < call->count) {
            judgement = judge(call, &words[i + 1], words[i + 2]);
            i++;
        } else if (!mcr_word_is(words[i], "setname") || i + 1 == call->count) {
            return mcr_redis_fail(message, "ERR syntax error in a HELLO option", MCR_NO_TEXT);
        }
    }
    if (judgement == MCR_REDIS_NO_PASSWORD && !call->session->is_trusted)
        return mcr_redis_fail(message, "NOAUTH send AUTH first, or HELLO with its AUTH option",
                              MCR_NO_TEXT);
    message->login.guess = judgement;
    message->login.wants_resp3 = resp3;
    return true;
}

static bool put_strings(struct mcr_buffer *output, const char *const *strings)
{
    for (; *strings; strings++)
        if (!mcr_resp_put_string(output, (struct mcr_text){*strings, strlen(*strings)}))
            return false;
    return true;
}

bool mcr_redis_reply_hello(struct mcr_session *session, const struct mcr_redis_message *message,
                           struct mcr_buffer *output)
{
    static const char *const before[] = {"server",          "memcounter", "version",
                                         MCR_REDIS_VERSION, "proto",      NULL};
    static const char *const id[] = {"id", NULL};
    static const char *const after[] = {"mode", "standalone", "role", "master", "modules", NULL};
    if (message->login.guess == MCR_REDIS_WRONG_PASSWORD)
        return mcr_redis_reply_auth(session, message, output);
    session->is_trusted = true;
    mcr_redis_state(session)->speaks_resp3 = message->login.wants_resp3;
    return mcr_resp_put_map(session, output, 7) && put_strings(output, before) &&
           mcr_resp_put_head(output, ':', mcr_redis_state(session)->speaks_resp3 ? 3 : 2) &&
           put_strings(output, id) && mcr_resp_put_head(output, ':', (int64_t)session->id) &&
           put_strings(output, after) && mcr_resp_put_head(output, '*', 0);
}

bool mcr_redis_select(struct mcr_redis_call *call)
{
    return mcr_word_is(call->words[0], "0") ||
           mcr_redis_fail(call->message, "ERR DB index is out of range: there is only database 0",
                          MCR_NO_TEXT);
}

/* Clients introduce themselves with these. Nothing lists clients, so nothing is kept. */
bool mcr_redis_client(struct mcr_redis_call *call)
{
    return (mcr_word_is(call->words[0], "setname") && call->count == 2) ||
           (mcr_word_is(call->words[0], "setinfo") && call->count == 3) ||
           mcr_redis_fail(call->message, "ERR unknown subcommand '%': it is not supported here",
                          call->words[0]);
}

bool mcr_redis_reply_quit(struct mcr_session *session, const struct mcr_redis_message *message,
                          struct mcr_buffer *output)
{
    session->is_ending = true;
    return mcr_redis_reply_ok(session, message, output);
}
