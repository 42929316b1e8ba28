/* The Redis commands with which a client sets up its own connection. */
#include "protocol/redis/commands.h"
#include "protocol/redis/handlers.h"
#include "protocol/redis/key.h"

void mcr_redis_ping(struct mcr_redis_call *call)
{
    if (call->count > 0)
        mcr_redis_put_string(call, call->words[0]);
    else
        mcr_redis_check(call, mcr_put_text(call->output, "+PONG\r\n"));
}

/* On false it has answered with an error. A connection has one guess, as on the native port. */
static bool log_in(struct mcr_redis_call *call, const struct mcr_text *user, struct mcr_text guess)
{
    static struct mcr_log_limit limit;
    struct mcr_session *session = call->session;
    enum mcr_rights rights =
        mcr_passwords_check(session->service->passwords, guess.at, guess.length);
    if (rights != MCR_RIGHTS_NONE && (!user || mcr_word_is(*user, "default"))) {
        mcr_session_grant(session, rights);
        return true;
    }
    if (user && !mcr_word_is(*user, "default"))
        mcr_log_limited(&limit,
                        "a Redis client gave a user name, but the only user is \"default\"");
    mcr_session_count(session, MCR_STAT_AUTH_FAILURES);
    session->is_ending = true;
    return mcr_redis_fail(call, "WRONGPASS invalid username-password pair");
}

void mcr_redis_auth(struct mcr_redis_call *call)
{
    if (log_in(call, call->count == 2 ? &call->words[0] : NULL, call->words[call->count - 1]))
        mcr_redis_put_ok(call);
}

static void put_greeting(struct mcr_redis_call *call)
{
    bool is_replica = mcr_redis_extension()->is_replica && mcr_redis_extension()->is_replica();
    mcr_redis_put_map(call, 7);
    mcr_redis_put_text(call, "server");
    mcr_redis_put_text(call, "memcounter");
    mcr_redis_put_text(call, "version");
    mcr_redis_put_text(call, MCR_REDIS_VERSION);
    mcr_redis_put_text(call, "proto");
    mcr_redis_put_integer(call, call->speaks_resp3 ? 3 : 2);
    mcr_redis_put_text(call, "id");
    mcr_redis_put_integer(call, (int64_t)call->session->id);
    mcr_redis_put_text(call, "mode");
    mcr_redis_put_text(call, "standalone");
    mcr_redis_put_text(call, "role");
    mcr_redis_put_text(call, is_replica ? "replica" : "master");
    mcr_redis_put_text(call, "modules");
    mcr_redis_put_array(call, 0);
}

/* Finds the words after AUTH and SETNAME. On false it has answered with an error. */
static bool read_hello(struct mcr_redis_call *call, const struct mcr_text **login,
                       const struct mcr_text **name)
{
    const struct mcr_text *words = call->words;
    if (call->count > 0 && !mcr_word_is(words[0], "2") && !mcr_word_is(words[0], "3"))
        return mcr_redis_reject(call, "NOPROTO unsupported protocol version", MCR_NO_TEXT);
    for (size_t i = 1; i < call->count; i += 2) {
        if (mcr_word_is(words[i], "auth") && i + 2 < call->count)
            *login = &words[++i];
        else if (mcr_word_is(words[i], "setname") && i + 1 < call->count)
            *name = &words[i + 1];
        else
            return mcr_redis_reject(call, "ERR syntax error in a HELLO option", MCR_NO_TEXT);
    }
    return *login || call->session->is_trusted ||
           mcr_redis_fail(call, "NOAUTH send AUTH first, or HELLO with its AUTH option");
}

void mcr_redis_hello(struct mcr_redis_call *call)
{
    const struct mcr_text *login = NULL;
    const struct mcr_text *name = NULL;
    if (!read_hello(call, &login, &name) || (login && !log_in(call, &login[0], login[1])))
        return;
    if (name)
        mcr_redis_name_client(call->session, *name);
    if (call->count > 0)
        call->speaks_resp3 = mcr_word_is(call->words[0], "3");
    mcr_redis_state(call->session)->speaks_resp3 = call->speaks_resp3;
    put_greeting(call);
}

static bool read_database(struct mcr_text word, uint64_t *database)
{
    return mcr_word_read_number(word, database) && *database < MCR_REDIS_DATABASES;
}

/* The later commands of a transaction or a script are declared in the database that this sets. */
void mcr_redis_declare_select(struct mcr_redis_call *call)
{
    uint64_t database;
    call->last_key.declared = NULL;
    if (read_database(call->words[0], &database))
        call->database = (unsigned)database;
}

void mcr_redis_select(struct mcr_redis_call *call)
{
    uint64_t database;
    if (!read_database(call->words[0], &database)) {
        mcr_redis_refuse(call, "ERR DB index is out of range: the databases are 0 to 15",
                         MCR_NO_TEXT);
        return;
    }
    if (!call->is_in_script)
        mcr_redis_state(call->session)->database = call->database;
    mcr_redis_put_ok(call);
}

void mcr_redis_quit(struct mcr_redis_call *call)
{
    call->session->is_ending = true;
    mcr_redis_put_ok(call);
}
