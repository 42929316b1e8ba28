#include "replication/commands.h"

#include "protocol/redis/commands.h"
#include "protocol/redis/front.h"
#include "protocol/redis/handlers.h"
#include "protocol/redis/state.h"
#include "replication/status.h"

/* Sentinels find each other through this one channel. */
#define HELLO_CHANNEL "__sentinel__:hello"

/* StackExchange.Redis tries this one whenever it connects, and does without. */
#define PROBED_CHANNEL "__Booksleeve_MasterChanged"

enum {
    HELLO_SIZE_MAX = 1024,
    UNREAD_HELLOS_MAX = 1 << 20
};

/* A daemon has one of each. */
static struct mcr_failover *failover;
static void (*wake_owner)(void *context);
static void *owner;

static void fail_with(struct mcr_redis_call *call, const struct mcr_error *error)
{
    mcr_log(LOG_ERR, "REPLICAOF failed: %s", error->text);
    mcr_redis_fail(call, "ERR the new role cannot be stored; the log says why");
}

static void replicaof(struct mcr_redis_call *call)
{
    const struct mcr_text *words = call->words;
    struct mcr_error error;
    struct mcr_peer primary;
    int64_t port;
    bool is_done;
    if (!mcr_node_has_journal(&failover->node)) {
        mcr_redis_refuse(call, "ERR replication needs the journal, which is off", MCR_NO_TEXT);
        return;
    }
    if (mcr_word_is(words[0], "no") && mcr_word_is(words[1], "one")) {
        /* Sentinel uses a transaction, and may repeat itself. Only a person means "go on alone". */
        is_done = mcr_failover_promote(failover, !call->is_in_transaction, &error);
    } else if (!mcr_redis_read_integer(call, words[1], &port)) {
        return;
    } else if (!mcr_peer_set(&primary, words[0].at, words[0].length, (uint64_t)port)) {
        mcr_redis_reject(call, "ERR expected a host and a port, or NO ONE", MCR_NO_TEXT);
        return;
    } else if (mcr_peer_equals(&primary, &failover->node.role.self.name)) {
        mcr_log(LOG_WARNING, "refused REPLICAOF with this daemon's own address");
        mcr_redis_fail(call, "ERR that is this daemon's own address");
        return;
    } else {
        is_done = mcr_failover_follow(failover, &primary, &error);
    }
    if (failover->state == MCR_CHANGING || mcr_failover_is_probing(failover))
        wake_owner(owner);
    if (is_done)
        mcr_redis_put_ok(call);
    else
        fail_with(call, &error);
}

/* Some Sentinels send FAILOVER ABORT with each change of role. */
static void refuse_failover(struct mcr_redis_call *call)
{
    if (call->count == 1 && mcr_word_is(call->words[0], "abort"))
        mcr_redis_fail(call, "ERR No failover in progress.");
    else
        mcr_redis_refuse(call,
                         "ERR send REPLICAOF NO ONE to a replica: the primary then hands over",
                         MCR_NO_TEXT);
}

static void put_replicas(struct mcr_redis_call *call)
{
    size_t from = call->output->length;
    size_t count = 0;
    for (size_t i = 0; i < failover->feeds.count; i++) {
        const struct mcr_feed *feed = failover->feeds.all[i];
        if (!mcr_status_is_listed(feed))
            continue;
        mcr_redis_put_array(call, 3);
        mcr_redis_put_text(call, feed->greeting.sender.name.host);
        mcr_redis_put_digits(call, feed->greeting.sender.name.port);
        mcr_redis_put_digits(call, (int64_t)feed->acked);
        count++;
    }
    mcr_redis_wrap_array(call, from, count);
}

static bool is_replica(void)
{
    return !mcr_node_is_primary(&failover->node);
}

static void role(struct mcr_redis_call *call)
{
    const struct mcr_node *node = &failover->node;
    mcr_redis_put_array(call, is_replica() ? 5 : 3);
    mcr_redis_put_text(call, is_replica() ? "slave" : "master");
    if (is_replica()) {
        mcr_redis_put_text(call, node->role.primary.host);
        mcr_redis_put_integer(call, node->role.primary.port);
        mcr_redis_put_text(call, mcr_status_link_is_up(failover) ? "connected" : "connect");
    }
    mcr_redis_put_integer(call, (int64_t)mcr_node_offset(node));
    if (!is_replica())
        put_replicas(call);
}

/* Sentinel takes any other answer than PONG to mean that a daemon is down. */
static void ping(struct mcr_redis_call *call)
{
    if (failover->node.has_lost_data)
        mcr_redis_fail(call, "ERR this daemon has lost data that a replica has");
    else
        mcr_redis_ping(call);
}

