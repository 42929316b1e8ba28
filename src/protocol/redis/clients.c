/* CLIENT: naming, listing and closing the connections of both ports. */
#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>

#include "protocol/redis/front.h"
#include "protocol/redis/handlers.h"

enum {
    NAME_SIZE_MAX = 128
};

static const char *const type_names[] = {[MCR_REDIS_NORMAL_CLIENT] = "normal",
                                         [MCR_REDIS_PUBSUB_CLIENT] = "pubsub",
                                         [MCR_REDIS_REPLICA_CLIENT] = "replica"};

/* The sessions that a command is about. */
struct filter {
    struct mcr_text type; /* each without text if it is not given */
    struct mcr_text address;
    int64_t id; /* or 0 */
    bool skips_caller;
};

/* That of a native client is all zeros. */
static const struct mcr_redis_state *state_of(const struct mcr_session *session)
{
    static const struct mcr_redis_state native;
    return session->front == &mcr_redis_front ? mcr_redis_state(session) : &native;
}

void mcr_redis_name_client(struct mcr_session *session, struct mcr_text name)
{
    struct mcr_redis_state *state = mcr_redis_state(session);
    free(state->name);
    state->name =
        name.length > 0 ? strndup(name.at, MIN(name.length, (size_t)NAME_SIZE_MAX)) : NULL;
    for (char *at = state->name; at && *at; at++)
        if (!isgraph((unsigned char)*at))
            *at = '?';
}

/* Reads pairs of words from the second on. On false it has answered with an error. */
static bool read_filter(struct mcr_redis_call *call, struct filter *filter)
{
    if (call->count % 2 == 0)
        return mcr_redis_reject_syntax(call);
    for (size_t i = 1; i < call->count; i += 2) {
        struct mcr_text option = call->words[i];
        struct mcr_text value = call->words[i + 1];
        if (mcr_word_is(option, "type"))
            filter->type = mcr_word_is(value, "slave") ? mcr_text_of("replica") : value;
        else if (mcr_word_is(option, "addr"))
            filter->address = value;
        else if (mcr_word_is(option, "skipme"))
            filter->skips_caller = !mcr_word_is(value, "no");
        else if (!mcr_word_is(option, "id"))
            return mcr_redis_refuse_option(call, option);
        else if (!mcr_redis_read_integer(call, value, &filter->id))
            return false;
        else if (filter->id <= 0)
            return mcr_redis_reject_syntax(call);
    }
    return true;
}

static bool matches(const struct mcr_redis_call *call, const struct filter *filter,
                    const struct mcr_session *session)
{
    char address[MCR_PEER_NAME_SIZE];
    if (filter->address.at)
        session->service->name_peer(session, address);
    return !session->is_dropped && !(filter->skips_caller && session == call->session) &&
           (!filter->id || (uint64_t)filter->id == session->id) &&
           (!filter->type.at || mcr_word_is(filter->type, type_names[state_of(session)->type])) &&
           (!filter->address.at || mcr_word_is(filter->address, address));
}

static void print_client(struct mcr_redis_call *call, const struct mcr_session *session)
{
    static const char type_flags[] = {[MCR_REDIS_NORMAL_CLIENT] = 'N',
                                      [MCR_REDIS_PUBSUB_CLIENT] = 'P',
                                      [MCR_REDIS_REPLICA_CLIENT] = 'S'};
    const struct mcr_redis_state *state = state_of(session);
    const struct mcr_transaction *transaction = &state->transaction;
    char address[MCR_PEER_NAME_SIZE];
    int64_t now = mcr_clock_steady();
    session->service->name_peer(session, address);
    mcr_redis_print(call,
                    "id=%" PRIu64 " addr=%s name=%s age=%" PRId64 " idle=%" PRId64
                    " flags=%c db=%u multi=%" PRId64 " omem=%zu tot-mem=%zu protocol=%s\n",
                    session->id, address, state->name ? state->name : "",
                    (now - session->accepted_at) / MCR_SECOND,
                    (now - MAX(session->read_at, session->accepted_at)) / MCR_SECOND,
                    transaction->is_open ? 'x' : type_flags[state->type], state->database,
                    transaction->is_open ? (int64_t)transaction->count : -1, session->output.length,
                    session->buffer_bytes, session->front == &mcr_redis_front ? "redis" : "native");
}

static void list_clients(struct mcr_redis_call *call, struct filter filter)
{
    size_t from = call->output->length;
    struct mcr_session *session;
    if (!read_filter(call, &filter))
        return;
    TAILQ_FOREACH(session, &call->session->service->sessions, link)
    {
        if (matches(call, &filter, session))
            print_client(call, session);
    }
    mcr_redis_wrap_string(call, from);
}

static void kill_clients(struct mcr_redis_call *call)
{
    bool is_old_form = call->count == 2;
    struct filter filter = {.skips_caller = !is_old_form};
    struct mcr_session *session;
    int64_t killed = 0;
    if (is_old_form)
        filter.address = call->words[1];
    else if (!read_filter(call, &filter))
        return;
    TAILQ_FOREACH(session, &call->session->service->sessions, link)
    {
        if (!matches(call, &filter, session))
            continue;
        killed++;
        if (session == call->session)
            session->is_ending = true;
        else
            mcr_session_drop(session);
    }
    if (!is_old_form)
        mcr_redis_put_integer(call, killed);
    else if (killed > 0)
        mcr_redis_put_ok(call);
    else
        mcr_redis_fail(call, "ERR No such client");
}

void mcr_redis_client(struct mcr_redis_call *call)
{
    struct mcr_text action = call->words[0];
    const char *name = mcr_redis_state(call->session)->name;
    if (mcr_word_is(action, "setname") && call->count == 2) {
        mcr_redis_name_client(call->session, call->words[1]);
        mcr_redis_put_ok(call);
    } else if ((mcr_word_is(action, "setinfo") && call->count == 3) ||
               (mcr_word_is(action, "no-evict") && call->count == 2) ||
               (mcr_word_is(action, "no-touch") && call->count == 2)) {
        mcr_redis_put_ok(call);
    } else if (mcr_word_is(action, "maint_notifications") || mcr_word_is(action, "capa")) {
        /* Clients offer these on connecting, and expect an error from most servers. */
        mcr_redis_fail(call, "ERR unknown subcommand: this server has no use for it");
    } else if (mcr_word_is(action, "getname") && name) {
        mcr_redis_put_text(call, name);
    } else if (mcr_word_is(action, "getname")) {
        mcr_redis_put_null(call);
    } else if (mcr_word_is(action, "id")) {
        mcr_redis_put_integer(call, (int64_t)call->session->id);
    } else if (mcr_word_is(action, "info")) {
        list_clients(call, (struct filter){.id = (int64_t)call->session->id});
    } else if (mcr_word_is(action, "list")) {
        list_clients(call, (struct filter){0});
    } else if (mcr_word_is(action, "kill") && call->count > 1) {
        kill_clients(call);
    } else {
        mcr_redis_refuse_subcommand(call);
    }
}