static bool names_channel(const struct mcr_redis_call *call, const char *channel)
{
    struct mcr_text name = call->words[0];
    return name.length == strlen(channel) && memcmp(name.at, channel, name.length) == 0;
}

static bool is_hello_channel(struct mcr_redis_call *call)
{
    static const char error[] = "ERR the only channel is Sentinel's, " HELLO_CHANNEL;
    if (names_channel(call, PROBED_CHANNEL))
        return mcr_redis_fail(call, error);
    return names_channel(call, HELLO_CHANNEL) || mcr_redis_refuse(call, error, MCR_NO_TEXT);
}

/* The start of what a subscriber is told. One more value must follow. */
static void put_news(struct mcr_redis_call *call, const char *kind)
{
    mcr_redis_check(call, mcr_resp_put_head(call->output, call->speaks_resp3 ? '>' : '*', 3));
    mcr_redis_put_text(call, kind);
    mcr_redis_put_text(call, HELLO_CHANNEL);
}

static void subscribe(struct mcr_redis_call *call)
{
    if (!is_hello_channel(call))
        return;
    mcr_redis_state(call->session)->type = MCR_REDIS_PUBSUB_CLIENT;
    put_news(call, "subscribe");
    mcr_redis_put_integer(call, 1);
}

static void deliver(struct mcr_session *session, struct mcr_text message)
{
    struct mcr_redis_call news = {.session = session,
                                  .output = &session->output,
                                  .speaks_resp3 = mcr_redis_state(session)->speaks_resp3};
    put_news(&news, "message");
    mcr_redis_put_string(&news, message);
    if (news.lacks_memory || session->output.length > UNREAD_HELLOS_MAX)
        mcr_session_drop(session);
    else
        session->service->wake(session);
}

static void publish(struct mcr_redis_call *call)
{
    if (!is_hello_channel(call))
        return;
    if (call->words[1].length > HELLO_SIZE_MAX) {
        mcr_redis_refuse(call, "ERR a message has at most 1024 bytes", MCR_NO_TEXT);
        return;
    }
    int64_t count = 0;
    struct mcr_session *session;
    TAILQ_FOREACH(session, &call->session->service->sessions, link)
    {
        if (session != call->session && session->front == call->session->front &&
            mcr_redis_state(session)->type == MCR_REDIS_PUBSUB_CLIENT) {
            deliver(session, call->words[1]);
            count++;
        }
    }
    mcr_redis_put_integer(call, count);
}

/* Once the reply has left, the session ends and its socket becomes a link. */
static void replicate(struct mcr_redis_call *call)
{
    wake_owner(owner);
    mcr_redis_state(call->session)->type = MCR_REDIS_REPLICA_CLIENT;
    call->session->is_ending = true;
    mcr_redis_put_ok(call);
}

bool mcr_commands_has_asked_for_link(const struct mcr_session *session)
{
    return session->front == &mcr_redis_front &&
           mcr_redis_state(session)->type == MCR_REDIS_REPLICA_CLIENT;
}

static void put_info(struct mcr_redis_call *call)
{
    mcr_status_print_info(failover, call);
}

#define ORDER (MCR_REDIS_ADMIN | MCR_REDIS_NOT_IN_SCRIPT | MCR_REDIS_HAS_EFFECTS)
#define ALONE (ORDER | MCR_REDIS_NOT_IN_MULTI | MCR_REDIS_CHANGES_SESSION)

static const struct mcr_redis_command commands[] = {
    {.name = "replicaof", .run = replicaof, .words_min = 2, .words_max = 2, .flags = ORDER},
    {.name = "slaveof", .run = replicaof, .words_min = 2, .words_max = 2, .flags = ORDER},
    {.name = "failover",
     .run = refuse_failover,
     .words_max = MCR_REDIS_ANY_WORDS,
     .flags = MCR_REDIS_ADMIN},
    {.name = "role", .run = role},
    {.name = "ping", .run = ping, .words_max = 1},
    {.name = "subscribe", .run = subscribe, .words_min = 1, .words_max = 1, .flags = ALONE},
    {.name = "publish", .run = publish, .words_min = 2, .words_max = 2, .flags = ORDER},
    {.name = "replicate", .run = replicate, .flags = ALONE | MCR_REDIS_OVER_LIMIT},
};

void mcr_commands_register(struct mcr_failover *own, void (*wake)(void *context), void *context)
{
    static const struct mcr_redis_extension extension = {.commands = commands,
                                                         .count = MCR_COUNT(commands),
                                                         .put_replication = put_info,
                                                         .is_replica = is_replica};
    failover = own;
    wake_owner = wake;
    owner = context;
    mcr_redis_extend(&extension);
}
